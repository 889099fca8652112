"""Estimating, from a random sample, what share of all errors are really the labels' fault.

The sample is fixed when it is drawn. Otherwise each label that is mended would leave the pool,
and the estimate would sink.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from detaudit.analysis.intervals import wilson
from detaudit.boxes.tables import Labels
from detaudit.editing.snapshot import Decision, ErrorKey, Verdict
from detaudit.review.picks import Pick
from detaudit.review.queue import Queue, shuffled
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

    def estimate(self, verdicts: Mapping[ErrorKey, Verdict], labels: Labels) -> Estimate:
        """Up to the first error without a verdict: those judged out of turn are not random."""
        ids = np.array([*self.label_ids, *self.prediction_rows], np.int64)
        is_miss = np.arange(len(ids)) < len(self.label_ids)
        is_deleted = is_miss & (labels.rows_of(ids) < 0)
        decisions = []
        for place in shuffled(ids, is_miss).tolist():
            key = ErrorKey(self.run, self.label_set, bool(is_miss[place]), int(ids[place]))
            if key not in verdicts and not is_deleted[place]:
                break
            decisions.append(verdicts[key].decision if key in verdicts else Decision.LABEL_WRONG)
        return Estimate(decisions.count(Decision.LABEL_WRONG), len(decisions), self.population)
