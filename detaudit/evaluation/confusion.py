"""The confusion matrix of a result, kept sparse so that a thousand classes cost nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.evaluation.causes import neighbours
from detaudit.evaluation.result import Result

BACKGROUND = -1


@dataclass(frozen=True, eq=False)
class Confusion:
    """One entry per hit, confused pair, other miss and other false alarm.

    The diagonal is the hits; a class's row adds up to its labels, its column to its predictions.
    """

    label: Ints
    prediction: Ints
    """Rows, or -1 on the side that is background."""
    labelled_as: Ints
    predicted_as: Ints

    @cached_property
    def cells(self) -> Ints:
        """(n, 3): labelled class, predicted class and count, for the cells that are not empty."""
        packed = (self.labelled_as.astype(np.int64) + 1 << 32) + self.predicted_as + 1
        cells, counts = np.unique(packed, return_counts=True)
        return np.stack([(cells >> 32) - 1, (cells & 0xFFFFFFFF) - 1, counts], axis=1)

    def rows_in(self, labelled_as: int, predicted_as: int) -> tuple[Ints, Ints]:
        """A cell's label rows and prediction rows."""
        inside = (self.labelled_as == labelled_as) & (self.predicted_as == predicted_as)
        labels, predictions = self.label[inside], self.prediction[inside]
        return labels[labels >= 0], predictions[predictions >= 0]


def confusion_of(result: Result, hits: Ints, misses: Ints, false_alarms: Ints) -> Confusion:
    """Of these rows. A miss and a false alarm of different classes pair up, best first."""
    near = neighbours(result.match, false_alarms, misses)
    candidates = np.flatnonzero(near.close & ~near.same_class)
    candidates = candidates[np.argsort(-near.iou[candidates], kind="stable")]
    paired: dict[int, int] = {}
    used: set[int] = set()
    for label, prediction in zip(
        near.label[candidates].tolist(), near.prediction[candidates].tolist(), strict=True
    ):
        if label not in paired and prediction not in used:
            paired[label] = prediction
            used.add(prediction)

    for_misses = np.array([paired.get(label, -1) for label in misses.tolist()], np.int64)
    lone_alarms = false_alarms[~np.isin(false_alarms, for_misses)]
    labels = np.r_[result.match.partner[hits], misses, np.full(len(lone_alarms), -1)]
    predictions = np.r_[hits, for_misses, lone_alarms]
    return Confusion(
        labels,
        predictions,
        np.append(result.labels.class_, BACKGROUND)[labels],
        np.append(result.predictions.class_, BACKGROUND)[predictions],
    )
