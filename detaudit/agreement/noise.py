"""Models of how labels stray from the true objects, and drawing from them."""

import math
from dataclasses import dataclass
from typing import Final, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from detaudit.agreement.attribution import LabelErrors
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import Convention, sizes
from detaudit.boxes.grouping import group_by, stable_order
from detaudit.boxes.overlap import iou
from detaudit.exceptions import InputError

MOST_NOISE_PX = 1000.0
FEWEST_PER_CLASS = 30
"""A class with fewer labels in a study borrows the errors of all classes."""

_NEIGHBOURS, _NEIGHBOUR_SHARE = 15.0, 0.05  # of the labels on each side, in order of size
_LOWEST_HIT_SHARE = 0.02
_SIDES: Final = ("left", "right")


class Draws(NamedTuple):
    """One possible truth behind each of some labels."""

    overlap: Floats
    """The IoU of the label and its object."""
    unlabelled: Ints
    """Objects like it that the labels lack. A perfect detector is charged for finding them."""


class Noise(Protocol):
    def draw(self, class_: Ints, extent: Floats, rng: Generator) -> Draws:
        """`extent` is (n, 2): each label's width and height."""


@dataclass(frozen=True)
class EdgeNoise:
    """Each edge is off by up to `pixels` either way, uniformly and independently."""

    pixels: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.pixels) and 0 <= self.pixels <= MOST_NOISE_PX):
            limit = f"{MOST_NOISE_PX:,.0f}"
            raise InputError(f"The edge noise must be from 0 to {limit} px, not {self.pixels}")

    def draw(self, class_: Ints, extent: Floats, rng: Generator) -> Draws:
        box = np.hstack([np.zeros_like(extent), extent])
        moved = Convention.XYXY.to_boxes(box + self.pixels * rng.uniform(-1, 1, box.shape))
        return Draws(iou(box, moved), np.zeros(len(box), np.int64))


class MeasuredNoise:
    """A label errs as the annotators did on objects of its class and about its size."""

    def __init__(self, errors: LabelErrors, classes: int) -> None:
        by_size = stable_order(errors.size)
        self._everything = _Pool(errors, by_size)
        by_class = group_by(errors.class_, classes, by_size)
        labels = np.bincount(errors.class_, errors.weight, classes)
        hits = np.bincount(errors.class_, errors.is_hit, classes)
        self._pools = {
            class_: _Pool(errors, by_class.of(class_))
            for class_ in np.flatnonzero((labels >= FEWEST_PER_CLASS) & (hits > 0)).tolist()
        }

    def draw(self, class_: Ints, extent: Floats, rng: Generator) -> Draws:
        size = sizes(np.hstack([extent, extent]))
        draws = self._everything.draw(size, rng)
        by_class = group_by(class_, max([int(class_.max(initial=0)), *self._pools]) + 1)
        for key, pool in self._pools.items():
            rows = by_class.of(key)
            draws.overlap[rows], draws.unlabelled[rows] = pool.draw(size[rows], rng)
        return draws


class _Pool:
    """Errors in order of size, with running weights. It holds at least one hit."""

    def __init__(self, errors: LabelErrors, rows: Ints) -> None:
        hits = rows[errors.is_hit[rows]]
        self._size, self._overlap = errors.size[rows], errors.overlap[hits]
        self._weight = np.r_[0, errors.weight[rows].cumsum()]
        self._hit_weight = np.r_[0, (errors.weight * errors.is_hit)[rows].cumsum()]
        self._hit_ends = errors.weight[hits].cumsum()

    def draw(self, size: Floats, rng: Generator) -> Draws:
        total = self._weight[-1]
        reach = min(max(_NEIGHBOURS, _NEIGHBOUR_SHARE * total), total / 2)
        # Among errors of equal size, any may be the nearest.
        low, high = (self._weight[self._size.searchsorted(size, side)] for side in _SIDES)
        middle = np.clip(rng.uniform(low, high), reach, total - reach)
        low, high = (
            np.interp(middle + side, self._weight, self._hit_weight) for side in (-reach, reach)
        )
        hit = self._hit_ends[:-1].searchsorted(low + (high - low) * rng.random(len(size)))
        hit_share = np.clip((high - low) / (2 * reach), _LOWEST_HIT_SHARE, 1)
        return Draws(self._overlap[hit], rng.geometric(hit_share) - 1)
