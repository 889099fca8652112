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
_TINY = 1e-12  # less than any weight, so that an empty sum can be divided by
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
        weight = tally[0]
        scored = np.bincount(cells // raters, np.nan_to_num(_unranked(tally)) * weight)
        return defined_mean(ratio(scored, np.bincount(cells // raters, weight)))

    @cached_property
    def _figures(self) -> tuple[Floats, Floats]:
        """(2, classes) as measured, and (2, resamples) as means over classes."""
        per_class = np.full((2, self._classes), np.nan)
        total, defined = np.zeros((2, 2, len(self._resampling.weights)))
        for class_, places, tally in self._tallies():
            drawn = np.vstack([np.ones(len(places)), self._resampling.weights[:, places]])
            binned = np.tensordot(tally, drawn.T, 1)
            figures = np.stack([_unranked(binned.sum(axis=0)), _size_ranked(binned)])
            per_class[:, class_] = figures[:, 0]
            total += np.nan_to_num(figures[:, 1:])
            defined += ~np.isnan(figures[:, 1:])
        return per_class, ratio(total, defined)

    def _tallies(self) -> Iterator[tuple[int, Ints, Floats]]:
        """Per class: its images, and a tally over them for each size bin, from the largest."""
        table = self._rows
        by_class = group_by(table.class_, self._classes, stable_order(table.size, falling=True))
        for class_ in np.flatnonzero(np.diff(by_class.start)).tolist():
            rows = by_class.of(class_)
            bins = min(_MOST_BINS, max(len(rows) // _ROWS_PER_BIN, 1))
            occurs = np.bincount(table.place[rows]) > 0
            places, image = np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[table.place[rows]]
            cell = np.arange(len(rows)) * bins // len(rows) * len(places) + image
            tally = _tally(cell, len(places) * bins, table.grade[rows], table.weight[rows])
            yield class_, places, tally.reshape(-1, bins, len(places)).swapaxes(0, 1)


def _grades(overlap: Floats, strays: int = 0) -> Ints:
    passed = (overlap >= LADDER[:, None]).sum(axis=0, dtype=np.int8)
    return np.concatenate([passed, np.full(strays, _STRAY, np.int8)])


def _tally(group: Ints, groups: int, grade: Ints, weight: Floats) -> Floats:
    """(2 + thresholds, groups): the weight of all rows, of hits, and of hits that pass each."""
    cell = grade.astype(np.int64) * groups + group
    graded = np.bincount(cell, weight, (_STRAY + 1) * groups).reshape(_STRAY + 1, groups)
    return np.vstack([graded.sum(axis=0), graded[-2::-1].cumsum(axis=0)[::-1]], dtype=float)


def _unranked(tally: Floats, exact_share: float = 0.0) -> Floats:
    """Precision is the share of hits times the share that pass; recall is the share that pass."""
    shown, hits, passed = tally[0], tally[1], tally[2:]
    passing = exact_share + (1 - exact_share) * passed / np.maximum(hits, _TINY)
    return np.asarray(ratio(hits, shown) * (passing**2).mean(axis=0))


def _size_ranked(binned: Floats) -> Floats:
    """`binned` has a tally for each bin. A bin's precision is the envelope's at its middle."""
    above = binned.sum(axis=0)
    present, hits = above[0] > 0, np.maximum(above[1], _TINY)
    area, envelope = np.zeros((2, *above[2:].shape))
    for tally in binned[::-1]:
        np.maximum(envelope, above[2:] / np.maximum(above[0], _TINY), out=envelope)
        above -= tally / 2
        area += np.maximum(envelope, above[2:] / np.maximum(above[0], _TINY)) * tally[2:]
        above -= tally / 2
    return np.where(present, area.mean(axis=0) / hits, np.nan)
