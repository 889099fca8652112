"""Greedy matching of predictions to labels: the only place where it happens.

One pass settles up to 64 *lanes*, one bit each. A lane is an IoU threshold together with a
group of labels that are required, such as COCO's small ones: lane = group · thresholds + step.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.dataset import LabelSet
from detaudit.boxes.kernel import kernel
from detaudit.boxes.overlap import Overlaps, find_overlaps
from detaudit.boxes.tables import ANY_CLASS, LabelKind, Labels
from detaudit.evaluation.outcomes import IGNORED, Outcomes
from detaudit.evaluation.protocols import Protocol
from detaudit.evaluation.ranking import Ranking
from detaudit.evaluation.selection import Selection, within
from detaudit.evaluation.settings import LOWEST_MATCH_IOU

Lanes = NDArray[np.unsignedinteger[Any]]
HIGHEST_THRESHOLD = 1 - 1e-10  # identical boxes can miss 1 by rounding


class Assignment(NamedTuple):
    """Per prediction."""

    hit: Lanes
    """The lanes in which it found a required label."""
    matched: Lanes
    """The lanes in which it found any label, required or not."""
    partner: Ints
    """The label row that it found in lane 0, or -1."""

    @classmethod
    def blank(cls, predictions: int, lanes: int) -> "Assignment":
        hit, matched = np.zeros((2, predictions), np.uint8 if lanes <= 8 else np.uint64)
        return cls(hit, matched, np.full(predictions, -1, np.int32))


class Matcher:
    def __init__(self, ranking: Ranking, label_set: LabelSet, protocol: Protocol) -> None:
        self.ranking, self.label_set, self.protocol = ranking, label_set, protocol
        self.labels = labels = label_set.labels
        self.is_region: Mask = labels.kind == LabelKind.REGION.value
        counts = ~self.is_region if protocol.ignored_labels == "require" else labels.is_object
        self._reusable = self.is_region if protocol.ignored_labels == "absorb_one" else ~counts
        self._present = np.ones(len(labels), bool)
        if protocol.ignored_labels == "drop":
            self._present &= labels.is_object
        if protocol.drop_repeated_labels:
            self._present &= _first_of_its_kind(labels)
        self.required: Mask = (
            counts
            & self._present
            & (labels.class_ != ANY_CLASS)
            & label_set.covered.take(labels.image)
            & within(labels.area, *protocol.area_limits)
        )

    @cached_property
    def required_per_class(self) -> Ints:
        return np.bincount(self.labels.class_[self.required], minlength=self.ranking.classes)

    @cached_property
    def overlaps(self) -> Overlaps:
        """Every prediction's same-class labels, in the order of matching."""
        return self.overlaps_in(None)

    def overlaps_in(self, images: Ints | None) -> Overlaps:
        rows, usable = self.ranking.by_image.rows, self._present
        if images is not None:
            rows = np.concatenate([rows[:0], *map(self.ranking.by_image.of, images.tolist())])
            usable = usable & np.isin(self.labels.image, images)
        return find_overlaps(
            self.ranking.predictions,
            self.labels,
            rows=rows,
            other_rows=np.flatnonzero(usable),
            same_class=True,
            at_least=LOWEST_MATCH_IOU,
            is_region=self.is_region,
            extra_pixel=self.protocol.extra_pixel,
            later_first=self.protocol.later_label_wins_tie,
        )

    def assign(
        self,
        selection: Selection,
        thresholds: Floats,
        groups: Sequence[Mask],
        *,
        revising: Assignment | None = None,
        images: Ints | None = None,
    ) -> Assignment:
        """Match at rising `thresholds`, once for each group of required labels.

        To redo only some `images`, pass the assignment that is right for all others; it is
        written to.
        """
        pairs = self.overlaps if images is None else self.overlaps_in(images)
        steps = len(thresholds)
        result = revising or Assignment.blank(len(selection.unmatched), steps * len(groups))
        for image in [] if images is None else images.tolist():
            rows = self.ranking.by_image.of(image)
            result.hit[rows], result.matched[rows], result.partner[rows] = 0, 0, -1
        _assign(
            pairs.rows,
            pairs.start,
            pairs.other,
            pairs.iou,
            selection.unmatched,
            np.minimum(thresholds, HIGHEST_THRESHOLD),
            np.uint64(sum(1 << group * steps for group in range(len(groups)))),
            lanes_of(groups, steps),
            self._reusable,
            self.is_region,
            self.protocol.best_label_only,
            *result,
        )
        return result


def _first_of_its_kind(labels: Labels) -> Mask:
    rows = np.column_stack([labels.image, labels.class_, labels.kind, labels.box])
    first = np.zeros(len(labels), bool)
    first[np.unique(rows.view(f"V{rows.itemsize * rows.shape[1]}"), return_index=True)[1]] = True
    return first


def lanes_of(groups: Sequence[Mask], steps: int) -> NDArray[np.uint64]:
    """For each row, all the lanes of the groups that it belongs to."""
    lanes = np.zeros(len(groups[0]), np.uint64)
    for group, members in enumerate(groups):
        lanes |= members * np.uint64((1 << steps) - 1 << group * steps)
    return lanes


@kernel
def _assign(
    rows: Ints,
    start: Ints,
    other: Ints,
    iou: Floats,
    unmatched: Outcomes,
    thresholds: Floats,
    first_lanes: np.uint64,
    required: Lanes,
    reusable: Mask,
    is_region: Mask,
    best_label_only: bool,
    hit: Lanes,
    matched: Lanes,
    partner: Ints,
) -> None:
    none, one = np.uint64(0), np.uint64(1)
    taken = np.zeros(len(required), np.uint64)
    for position, row in enumerate(rows):
        if (unmatched[row] > IGNORED) | (iou[start[position]] < thresholds[0]):
            continue
        settled = none
        for wants_required in (True, False):  # any required label beats every other
            tried_best = False
            for pair in range(start[position], start[position + 1]):
                steps = none
                for threshold in thresholds:
                    steps += np.uint64(iou[pair] >= threshold)
                if steps == none:
                    break
                label = other[pair]
                if best_label_only and not is_region[label]:
                    if tried_best:
                        continue
                    tried_best = True
                lanes = ((one << steps) - one) * first_lanes & ~settled & ~taken[label]
                lanes &= required[label] if wants_required else ~required[label]
                settled |= lanes
                if not reusable[label]:
                    taken[label] |= lanes
                if lanes & one:
                    partner[row] = label
            if wants_required:
                hit[row] = settled
        matched[row] = settled
