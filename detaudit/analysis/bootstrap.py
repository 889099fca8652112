"""Seeded resampling of images, clips or blocks. A resample is only a weight for each unit."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from detaudit.analysis.dependence import Dependence
from detaudit.analysis.intervals import (
    CONFIDENCE,
    Interval,
    effective_units,
    grouped_wilson,
    widening,
)
from detaudit.boxes.arrays import Floats, Ints
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent
from detaudit.recent import Recent
from detaudit.threads import in_threads

Weights = NDArray[np.uint8]
"""(units, resamples): how often each unit was drawn."""

USUAL_RESAMPLES = 1000
MOST_RESAMPLES = 100_000
BATCH = 64


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The same seed gives the same resamples, so figures taken from one bootstrap are paired."""

    dependence: Dependence
    resamples: int = USUAL_RESAMPLES
    seed: int = 0
    _drawn: Recent[int, Weights] = field(default_factory=lambda: Recent(64), init=False, repr=False)

    def __post_init__(self) -> None:
        if not 2 <= self.resamples <= MOST_RESAMPLES:
            raise InputError(
                f"A bootstrap takes from 2 to {MOST_RESAMPLES:,} resamples, not {self.resamples:,}"
            )
        if self.seed < 0:
            raise InputError(f"A seed cannot be negative, as {self.seed} is")

    @property
    def batches(self) -> range:
        return range(-(-self.resamples // BATCH))

    def unit_weights(self, batch: int) -> Weights:
        """Always `BATCH` resamples; those beyond the last are for the caller to drop."""
        units = self.dependence.units

        def draw() -> Weights:
            rng = np.random.default_rng([self.seed, batch])
            draws = rng.integers(0, max(units, 1), (BATCH, units))
            counts = [np.bincount(row, minlength=units) for row in draws]
            return np.ascontiguousarray(np.array(counts, np.uint8).T)

        return self._drawn.get(batch, draw)

    def map(self, statistic: Callable[[Weights], Floats], progress: Progress = silent) -> Floats:
        """Stack what `statistic` gives for each batch, one row per resample. It runs in threads."""
        parts = in_threads(
            lambda batch: statistic(self.unit_weights(batch)), self.batches, "Resampling", progress
        )
        return np.concatenate(parts)[: self.resamples]

    def totals(self, per_image: Ints | Floats) -> Floats:
        """(resamples, k): the weighted sums of (images, k) values."""
        per_unit = np.stack([self.dependence.per_unit(column) for column in per_image.T], axis=1)
        return self.unit_totals(per_unit)

    def unit_totals(self, per_unit: Ints | Floats) -> Floats:
        """(resamples, k): the weighted sums of (units, k) values."""
        used = np.flatnonzero(per_unit.any(axis=1))
        values = per_unit[used].astype(np.float64)
        sums = [self.unit_weights(batch)[used].T.astype(float) @ values for batch in self.batches]
        return np.concatenate(sums)[: self.resamples]

    def rates(self, successes: Ints, trials: Ints) -> Floats:
        """Per resample, from counts per image; NaN where no trial was drawn."""
        part, whole = self.totals(np.stack([successes, trials], axis=1)).T
        rates: Floats = part / np.where(whole > 0, whole, np.nan)
        return rates

    def rate_interval(self, successes: Ints, trials: Ints) -> Interval | None:
        """The resamples give the spread; Wilson's form keeps it honest near 0% and 100%."""
        rates = self.rates(successes, trials)
        rates = rates[~np.isnan(rates)]
        variance = float(rates.var(ddof=1)) if len(rates) > 1 else None
        per_unit = self.dependence.per_unit
        return grouped_wilson(per_unit(successes), per_unit(trials), variance)

    def interval(
        self,
        estimate: float | None,
        samples: Floats,
        evidence: Ints,
        limits: Interval = (0.0, 1.0),
    ) -> Interval | None:
        """The samples' percentiles about the estimate, widened when few units carry the evidence.

        `evidence` is per image, such as its number of labels. None if it all lies in one unit.
        """
        samples = samples[~np.isnan(samples)]
        units = effective_units(np.abs(self.dependence.per_unit(evidence)))
        if estimate is None or len(samples) < 2 or units <= 1:
            return None
        tail = (1 - CONFIDENCE) / 2
        low, middle, high = np.quantile(samples, [tail, 0.5, 1 - tail])
        ends = np.clip(estimate + widening(units) * (np.array([low, high]) - middle), *limits)
        return float(ends[0]), float(ends[1])
