"""Verdicts on errors and marks on images."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detaudit.boxes.dataset import LabelSet
from detaudit.boxes.tables import BoxTable, LabelKind
from detaudit.editing.changes import Edit, MarkChange, VerdictChange
from detaudit.editing.label_edits import add_labels, change_labels, cover, delete_labels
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
    snapshot: Snapshot,
    keys: Sequence[ErrorKey],
    verdict: Verdict | None,
    image: int | None = None,
    *,
    keep_notes: bool = False,
) -> Edit:
    """Give errors of one run and label set a verdict, or clear theirs.

    `IGNORE_REGION` also takes them out of the scoring: a missed label becomes ignored, and a
    false alarm gets an ignore region of its class. Any later verdict takes that back.
    """
    before = [snapshot.verdicts.get(key) for key in keys]
    title = DECISION_TITLES[verdict.decision] if verdict else "Clear verdict"
    after = [
        replace(earlier, decision=verdict.decision)
        if keep_notes and earlier and verdict
        else verdict
        for earlier in before
    ]
    change = VerdictChange(keys=keys, before=before, after=after)
    edit = Edit(f"{title}: {counted(len(keys), 'error')}", [change], image)
    ignoring = _ignores(verdict)
    turned = [
        key for key, earlier in zip(keys, before, strict=True) if _ignores(earlier) != ignoring
    ]
    return edit.then(_set_ignored(snapshot, turned, ignoring)) if turned else edit


def mark_image(snapshot: Snapshot, label_set: LabelSet, image: int, mark: Mark | None) -> Edit:
    """An image that is checked, with boxes or without, is covered by the set from then on."""
    if mark and mark.state is ImageState.EMPTY and image in label_set.labels.image:
        raise InputError("This image has labels, so it is not empty", remedy="Delete them first.")
    key = ImageKey(label_set.name, image)
    change = MarkChange(keys=[key], before=[snapshot.marks.get(key)], after=[mark])
    checked = mark is not None and mark.state is not ImageState.SKIPPED
    coverage = cover(label_set, np.array([image])) if checked else []
    return Edit(f"Mark image {mark.state if mark else 'unchecked'}", [change, *coverage], image)


def _ignores(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.decision is Decision.IGNORE_REGION


def _set_ignored(snapshot: Snapshot, keys: Sequence[ErrorKey], ignored: bool) -> Edit:
    run, label_set = keys[0].run, snapshot.dataset.label_set(keys[0].label_set)
    labels = label_set.labels
    missed = np.intersect1d([key.id for key in keys if key.is_miss], labels.id).astype(np.int64)
    rows = np.array([key.id for key in keys if not key.is_miss], np.int64)
    alarms = snapshot.dataset.run(run).predictions[rows]
    edit = change_labels(label_set, missed, kind=LabelKind.IGNORED if ignored else LabelKind.OBJECT)
    if ignored:
        where: dict[str, Any] = {"image": alarms.image, "class_": alarms.class_, "box": alarms.box}
        return edit.then(add_labels(label_set, **where, kind=LabelKind.REGION, accepted_from=run))
    regions = labels[(labels.kind == LabelKind.REGION) & (labels.accepted_from == run)]
    places = set(_places(alarms))
    return edit.then(
        delete_labels(label_set, regions.id[[place in places for place in _places(regions)]])
    )


def _places(table: BoxTable) -> list[tuple[float, ...]]:
    return list(map(tuple, np.column_stack([table.image, table.class_, table.box]).tolist()))
