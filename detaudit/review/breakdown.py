"""A result's errors by cause, what they cost, and which classes are confused."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats, Ints
from detaudit.evaluation.cause_names import FALSE_ALARM_CAUSES, MISS_CAUSES, Cause
from detaudit.evaluation.confusion import BACKGROUND, Confusion, confusion_of
from detaudit.evaluation.costs import Cost, error_costs
from detaudit.evaluation.items import items_of
from detaudit.evaluation.result import Result
from detaudit.review.picks import Pick

_FEW_CLASSES = 12


@dataclass(frozen=True, eq=False)
class Breakdown:
    """Counts and confusions are within the slice. Costs are always the whole set's."""

    result: Result
    misses: dict[Cause, int]
    false_alarms: dict[Cause, int]
    costs: dict[Cause, Cost]
    confusion: Confusion

    @classmethod
    def of(cls, result: Result, part: Sliced | None = None) -> "Breakdown":
        shown = part or result
        items = items_of(result, labels=shown.misses, predictions=shown.false_alarms)
        of_misses, of_alarms = (
            np.bincount(items.cause[side], minlength=len(Cause))
            for side in (items.is_label, ~items.is_label)
        )
        return cls(
            result,
            {cause: int(of_misses[cause]) for cause in MISS_CAUSES},
            {cause: int(of_alarms[cause]) for cause in FALSE_ALARM_CAUSES},
            error_costs(result.match) if result.run.scored else {},
            confusion_of(result, shown.hits, shown.misses, shown.false_alarms),
        )

    @cached_property
    def classes(self) -> Ints:
        """Those that occur. Of many, the most confused come first, after the background."""
        cells = self.confusion.cells
        present = np.setdiff1d(cells[:, :2], [BACKGROUND])
        if len(present) <= _FEW_CLASSES:
            return np.append(present, BACKGROUND)
        mixed = cells[(cells[:, 0] != cells[:, 1]) & (cells[:, :2] != BACKGROUND).all(axis=1)]
        trouble = np.bincount(mixed[:, :2].ravel(), mixed[:, 2].repeat(2), present.max() + 1)
        return np.append(BACKGROUND, present[np.argsort(-trouble[present], kind="stable")])

    def classes_around(self, wanted: Ints) -> Ints:
        """The wanted classes, the background, and all that they are confused with."""
        cells = self.confusion.cells
        touching = cells[np.isin(cells[:, :2], wanted).any(axis=1)]
        ordered = touching[np.argsort(-touching[:, 2], kind="stable"), :2].ravel().tolist()
        first = [key for key in wanted.tolist() if key in set(ordered)]
        return np.array(list(dict.fromkeys([*first, BACKGROUND, *ordered])))

    def matrix(self, classes: Ints) -> Floats:
        """Rows are labelled classes and columns predicted ones. An empty cell is NaN."""
        place = np.full(len(self.result.dataset.classes) + 1, -1)
        place[classes] = np.arange(len(classes))
        cells = self.confusion.cells
        rows, columns = place[cells[:, 0]], place[cells[:, 1]]
        shown = (rows >= 0) & (columns >= 0)
        counts = np.full((len(classes), len(classes)), np.nan)
        counts[rows[shown], columns[shown]] = cells[shown, 2]
        return counts

    def name_of(self, class_: int) -> str:
        return "(background)" if class_ == BACKGROUND else self.result.dataset.classes.name[class_]

    def describe_cell(self, labelled_as: int, predicted_as: int) -> str:
        labelled, predicted = self.name_of(labelled_as), self.name_of(predicted_as)
        if labelled_as == BACKGROUND:
            return f"False alarms of {predicted}"
        if predicted_as == BACKGROUND:
            return f"Misses of {labelled}"
        return (
            f"Hits of {labelled}" if labelled == predicted else f"{labelled} found as {predicted}"
        )

    def pick_cost(self, cause: Cause) -> Pick:
        title, rows = f"{cause.title}, at any score", self.costs[cause].rows
        if cause is Cause.UNDETECTED:
            return Pick(title, self.result.labels.id[rows])
        return Pick(title, prediction_rows=rows)

    def pick_cell(self, labelled_as: int, predicted_as: int) -> Pick:
        """One box for each that the cell counts."""
        labels, predictions = self.confusion.rows_in(labelled_as, predicted_as)
        title = self.describe_cell(labelled_as, predicted_as)
        if len(predictions):
            return Pick(title, prediction_rows=predictions)
        return Pick(title, self.result.labels.id[labels])
