"""Labels and predictions in one list, each with its outcome and the reason for it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.overlap import iou
from detaudit.boxes.tables import BoxTable, Labels
from detaudit.evaluation.causes import false_alarm_causes, miss_causes
from detaudit.evaluation.outcomes import FALSE_ALARM, MISS, UNSCORED, Outcomes
from detaudit.evaluation.result import Result

_NO_ROWS = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class Items(BoxTable):
    is_label: Mask
    id: Ints
    """A label's id or a prediction's row."""
    outcome: Outcomes
    cause: NDArray[np.uint8]
    other: Ints
    """The partner, or the evidence for the cause: a row of the other table, or -1."""
    overlap: Floats
    score: Floats
    """For a label, that of `other`. It and `overlap` are NaN when there is none."""

    @property
    def is_error(self) -> Mask:
        mask: Mask = (self.outcome == MISS) | (self.outcome == FALSE_ALARM)
        return mask


def errors_of(result: Result) -> Items:
    """Every miss, then every false alarm."""
    return items_of(result, labels=result.misses, predictions=result.false_alarms)


def items_of(result: Result, *, labels: Ints = _NO_ROWS, predictions: Ints = _NO_ROWS) -> Items:
    """Describe some label rows and prediction rows."""
    return Items.concatenate([_label_items(result, labels), _prediction_items(result, predictions)])


def unscored_items(labels: Labels) -> Items:
    """Labels with no run to judge them by."""
    count = len(labels)
    return Items(
        labels.image,
        labels.class_,
        labels.box,
        is_label=np.ones(count, bool),
        id=labels.id,
        outcome=np.full(count, UNSCORED),
        cause=np.zeros(count, np.uint8),
        other=np.full(count, -1, np.int32),
        overlap=np.full(count, np.nan),
        score=np.full(count, np.nan),
    )


def _label_items(result: Result, rows: Ints) -> Items:
    items = unscored_items(result.labels[rows])
    items.outcome[:], items.other[:] = result.label_outcome[rows], result.match.found_by[rows]
    found = items.other >= 0
    items.overlap[found] = iou(items.box[found], result.predictions.box[items.other[found]])
    if (missed := items.outcome == MISS).any():
        causes = miss_causes(result, rows[missed])
        items.cause[missed], items.other[missed], items.overlap[missed] = causes
    shown = items.other >= 0
    items.score[shown] = result.predictions.score[items.other[shown]]
    return items


def _prediction_items(result: Result, rows: Ints) -> Items:
    table = result.predictions[rows]
    items = Items(
        table.image,
        table.class_,
        table.box,
        is_label=np.zeros(len(rows), bool),
        id=rows.astype(np.int64),
        outcome=result.prediction_outcome[rows],
        cause=np.zeros(len(rows), np.uint8),
        other=result.match.partner[rows],
        overlap=np.full(len(rows), np.nan),
        score=table.score,
    )
    paired = items.other >= 0
    items.overlap[paired] = iou(items.box[paired], result.labels.box[items.other[paired]])
    if (alarms := items.outcome == FALSE_ALARM).any():
        causes = false_alarm_causes(result.match, rows[alarms])
        items.cause[alarms], items.other[alarms], items.overlap[alarms] = causes
    return items
