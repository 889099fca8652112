"""Agreement between pairs of raters at one Match IoU, overall and broken down."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detaudit.agreement.comparisons import SAME_OBJECT_IOU, Comparisons, Disagreement
from detaudit.agreement.ratios import defined, ratio, share
from detaudit.agreement.units import build_units
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import sizes


@dataclass(frozen=True)
class PairScore:
    a: str
    b: str
    images: int
    boxes: int
    f1: float | None


@dataclass(frozen=True)
class GroupScore:
    """The last four are shares of the group's comparisons, and add up to 1."""

    name: str
    boxes: int
    f1: float | None
    other_class: float | None
    loose: float | None
    unpaired: float | None


@dataclass(frozen=True)
class Confusion:
    a: str
    b: str
    pairs: int


class RankedImages(NamedTuple):
    image: Ints
    disputed: Floats
    """The boxes that one rater's labelling of the image has and another's does not, on average."""
    f1: Floats


class Pairwise:
    """F1 is twice the matches over the boxes of both raters, summed over images and pairs.

    That is the share of comparisons that agree, so any subset of them has an F1 too.
    """

    def __init__(self, comparisons: Comparisons, iou: float) -> None:
        self.comparisons, self.panel, self.iou = comparisons, comparisons.panel, iou
        self.disagreement, self.partner = comparisons.disagreements(iou)
        self.agreed: Mask = self.disagreement == Disagreement.NONE.value

    @cached_property
    def overall(self) -> GroupScore:
        return self.score_of("all", np.ones(len(self.panel.boxes), bool))

    @cached_property
    def _any_class(self) -> Ints:
        return self.comparisons.any_class_pairs(self.iou)

    @property
    def existence(self) -> float | None:
        """F1 with classes ignored."""
        return share(2 * len(self._any_class), len(self.comparisons))

    @property
    def class_agreement(self) -> float | None:
        """Among the boxes that match with classes ignored."""
        return share(self.panel.pairs.same_class[self._any_class].sum(), len(self._any_class))

    @property
    def median_iou(self) -> float | None:
        """Among the boxes that match with classes ignored."""
        overlaps = self.panel.pairs.iou[self._any_class]
        return float(np.median(overlaps)) if len(overlaps) else None

    @cached_property
    def size(self) -> Floats:
        """Per box of the panel."""
        return sizes(self.panel.boxes.box)

    @cached_property
    def objects(self) -> Ints:
        """Per box of the panel: a number that it shares with the other boxes of its object."""
        return build_units(self.panel, SAME_OBJECT_IOU).unit

    def score_of(self, name: str, boxes: Mask) -> GroupScore:
        """`boxes` is a mask over the panel's boxes."""
        return _group_score(name, int((boxes & self.panel.has_area).sum()), boxes @ self._per_box)

    @cached_property
    def by_class(self) -> dict[int, GroupScore]:
        """By class key, the most frequent first."""
        class_, names = self.panel.boxes.class_, self.panel.dataset.classes.name
        boxes = np.bincount(class_[self.panel.has_area], minlength=len(names))
        found = np.stack([np.bincount(class_, count, len(names)) for count in self._per_box.T], 1)
        keys = sorted(np.flatnonzero(boxes).tolist(), key=lambda key: (-boxes[key], names[key]))
        return {key: _group_score(names[key], int(boxes[key]), found[key]) for key in keys}

    @cached_property
    def confusions(self) -> list[Confusion]:
        """Pairs of classes that were given to one object, the most frequent first."""
        names = self.panel.dataset.classes.name
        rows = np.flatnonzero(self.disagreement == Disagreement.CLASS.value)
        mine, theirs = self.comparisons.class_[rows], self.panel.boxes.class_[self.partner[rows]]
        cell = mine.astype(np.int64) * len(names) + theirs
        cells, counts = np.unique(cell[mine < theirs], return_counts=True)
        found = []
        for one, other, count in zip(*np.divmod(cells, len(names)), counts.tolist(), strict=True):
            a, b = sorted((names[one], names[other]))
            found.append(Confusion(a, b, count))
        return sorted(found, key=lambda confusion: (-confusion.pairs, confusion.a, confusion.b))

    @cached_property
    def directed(self) -> tuple[Floats, Floats]:
        """Each (raters, raters): a rater's boxes that the other agrees with, and all of them."""
        raters = len(self.panel.names)
        cell = self.comparisons.rater.astype(np.int64) * raters + self.comparisons.other
        agreed, boxes = (
            np.bincount(cell, weight, raters**2).reshape(raters, raters).astype(float)
            for weight in (self.agreed, None)
        )
        return agreed, boxes

    @cached_property
    def matrix(self) -> Floats:
        """(raters, raters): F1, or NaN for raters without a box on an image of both."""
        agreed, boxes = self.directed
        return ratio(2 * agreed, boxes + boxes.T)

    @cached_property
    def pairs(self) -> list[PairScore]:
        """Every two raters who finished the same image."""
        names, boxes = self.panel.names, self.directed[1]
        finished = self.panel.finished[:, self.panel.images].astype(np.float32)
        shared = np.triu(finished @ finished.T, 1)
        return [
            PairScore(
                names[a],
                names[b],
                int(shared[a, b]),
                int(boxes[a, b] + boxes[b, a]),
                defined(self.matrix[a, b]),
            )
            for a, b in np.argwhere(shared).tolist()
        ]

    @cached_property
    def per_image(self) -> Floats:
        """(images of the panel, 2): comparisons that agree, and all of them."""
        place, images = self.panel.place[self.comparisons.image], len(self.panel.images)
        counts = [np.bincount(place, weight, images) for weight in (self.agreed, None)]
        return np.stack(counts, axis=1).astype(float)

    def ranked_images(self, rows: Mask | None = None) -> RankedImages:
        """The most disputed first. With a mask of comparisons, only the images that have one."""
        panel, (agreed, compared) = self.panel, self.per_image.T
        listed = np.arange(len(panel.images))
        if rows is not None:
            place = panel.place[self.comparisons.image[rows]]
            agreed, compared = (
                np.bincount(place, weight, len(listed)).astype(float)
                for weight in (self.agreed[rows], None)
            )
            listed = np.flatnonzero(compared)
        finishers = panel.finishers[panel.images]
        disputed, f1 = (compared - agreed) / (finishers * (finishers - 1)), ratio(agreed, compared)
        listed = listed[np.lexsort((f1[listed], -disputed[listed]))]
        return RankedImages(panel.images[listed], disputed[listed], f1[listed])

    @cached_property
    def _per_box(self) -> Floats:
        """(boxes, disagreements)"""
        cell = self.comparisons.box * len(Disagreement) + self.disagreement
        counts = np.bincount(cell, minlength=len(self.panel.boxes) * len(Disagreement))
        return counts.reshape(-1, len(Disagreement)).astype(float)


def _group_score(name: str, boxes: int, found: Floats) -> GroupScore:
    return GroupScore(name, boxes, *map(defined, ratio(found, found.sum())))
