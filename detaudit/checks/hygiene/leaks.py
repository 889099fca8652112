"""Duplicates and leaks as findings."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset
from detaudit.checks.findings import Finding, Repair, Severity, examples
from detaudit.checks.hygiene.duplicates import Duplicates, Group, Kinship
from detaudit.editing.changes import Edit
from detaudit.editing.label_edits import cover, delete_labels
from detaudit.wording import counted

_LEAKS = {
    Kinship.EXACT: ("leak_duplicate_image", Severity.ERROR, "identical pictures"),
    Kinship.NEAR: ("leak_near_duplicate_image", Severity.WARNING, "near-duplicate pictures"),
    Kinship.AUGMENTED: ("leak_augmented_copy", Severity.WARNING, "augmented copies of one picture"),
    Kinship.CLIP: ("leak_clip", Severity.WARNING, "frames of one clip"),
}
_DUPLICATES = {
    Kinship.EXACT: ("duplicate_image", "Duplicate pictures", "are exact duplicates"),
    Kinship.NEAR: ("near_duplicate_image", "Pictures that look alike", "are near-duplicates"),
}
DUPLICATE_CODES = tuple(code for code, *_ in (*_LEAKS.values(), *_DUPLICATES.values()))


def duplicate_findings(dataset: Dataset, duplicates: Duplicates) -> Iterator[Finding]:
    def own(keys: list[int]) -> Ints:
        return np.unique([key for key in keys if key < len(dataset.images)]).astype(np.int64)

    if duplicates.problem:
        yield Finding(
            "unread_splits", Severity.WARNING, 1, "Splits that cannot be read", duplicates.problem
        )
    for kinship, (code, severity, what) in _LEAKS.items():
        if groups := [each for each in duplicates.leaks if each.kinship is kinship]:
            message = (
                f"{counted(len(groups), 'leak')} between splits, where {what} are on both sides, "
                f"which flatters a model: {_listed(duplicates, groups)}."
            )
            seen = own([key for group in groups for key in _seen_in_training(duplicates, group)])
            repairs = _leaving_out("Leave the leaked images out", seen)
            images = own([key for group in groups for key in group.images])
            yield Finding(
                code,
                severity,
                len(groups),
                f"Leak: {what}",
                message,
                images=images,
                repairs=repairs,
            )
    for kinship, (code, title, what) in _DUPLICATES.items():
        if groups := [
            each for each in duplicates.groups if each.kinship is kinship and not each.is_leak
        ]:
            message = f"{counted(len(groups), 'group')} of pictures {what}: {_listed(duplicates, groups)}."
            copies = own([key for group in groups for key in group.images[1:]])
            repairs = (
                _leaving_out("Leave out all but the first of each", copies)
                if kinship is Kinship.EXACT
                else ()
            )
            images = own([key for group in groups for key in group.images])
            yield Finding(
                code, Severity.WARNING, len(groups), title, message, images=images, repairs=repairs
            )


def _seen_in_training(duplicates: Duplicates, group: Group) -> list[int]:
    """The images of a leak that are not in the split that a model learns from first."""
    first = next((split for split in group.splits if "train" in split.lower()), None)
    first = first or next(
        (split for split in group.splits if "val" in split.lower()), group.splits[0]
    )
    return [key for key in group.images if first not in duplicates.splits[key]]


def _listed(duplicates: Duplicates, groups: list[Group]) -> str:
    def pair(group: Group) -> str:
        splits, path, first = duplicates.splits, duplicates.images.path, group.images[0]
        apart = (key for key in group.images if splits[key] != splits[first])
        shown = dict.fromkeys([first, next(apart, group.images[-1])])
        return " = ".join(
            f"{path[key]} ({', '.join(splits[key])})" if group.is_leak else path[key]
            for key in shown
        )

    return examples([pair(group) for group in groups[:5]], len(groups))


def _leaving_out(title: str, images: Ints) -> tuple[Repair, ...]:
    return (Repair(title, partial(_leave_out, images)),) if len(images) else ()


def _leave_out(images: Ints, dataset: Dataset) -> Edit:
    """The files stay where they are; the images are no longer scored or exported."""
    edit = Edit(f"Leave out {counted(len(images), 'image')}", [])
    for label_set in dataset.label_sets:
        labels = label_set.labels
        edit = edit.then(delete_labels(label_set, labels.id[np.isin(labels.image, images)]))
        edit = edit.then(Edit("", cover(label_set, images, covered=False)))
    return edit
