"""Label sets and runs, treated alike."""

from typing import NamedTuple, Self

from detaudit.boxes.conventions import Convention
from detaudit.boxes.dataset import Dataset, LabelSet, Run
from detaudit.boxes.tables import Labels, Predictions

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


def table_of(box_set: BoxSet) -> Labels | Predictions:
    return box_set.predictions if isinstance(box_set, Run) else box_set.labels


def convention_of(box_set: BoxSet) -> Convention:
    """The convention by which its numbers became boxes."""
    return Convention(box_set.source.get("convention") or Convention.XYWH)
