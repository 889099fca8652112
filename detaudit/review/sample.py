"""Estimating, from a random sample, what share of all errors are really the labels' fault.

The sample is fixed when it is drawn. Otherwise each label that is mended would leave the pool,
and the estimate would sink.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from detaudit.analysis.intervals import wilson
from detaudit.editing.snapshot import Decision, ErrorKey, Verdict
from detaudit.review.picks import Pick
from detaudit.review.queue import Queue
from detaudit.wording import percent

SAMPLE_SIZE = 200


@dataclass(frozen=True)
class Estimate:
    label_errors: int
    judged: int
    population: int

    @property
    def share(self) -> float | None:
        return self.label_errors / self.judged if self.judged else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """95%. Once every error is judged, nothing is left to estimate."""
        if self.share is not None and self.judged == self.population:
            return self.share, self.share
        return wilson(self.label_errors, self.judged)

    def describe(self) -> str:
        if self.interval is None:
            return f"Judge these in order to estimate the label errors in all {self.population:,}."
        low, high = map(percent, self.interval)
        return (
            f"Label errors: {percent(self.share)} of all {self.population:,} "
            f"(95% interval {low} to {high}), from {self.judged:,} judged."
        )


@dataclass(frozen=True)
class Sample:
    run: str
    label_set: str
    label_ids: tuple[int, ...]
    prediction_rows: tuple[int, ...]
    population: int

    @classmethod
    def of(cls, queue: Queue, seed: int = 0, size: int = SAMPLE_SIZE) -> "Sample":
        errors = queue.candidates[queue.candidates.is_error]
        drawn = errors[np.random.default_rng(seed).permutation(len(errors))[:size]]
        ids = drawn.id[drawn.is_label].tolist(), drawn.id[~drawn.is_label].tolist()
        return cls(queue.run, queue.label_set, tuple(ids[0]), tuple(ids[1]), len(errors))

    @property
    def pick(self) -> Pick:
        ids = np.array(self.label_ids, np.int64), np.array(self.prediction_rows, np.int64)
        return Pick("Random sample", *ids)

    def estimate(self, verdicts: Mapping[ErrorKey, Verdict]) -> Estimate:
        keys = [
            ErrorKey(self.run, self.label_set, is_miss, id_)
            for is_miss, ids in ((True, self.label_ids), (False, self.prediction_rows))
            for id_ in ids
        ]
        decisions = [verdicts[key].decision for key in keys if key in verdicts]
        return Estimate(decisions.count(Decision.LABEL_WRONG), len(decisions), self.population)
