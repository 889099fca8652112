"""Creating, renaming and merging classes."""

import numpy as np

from detaudit.boxes.dataset import Classes, Dataset
from detaudit.editing.changes import (
    Change,
    ClassChange,
    ClassEntry,
    Edit,
    PredictionClassChange,
)
from detaudit.editing.label_edits import change_labels
from detaudit.exceptions import InputError


def create_class(classes: Classes, name: str) -> Edit:
    """The new class gets the key `len(classes)`."""
    name, key = _free_name(classes, name), len(classes)
    change = ClassChange(key=key, before=None, after=ClassEntry(name, key))
    return Edit(f"Create class “{name}”", [change])


def rename_class(classes: Classes, key: int, name: str) -> Edit:
    name, before = _free_name(classes, name), _entry(classes, key)
    change = ClassChange(key=key, before=before, after=before._replace(name=name))
    return Edit(f"Rename class “{before.name}” to “{name}”", [change])


def merge_classes(dataset: Dataset, key: int, into: int) -> Edit:
    """Labels of every set and predictions of every run move to the class `into`."""
    classes = dataset.classes
    if key == into:
        raise InputError("A class cannot be merged into itself")
    changes: list[Change] = []
    for label_set in dataset.label_sets:
        if len(ids := label_set.labels.id[label_set.labels.class_ == key]):
            changes += change_labels(label_set, ids, class_=into).changes
    for run in dataset.runs:
        if len(rows := np.flatnonzero(run.predictions.class_ == key)):
            changes.append(PredictionClassChange(run=run.name, rows=rows, before=key, after=into))
    for follower in np.flatnonzero(classes.merged_into == key).tolist():
        before = _entry(classes, follower)
        after = before._replace(merged_into=int(into))
        changes.append(ClassChange(key=follower, before=before, after=after))
    return Edit(f"Merge class “{classes.name[key]}” into “{classes.name[into]}”", changes)


def _entry(classes: Classes, key: int) -> ClassEntry:
    return ClassEntry(classes.name[key], int(classes.merged_into[key]))


def _free_name(classes: Classes, name: str) -> str:
    name = name.strip()
    if not name:
        raise InputError("A class needs a name")
    if name in classes.key_of:
        raise InputError(f"There is already a class “{name}”", remedy="Merge the two instead.")
    return name
