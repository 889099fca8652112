"""What boxes say of a reading by themselves: their shape, and their place in the frame."""

from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Mask

_OVERHANG = 2.0
_TOUCH = 1.01


class Flaws(NamedTuple):
    inverted: Mask
    sub_pixel: Mask
    outside: Mask
    """Past an edge of the frame by more than rounding explains."""

    @property
    def any(self) -> Mask:
        return self.inverted | self.sub_pixel | self.outside

    @property
    def cost(self) -> Floats:
        """Roughly how unlikely each box is in a file that is read rightly, in nats."""
        return np.where(self.inverted | self.sub_pixel, 7.0, 3.0 * self.outside)


def flaws_of(boxes: Floats, bounds: Floats) -> Flaws:
    """`bounds` is the size of each box's image, infinite if unknown."""
    x, y, w, h = boxes.T
    with np.errstate(invalid="ignore", over="ignore"):
        beyond = np.maximum(x + w - bounds[:, 0], y + h - bounds[:, 1])
        return Flaws(
            inverted=np.minimum(w, h) < 0,
            sub_pixel=(w > 0) & (h > 0) & (np.maximum(w, h) < 1.5) & (w * h < 1),
            outside=np.maximum(beyond, -np.minimum(x, y)) > _OVERHANG,
        )


def touches_edge(boxes: Floats, bounds: Floats, mirrored: Mask | bool = False) -> Mask:
    """Whether a box ends at the right or bottom edge, as those of cut-off objects do.

    The other two edges say nothing, since 0 stays 0 under most readings. Along the axes that a
    reading has `mirrored`, they are therefore the ones to look at.
    """
    gap = np.abs(np.where(mirrored, boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - bounds))
    return np.minimum(gap[:, 0], gap[:, 1]) <= _TOUCH
