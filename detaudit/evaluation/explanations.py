"""One sentence on why a box has its outcome."""

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import centres, sizes
from detaudit.boxes.overlap import iou
from detaudit.boxes.tables import LabelKind
from detaudit.evaluation.cause_names import Cause
from detaudit.evaluation.items import Items
from detaudit.evaluation.outcomes import Outcome
from detaudit.evaluation.result import Result
from detaudit.wording import score_text


def explain(result: Result, items: Items, index: int) -> str:
    outcome = Outcome(items.outcome[index])
    overlap = f"IoU {items.overlap[index]:.2f}"
    if outcome is Outcome.MISS:
        return _miss(result, items, index, overlap)
    if outcome is Outcome.FALSE_ALARM:
        return _false_alarm(result, items, index, overlap)
    if items.is_label[index]:
        if outcome is Outcome.HIT:
            return f"Found{_at_score(result, items.score[index])}, {overlap}."
        if result.labels.kind[result.labels.rows_of(items.id[index])] == LabelKind.REGION:
            return "An ignore region: predictions inside it are not counted."
        return "Ignored: neither required nor penalised."
    row = int(items.id[index])
    match outcome:
        case Outcome.HIT:
            return f"Matches its label, {overlap}."
        case Outcome.SUPPRESSED:
            return f"Removed by NMS: {_suppression(result, row)}."
        case Outcome.BELOW_SCORE:
            return f"Scores {_below(result, row)}."
        case Outcome.CAPPED:
            return "Beyond the protocol's cap on predictions in one image."
        case Outcome.UNSCORED:
            return "Not scored: the labels do not cover this image or class."
    if items.other[index] >= 0:
        return "Lies on an ignored label or region, so it is not counted."
    return "Ignored by the protocol."


def misplacement(predicted: Floats, labelled: Floats) -> str:
    """Whichever of moving and resizing would help more names the fault."""
    offset = centres(labelled) - centres(predicted)
    moved = np.r_[predicted[:2] + offset, predicted[2:]]
    resized = np.r_[labelled[:2] - offset, labelled[2:]]
    if iou(moved, labelled) >= iou(resized, labelled):
        return f"shifted by {np.hypot(*offset):.0f} px"
    ratio = sizes(predicted) / sizes(labelled)
    if abs(ratio - 1) < 0.1:
        return "too wide and flat" if predicted[2] > labelled[2] else "too tall and narrow"
    return f"{abs(ratio - 1):.0%} too {'large' if ratio > 1 else 'small'}"


def _miss(result: Result, items: Items, index: int, overlap: str) -> str:
    row = int(items.other[index])
    match Cause(items.cause[index]):
        case Cause.LOW_SCORE:
            return f"Found at score {_below(result, row)}."
        case Cause.SUPPRESSED:
            return f"Found, then removed by NMS: {_suppression(result, row)}."
        case Cause.CAPPED:
            return "Found, but beyond the protocol's cap on predictions in one image."
        case Cause.TAKEN:
            return f"Its prediction ({overlap}) went to a neighbouring label."
        case Cause.WRONG_CLASS:
            name = result.dataset.classes.name[result.predictions.class_[row]]
            return f"Found as “{name}”{_at_score(result, items.score[index])}, {overlap}."
        case Cause.POOR_LOCATION:
            return f"Box {misplacement(result.predictions.box[row], items.box[index])}, {overlap}."
    return "No prediction accounts for it."


def _false_alarm(result: Result, items: Items, index: int, overlap: str) -> str:
    cause, row = Cause(items.cause[index]), int(items.other[index])
    if cause is Cause.BACKGROUND:
        return "No label is here: background, or an object that was not labelled."
    if cause is Cause.DUPLICATE:
        return f"A second box on a label that is already found, {overlap}."
    name = result.dataset.classes.name[result.labels.class_[row]]
    if cause is Cause.WRONG_CLASS:
        return f"The label here says “{name}”, {overlap}."
    fault = misplacement(items.box[index], result.labels.box[row])
    if cause is Cause.POOR_LOCATION:
        return f"Box {fault}, {overlap}."
    return f"The nearest label says “{name}”, and the box is {fault}, {overlap}."


def _at_score(result: Result, score: float) -> str:
    return f" at score {score_text(score)}" if result.run.scored else ""


def _below(result: Result, row: int) -> str:
    score = result.predictions.score[row]
    threshold = result.class_scores[result.predictions.class_[row]]
    if score_text(score) == score_text(threshold):
        return f"{score:.6g}, just below your {threshold:.6g}"
    return f"{score_text(score)}, below your {score_text(threshold)}"


def _suppression(result: Result, row: int) -> str:
    suppressor, box = result.match.selection.suppressor, result.predictions.box
    assert suppressor is not None
    return f"it overlaps a higher-scoring box by {iou(box[row], box[suppressor[row]]):.2f}"
