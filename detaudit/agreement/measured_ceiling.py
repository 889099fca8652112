"""The AP of a perfect detector against one typical annotator, measured from pairs of them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detaudit.agreement.attribution import LabelErrors, attribute_errors
from detaudit.agreement.differences import Differences
from detaudit.agreement.ratios import ratio
from detaudit.agreement.resampling import Resampling
from detaudit.analysis.intervals import Interval
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import sizes
from detaudit.boxes.grouping import group_by, stable_order
from detaudit.evaluation.curves import defined_mean
from detaudit.evaluation.ladder import LADDER

_STRAY = len(LADDER) + 1  # a hit's grade is the number of thresholds that it passes
_GRADES = _STRAY + 1
_MOST_BINS, _ROWS_PER_BIN = 10, 60


class _Rows(NamedTuple):
    class_: Ints
    place: Ints
    weight: Floats
    size: Floats
    grade: Ints


class MeasuredCeiling:
    """Figures are means over the classes that anyone labelled, and None without a box."""

    def __init__(self, differences: Differences, resampling: Resampling) -> None:
        self._differences, self._resampling = differences, resampling
        self._classes = len(differences.panel.dataset.classes)
        boxes = np.r_[differences.first, differences.second, differences.stray]
        panel = differences.panel
        # Half of a pair's variance is each rater's.
        overlaps = [differences.overlap_with_truth(share) for share in (0.5, -0.5)]
        self._rows = _Rows(
            panel.boxes.class_[boxes],
            panel.place[panel.boxes.image[boxes]],
            differences.weight[boxes],
            np.r_[differences.size, differences.size, sizes(panel.boxes.box)[differences.stray]],
            _grades(np.concatenate(overlaps), len(differences.stray)),
        )

    @property
    def unranked(self) -> float | None:
        """For a detector whose scores say nothing about how well an object will be labelled."""
        return defined_mean(self.per_class[0])

    @property
    def size_ranked(self) -> float | None:
        """For one that ranks large objects first, as they are labelled more exactly."""
        return defined_mean(self.per_class[1])

    @property
    def unranked_ci(self) -> Interval | None:
        return self._resampling.interval(self.unranked, self._figures[1][0])

    @property
    def size_ranked_ci(self) -> Interval | None:
        return self._resampling.interval(self.size_ranked, self._figures[1][1])

    @property
    def per_class(self) -> Floats:
        """(2, classes): unranked and size-ranked; NaN for a class that nobody labelled."""
        return self._figures[0]

    @cached_property
    def one_sided(self) -> float | None:
        """Unranked, if one rater of each pair made all the error: a check of sensitivity."""
        grade = _grades(np.tile(self._differences.pair_iou, 2), len(self._differences.stray))
        tally = _tally(self._rows.class_, self._classes, grade, self._rows.weight)
        return defined_mean(_unranked(tally, exact_share=0.5))

    @cached_property
    def errors(self) -> LabelErrors:
        return attribute_errors(self._differences)

    @cached_property
    def refined(self) -> float | None:
        """Unranked, allowing for occasional blunders and for annotators of unequal care."""
        errors, raters = self.errors, len(self._differences.panel.names)
        grade = np.where(errors.is_hit, _grades(errors.overlap), _STRAY)
        cells, cell = np.unique(errors.class_ * raters + errors.rater, return_inverse=True)
        tally = _tally(cell, len(cells), grade, errors.weight)
        weight = tally.sum(axis=-1)
        scored = np.bincount(cells // raters, np.nan_to_num(_unranked(tally)) * weight)
        return defined_mean(ratio(scored, np.bincount(cells // raters, weight)))

    @cached_property
    def _figures(self) -> tuple[Floats, Floats]:
        """(2, classes) as measured, and (2, resamples) as means over classes."""
        per_class = np.full((2, self._classes), np.nan)
        total, defined = np.zeros((2, 2, len(self._resampling.weights)))
        for class_, places, tally in self._tallies():
            drawn = np.vstack([np.ones(len(places)), self._resampling.weights[:, places]])
            binned = np.tensordot(drawn, tally, 1)
            figures = np.stack([_unranked(binned.sum(axis=1)), _size_ranked(binned)])
            per_class[:, class_] = figures[:, 0]
            total += np.nan_to_num(figures[:, 1:])
            defined += ~np.isnan(figures[:, 1:])
        return per_class, ratio(total, defined)

    def _tallies(self) -> Iterator[tuple[int, Ints, Floats]]:
        """Per class: its images, and weights as (those images, size bins from large, grades)."""
        table = self._rows
        by_class = group_by(table.class_, self._classes, stable_order(-table.size))
        for class_ in np.flatnonzero(np.diff(by_class.start)).tolist():
            rows = by_class.of(class_)
            bins = min(_MOST_BINS, max(len(rows) // _ROWS_PER_BIN, 1))
            occurs = np.bincount(table.place[rows]) > 0
            places, image = np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[table.place[rows]]
            cell = image * bins + np.arange(len(rows)) * bins // len(rows)
            tally = _tally(cell, len(places) * bins, table.grade[rows], table.weight[rows])
            yield class_, places, tally.reshape(len(places), bins, _GRADES)


def _grades(overlap: Floats, strays: int = 0) -> Ints:
    return np.concatenate([np.searchsorted(LADDER, overlap, "right"), np.full(strays, _STRAY)])


def _tally(group: Ints, groups: int, grade: Ints, weight: Floats) -> Floats:
    cell = group.astype(np.int64) * _GRADES + grade
    return np.bincount(cell, weight, groups * _GRADES).reshape(groups, _GRADES).astype(float)


def _passing(tally: Floats) -> Floats:
    """The weight of all hits, then of those that pass each threshold."""
    return tally @ np.tril(np.ones((_GRADES, _STRAY))) - tally[..., _STRAY:]


def _unranked(tally: Floats, exact_share: float = 0.0) -> Floats:
    """Precision is the share of hits times the share that pass; recall is the share that pass."""
    passing = _passing(tally)
    hits = passing[..., 0]
    passed = np.nan_to_num(ratio(passing[..., 1:], hits[..., None]))
    passed = exact_share + (1 - exact_share) * passed
    return ratio(hits, tally.sum(axis=-1)) * (passed**2).mean(axis=-1)


def _size_ranked(binned: Floats) -> Floats:
    """`binned` is (resamples, bins, grades). A bin's precision is on the envelope, midway."""
    passing, shown = _passing(binned), binned.sum(axis=-1, keepdims=True)
    hits, passed = passing[..., 0].sum(axis=1), passing[..., 1:]
    all_passed, all_shown = passed.cumsum(axis=1), shown.cumsum(axis=1) + np.finfo(float).tiny
    midway = (all_passed - passed / 2) / (all_shown - shown / 2)
    later = np.maximum.accumulate((all_passed / all_shown)[:, ::-1], axis=1)[:, ::-1]
    area = (np.maximum(midway, later) * passed).sum(axis=1).mean(axis=-1)
    return np.where(shown.any(axis=(1, 2)), np.nan_to_num(ratio(area, hits)), np.nan)
