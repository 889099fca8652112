"""Ways of choosing the score threshold."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from detaudit.analysis.lanes import narrowed
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Ints
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT
from detaudit.evaluation.result import Result
from detaudit.evaluation.sweep import Sweep
from detaudit.exceptions import InputError
from detaudit.wording import figure


class Aim(StrEnum):
    BEST_F1 = "f1"
    FALSE_ALARMS = "fp_budget"
    FALSE_ALARMS_PER_IMAGE = "fp_per_image"
    RECALL = "recall"
    PRECISION = "precision"
    LEAST_COST = "miss_cost"
    """The value is what one miss costs, counted in false alarms."""


@dataclass(frozen=True)
class Goal:
    aim: Aim = Aim.BEST_F1
    value: float = 0.0
    per_class: bool = False
    """Each class meets the goal by itself, with a threshold of its own."""

    def __post_init__(self) -> None:
        if self.aim in (Aim.RECALL, Aim.PRECISION) and not 0 < self.value <= 1:
            raise InputError(
                f"A required {self.aim} must be above 0 and at most 1, not {self.value:g}",
                remedy="For 90%, write 0.9.",
            )
        if not 0 <= self.value < math.inf:
            raise InputError(f"A budget or a cost must be 0 or more, not {self.value:g}")

    def describe(self) -> str:
        text = {
            Aim.BEST_F1: "best F1",
            Aim.FALSE_ALARMS: f"at most {self.value:,.0f} false alarms",
            Aim.FALSE_ALARMS_PER_IMAGE: f"at most {self.value:g} false alarms per image",
            Aim.RECALL: f"recall of at least {self.value:g}",
            Aim.PRECISION: f"precision of at least {self.value:g}",
            Aim.LEAST_COST: f"least cost, a miss counting as {self.value:g} false alarms",
        }[self.aim]
        return f"{text}, in each class" if self.per_class else text


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    result: Result
    """The whole result, at the chosen threshold."""
    goal: Goal
    notes: list[str]
    """What could not be reached. The threshold then comes as near as possible."""


def choose(part: Sliced, goal: Goal) -> OperatingPoint:
    """Find the threshold at which a slice, usually everything, meets the goal."""
    result, images = part.result, int(np.count_nonzero(part.images))
    if not result.run.scored:
        raise InputError("The run was saved without scores, so it has no threshold to choose")
    score, shortfall = threshold_for(part.sweep, goal, images)
    notes = [f"No threshold gives {goal.describe()}: the best is {figure(shortfall)}."]
    class_scores: dict[str, float] = {}
    if goal.per_class:
        class_scores, short = _per_class(part, goal, images)
        notes = [f"No threshold gives {goal.describe()}. The best is {', '.join(short)}."]
        shortfall = len(short) or None
    chosen = result.changed(score=score, fp_budget=None, class_scores=tuple(class_scores.items()))
    return OperatingPoint(chosen, goal, [] if shortfall is None else notes)


def threshold_for(sweep: Sweep, goal: Goal, images: int) -> tuple[float, float | None]:
    """The threshold and, if the required rate is out of reach, the best that there is."""
    if goal.aim is Aim.FALSE_ALARMS:
        return sweep.within_budget(goal.value), None
    if goal.aim is Aim.FALSE_ALARMS_PER_IMAGE:
        return sweep.within_budget(round(goal.value * images, 6)), None
    if goal.aim is Aim.BEST_F1:
        return sweep.best_f1, None
    if not len(sweep.score):
        return 0.0, None if goal.aim is Aim.LEAST_COST else 0.0
    if goal.aim is Aim.LEAST_COST:
        gain = goal.value * sweep.hits - sweep.false_alarms
        nothing = float(np.nextafter(sweep.score[0], np.inf))
        return float(sweep.score[np.argmax(gain)]) if gain.max() > 0 else nothing, None
    whole = sweep.labels if goal.aim is Aim.RECALL else sweep.hits + sweep.false_alarms
    rate = sweep.hits / np.maximum(whole, 1)
    enough = rate >= min(goal.value, rate.max())
    # Recall takes the fewest false alarms that it can, and precision the most hits.
    level = np.argmax(enough if goal.aim is Aim.RECALL else np.where(enough, sweep.hits, -1))
    return float(sweep.score[level]), None if rate.max() >= goal.value else float(rate.max())


def _per_class(part: Sliced, goal: Goal, images: int) -> tuple[dict[str, float], list[str]]:
    """A class without labels has no rates, so only a budget gives it a threshold of its own."""
    result = part.result
    by_class = narrowed(result.ranking.by_class, part.predictions)
    is_budget = goal.aim in (Aim.FALSE_ALARMS, Aim.FALSE_ALARMS_PER_IMAGE)
    scores, short = {}, []
    for name, key in result.dataset.classes.key_of.items():
        rows, labels = by_class.of(key), int(part.required_per_class[key])
        if labels or (is_budget and len(rows)):
            scores[name], best = threshold_for(_sweep_along(result, rows, labels), goal, images)
            short += [] if best is None else [f"{figure(best)} for {name}"]
    return scores, short


def _sweep_along(result: Result, rows: Ints, labels: int) -> Sweep:
    score, outcome = result.predictions.score[rows], result.match.outcome[rows]
    ends = np.diff(score, append=-np.inf) != 0
    hits, false_alarms = (np.cumsum(outcome == kind)[ends] for kind in (HIT, FALSE_ALARM))
    return Sweep(score[ends], hits, false_alarms, labels)
