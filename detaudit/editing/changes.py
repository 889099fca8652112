"""The steps that edits are made of. Each holds both sides, so it can be taken back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Classes, LabelSet, Named, Run
from detaudit.boxes.tables import Labels
from detaudit.editing.snapshot import ErrorKey, ImageKey, Mark, Snapshot, Verdict

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False, kw_only=True)
class Change:
    before: Any
    after: Any

    def apply(self, snapshot: Snapshot) -> Snapshot:
        raise NotImplementedError

    def inverse(self) -> Self:
        return replace(self, before=self.after, after=self.before)


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelChange(Change):
    """The labels `before` go and those `after` come. An id on both sides is a changed label."""

    label_set: str
    before: Labels
    after: Labels

    def apply(self, snapshot: Snapshot) -> Snapshot:
        label_set = snapshot.dataset.label_set(self.label_set)
        labels = label_set.labels
        if np.array_equal(self.before.id, self.after.id):
            rows = labels.rows_of(self.before.id)
            labels = _overwritten(labels, rows, self.after)
        else:
            stays = np.ones(len(labels), bool)
            stays[labels.rows_of(self.before.id)] = False
            rows = np.r_[np.flatnonzero(stays), len(labels) + np.arange(len(self.after))]
            both = Labels.concatenate([labels, self.after])
            labels = both[rows[np.argsort(both.id[rows], kind="stable")]]
        changed = replace(label_set, labels=labels, issued_ids=label_set.next_id)
        return _with_label_set(snapshot, changed)


@dataclass(frozen=True, eq=False, kw_only=True)
class CoverageChange(Change):
    label_set: str
    images: Ints
    before: bool
    after: bool

    def apply(self, snapshot: Snapshot) -> Snapshot:
        label_set = snapshot.dataset.label_set(self.label_set)
        covered = label_set.covered.copy()
        covered[self.images] = self.after
        return _with_label_set(snapshot, replace(label_set, covered=covered))


class ClassEntry(NamedTuple):
    name: str
    merged_into: int


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassChange(Change):
    """None is a class that does not exist."""

    key: int
    before: ClassEntry | None
    after: ClassEntry | None

    def apply(self, snapshot: Snapshot) -> Snapshot:
        classes, key = snapshot.dataset.classes, self.key
        rows = list(
            zip(classes.name, classes.source_id, classes.extra, classes.merged_into, strict=True)
        )
        if self.after is not None:
            kept = rows[key][1:3] if key < len(rows) else (None, None)
            name = self.after.name
            while self.after.merged_into == key and classes.key_of.get(name, key) != key:
                name += "′"  # an import has taken the name that an undo wants back
            rows[key : key + 1] = [(name, *kept, self.after.merged_into)]
        elif key == len(rows) - 1 and not self._in_use(snapshot):  # else an import has built on it
            rows.pop()
        names, source_id, extra, merged_into = zip(*rows, strict=True) if rows else ((),) * 4
        classes = Classes(names, source_id, extra, np.array(merged_into, np.int32))
        return _with_dataset(snapshot, classes=classes)

    def _in_use(self, snapshot: Snapshot) -> bool:
        dataset = snapshot.dataset
        return any(self.key in run.predictions.class_ for run in dataset.runs) or any(
            self.key in label_set.labels.class_ for label_set in dataset.label_sets
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictionClassChange(Change):
    run: str
    rows: Ints
    before: int
    after: int

    def apply(self, snapshot: Snapshot) -> Snapshot:
        run = snapshot.dataset.run(self.run)
        class_ = run.predictions.class_.copy()
        class_[self.rows] = self.after
        changed = replace(run, predictions=replace(run.predictions, class_=class_))
        return _with_dataset(snapshot, runs=_swapped(snapshot.dataset.runs, run, changed))


@dataclass(frozen=True, eq=False, kw_only=True)
class RunChange(Change):
    """Adds, replaces or removes a whole run. `position` is where an added one goes."""

    before: Run | None
    after: Run | None
    position: int | None = None

    def apply(self, snapshot: Snapshot) -> Snapshot:
        runs = _swapped(snapshot.dataset.runs, self.before, self.after, self.position)
        return _with_dataset(snapshot, runs=runs)


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelSetChange(Change):
    """Adds, replaces or removes a whole label set. `position` is where an added one goes."""

    before: LabelSet | None
    after: LabelSet | None
    position: int | None = None

    def apply(self, snapshot: Snapshot) -> Snapshot:
        dataset, after = snapshot.dataset, self.after
        if after is not None:  # images may have been imported since it was set aside
            padding = len(dataset.images) - len(after.covered)
            after = replace(after, covered=np.pad(after.covered, (0, padding)))
        label_sets = _swapped(dataset.label_sets, self.before, after, self.position)
        return _with_dataset(snapshot, label_sets=label_sets)


@dataclass(frozen=True, eq=False, kw_only=True)
class ReferenceChange(Change):
    before: str | None
    after: str | None

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return _with_dataset(snapshot, reference=self.after)


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameChange(Change):
    """New widths and heights, (n, 2), for some images."""

    images: Ints
    before: Floats
    after: Floats

    def apply(self, snapshot: Snapshot) -> Snapshot:
        frame = snapshot.dataset.images.frame.copy()
        frame[self.images] = self.after
        return _with_dataset(snapshot, images=replace(snapshot.dataset.images, frame=frame))


@dataclass(frozen=True, eq=False, kw_only=True)
class VerdictChange(Change):
    keys: Sequence[ErrorKey]
    before: Sequence[Verdict | None]
    after: Sequence[Verdict | None]

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, verdicts=_updated(snapshot.verdicts, self.keys, self.after))


@dataclass(frozen=True, eq=False, kw_only=True)
class MarkChange(Change):
    keys: Sequence[ImageKey]
    before: Sequence[Mark | None]
    after: Sequence[Mark | None]

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, marks=_updated(snapshot.marks, self.keys, self.after))


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentChange(Change):
    """Each side is JSON-ready; None is no document."""

    name: str

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, documents=_updated(snapshot.documents, [self.name], [self.after]))


@dataclass(frozen=True, eq=False)
class Edit:
    """One action of a user: stored, undone and redone as a whole."""

    description: str
    changes: Sequence[Change]
    image: int | None = None
    """Where it happened, so that undoing can go there."""

    def apply(self, snapshot: Snapshot) -> Snapshot:
        for change in self.changes:
            snapshot = change.apply(snapshot)
        return snapshot

    def inverse(self) -> "Edit":
        return replace(self, changes=[change.inverse() for change in reversed(self.changes)])

    def then(self, other: "Edit") -> "Edit":
        """Both as one edit, under this one's description."""
        return replace(self, changes=[*self.changes, *other.changes])


