"""A match read at one score threshold. Every view and command shows this one object."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.dataset import Dataset
from detaudit.evaluation.curves import defined_mean
from detaudit.evaluation.evaluator import Evaluator
from detaudit.evaluation.ladder import Ladder
from detaudit.evaluation.outcomes import (
    BELOW_SCORE,
    FALSE_ALARM,
    HIT,
    IGNORED,
    MISS,
    SUPPRESSED,
    Outcomes,
)
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError

METRIC_NAMES = (
    *("AP", "AP50", "AP75", "APs", "APm", "APl"),
    *("AR1", "AR10", "AR100", "ARs", "ARm", "ARl", "AR"),
)


class Result:
    """Each figure is computed when it is first read."""

    def __init__(self, evaluator: Evaluator, settings: Settings) -> None:
        self.evaluator, self.settings = evaluator, settings
        self.dataset, self.run = evaluator.dataset, evaluator.run
        self.label_set = evaluator.label_set
        self.labels = evaluator.label_set.labels
        self.match = evaluator.match(settings)
        self.ranking = self.match.selection.ranking
        self.predictions = self.ranking.predictions
        """The run's predictions; under Soft-NMS, with their lowered scores."""
        self.required: Mask = self.match.matcher.required

    def changed(self, **settings: Any) -> "Result":
        """The same run and labels under other settings."""
        return Result(self.evaluator, replace(self.settings, **settings))

    @cached_property
    def score(self) -> float:
        """The threshold in force."""
        if not self.run.scored:
            return 0.0
        if self.settings.score is not None:
            return self.settings.score
        if self.settings.fp_budget is not None:
            return self.match.sweep.within_budget(self.settings.fp_budget)
        return self.match.sweep.best_f1

    @cached_property
    def class_scores(self) -> Floats:
        """The threshold in force for each class."""
        classes = self.dataset.classes
        scores = np.full(len(classes), self.score, np.float64)
        for name, score in self.settings.class_scores:
            if name not in classes.key_of:
                raise InputError(f"There is a score threshold for {name!r}, but no such class")
            scores[classes.key_of[name]] = score
        return scores

    @cached_property
    def above_score(self) -> Mask:
        if self.settings.class_scores:
            return self.predictions.score >= self.class_scores.take(self.predictions.class_)
        return self.predictions.score >= self.score

    @cached_property
    def prediction_outcome(self) -> Outcomes:
        return np.maximum(self.match.outcome, ~self.above_score * BELOW_SCORE)

    @cached_property
    def hits(self) -> Ints:
        """Prediction rows."""
        return np.flatnonzero(self.prediction_outcome == HIT)

    @cached_property
    def false_alarms(self) -> Ints:
        """Prediction rows."""
        return np.flatnonzero(self.prediction_outcome == FALSE_ALARM)

    @cached_property
    def label_outcome(self) -> Outcomes:
        """HIT, MISS or IGNORED."""
        outcome: Outcomes = np.where(self.required, MISS, IGNORED)
        outcome[self.match.partner[self.hits]] = HIT
        return outcome

    @cached_property
    def misses(self) -> Ints:
        """Label rows."""
        return np.flatnonzero(self.label_outcome == MISS)

    @cached_property
    def counts(self) -> dict[str, int]:
        def count(outcome: np.uint8) -> int:
            return int(np.count_nonzero(self.prediction_outcome == outcome))

        hits = count(HIT)
        return {
            "tp": hits,
            "fp": count(FALSE_ALARM),
            "fn": int(np.count_nonzero(self.required)) - hits,
            "ignored": count(IGNORED),
            "suppressed": count(SUPPRESSED),
        }

    @cached_property
    def rates(self) -> dict[str, float | None]:
        return rates_of(self.counts["tp"], self.counts["fp"], self.counts["fn"])

    @cached_property
    def counts_per_image(self) -> Ints:
        """(images, 3): hits, false alarms, misses."""
        return self._counts_by("image", len(self.dataset.images))

    @cached_property
    def counts_per_class(self) -> Ints:
        """(classes, 3): hits, false alarms, misses."""
        return self._counts_by("class_", len(self.dataset.classes))

    @cached_property
    def ladder(self) -> Ladder:
        return self.evaluator.ladder(self.settings)

    @property
    def ap_at_match_iou(self) -> float | None:
        return defined_mean(self.match.average_precision) if self.run.scored else None

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        """Means over the classes that have labels. All None for a run saved without scores."""
        figures = self.ladder.metrics if self.run.scored else dict.fromkeys(METRIC_NAMES)
        return {**figures, "AP_at_match_iou": self.ap_at_match_iou}

    @cached_property
    def capped_metrics(self) -> dict[str, float | None] | None:
        """Under `full`, the official COCO figures if their cap of 100 changes them."""
        if self.settings.rules.name != "full" or not self.run.scored:
            return None
        if self.match.selection.depth.max(initial=0) < 100:
            return None
        capped = self.evaluator.ladder(replace(self.settings, protocol="coco")).metrics
        return None if capped == self.ladder.metrics else capped

    def _counts_by(self, column: str, size: int) -> Ints:
        predicted, labelled = getattr(self.predictions, column), getattr(self.labels, column)
        keys = predicted[self.hits], predicted[self.false_alarms], labelled[self.misses]
        return np.stack([np.bincount(key, minlength=size) for key in keys], axis=1)


def rates_of(hits: float, false_alarms: float, misses: float) -> dict[str, float | None]:
    def share(part: float, whole: float) -> float | None:
        return float(part / whole) if whole else None

    return {
        "precision": share(hits, hits + false_alarms),
        "recall": share(hits, hits + misses),
        "f1": share(2 * hits, 2 * hits + false_alarms + misses),
    }


def evaluate(
    dataset: Dataset,
    settings: Settings | None = None,
    *,
    run: str | None = None,
    label_set: str | None = None,
) -> Result:
    """Score once. To try several settings, keep an `Evaluator` or use `Result.changed`."""
    return Result(Evaluator(dataset, run, label_set), settings or Settings())
