"""Precision-recall curves, traced along a ranking."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.grouping import Groups
from detaudit.boxes.kernel import kernel
from detaudit.boxes.tables import Predictions
from detaudit.evaluation.area import area_under
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT, Outcomes
from detaudit.evaluation.protocols import AreaRule


class Curve(NamedTuple):
    """One point per hit, best first."""

    row: Ints
    recall: Floats
    precision: Floats
    precision_before: Floats
    """Just before each hit: the low corners of the raw saw-tooth."""

    @property
    def envelope(self) -> Floats:
        return np.maximum.accumulate(self.precision[::-1])[::-1]


@dataclass(frozen=True, eq=False)
class Curves:
    """One curve per group of predictions, usually a class."""

    hits: Groups
    false_alarms: Floats
    """Parallel to `hits.rows`: the group's false alarms ranked above that hit."""
    all_false_alarms: Floats
    labels: Ints

    def curve(self, group: int = 0) -> Curve:
        above = self.false_alarms[self.hits.start[group] : self.hits.start[group + 1]]
        found = np.arange(1.0, len(above) + 1)
        before = np.divide(
            found - 1, found - 1 + above, out=np.ones(len(above)), where=found + above > 1
        )
        recall = found / max(int(self.labels[group]), 1)
        return Curve(self.hits.of(group), recall, found / (found + above), before)

    def average_precision(self, rule: AreaRule) -> Floats:
        """Per group; NaN where it has no labels."""
        labels = self.labels.astype(np.float64)
        return _areas(self.hits.start, self.false_alarms, self.all_false_alarms, labels, rule.value)


def trace(groups: Groups, outcome: Outcomes, labels: Ints) -> Curves:
    """Walk each group's rows in order. `labels` is the number required in each group."""
    room = int(np.count_nonzero(outcome == HIT)) + 1
    rows, false_alarms = np.empty(room, np.int32), np.empty(room)
    start, totals = np.zeros(len(groups.start), np.int64), np.empty(len(groups.start) - 1)
    _trace(*groups, outcome, rows, start, false_alarms, totals)
    return Curves(Groups(rows[: start[-1]], start), false_alarms[: start[-1]], totals, labels)


def over_ties(
    curves: Curves, groups: Groups, outcome: Outcomes, predictions: Predictions
) -> tuple[Curves, Curves]:
    """The traced curves, had hits come last among equal scores, and had they come first."""
    most, fewest = np.empty((2, len(curves.false_alarms)))
    _bound_ties(*groups, outcome, predictions.score, most, fewest)
    return replace(curves, false_alarms=most), replace(curves, false_alarms=fewest)


def defined_mean(values: Floats) -> float | None:
    """The mean of the values that are numbers, or None when there is none."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else None


@kernel
def _trace(
    rows: Ints,
    start: Ints,
    outcome: Outcomes,
    hit_rows: Ints,
    hit_start: Ints,
    false_alarms: Floats,
    totals: Floats,
) -> None:
    hits = 0
    for group in range(len(start) - 1):
        above = 0
        for row in rows[start[group] : start[group + 1]]:
            # Writing every time and advancing only on a hit avoids an unpredictable branch.
            hit_rows[hits], false_alarms[hits] = row, above
            hits += outcome[row] == HIT
            above += outcome[row] == FALSE_ALARM
        hit_start[group + 1], totals[group] = hits, above


@kernel
def _bound_ties(
    rows: Ints, start: Ints, outcome: Outcomes, score: Floats, most: Floats, fewest: Floats
) -> None:
    hits = 0
    for group in range(len(start) - 1):
        members = rows[start[group] : start[group + 1]]
        scores, outcomes = score[members], outcome[members]
        above = above_tie = 0
        first_hit = hits
        for position in range(len(members)):
            hits += outcomes[position] == HIT
            above += outcomes[position] == FALSE_ALARM
            if position + 1 == len(members) or scores[position + 1] != scores[position]:
                for hit in range(first_hit, hits):
                    most[hit], fewest[hit] = above, above_tie
                first_hit, above_tie = hits, above


@kernel
def _areas(start: Ints, false_alarms: Floats, totals: Floats, labels: Floats, rule: int) -> Floats:
    found = np.empty(len(false_alarms))
    result = np.empty(len(labels))
    for group in range(len(labels)):
        above = false_alarms[start[group] : start[group + 1]]
        for index in range(len(above)):
            found[index] = index + 1
        result[group] = area_under(found[: len(above)], above, totals[group], labels[group], rule)
    return result
