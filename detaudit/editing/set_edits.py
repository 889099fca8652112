"""Edits to whole label sets and runs."""

from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.editing.changes import Change, Edit, LabelSetChange, ReferenceChange, RunChange
from detaudit.exceptions import InputError


def add_label_set(dataset: Dataset, label_set: LabelSet) -> Edit:
    if any(other.name == label_set.name for other in dataset.label_sets):
        raise InputError(f"There is already a label set “{label_set.name}”")
    return Edit(f"Add label set “{label_set.name}”", [LabelSetChange(before=None, after=label_set)])


def remove_label_set(dataset: Dataset, name: str) -> Edit:
    label_set = dataset.label_set(name)
    if len(dataset.label_sets) == 1:
        raise InputError("A project needs at least one label set")
    changes: list[Change] = []
    if dataset.reference == name:
        changes.append(ReferenceChange(before=name, after=None))
    position = dataset.label_sets.index(label_set)
    changes.append(LabelSetChange(before=label_set, after=None, position=position))
    return Edit(f"Remove label set “{name}”", changes)


def remove_run(dataset: Dataset, name: str) -> Edit:
    run = dataset.run(name)
    change = RunChange(before=run, after=None, position=dataset.runs.index(run))
    return Edit(f"Remove run “{name}”", [change])


def choose_reference(dataset: Dataset, name: str) -> Edit:
    change = ReferenceChange(before=dataset.reference, after=dataset.label_set(name).name)
    return Edit(f"Make “{name}” the reference", [change])
