"""Size bands, named as the slices that they are."""

from collections.abc import Sequence

import numpy as np

from detaudit.boxes.arrays import Floats, Mask

USUAL_EDGES = (16.0, 32.0, 64.0, 128.0)


def size_bands(size: Floats, counted: Mask, edges: Sequence[float] | None) -> dict[str, Mask]:
    """The counted boxes of each band that has any."""
    edges = sorted(set(edges or USUAL_EDGES))
    inner = [f"{low:g}<=size<{high:g}" for low, high in zip(edges, edges[1:], strict=False)]
    names = [f"size<{edges[0]:g}", *inner, f"size>={edges[-1]:g}"]
    band = np.where(counted, np.searchsorted(edges, size, "right"), -1)
    return {name: band == key for key, name in enumerate(names) if key in band}
