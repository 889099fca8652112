"""Edits to labels. Each function builds an `Edit`; a project applies it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from detaudit.boxes.arrays import Ints
from detaudit.boxes.conventions import areas
from detaudit.boxes.dataset import LabelSet
from detaudit.boxes.tables import ANY_CLASS, LabelKind, Labels
from detaudit.editing.changes import Change, CoverageChange, Edit, LabelChange
from detaudit.exceptions import InputError
from detaudit.wording import counted

_SHAPE_KEYS = ("segmentation", "shape")


def add_labels(
    label_set: LabelSet,
    *,
    image: ArrayLike,
    class_: ArrayLike,
    box: ArrayLike,
    kind: ArrayLike = LabelKind.OBJECT,
    accepted_from: str | None = None,
    verb: str = "Add",
) -> Edit:
    """New labels take ids from `label_set.next_id` on."""
    count = np.size(box) // 4
    added = Labels.of(
        image=image,
        class_=class_,
        box=box,
        kind=kind,
        id=label_set.next_id + np.arange(count),
        accepted_from=[accepted_from] * count,
    )
    edit = _edit(verb, label_set, Labels.empty(), added)
    return edit.then(Edit("", cover(label_set, added.image)))


def change_labels(
    label_set: LabelSet,
    ids: ArrayLike,
    *,
    box: ArrayLike | None = None,
    class_: ArrayLike | None = None,
    kind: ArrayLike | None = None,
    accepted_from: str | None = None,
    keep_shape: bool = False,
    verb: str = "Change",
) -> Edit:
    """A new box drops the label's polygon and stated area, unless `keep_shape`."""
    before = labels_with_ids(label_set, ids)
    columns: dict[str, Any] = before.columns()
    for name, values in (("box", box), ("class_", class_), ("kind", kind)):
        if values is not None:
            columns[name] = values
    if accepted_from is not None:
        columns["accepted_from"] = [accepted_from] * len(before)
    if box is not None and keep_shape:
        derived = np.isclose(before.area, areas(before.box), equal_nan=True)
        columns["area"] = np.where(derived, areas(np.reshape(box, (-1, 4))), before.area)
    elif box is not None:
        columns["area"] = None
        columns["extra"] = [_without_shape(extra) for extra in before.extra]
    after = Labels.of(**columns)
    if ((after.class_ == ANY_CLASS) & (after.kind != LabelKind.REGION)).any():
        raise InputError("This region has no class", remedy="Give it one first.")
    return _edit(verb, label_set, before, after)


def delete_labels(label_set: LabelSet, ids: ArrayLike) -> Edit:
    return _edit("Delete", label_set, labels_with_ids(label_set, ids), Labels.empty())


def replace_labels(label_set: LabelSet, labels: Labels, description: str) -> Edit:
    """Make the set's labels these."""
    change = LabelChange(label_set=label_set.name, before=label_set.labels, after=labels)
    return Edit(description, [change])


def cover(label_set: LabelSet, images: Ints, covered: bool = True) -> list[Change]:
    """The change, if any, that brings images into the set's coverage or takes them out."""
    if len(unknown := images[(images < 0) | (images >= len(label_set.covered))]):
        raise InputError(f"There is no image with the key {unknown[0]}")
    differing = np.unique(images[label_set.covered[images] != covered])
    if not len(differing):
        return []
    name = label_set.name
    return [CoverageChange(label_set=name, images=differing, before=not covered, after=covered)]


def labels_with_ids(label_set: LabelSet, ids: ArrayLike) -> Labels:
    wanted = np.atleast_1d(ids)
    rows = label_set.labels.rows_of(wanted)
    if (rows < 0).any():
        raise InputError(f"{label_set.name!r} has no label with id {wanted[rows < 0][0]}")
    if len(np.unique(rows)) < len(rows):
        raise InputError("A label is named twice in one edit")
    return label_set.labels[rows]


def _edit(verb: str, label_set: LabelSet, before: Labels, after: Labels) -> Edit:
    touched = after if len(after) else before
    images = np.unique(touched.image)
    return Edit(
        f"{verb} {counted(len(touched), 'label')}",
        [LabelChange(label_set=label_set.name, before=before, after=after)],
        int(images[0]) if len(images) == 1 else None,
    )


def _without_shape(extra: dict[str, Any] | None) -> dict[str, Any] | None:
    return {key: value for key, value in (extra or {}).items() if key not in _SHAPE_KEYS} or None
