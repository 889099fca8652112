"""Size bands, named as the slices that they are."""

from collections.abc import Sequence

import numpy as np

from detaudit.analysis.breakdown import SIZE_EDGES, ranges
from detaudit.boxes.arrays import Floats, Mask


def size_bands(size: Floats, counted: Mask, edges: Sequence[float] | None) -> dict[str, Mask]:
    """The counted boxes of each band that has any."""
    edges = sorted(set(edges or SIZE_EDGES))
    band = np.where(counted, np.searchsorted(edges, size, "right"), -1)
    return {name: band == key for key, name in enumerate(ranges("size", edges)) if key in band}