def _overwritten(labels: Labels, rows: Ints, new: Labels) -> Labels:
    columns = {}
    for name, values in new.columns().items():
        column = getattr(labels, name)
        if not np.array_equal(column[rows], values):  # untouched columns are shared, not copied
            columns[name] = column.copy()
            columns[name][rows] = values
    return replace(labels, **columns)


def _updated(
    mapping: Mapping[Key, Value], keys: Sequence[Key], values: Sequence[Value | None]
) -> dict[Key, Value]:
    updated = dict(mapping)
    for key, value in zip(keys, values, strict=True):
        if value is None:
            updated.pop(key, None)
        else:
            updated[key] = value
    return updated


def _swapped(
    items: Sequence[Named], old: Named | None, new: Named | None, position: int | None = None
) -> tuple[Named, ...]:
    kept = [item for item in items if old is None or item.name != old.name]
    if old is not None:
        position = [item.name for item in items].index(old.name)
    if new is not None:
        kept.insert(len(kept) if position is None else position, new)
    return tuple(kept)


def _with_dataset(snapshot: Snapshot, **fields: Any) -> Snapshot:
    return replace(snapshot, dataset=replace(snapshot.dataset, **fields))


def _with_label_set(snapshot: Snapshot, label_set: LabelSet) -> Snapshot:
    label_sets = _swapped(snapshot.dataset.label_sets, label_set, label_set)
    return _with_dataset(snapshot, label_sets=label_sets)
