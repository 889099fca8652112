"""Which boxes of a label set or run have which fault. Each method gives a mask over its rows."""

from functools import cached_property

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.dataset import Dataset, Run
from detaudit.boxes.grouping import group_by, stable_order
from detaudit.boxes.overlap import find_overlaps
from detaudit.boxes.tables import LabelKind, Predictions
from detaudit.checks.subjects import BoxSet, table_of

_ROUNDING = 0.5
"""In pixels."""
_SAME_PLACE = 0.95
_FEWEST_OF_A_CLASS = 20
_OUTLIER_DEVIATIONS, _OUTLIER_FACTOR = 5.0, 3.0


class Survey:
    def __init__(self, dataset: Dataset, box_set: BoxSet) -> None:
        self._dataset, self._box_set = dataset, box_set
        self.table = table_of(box_set)
        self._x, self._y, self._w, self._h = np.where(self._is_finite, self.table.box.T, np.nan)

    def non_finite(self) -> Mask:
        return ~self._is_finite

    def inverted(self) -> Mask:
        return self._is_finite & (self._shorter_side < 0)

    def empty(self) -> Mask:
        return self._is_finite & ~self._is_proper & ~self.inverted()

    def sub_pixel(self) -> Mask:
        has_pixels = "nominal_frame" not in self._box_set.source
        return self._is_proper & (self._shorter_side < 1 - 1e-3) & has_pixels

    def outside(self) -> Mask:
        right, bottom = self._room
        is_before: Mask = np.minimum(self._x + self._w, self._y + self._h) <= 0
        is_beyond: Mask = (right <= -self._w) | (bottom <= -self._h)
        return self._is_proper & (is_before | is_beyond)

    def overhanging(self) -> Mask:
        return self._is_proper & (self._margin < -_ROUNDING) & ~self.outside()

    def repeated(self) -> Mask:
        """All but the first. Raw predictions overlap by design, so theirs must be exact copies."""
        if isinstance(self.table, Predictions):
            return _exact_repeats(self.table, self._is_proper)
        row, other = self._coinciding
        is_alike = self.table.class_[row] == self.table.class_[other]
        return self._mask(row[is_alike & (other < row)])

    def conflicting(self) -> Mask:
        row, other = self._coinciding
        return self._mask(row[self.table.class_[row] != self.table.class_[other]])

    def odd_size(self) -> Mask:
        frame = self._dataset.images.frame
        area = frame.prod(axis=1)[self.table.image] if (frame > 0).all() else 1.0
        with np.errstate(all="ignore"):
            return self._outliers(np.log(self._w * self._h / area) / 2)

    def odd_aspect(self) -> Mask:
        """An object that the frame cuts off may have any shape."""
        with np.errstate(all="ignore"):
            return self._outliers(np.log(self._w / self._h)) & (self._margin > 2)

    def masks_taken_for_crowds(self) -> Mask:
        """COCO's own crowds are few, and carry none of CVAT's attributes."""
        if isinstance(self._box_set, Run) or self._box_set.source.get("format") != "coco":
            return self._mask(np.empty(0, int))
        labels = self._box_set.labels
        regions = np.flatnonzero(labels.kind == LabelKind.REGION)
        are_most = len(regions) >= max(3, 0.8 * len(labels))
        is_mask = [
            isinstance((extra or {}).get("segmentation"), dict)
            and (are_most or "occluded" in (attributes or {}))
            for extra, attributes in zip(
                labels.extra[regions], labels.attributes[regions], strict=True
            )
        ]
        return self._mask(regions[np.array(is_mask, bool)])

    @cached_property
    def _is_finite(self) -> Mask:
        """Nor so vast that an area would overflow."""
        with np.errstate(all="ignore"):
            magnitude: Floats = np.abs(self.table.box) @ np.ones(4)
        return magnitude < 1e100

    @cached_property
    def _shorter_side(self) -> Floats:
        side: Floats = np.minimum(self._w, self._h)
        return side

    @cached_property
    def _margin(self) -> Floats:
        """From each box to the nearest edge of the frame; negative past it."""
        margin: Floats = np.minimum(np.minimum(*self._room), np.minimum(self._x, self._y))
        return margin

    @cached_property
    def _is_proper(self) -> Mask:
        return self._is_finite & (self._shorter_side > 0)

    @cached_property
    def _objects(self) -> Mask:
        return self._is_proper & getattr(self.table, "is_object", True)

    @cached_property
    def _room(self) -> tuple[Floats, Floats]:
        """From each box to the right and the bottom edge; infinite if the size is unknown."""
        frame = self._dataset.images.frame
        width, height = np.where(frame > 0, frame, np.inf).T
        image = self.table.image
        return width[image] - self._x - self._w, height[image] - self._y - self._h

    @cached_property
    def _coinciding(self) -> tuple[Ints, Ints]:
        rows = np.flatnonzero(self._objects)
        found = find_overlaps(
            self.table, self.table, rows=rows, other_rows=rows, at_least=_SAME_PLACE
        )
        return found.row, found.other

    def _outliers(self, values: Floats) -> Mask:
        """`values` are logarithms. Medians keep the outliers from hiding each other."""
        rows = np.flatnonzero(self._objects & np.isfinite(values))
        class_, values = self.table.class_[rows], values[rows]
        classes = len(self._dataset.classes)
        distance = np.abs(values - _medians(class_, values, classes)[class_])
        deviation = 1.4826 * _medians(class_, distance, classes)
        limit = np.maximum(_OUTLIER_DEVIATIONS * deviation, np.log(_OUTLIER_FACTOR))
        limit[np.bincount(class_, minlength=classes) < _FEWEST_OF_A_CLASS] = np.inf
        return self._mask(rows[distance > limit[class_]])

    def _mask(self, rows: Ints) -> Mask:
        mask = np.zeros(len(self.table), bool)
        mask[rows] = True
        return mask


def _medians(group: Ints, values: Floats, groups: int) -> Floats:
    rows, start = group_by(group, groups, stable_order(values))
    middle = (start[:-1] + start[1:]) // 2
    return np.append(values[rows], 0.0)[middle]


def _exact_repeats(table: Predictions, usable: Mask) -> Mask:
    """Rows that agree in everything, as when a second run was appended to the same files."""
    columns = (table.image, table.class_, table.score, *table.box.T)
    weights = np.sqrt([2, 3, 5, 7, 11, 13, 17])
    with np.errstate(all="ignore"):  # a sum that brings equal rows together when sorted
        digest = np.where(usable, sum(map(np.multiply, columns, weights)), 0.0)
    order = stable_order(digest)
    ordered = digest[order]
    ties = np.flatnonzero(ordered[1:] == ordered[:-1])
    earlier, later = order[ties], order[ties + 1]
    is_repeat = np.zeros(len(table), bool)
    is_repeat[later] = np.all([column[earlier] == column[later] for column in columns], axis=0)
    return is_repeat & usable
