"""The score threshold that a false-alarm budget fixes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detaudit.acceptance.alarms import AlarmRate, hours_of, provable_count
from detaudit.acceptance.requirements import Budget
from detaudit.analysis.dependence import Dependence, dependence_of
from detaudit.analysis.intervals import Z, effective_units, student
from detaudit.analysis.quantities import BoxMeasure
from detaudit.analysis.slices import Sliced, sliced
from detaudit.boxes.arrays import Ints, Mask
from detaudit.evaluation.outcomes import FALSE_ALARM, IGNORED
from detaudit.evaluation.result import Result
from detaudit.evaluation.sweep import Sweep, sweep
from detaudit.wording import counted, score_text

_ENOUGH_FOR_BURSTS = 30
_BACKGROUND_FRAMES, _BACKGROUND_SHARE = 100, 0.05


@dataclass(frozen=True, eq=False)
class Watch:
    """Where false alarms are counted: some frames, and the predictions of a slice on them."""

    part: Sliced
    background_only: bool

    @classmethod
    def of(cls, part: Sliced, on: str | None) -> "Watch":
        """A budget spent on a few stray empty images would let any number through on the rest."""
        if on is not None:
            return cls(part, on == "background")
        background = np.count_nonzero(background_of(part.result) & part.images)
        enough = min(_BACKGROUND_FRAMES, _BACKGROUND_SHARE * np.count_nonzero(part.images))
        return cls(part, bool(background and background >= enough))

    @cached_property
    def frames(self) -> Mask:
        images = self.part.images
        return images & background_of(self.part.result) if self.background_only else images

    @property
    def frame_count(self) -> int:
        return int(self.frames.sum())

    @cached_property
    def candidates(self) -> Ints:
        """The rows of its false alarms at any score, best first."""
        result = self.part.result
        rows = result.ranking.by_score
        rows = rows[((result.match.outcome == FALSE_ALARM) & self.part.predictions).take(rows)]
        watched: Ints = rows[self.frames.take(result.predictions.image.take(rows))]
        return watched

    @cached_property
    def sweep(self) -> Sweep:
        """Of every hit, and of these false alarms only."""
        result = self.part.result
        outcome = result.match.outcome.copy()
        outcome[outcome == FALSE_ALARM] = IGNORED
        outcome[self.candidates] = FALSE_ALARM
        return sweep(result.ranking, outcome, int(result.required.sum()))

    def false_alarms(self, result: Result) -> Ints:
        """Prediction rows, at the threshold of a result of the same match."""
        return self.candidates[result.above_score.take(self.candidates)]

    def burst(self, count: int) -> float:
        """Of the strongest `count` false alarms. A handful would show none, so more are taken."""
        result = self.part.result
        rows = self.candidates[: max(count, _ENOUGH_FOR_BURSTS)]
        dependence = dependence_of(result.dataset, result.label_set.name)
        return burst_of(result.predictions.image[rows], self.frames, dependence)

    def rate(self, count: int, fps: float) -> AlarmRate:
        return AlarmRate(count, hours_of(self.frame_count, fps), self.burst(count))

    def describe(self) -> str:
        return counted(self.frame_count, "background frame" if self.background_only else "frame")


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    result: Result
    budget: Budget | None
    watch: Watch
    fps: float | None
    burst: float | None = None
    """The one that an hourly budget was set with, so that it is judged by the same."""

    @cached_property
    def false_alarms(self) -> Ints:
        """The rows of those that count against the budget."""
        return self.watch.false_alarms(self.result)

    @property
    def elsewhere(self) -> int:
        """How many false alarms lie outside the frames or the slice that are watched."""
        return self.result.counts["fp"] - len(self.false_alarms)

    @property
    def scope(self) -> str:
        where = f" where {self.budget.slice}" if self.budget and self.budget.slice else ""
        return f"on {self.watch.describe()}{where}"

    @cached_property
    def rate(self) -> AlarmRate | None:
        if self.fps is None:
            return None
        count = len(self.false_alarms)
        hours = hours_of(self.watch.frame_count, self.fps)
        return AlarmRate(count, hours, self.burst or self.watch.burst(count))

    def describe(self) -> str:
        result, budget = self.result, self.budget
        threshold = f"Predictions count from a score of {score_text(result.score)}"
        if not result.run.scored:
            threshold = "The run has no scores, so every prediction counts"
        elif budget and budget.false_alarms is not None:
            threshold += f", set by a budget of {counted(budget.false_alarms, 'false alarm')}"
        elif budget and budget.alarms_per_hour:
            threshold += f", set by a budget of {budget.alarms_per_hour:,g} an hour"
        elif result.settings.score is None and result.settings.fp_budget is None:
            threshold += ", which gives the best F1 on this set"
        left = f"{counted(len(self.false_alarms), 'false alarm')} {self.scope}"
        more = f", and {self.elsewhere:,} more elsewhere" if self.elsewhere else ""
        return f"{threshold}. That leaves {left}{more}."


def operating_point(
    result: Result, budget: Budget | None, fps: float | None, quantities: Mapping[str, BoxMeasure]
) -> OperatingPoint:
    """Without a budget, the result's own threshold stands."""
    part = sliced(result, budget.slice if budget else "", quantities=quantities)
    watch = Watch.of(part, budget.on if budget else None)
    if budget is None:
        return OperatingPoint(result, None, watch, fps)
    allowed, burst = budget.false_alarms, None
    if budget.alarms_per_hour and fps:
        allowance = budget.alarms_per_hour * hours_of(watch.frame_count, fps)
        allowed = math.floor(allowance * (1 + 1e-12))
        burst = watch.burst(allowed)
        if budget.judge == "bound":  # at the full allowance the bound would always exceed it
            allowed = provable_count(allowance, burst)
    score = budget.score if allowed is None else watch.sweep.within_budget(allowed)
    fixed = result.changed(score=score, fp_budget=None, class_scores=())
    return OperatingPoint(fixed, budget, watch, fps, burst)


def background_of(result: Result) -> Mask:
    """The images that were labelled and hold no object."""
    labels, background = result.labels, result.label_set.covered.copy()
    background[labels.image[labels.is_object]] = False
    return background


def burst_of(image: Ints, frames: Mask, dependence: Dependence) -> float:
    """How much more the counts of alarms, given by image, vary between clips than chance allows.

    A few bursts tend to be smaller than the usual one, so what exceeds chance is widened by how
    few clips show it.
    """
    if not dependence.dependent or not len(image):
        return 1.0
    length = dependence.per_unit(frames)
    units = int(np.count_nonzero(length))
    if units < 2:
        return float(len(image))
    counts = dependence.per_unit(np.bincount(image, minlength=len(frames)))
    spread = np.sum((counts - len(image) * length / length.sum()) ** 2) * units / (units - 1)
    excess = spread / len(image) - 1
    return float(np.clip(1 + excess * (student(effective_units(counts)) / Z) ** 2, 1, len(image)))
