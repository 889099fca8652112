"""What a perfect detector would score against a label set, given how noisy its labels are."""

import math
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detaudit.agreement.noise import Noise
from detaudit.agreement.panel import has_area
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import sizes
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.grouping import Groups, group_by, stable_order
from detaudit.evaluation.curves import defined_mean, trace
from detaudit.evaluation.ladder import LADDER
from detaudit.evaluation.matcher import HIGHEST_THRESHOLD
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT
from detaudit.evaluation.protocols import AreaRule

_DRAWS, _FEWEST_DRAWS_PER_CLASS, _MOST_TRIALS = 60_000, 100, 4000


class Limits(NamedTuple):
    """Means over the classes that have labels; None without any."""

    upper_bound: float | None
    """The share of labels that can be hit (AR). No ranking gives a higher AP."""
    size_ranked: float | None
    """The AP when large objects are ranked first, which a detector can do unaided."""
    unranked: float | None
    """The AP when scores say nothing about how well an object is labelled."""


class Ceiling:
    """Each figure is a seeded simulation of the labels that it covers, good to about 0.002.

    `labels` arguments are masks over the label set's rows. An `iou` of None means COCO's ten.
    """

    def __init__(
        self,
        dataset: Dataset,
        label_set: LabelSet,
        noise: Noise,
        basis: str,
        *,
        measured: bool,
        seed: int = 0,
        area_rule: AreaRule = AreaRule.POINTS_101,
    ) -> None:
        self.dataset, self.label_set, self.measured = dataset, label_set, measured
        self.basis = basis
        """Where the noise comes from, in a phrase."""
        self._noise, self._seed, self._area_rule = noise, seed, area_rule
        labels = label_set.labels
        self.counted: Mask = labels.is_object & has_area(labels.box)
        self.counted &= label_set.covered[labels.image]
        rows = np.flatnonzero(self.counted)
        self._rows: Ints = rows[stable_order(sizes(labels.box[rows]), falling=True)]

    @property
    def upper_bound(self) -> float | None:
        return self.limits().upper_bound

    @property
    def size_ranked(self) -> float | None:
        return self.limits().size_ranked

    @property
    def unranked(self) -> float | None:
        return self.limits().unranked

    def within(self, labels: Mask) -> "Ceiling":
        """The ceiling of a slice."""
        part = copy(self)
        vars(part).pop("_whole", None)
        part.counted, part._rows = self.counted & labels, self._chosen(labels)
        return part

    def limits(self, labels: Mask | None = None, iou: float | None = None) -> Limits:
        return _over_classes(self.per_class(labels, iou))

    def per_class(self, labels: Mask | None = None, iou: float | None = None) -> Floats:
        """(3, classes), in the order of `Limits`; NaN for a class without labels."""
        if iou is not None:
            table = self._simulate(labels, [iou])
        else:
            table = self._whole if labels is None else self._simulate(labels, LADDER.tolist())
        return np.asarray(table.mean(axis=0))

    def by_iou(self, thresholds: Sequence[float] | None = None) -> dict[float, Limits]:
        table = self._whole if thresholds is None else self._simulate(None, thresholds)
        keys = LADDER.round(2).tolist() if thresholds is None else thresholds
        return dict(zip(keys, map(_over_classes, table), strict=True))

    def recall(self, match_iou: float, labels: Mask | None = None) -> float | None:
        """The share of these labels that a perfect detector hits. Classes are pooled."""
        rows = self._chosen(labels)
        if not len(rows):
            return None
        rows = np.tile(rows, math.ceil(_DRAWS / len(rows)))
        table, rng = self.label_set.labels, np.random.default_rng(self._seed)
        draws = self._noise.draw(table.class_[rows], table.box[rows, 2:], rng)
        return float(np.mean(draws.overlap >= min(match_iou, HIGHEST_THRESHOLD)))

    @cached_property
    def _whole(self) -> Floats:
        return self._simulate(None, LADDER.tolist())

    def _chosen(self, labels: Mask | None) -> Ints:
        return self._rows if labels is None else self._rows[labels[self._rows]]

    def _simulate(self, labels: Mask | None, thresholds: Sequence[float]) -> Floats:
        """(thresholds, 3, classes). A trial is one possible truth behind one class's labels."""
        table, classes = self.label_set.labels, len(self.dataset.classes)
        rng = np.random.default_rng(self._seed)
        by_class = group_by(table.class_, classes, self._chosen(labels))
        trial_class, trial, rows = _trials(by_class)
        draws = self._noise.draw(table.class_[rows], table.box[rows, 2:], rng)
        size = sizes(table.box)[rows]

        like = np.r_[np.arange(len(rows)), np.repeat(np.arange(len(rows)), draws.unlabelled)]
        overlap = np.pad(draws.overlap, (0, len(like) - len(rows)))
        shuffled = rng.permutation(len(like))
        large_first = shuffled[stable_order(size[like[shuffled]], falling=True)]
        rankings = [group_by(trial[like], len(trial_class), by) for by in (large_first, shuffled)]
        required = np.diff(by_class.start)[trial_class]

        trials = np.bincount(trial_class, minlength=classes)
        figures = np.empty((len(thresholds), 3, classes))
        for step, threshold in enumerate(thresholds):
            outcome = np.where(overlap >= min(threshold, HIGHEST_THRESHOLD), HIT, FALSE_ALARM)
            curves = [trace(ranking, outcome, required) for ranking in rankings]
            per_trial = [np.diff(curves[0].hits.start) / required]
            per_trial += [curve.average_precision(self._area_rule) for curve in curves]
            figures[step] = [np.bincount(trial_class, values, classes) for values in per_trial]
        return figures / np.where(trials > 0, trials, np.nan)


def _trials(by_class: Groups) -> tuple[Ints, Ints, Ints]:
    """Each trial's class; and for each draw, its trial and label. Rare classes repeat more."""
    count = np.diff(by_class.start)
    wanted = max(_DRAWS // max(int(np.count_nonzero(count)), 1), _FEWEST_DRAWS_PER_CLASS)
    trials = np.ceil(wanted / count.clip(1)).clip(max=_MOST_TRIALS).astype(int) * (count > 0)
    trial_class = np.repeat(np.arange(len(count)), trials)
    length = count[trial_class]
    trial = np.repeat(np.arange(len(trial_class)), length)
    within = np.arange(len(trial)) - (np.cumsum(length) - length)[trial]
    return trial_class, trial, by_class.rows[by_class.start[trial_class[trial]] + within]


def _over_classes(per_class: Floats) -> Limits:
    return Limits(*map(defined_mean, per_class))
