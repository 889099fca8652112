"""The edits that make a label agree with a prediction, and which of them an error calls for."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from detaudit.boxes.arrays import Floats
from detaudit.boxes.dataset import LabelSet, Run
from detaudit.boxes.overlap import iou
from detaudit.editing.changes import Edit, LabelChange, VerdictChange
from detaudit.editing.label_edits import add_labels, change_labels, delete_labels
from detaudit.evaluation.cause_names import Cause
from detaudit.evaluation.items import Items
from detaudit.evaluation.outcomes import FALSE_ALARM, MISS
from detaudit.evaluation.result import Result
from detaudit.exceptions import InputError
from detaudit.review.overlay import BoxKey

_SAME_BOX = 0.999


class Fix(NamedTuple):
    title: str
    edit: Callable[[LabelSet], Edit]
    """Given the label set as it is by then."""
    mends: tuple[BoxKey, ...] = ()
    """The miss and the false alarm that it turns into one hit."""


def accept(run: Run, row: int, label_set: LabelSet) -> Edit:
    prediction = run.predictions[[row]]
    return add_once(
        label_set, prediction.image[0], prediction.class_[0], prediction.box[0], run.name, _SAME_BOX
    )


def add_once(
    label_set: LabelSet, image: int, class_: int, box: Floats, run: str, same_from: float
) -> Edit:
    """Refuses an object that has a label of its class by now, overlapping by over `same_from`."""
    labels = label_set.labels
    alike = (labels.image == image) & (labels.class_ == class_)
    if (iou(labels.box[alike], box) > same_from).any():
        raise InputError("This object has a label already")
    return add_labels(
        label_set, image=image, class_=class_, box=box, accepted_from=run, verb="Accept"
    )


def snap(run: Run, row: int, label_id: int, label_set: LabelSet) -> Edit:
    box = run.predictions.box[row]
    return change_labels(label_set, label_id, box=box, accepted_from=run.name, verb="Snap")


def reclassify(run: Run, row: int, label_id: int, label_set: LabelSet) -> Edit:
    class_ = run.predictions.class_[row]
    return change_labels(
        label_set, label_id, class_=class_, accepted_from=run.name, verb="Reclassify"
    )


def pair_of(result: Result, items: Items, index: int) -> tuple[int | None, int | None]:
    """An item and its partner or evidence, as a prediction row and a label id."""
    own, other = int(items.id[index]), int(items.other[index])
    if items.is_label[index]:
        return other if other >= 0 else None, own
    return own, int(result.labels.id[other]) if other >= 0 else None


def fix_for(result: Result, items: Items, index: int) -> Fix | None:
    """What to do if the label is the one at fault. None where the model has in fact found it."""
    row, label_id = pair_of(result, items, index)
    cause, run = Cause(items.cause[index]), result.run
    if row is not None and label_id is not None:
        pair = BoxKey(False, row), BoxKey(True, label_id)
        is_missed = result.label_outcome[result.labels.rows_of(label_id)] == MISS
        if is_missed and cause is Cause.POOR_LOCATION:
            return Fix("Snap the label", partial(snap, run, row, label_id), pair)
        if is_missed and cause is Cause.WRONG_CLASS:
            name = result.dataset.classes.name[run.predictions.class_[row]]
            return Fix(f"Relabel as {name}", partial(reclassify, run, row, label_id), pair)
    if row is not None and items.outcome[index] == FALSE_ALARM:
        return Fix("Accept as a label", partial(accept, run, row))
    if label_id is not None and cause in (Cause.UNDETECTED, Cause.TAKEN):
        return Fix("Delete the label", partial(delete_labels, ids=label_id))
    return None


def box_touched_by(edit: Edit, label_set: LabelSet, run: str | None) -> BoxKey | None:
    """The one box that an edit was about, if it is to be seen with this label set and run."""
    keys: list[BoxKey] = []
    for change in edit.changes:
        if isinstance(change, VerdictChange) and len(change.keys) == 1:
            judged = change.keys[0]
            if (judged.run, judged.label_set) == (run, label_set.name):
                keys.insert(0, BoxKey(judged.is_miss, judged.id))
        elif isinstance(change, LabelChange) and change.label_set == label_set.name:
            keys += [
                BoxKey(True, id_)
                for id_ in (*change.before.id[:1].tolist(), *change.after.id[:1].tolist())
            ]
    return next((key for key in keys if not key.is_label or key.id in label_set.labels.id), None)
