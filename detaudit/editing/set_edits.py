"""Edits to whole label sets and runs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from detaudit.boxes.dataset import Dataset, LabelSet, Named
from detaudit.editing.changes import (
    Change,
    DocumentChange,
    Edit,
    LabelSetChange,
    ReferenceChange,
    RunChange,
)
from detaudit.editing.snapshot import Snapshot
from detaudit.exceptions import InputError

_RETIRED = "retired/"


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
    return Edit(f"Remove label set “{name}”", [*changes, _retire(name)])


def remove_run(dataset: Dataset, name: str) -> Edit:
    run = dataset.run(name)
    change = RunChange(before=run, after=None, position=dataset.runs.index(run))
    return Edit(f"Remove run “{name}”", [change, _retire(name)])


def choose_reference(dataset: Dataset, name: str) -> Edit:
    change = ReferenceChange(before=dataset.reference, after=dataset.label_set(name).name)
    return Edit(f"Make “{name}” the reference", [change])


def with_free_names(snapshot: Snapshot, dataset: Dataset) -> Dataset:
    """Rename what `dataset` adds, if verdicts and the history know the name as another's."""
    before = snapshot.dataset
    return replace(
        dataset,
        label_sets=_renamed(snapshot, dataset.label_sets, len(before.label_sets)),
        runs=_renamed(snapshot, dataset.runs, len(before.runs)),
    )


def _renamed(snapshot: Snapshot, items: Sequence[Named], known: int) -> tuple[Named, ...]:
    renamed = list(items)
    for place, item in enumerate(items[known:], known):
        if _RETIRED + item.name in snapshot.documents:
            taken = {other.name for other in renamed}
            names = (f"{item.name}-{number}" for number in count(2))
            free = (name for name in names if _RETIRED + name not in snapshot.documents)
            renamed[place] = replace(item, name=next(name for name in free if name not in taken))
    return tuple(renamed)


def _retire(name: str) -> Change:
    return DocumentChange(name=_RETIRED + name, before=None, after=True)
