"""Every box against every other rater who finished its image."""

from enum import IntEnum
from functools import cached_property

import numpy as np

from detaudit.agreement.assignment import heaviest_matching
from detaudit.agreement.panel import Panel
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.evaluation.matcher import HIGHEST_THRESHOLD

SAME_OBJECT_IOU = 0.1
"""Boxes that overlap less are never taken for one object."""

# One more pair outweighs any gain in class, and one more equal class any gain in overlap.
_PAIR_WORTH, _CLASS_WORTH = 2.0**20, 2.0**10


class Disagreement(IntEnum):
    """What the other rater made of a box."""

    NONE = 0
    CLASS = 1
    """A box that overlaps enough, of another class."""
    LOCATION = 2
    """A box that overlaps, but by less than the Match IoU."""
    EXISTENCE = 3
    """No box."""


class Comparisons:
    """One row per box with an area and other finisher. A matching pairs rows of two raters."""

    def __init__(self, panel: Panel) -> None:
        self.panel, boxes = panel, panel.boxes
        others = (panel.finishers[boxes.image] - 1) * panel.has_area
        start = np.cumsum(others) - others
        self.box: Ints = np.repeat(np.arange(len(boxes)), others)
        """The row in the panel's boxes."""
        self.rater, self.class_ = boxes.rater[self.box], boxes.class_[self.box]
        self.image = boxes.image[self.box]

        # An image's finishers sit in the order of their turns.
        by_turn = np.argsort(panel.turn)
        seated_image, seated_turn = np.nonzero(panel.finished[by_turn].T)
        first_seat = np.cumsum(panel.finishers) - panel.finishers
        seats = seated_image * len(by_turn) + seated_turn
        wanted = boxes.image.astype(np.int64) * len(by_turn) + panel.turn[boxes.rater]
        seat = np.searchsorted(seats, wanted) - first_seat[boxes.image]
        other_seat = np.arange(len(self.box)) - start[self.box]
        other_seat += other_seat >= seat[self.box]
        self.other: Ints = by_turn[seated_turn[first_seat[self.image] + other_seat]]

        pairs = panel.pairs
        self._first = start[pairs.first] + seat[pairs.second] - 1
        self._second = start[pairs.second] + seat[pairs.first]

    def __len__(self) -> int:
        return len(self.box)

    def same_class_pairs(self, iou: float) -> Ints:
        """The largest matching of boxes of one class, as positions in the panel's pairs."""
        return self._largest(self._reaching(iou) & self.panel.pairs.same_class)

    def any_class_pairs(self, iou: float) -> Ints:
        return self._largest(self._reaching(iou))

    @cached_property
    def same_object_pairs(self) -> Ints:
        """The likeliest pairing of boxes that show one object, whatever the Match IoU."""
        pairs = self.panel.pairs
        return self._match(self._reaching(SAME_OBJECT_IOU), pairs.iou + 0.1 * pairs.same_class)

    def partners(self, matching: Ints) -> Ints:
        """Per row: the other rater's box, or -1."""
        pairs, partner = self.panel.pairs, np.full(len(self), -1)
        partner[self._first[matching]] = pairs.second[matching]
        partner[self._second[matching]] = pairs.first[matching]
        return partner

    def disagreements(self, iou: float) -> tuple[Ints, Ints]:
        """Per row: its `Disagreement`, and the other rater's box or -1."""
        disagreement = np.full(len(self), Disagreement.EXISTENCE, np.int8)
        matchings = []
        for found, allowed in (
            (Disagreement.NONE, self._reaching(iou) & self.panel.pairs.same_class),
            (Disagreement.CLASS, self._reaching(iou)),
            (Disagreement.LOCATION, self._reaching(SAME_OBJECT_IOU)),
        ):
            single = disagreement == Disagreement.EXISTENCE
            matching = self._largest(allowed & single[self._first] & single[self._second])
            disagreement[self._first[matching]] = disagreement[self._second[matching]] = found
            matchings.append(matching)
        return disagreement, self.partners(np.concatenate(matchings))

    def _reaching(self, iou: float) -> Mask:
        return self.panel.pairs.iou >= min(iou, HIGHEST_THRESHOLD)

    def _largest(self, allowed: Mask) -> Ints:
        pairs = self.panel.pairs
        return self._match(allowed, _PAIR_WORTH + _CLASS_WORTH * pairs.same_class + pairs.iou)

    def _match(self, allowed: Mask, weight: Floats) -> Ints:
        edges = np.flatnonzero(allowed)
        ends = self._first[edges], self._second[edges]
        return edges[heaviest_matching(*ends, weight[edges], len(self))]
