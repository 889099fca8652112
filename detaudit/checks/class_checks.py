"""Class names that are probably one class, and classes without labels."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detaudit.boxes.dataset import Dataset
from detaudit.checks.findings import Finding, Repair, Severity
from detaudit.checks.subjects import Subject, box_sets_of, ids_of, table_of
from detaudit.editing.changes import Edit
from detaudit.editing.class_edits import merge_classes
from detaudit.editing.snapshot import Snapshot
from detaudit.wording import counted, listed

_PLURAL = re.compile(r"(?<=ss|ch|sh|.x|us)es$|(?<=..[^su])s$")


def loose_name(name: str) -> str:
    """Without case, separators or an English plural ending."""
    word = re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())
    return _PLURAL.sub("", re.sub(r"(?<=[^aeiou])ies$", "y", word))


def class_findings(dataset: Dataset) -> Iterator[Finding]:
    classes = dataset.classes
    labels = np.zeros(len(classes), np.int64)
    for label_set in dataset.label_sets:
        labels += np.bincount(label_set.labels.class_ + 1, minlength=len(classes) + 1)[1:]
    alike = defaultdict(list)
    for key in sorted(classes.in_use.tolist(), key=lambda key: -labels[key]):
        alike[loose_name(classes.name[key])].append(key)

    def has_boxes(key: int) -> bool:
        """Roboflow's empty parent class is often the plural of a real one."""
        return bool(labels[key]) or any(key in run.predictions.class_ for run in dataset.runs)

    used = (list(filter(has_boxes, keys)) for keys in alike.values() if len(keys) > 1)
    if groups := [keys for keys in used if len(keys) > 1]:
        yield _similar_names(dataset, groups)
    if dataset.label_sets and len(unused := [key for key in classes.in_use if not labels[key]]):
        names = listed([classes.name[key] for key in unused])
        message = (
            f"{counted(len(unused), 'class has', 'classes have')} no labels, and so no AP: {names}."
        )
        yield Finding(
            "unused_classes", Severity.INFO, len(unused), "Classes without labels", message
        )


def _similar_names(dataset: Dataset, groups: list[list[int]]) -> Finding:
    """Each group begins with its commonest class."""
    name = dataset.classes.name
    alike = listed([" and ".join(f"“{name[key]}”" for key in keys) for keys in groups])
    rarer = [key for keys in groups for key in keys[1:]]
    finding = Finding(
        "similar_class_names",
        Severity.WARNING,
        len(groups),
        "Class names that are nearly the same",
        f"Class names differ only by case, spacing or a plural, but are scored apart: {alike}.",
        repairs=(Repair("Merge each into its commoner spelling", partial(_merge, groups)),),
    )
    for box_set in box_sets_of(dataset):
        table = table_of(box_set)
        if len(rows := np.flatnonzero(np.isin(table.class_, rarer))):
            images = np.unique(table.image[rows])
            return replace(
                finding, subject=Subject.of(box_set), ids=ids_of(table, rows), images=images
            )
    return finding


def _merge(groups: list[list[int]], dataset: Dataset) -> Edit:
    edit = Edit(f"Merge {counted(len(groups), 'group')} of nearly equal class names", [])
    for commonest, *others in groups:
        for key in others:
            merged_into = dataset.classes.merged_into
            if merged_into[key] == key != merged_into[commonest]:
                merge = merge_classes(dataset, key, int(merged_into[commonest]))
                edit, dataset = edit.then(merge), merge.apply(Snapshot(dataset)).dataset
    return edit
