"""COCO's three sizes. They go by area, and a box on a boundary belongs to both sides."""

import numpy as np

from detaudit.boxes.arrays import Floats, Mask

SIZE_SUFFIXES = ("s", "m", "l")
_SMALL_UP_TO, _LARGE_FROM = 32**2, 96**2


def size_groups(area: Floats) -> list[Mask]:
    """Membership of: all, small, medium, large."""
    return [
        np.ones(len(area), bool),
        area <= _SMALL_UP_TO,
        (area >= _SMALL_UP_TO) & (area <= _LARGE_FROM),
        area >= _LARGE_FROM,
    ]
