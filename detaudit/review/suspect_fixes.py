"""Mending or dismissing a suspect label. Either is remembered, and undone like any edit."""

from typing import Literal

from detaudit.boxes.dataset import LabelSet
from detaudit.checks.suspects import Suspects
from detaudit.editing.changes import DocumentChange, Edit
from detaudit.editing.label_edits import change_labels, delete_labels
from detaudit.editing.snapshot import Snapshot
from detaudit.exceptions import InputError
from detaudit.review.fixes import add_once

_SAME_OBJECT = 0.7

Settlement = Literal["fixed", "dismissed"]
FIX_TITLES = {
    "missing": "Add the label",
    "class": "Change its class",
    "location": "Move the label",
    "spurious": "Delete the label",
}


def settlement_of(
    snapshot: Snapshot, label_set: str, suspects: Suspects, row: int
) -> Settlement | None:
    return snapshot.documents.get(_document(label_set, suspects, row))


def settle(
    snapshot: Snapshot, label_set: LabelSet, suspects: Suspects, row: int, settlement: Settlement
) -> Edit:
    name = _document(label_set.name, suspects, row)
    before = snapshot.documents.get(name)
    if before == "fixed":
        raise InputError("This suspect has been fixed already", remedy="Undo takes that back.")
    record = [DocumentChange(name=name, before=before, after=settlement)]
    edit = Edit("Dismiss a suspect label", record, int(suspects.image[row]))
    return _fix(label_set, suspects, row).then(edit) if settlement == "fixed" else edit


def _fix(label_set: LabelSet, suspects: Suspects, row: int) -> Edit:
    id_, run = suspects.label_id[row], suspects.run[row]
    class_, box = suspects.fix_class[row], suspects.fix_box[row]
    match suspects.kind[row]:
        case "missing":
            return add_once(label_set, suspects.image[row], class_, box, run, _SAME_OBJECT)
        case "class":
            return change_labels(
                label_set, id_, class_=class_, accepted_from=run, verb="Reclassify"
            )
        case "location":
            return change_labels(label_set, id_, box=box, accepted_from=run, verb="Snap")
    return delete_labels(label_set, id_)


def _document(label_set: str, suspects: Suspects, row: int) -> str:
    x, y = suspects.box[row, :2]
    which = (
        suspects.label_id[row]
        if suspects.label_id[row] >= 0
        else f"{suspects.image[row]}@{x:.0f},{y:.0f}"
    )
    return f"suspect/{label_set}/{suspects.kind[row]}/{which}"
