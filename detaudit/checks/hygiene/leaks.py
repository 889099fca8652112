"""Duplicates and leaks as findings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset
from detaudit.checks.findings import Finding, Repair, Severity
from detaudit.checks.hygiene.duplicates import Duplicates, Group, Kinship
from detaudit.editing.changes import Edit
from detaudit.editing.label_edits import cover, delete_labels
from detaudit.wording import counted, listed

_LEAKS = {
    Kinship.EXACT: ("leak_duplicate_image", Severity.ERROR, "identical pictures"),
    Kinship.NEAR: ("leak_near_duplicate_image", Severity.WARNING, "near-duplicate pictures"),
    Kinship.AUGMENTED: ("leak_augmented_copy", Severity.WARNING, "augmented copies of one picture"),
    Kinship.CLIP: ("leak_clip", Severity.WARNING, "frames of one clip"),
}
_DUPLICATES = {
    Kinship.EXACT: ("duplicate_image", "Duplicate pictures", "exact duplicates"),
    Kinship.NEAR: ("near_duplicate_image", "Pictures that look alike", "near-duplicates"),
}
DUPLICATE_CODES = tuple(code for code, *_ in (*_LEAKS.values(), *_DUPLICATES.values()))


def duplicate_findings(dataset: Dataset, duplicates: Duplicates) -> Iterator[Finding]:
    if problem := duplicates.problem:
        yield Finding("unread_splits", Severity.WARNING, 1, "Splits that cannot be read", problem)
    kinds = defaultdict(list)
    for group in duplicates.groups:
        kinds[group.is_leak, group.kinship].append(group)
    for (is_leak, _), groups in kinds.items():
        describe = _leak_finding if is_leak else _duplicate_finding
        images = _own(dataset, (group.images for group in groups))
        yield replace(describe(dataset, duplicates, groups), images=images)


def _leak_finding(dataset: Dataset, duplicates: Duplicates, groups: list[Group]) -> Finding:
    code, severity, what = _LEAKS[groups[0].kinship]
    message = (
        f"{counted(len(groups), 'leak')} between splits, where {what} are on both sides, "
        f"which flatters a model: {_example_pairs(duplicates, groups)}."
    )
    seen = _own(dataset, (_seen_in_training(duplicates, group) for group in groups))
    repairs = _leaving_out("Leave the leaked images out", seen)
    return Finding(code, severity, len(groups), f"Leak: {what}", message, repairs=repairs)


def _duplicate_finding(dataset: Dataset, duplicates: Duplicates, groups: list[Group]) -> Finding:
    code, title, what = _DUPLICATES[groups[0].kinship]
    message = f"{counted(len(groups), 'group')} of {what}: {_example_pairs(duplicates, groups)}."
    copies = _own(dataset, (each.images[1:] for each in groups if each.kinship is Kinship.EXACT))
    repairs = _leaving_out("Leave out all but the first of each", copies)
    return Finding(code, Severity.WARNING, len(groups), title, message, repairs=repairs)


def _own(dataset: Dataset, groups: Iterable[Iterable[int]]) -> Ints:
    """Those of the images that are in the project, rather than in a split beside it."""
    keys = np.unique(np.fromiter(chain.from_iterable(groups), np.int64))
    return keys[keys < len(dataset.images)]


def _seen_in_training(duplicates: Duplicates, group: Group) -> list[int]:
    """The images of a leak that are not in the split that a model learns from first."""
    first = next((split for split in group.splits if "train" in split.lower()), None)
    first = first or next(
        (split for split in group.splits if "val" in split.lower()), group.splits[0]
    )
    return [key for key in group.images if first not in duplicates.splits[key]]


def _example_pairs(duplicates: Duplicates, groups: list[Group]) -> str:
    def pair(group: Group) -> str:
        splits, path, first = duplicates.splits, duplicates.images.path, group.images[0]
        apart = (key for key in group.images if splits[key] != splits[first])
        shown = dict.fromkeys([first, next(apart, group.images[-1])])
        return " = ".join(
            f"{path[key]} ({', '.join(splits[key])})" if group.is_leak else path[key]
            for key in shown
        )

    return listed([pair(group) for group in groups[:3]], total=len(groups))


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
