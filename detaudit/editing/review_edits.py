"""Verdicts on errors and marks on images."""

from collections.abc import Sequence

import numpy as np

from detaudit.boxes.dataset import LabelSet
from detaudit.boxes.tables import LabelKind
from detaudit.editing.changes import Edit, MarkChange, VerdictChange
from detaudit.editing.label_edits import add_labels, change_labels, cover
from detaudit.editing.snapshot import (
    Decision,
    ErrorKey,
    ImageKey,
    ImageState,
    Mark,
    Snapshot,
    Verdict,
)
from detaudit.exceptions import InputError
from detaudit.wording import counted

DECISION_TITLES = {
    Decision.MODEL_WRONG: "Model is wrong",
    Decision.LABEL_WRONG: "Label is wrong",
    Decision.AMBIGUOUS: "Ambiguous",
    Decision.IGNORE_REGION: "Ignore this region",
}


def judge(
    snapshot: Snapshot, keys: Sequence[ErrorKey], verdict: Verdict | None, image: int | None = None
) -> Edit:
    """Give errors of one run and label set a verdict, or clear theirs.

    `IGNORE_REGION` also takes them out of the scoring: a missed label becomes ignored, and a
    false alarm gets an ignore region of its class.
    """
    before = [snapshot.verdicts.get(key) for key in keys]
    title = DECISION_TITLES[verdict.decision] if verdict else "Clear verdict"
    change = VerdictChange(keys=keys, before=before, after=[verdict] * len(keys))
    edit = Edit(f"{title}: {counted(len(keys), 'error')}", [change], image)
    if verdict is None or verdict.decision is not Decision.IGNORE_REGION:
        return edit
    fresh = [
        key
        for key, earlier in zip(keys, before, strict=True)
        if earlier is None or earlier.decision is not Decision.IGNORE_REGION
    ]
    return edit.then(_ignore(snapshot, fresh)) if fresh else edit


def mark_image(snapshot: Snapshot, label_set: LabelSet, image: int, mark: Mark | None) -> Edit:
    """An image that is checked, with boxes or without, is covered by the set from then on."""
    if mark and mark.state is ImageState.EMPTY and image in label_set.labels.image:
        raise InputError("This image has labels, so it is not empty", remedy="Delete them first.")
    key = ImageKey(label_set.name, image)
    change = MarkChange(keys=[key], before=[snapshot.marks.get(key)], after=[mark])
    checked = mark is not None and mark.state is not ImageState.SKIPPED
    coverage = cover(label_set, np.array([image])) if checked else []
    return Edit(f"Mark image {mark.state if mark else 'unchecked'}", [change, *coverage], image)


def _ignore(snapshot: Snapshot, keys: Sequence[ErrorKey]) -> Edit:
    label_set = snapshot.dataset.label_set(keys[0].label_set)
    missed = np.array([key.id for key in keys if key.is_miss], np.int64)
    rows = np.array([key.id for key in keys if not key.is_miss], np.int64)
    alarms = snapshot.dataset.run(keys[0].run).predictions[rows]
    regions = add_labels(
        label_set,
        image=alarms.image,
        class_=alarms.class_,
        box=alarms.box,
        kind=LabelKind.REGION,
        accepted_from=keys[0].run,
    )
    return change_labels(label_set, missed, kind=LabelKind.IGNORED).then(regions)
