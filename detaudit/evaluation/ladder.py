"""The match at COCO's ten thresholds and four sizes, and the figures that come from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.tables import ANY_CLASS
from detaudit.evaluation.accumulation import LaneFigures, accumulate
from detaudit.evaluation.coco_sizes import SIZE_SUFFIXES, size_groups
from detaudit.evaluation.curves import defined_mean
from detaudit.evaluation.label_changes import LabelChanges
from detaudit.evaluation.matcher import Assignment, Matcher
from detaudit.evaluation.outcomes import FALSE_ALARM
from detaudit.evaluation.selection import Selection

LADDER = np.linspace(0.5, 0.95, 10)
_DEPTHS = (1, 10, 100)


@dataclass(frozen=True, eq=False)
class Ladder:
    matcher: Matcher
    selection: Selection
    assignment: Assignment
    figures: LaneFigures
    """(classes, sizes: all, small, medium, large, thresholds)"""

    @classmethod
    def of(cls, matcher: Matcher, selection: Selection) -> "Ladder":
        groups = _required_by_size(matcher)
        assignment = matcher.assign(selection, LADDER, groups)
        return cls(matcher, selection, assignment, _score(matcher, selection, assignment, groups))

    def revised(self, matcher: Matcher, changes: LabelChanges) -> "Ladder":
        groups = _required_by_size(matcher)
        earlier = changes.carry_over(self.assignment)
        assignment = matcher.assign(
            self.selection, LADDER, groups, revising=earlier, images=changes.images
        )
        every_class = np.arange(matcher.ranking.classes)
        classes = every_class if ANY_CLASS in changes.classes else changes.classes
        figures = LaneFigures(*(table.copy() for table in self.figures))
        renewed = _score(matcher, self.selection, assignment, groups, classes)
        for table, rows in zip(figures, renewed, strict=True):
            table[classes] = rows
        return Ladder(matcher, self.selection, assignment, figures)

    @cached_property
    def per_class(self) -> dict[str, Floats]:
        """Each named figure for every class; NaN where it is undefined."""
        precision, recall = (table.mean(axis=2) for table in self.figures)
        return {
            "AP": precision[:, 0],
            "AP50": self.figures.average_precision[:, 0, 0],
            "AP75": self.figures.average_precision[:, 0, 5],
            **{f"AP{suffix}": precision[:, size] for size, suffix in enumerate(SIZE_SUFFIXES, 1)},
            **self._recall_by_depth(),
            **{f"AR{suffix}": recall[:, size] for size, suffix in enumerate(SIZE_SUFFIXES, 1)},
            "AR": recall[:, 0],
        }

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        return {name: defined_mean(values) for name, values in self.per_class.items()}

    def _recall_by_depth(self) -> dict[str, Floats]:
        rows = np.flatnonzero(self.assignment.hit != 0)
        steps = np.bitwise_count(self.assignment.hit[rows] & np.uint64((1 << len(LADDER)) - 1))
        class_, depth = self.selection.ranking.predictions.class_[rows], self.selection.depth[rows]
        labels = self.matcher.required_per_class
        possible = np.where(labels > 0, labels * len(LADDER), np.nan)
        return {
            f"AR{limit}": np.bincount(class_, steps * (depth < limit), len(labels)) / possible
            for limit in _DEPTHS
        }


def _required_by_size(matcher: Matcher) -> list[Mask]:
    return [matcher.required & members for members in size_groups(matcher.labels.area)]


def _score(
    matcher: Matcher,
    selection: Selection,
    assignment: Assignment,
    groups: list[Mask],
    classes: Ints | None = None,
) -> LaneFigures:
    ranking = selection.ranking
    labels = [
        np.bincount(matcher.labels.class_[members], minlength=ranking.classes) for members in groups
    ]
    return accumulate(
        ranking.by_class,
        assignment.hit,
        assignment.matched,
        ranking.size_bits * (selection.unmatched == FALSE_ALARM),
        np.stack(labels, axis=1),
        len(LADDER),
        matcher.protocol.area_rule,
        classes,
    )
