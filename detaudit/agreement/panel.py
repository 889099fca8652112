"""The boxes of several raters in one table, on the images that at least two of them finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import corners
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.overlap import find_overlaps
from detaudit.boxes.tables import BoxTable
from detaudit.exceptions import InputError


@dataclass(frozen=True, eq=False)
class RatedBoxes(BoxTable):
    rater: Ints
    """An index into the panel's `names`."""
    label_id: Ints


class Pairs(NamedTuple):
    """Overlapping boxes of different raters, each pair once."""

    first: Ints
    second: Ints
    iou: Floats
    same_class: Mask


def annotator_sets(dataset: Dataset) -> list[LabelSet]:
    return [one for one in dataset.label_sets if one.source.get("annotator") is not None]


def is_consensus(label_set: LabelSet) -> bool:
    return "consensus_of" in label_set.source


def independent_sets(dataset: Dataset) -> list[LabelSet]:
    """Neither a consensus nor the blank set that comes with a folder of pictures."""
    return [
        one
        for one in dataset.label_sets
        if not is_consensus(one) and (len(one.labels) or one.source.get("format") != "pictures")
    ]


def choose_raters(dataset: Dataset, names: Sequence[str] | None = None) -> list[LabelSet]:
    """The named sets; else those of annotators, if there are two; else all independent sets."""
    if names:
        chosen = [dataset.label_set(name) for name in dict.fromkeys(names)]
    elif len(chosen := annotator_sets(dataset)) < 2:
        chosen = independent_sets(dataset)
    if len(chosen) < 2:
        raise InputError(
            "Agreement needs the labels of at least two annotators",
            remedy="Repeat --gt for each, give a file that names annotators, or merge their packs.",
        )
    return chosen


def has_area(box: Floats) -> Mask:
    usable: Mask = (box[:, 2] > 0) & (box[:, 3] > 0) & np.isfinite(box).all(axis=1)
    return usable


class Panel:
    """Rows are ordered by content alone, so no tie depends on the order of raters or boxes."""

    def __init__(self, dataset: Dataset, raters: Sequence[LabelSet], within: Mask | None = None):
        self.dataset, self.raters = dataset, tuple(raters)
        self.names = tuple(rater.name for rater in raters)
        finished = np.stack([rater.covered for rater in raters])
        if within is not None:
            finished &= within
        finishers = finished.sum(axis=0)
        self.lone_images = int(np.count_nonzero(finishers == 1))
        self.finished: Mask = finished & (finishers >= 2)
        """(raters, images)"""
        self.finishers: Ints = np.where(finishers >= 2, finishers, 0)
        """Per image of the dataset; 0 for one that is left out."""
        paths = dataset.images.path
        self.images: Ints = np.array(
            sorted(np.flatnonzero(self.finishers).tolist(), key=paths.__getitem__), np.int32
        )
        self.place = np.zeros(len(paths), np.int32)
        """Each image's position in `images`."""
        self.place[self.images] = np.arange(len(self.images))

        boxes = RatedBoxes.concatenate([self._boxes_of(rater) for rater in range(len(raters))])
        self.turn: Ints = _turns(boxes, len(raters))
        """Each rater's rank among equals."""
        class_rank = np.argsort(np.argsort(np.array(dataset.classes.name, object)))
        with np.errstate(invalid="ignore"):
            content = np.c_[self.place[boxes.image], corners(boxes.box), class_rank[boxes.class_]]
        order = np.lexsort((self.turn[boxes.rater], *content.T[::-1]))
        self.boxes, content = boxes[order], content[order]
        differs = np.r_[True, (content[1:] != content[:-1]).any(axis=1)]
        self.rank: Ints = np.cumsum(differs[: len(order)])
        """Per box, rising with the row; equal for equal boxes of one class."""
        self.has_area = has_area(self.boxes.box)

    def rows_in(self, image: int) -> Ints:
        return np.flatnonzero(self.boxes.image == image)

    @cached_property
    def pairs(self) -> Pairs:
        """`first` is the box of the rater whose turn is earlier."""
        boxes, rows = self.boxes, np.flatnonzero(self.has_area)
        overlaps = find_overlaps(boxes, boxes, rows=rows, other_rows=rows)
        turn = self.turn[boxes.rater]
        kept = turn[overlaps.row] < turn[overlaps.other]
        first, second = overlaps.row[kept], overlaps.other[kept]
        return Pairs(first, second, overlaps.iou[kept], boxes.class_[first] == boxes.class_[second])

    def _boxes_of(self, rater: int) -> RatedBoxes:
        labels = self.raters[rater].labels
        rows = np.flatnonzero(labels.is_object & self.finished[rater, labels.image])
        return RatedBoxes(
            labels.image[rows],
            labels.class_[rows],
            labels.box[rows],
            np.full(len(rows), rater, np.int32),
            labels.id[rows],
        )


def _turns(boxes: RatedBoxes, raters: int) -> Ints:
    """Any order would do that comes from the raters' work rather than their names."""
    usable = boxes[has_area(boxes.box)]
    signature = np.bincount(usable.rater, usable.box @ np.sqrt([2, 3, 5, 7]), raters)
    return np.argsort(np.argsort(signature, kind="stable"))
