"""The match at one Match IoU. It goes by score, so a score threshold is only a prefix of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.evaluation.curves import Curves, trace
from detaudit.evaluation.label_changes import LabelChanges
from detaudit.evaluation.matcher import HIGHEST_THRESHOLD, Assignment, Matcher
from detaudit.evaluation.outcomes import IGNORED, Outcomes
from detaudit.evaluation.selection import Selection
from detaudit.evaluation.sweep import Sweep, sweep


@dataclass(frozen=True, eq=False)
class Match:
    matcher: Matcher
    selection: Selection
    iou: float
    assignment: Assignment

    @classmethod
    def of(cls, matcher: Matcher, selection: Selection, iou: float) -> "Match":
        assignment = matcher.assign(selection, np.array([iou], float), [matcher.required])
        return cls(matcher, selection, iou, assignment)

    def revised(self, matcher: Matcher, changes: LabelChanges) -> "Match":
        assignment = matcher.assign(
            self.selection,
            np.array([self.iou], float),
            [matcher.required],
            revising=changes.carry_over(self.assignment),
            images=changes.images,
        )
        return Match(matcher, self.selection, self.iou, assignment)

    @property
    def threshold(self) -> float:
        """The overlap that a pair must reach."""
        return min(self.iou, HIGHEST_THRESHOLD)

    @property
    def partner(self) -> Ints:
        """Per prediction: the row of the label that it hit or that absorbed it, or -1."""
        return self.assignment.partner

    @cached_property
    def outcome(self) -> Outcomes:
        """Per prediction, whatever its score."""
        hit, matched, _ = self.assignment
        outcome: Outcomes = np.maximum(self.selection.unmatched, matched * IGNORED)
        outcome *= hit == 0  # HIT is 0
        return outcome

    @cached_property
    def found_by(self) -> Ints:
        """Per label: the row of the prediction that hit it, whatever its score, or -1."""
        found_by = np.full(len(self.matcher.labels), -1, np.int32)
        hits = np.flatnonzero(self.assignment.hit != 0)
        found_by[self.partner[hits]] = hits
        return found_by

    @cached_property
    def curves(self) -> Curves:
        """One per class."""
        return trace(self.selection.ranking.by_class, self.outcome, self.matcher.required_per_class)

    @cached_property
    def average_precision(self) -> Floats:
        """Per class; NaN for a class without labels."""
        return self.curves.average_precision(self.matcher.protocol.area_rule)

    @cached_property
    def sweep(self) -> Sweep:
        labels = int(self.matcher.required_per_class.sum())
        return sweep(self.selection.ranking, self.outcome, labels)
