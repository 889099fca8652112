"""What mending each type of error would gain in AP, by the method of TIDE (Bolya et al., 2020).

Each type is mended alone, from the same match, so the gains do not add up. Like AP, they do not
depend on the score threshold.
"""

from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.grouping import group_by
from detaudit.evaluation.cause_names import FALSE_ALARM_CAUSES, Cause
from detaudit.evaluation.causes import false_alarm_causes
from detaudit.evaluation.curves import defined_mean, trace
from detaudit.evaluation.match import Match
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT, IGNORED, Outcomes


class Cost(NamedTuple):
    rows: Ints
    """The errors, at any score: label rows for UNDETECTED, otherwise prediction rows."""
    gain: float | None
    """In AP at the Match IoU."""

    @property
    def errors(self) -> int:
        return len(self.rows)


def error_costs(match: Match) -> dict[Cause, Cost]:
    """For each cause of a false alarm, and for labels that no such error points at (UNDETECTED)."""
    ranking, labels = match.selection.ranking, match.matcher.labels
    required = match.matcher.required_per_class
    base = defined_mean(match.average_precision)

    def gain(
        outcome: Outcomes, counts: Ints = required, class_: Ints | None = None
    ) -> float | None:
        groups = ranking.by_class
        if class_ is not None:
            groups = group_by(class_, ranking.classes, ranking.by_score)
        rule = match.matcher.protocol.area_rule
        mended = defined_mean(trace(groups, outcome, counts).average_precision(rule))
        return None if mended is None or base is None else max(0.0, mended - base)

    by_image = ranking.by_image.rows
    rows = by_image[match.outcome.take(by_image) == FALSE_ALARM]
    cause, target, _ = false_alarm_causes(match, rows)
    # Of the errors that point at a free label, the best-scoring becomes its hit when mended.
    pointing = np.flatnonzero((cause == Cause.POOR_LOCATION) | (cause == Cause.WRONG_CLASS))
    pointing = pointing[match.found_by[target[pointing]] < 0]
    reached, first = np.unique(target[pointing], return_index=True)
    best = pointing[first]

    costs = {}
    for kind in FALSE_ALARM_CAUSES:
        mended, redeemed = rows[cause == kind.value], best[cause[best] == kind.value]
        outcome = match.outcome.copy()
        outcome[mended], outcome[rows[redeemed]] = IGNORED, HIT
        class_ = None
        if kind is Cause.WRONG_CLASS:
            class_ = ranking.predictions.class_.copy()
            class_[rows[redeemed]] = labels.class_[target[redeemed]]
        costs[kind] = Cost(mended, gain(outcome, class_=class_))

    unseen = match.matcher.required & (match.found_by < 0)
    unseen[reached] = False
    seen = required - np.bincount(labels.class_[unseen], minlength=len(required))
    costs[Cause.UNDETECTED] = Cost(np.flatnonzero(unseen), gain(match.outcome, seen))
    return costs
