"""Counts at every possible score threshold, over all classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.kernel import kernel
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT, Outcomes
from detaudit.evaluation.ranking import Ranking


@dataclass(frozen=True, eq=False)
class Sweep:
    """One entry per distinct score, falling, so that no threshold splits a tie."""

    score: Floats
    hits: Ints
    false_alarms: Ints
    labels: int

    @cached_property
    def best_f1(self) -> float:
        """The threshold with the best F1. With no hit at all, one that shows every prediction."""
        if not len(self.score) or not self.hits[-1]:
            return float(self.score.min(initial=np.inf)) if len(self.score) else 0.0
        return float(
            self.score[np.argmax(self.hits / (self.hits + self.false_alarms + self.labels))]
        )

    def within_budget(self, false_alarms: float) -> float:
        """The lowest threshold that leaves at most this many false alarms."""
        if not len(self.score):
            return 0.0
        allowed = int(np.searchsorted(self.false_alarms, false_alarms, side="right"))
        if not allowed:
            return float(np.nextafter(self.score[0], np.inf))
        counted = self.hits[:allowed] + self.false_alarms[:allowed]
        return float(self.score[np.searchsorted(counted, counted[-1])])


def sweep(ranking: Ranking, outcome: Outcomes, labels: int) -> Sweep:
    score, ends = ranking.levels
    hits, false_alarms = np.empty((2, len(score)), np.int32)
    _count(ranking.by_score, ends, outcome, hits, false_alarms)
    return Sweep(score, hits, false_alarms, labels)


@kernel
def _count(rows: Ints, ends: Mask, outcome: Outcomes, hits: Ints, false_alarms: Ints) -> None:
    level = found = wrong = 0
    for position, row in enumerate(rows):
        found += outcome[row] == HIT
        wrong += outcome[row] == FALSE_ALARM
        hits[level], false_alarms[level] = found, wrong
        level += ends[position]
