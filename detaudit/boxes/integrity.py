"""The invariants that compiled loops rely on, since they check no bounds themselves."""

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.tables import ANY_CLASS, LabelKind
from detaudit.exceptions import InputError


def check_keys(dataset: Dataset, since: Dataset | None = None) -> None:
    """Refuse boxes that name no image or class. What is unchanged `since` is not looked at."""
    images, classes = len(dataset.images), len(dataset.classes)
    known = (*since.label_sets, *since.runs) if since else ()
    _require(_within(dataset.classes.merged_into, 0, classes), "A class", "merged into no class")
    for run in dataset.runs:
        if run not in known:
            table, what = run.predictions, f"A prediction of “{run.name}”"
            _require(_within(table.image, 0, images), what, "on no known image")
            _require(_within(table.class_, 0, classes), what, "of no known class")
            _require(bool(np.isfinite(table.score).all()), what, "without a finite score")
    for label_set in dataset.label_sets:
        if label_set not in known:
            labels, what = label_set.labels, f"A label of “{label_set.name}”"
            _require(_within(labels.image, 0, images), what, "on no known image")
            _require(_within(labels.class_, ANY_CLASS, classes), what, "of no known class")
            _require(_within(labels.kind, 0, len(LabelKind)), what, "of no known kind")
            _require(bool((np.diff(labels.id) > 0).all()), what, "without an id of its own")


def _within(keys: Ints, lowest: int, stop: int) -> bool:
    return not len(keys) or bool(lowest <= keys.min() and keys.max() < stop)


def _require(holds: bool, what: str, fault: str) -> None:
    if not holds:
        raise InputError(f"{what} is {fault}")
