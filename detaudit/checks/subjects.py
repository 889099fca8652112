"""Label sets and runs, treated alike."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import Convention
from detaudit.boxes.dataset import Dataset, LabelSet, Run
from detaudit.boxes.tables import Labels, Predictions
from detaudit.editing.changes import Change, LabelSetChange, RunChange
from detaudit.editing.label_edits import change_labels
from detaudit.editing.snapshot import Snapshot

BoxSet = LabelSet | Run


class Subject(NamedTuple):
    """Names a label set or a run, whatever edits it goes through."""

    name: str
    is_run: bool = False

    @classmethod
    def of(cls, box_set: BoxSet) -> Self:
        return cls(box_set.name, isinstance(box_set, Run))

    def find(self, dataset: Dataset) -> BoxSet:
        return dataset.run(self.name) if self.is_run else dataset.label_set(self.name)

    @property
    def noun(self) -> str:
        return "prediction" if self.is_run else "label"

    @property
    def option(self) -> str:
        return "--pred-box" if self.is_run else "--gt-box"

    def __str__(self) -> str:
        return f"{'run' if self.is_run else 'label set'} “{self.name}”"


def box_sets_of(dataset: Dataset) -> list[BoxSet]:
    return [*dataset.label_sets, *dataset.runs]


def table_of(box_set: BoxSet) -> Labels | Predictions:
    return box_set.predictions if isinstance(box_set, Run) else box_set.labels


def ids_of(table: Labels | Predictions, rows: Ints) -> Ints:
    """What names these boxes outside their table: a label's id, a prediction's row."""
    return table.id[rows] if isinstance(table, Labels) else rows


def convention_of(box_set: BoxSet) -> Convention:
    """The convention by which its numbers became boxes."""
    return Convention(box_set.source.get("convention") or Convention.XYWH)


def with_columns(box_set: BoxSet, **columns: Any) -> BoxSet:
    if isinstance(box_set, Run):
        return replace(box_set, predictions=replace(box_set.predictions, **columns))
    return replace(box_set, labels=replace(box_set.labels, **columns))


def with_boxes(box_set: BoxSet, box: Floats, *, keep_shape: bool) -> BoxSet:
    """A label that moves loses its polygon and stated area, unless `keep_shape`."""
    if isinstance(box_set, Run):
        return with_columns(box_set, box=box)
    moved = (box != box_set.labels.box).any(axis=1)
    edit = change_labels(box_set, box_set.labels.id[moved], box=box[moved], keep_shape=keep_shape)
    return edit.apply(Snapshot(Dataset(label_sets=(box_set,)))).dataset.label_set()


def replacement(before: BoxSet, after: BoxSet) -> Change:
    if isinstance(before, Run) and isinstance(after, Run):
        return RunChange(before=before, after=after)
    assert isinstance(before, LabelSet) and isinstance(after, LabelSet)
    return LabelSetChange(before=before, after=after)
