"""Krippendorff's alpha over units, where each finisher gives a class or "absent"."""

import numpy as np

from detaudit.agreement.panel import Panel
from detaudit.agreement.units import Units
from detaudit.analysis.bootstrap import Weights
from detaudit.boxes.arrays import Floats, Ints
from detaudit.evaluation.curves import defined_mean


class Coincidences:
    """What alpha needs from each image of a panel, so that images can be pooled or resampled."""

    def __init__(self, panel: Panel, units: Units) -> None:
        images = len(panel.images)
        present, class_ = np.unique(panel.boxes.class_, return_inverse=True)
        values = len(present) + 1
        place, finishers = panel.place[units.image], panel.finishers[units.image]
        absent = finishers - np.bincount(units.unit, minlength=len(place))
        cell, votes = np.unique(units.unit * values + class_, return_counts=True)
        equal_pairs = np.bincount(cell // values, votes * (votes - 1), len(place))

        self._finishers = panel.finishers[panel.images]
        self._observed = np.bincount(
            place, (equal_pairs + absent * (absent - 1)) / (finishers - 1), images
        )
        cells = panel.place[panel.boxes.image].astype(np.int64) * values + class_
        self._totals = np.bincount(cells, minlength=images * values).reshape(images, values)
        """(images, classes that occur and then "absent")"""
        self._totals[:, -1] = np.bincount(place, absent, images)

    @property
    def per_image(self) -> Floats:
        """NaN where all values are equal."""
        return _alpha(self._observed, self._totals)

    def pooled(self, weights: Floats | Weights | None = None) -> Floats:
        """Empty images add nothing. `weights` is (resamples, images)."""
        weights = np.ones(len(self._observed)) if weights is None else weights
        return _alpha(weights @ self._observed, weights @ self._totals.astype(float))

    @property
    def kalos_mean(self) -> float | None:
        """The mean over images, where an empty or unanimous image counts as 1."""
        return defined_mean(np.nan_to_num(self.per_image, nan=1.0))

    @property
    def kalos_pooled(self) -> Floats:
        """Pooled, where each empty image adds one unit that is absent for all."""
        empty = self._finishers[~self._totals.any(axis=1)].sum()
        totals = self._totals.sum(axis=0)
        totals[-1] += empty
        return _alpha(self._observed.sum() + empty, totals)


def _alpha(observed: Floats | Ints, totals: Floats | Ints) -> Floats:
    totals = totals.astype(float)
    count, expected = totals.sum(axis=-1), (totals * (totals - 1)).sum(axis=-1)
    varies = np.count_nonzero(totals, axis=-1) > 1
    room = np.where(varies, count * (count - 1) - expected, np.nan)
    return np.asarray(((count - 1) * observed - expected) / room)
