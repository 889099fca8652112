"""Taking an annotator's finished images from a returned pack into the project."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypedDict

import numpy as np

from detaudit.agreement.pack import ReturnedPack, brief_of, image_names
from detaudit.agreement.panel import has_area
from detaudit.agreement.session import Session, every_session
from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.tables import Labels
from detaudit.editing.changes import Edit, LabelSetChange, MarkChange
from detaudit.editing.journal import Entry
from detaudit.editing.snapshot import ImageKey, ImageState, Mark, Snapshot
from detaudit.exceptions import InputError
from detaudit.wording import counted


class Version(StrEnum):
    """How a pack stands to the one that was merged before."""

    FIRST = "first"
    SAME = "same"
    LATER = "later"
    """Its images replace the merged ones."""
    EARLIER = "earlier"
    SEPARATE = "separate"
    """A copy that was worked on apart. It only fills in images that are not finished."""


class _Stamp(TypedDict):
    """Kept with the merged labels, to recognise other versions of their pack."""

    revision: int
    entries: str
    content: str


@dataclass(frozen=True, eq=False)
class Merge:
    annotator: str
    version: Version
    edit: Edit | None
    """None when the pack brings nothing."""
    taken: int
    """Images that are new or changed."""
    finished: int
    assigned: int
    held_back: int
    """Boxes on images that the pack does not mark as done."""

    @property
    def message(self) -> str:
        taken = counted(self.taken, "image")
        text = {
            Version.FIRST: f"merged {taken}",
            Version.SAME: "this pack was merged before, so nothing changed",
            Version.LATER: f"a later version, with {taken} new or changed",
            Version.EARLIER: "this is older than the pack already merged, so nothing changed",
            Version.SEPARATE: f"a copy that was worked on separately: it added {taken}, and "
            "those already finished stay as they were",
        }[self.version]
        text = f"{self.annotator}: {text}. {self.finished:,} of {self.assigned:,} are finished."
        if self.held_back:
            boxes = counted(self.held_back, "box", "boxes")
            text += f" Not taken: {boxes} on images that are not marked done."
        return text


def plan_merge(snapshot: Snapshot, pack: ReturnedPack, *, overwrite: bool = False) -> Merge:
    """With `overwrite`, the pack counts as the latest version whatever its history says."""
    session, annotator = _origin(snapshot, pack)
    dataset, assigned = snapshot.dataset, np.array(session.assignments[annotator])
    labels, marks, held_back = _work_in(pack, assigned, session.class_keys(dataset))
    before = session.label_set_of(dataset, annotator)
    stamp = _stamp(pack)
    version = _version(before, stamp)
    if overwrite and before is not None:
        version = Version.LATER
    target = before or _blank_set(dataset, session, annotator)

    def brings_news(image: int) -> bool:
        if version in (Version.SAME, Version.EARLIER):
            return False
        if version is Version.SEPARATE and target.covered[image]:
            return False
        merged = snapshot.marks.get(ImageKey(target.name, image)) if before else None
        return merged != marks[image] or _content(target.labels, image) != _content(labels, image)

    taken = {image: mark for image, mark in marks.items() if brings_news(image)}
    edit, after = None, target
    if taken:
        after = _with_images(target, labels, taken)
        if version is not Version.SEPARATE:
            after = replace(after, source={**after.source, "pack": stamp})
        keys = [ImageKey(target.name, image) for image in taken]
        earlier = [snapshot.marks.get(key) for key in keys]
        changes = [
            LabelSetChange(before=before, after=after),
            MarkChange(keys=keys, before=earlier, after=list(taken.values())),
        ]
        edit = Edit(f"Merge the pack of {annotator}", changes)
    finished = int(after.covered[assigned].sum())
    return Merge(annotator, version, edit, len(taken), finished, len(assigned), held_back)


def _origin(snapshot: Snapshot, pack: ReturnedPack) -> tuple[Session, str]:
    brief = brief_of(pack.snapshot, pack.path)
    session = next((one for one in every_session(snapshot) if one.id == brief.session), None)
    if session is None:
        raise InputError(
            f"This pack belongs to a session “{brief.title[:80]}” that was not created here",
            file=pack.path,
            remedy="Merge it into the project that it was made from.",
        )
    theirs, assigned = pack.snapshot.dataset, session.assignments.get(brief.annotator)
    if assigned is None or [one.name for one in theirs.label_sets[:1]] != [brief.annotator]:
        raise _altered(pack, "it is not for one of the session's annotators")
    if list(theirs.images.path) != image_names(len(assigned)):
        raise _altered(pack, "its images are not those that were sent")
    if list(theirs.classes.name[: len(session.classes)]) != list(session.classes):
        raise _altered(pack, "its classes are not those that were sent")
    return session, brief.annotator


def _work_in(
    pack: ReturnedPack, assigned: Ints, classes: Sequence[int]
) -> tuple[Labels, dict[int, Mark], int]:
    """The finished boxes and all marks, under the project's keys; and how many boxes are left."""
    label_set = pack.snapshot.dataset.label_sets[0]
    labels, marks = label_set.labels, {}
    if not (labels.is_object & (labels.class_ >= 0) & (labels.class_ < len(classes))).all():
        raise _altered(pack, "it has a box that is not of one of the session's classes")
    if not has_area(labels.box).all():
        raise _altered(pack, "it has a box without a size")
    finished = np.zeros(len(assigned), bool)
    for (name, position), mark in pack.snapshot.marks.items():
        known = name == label_set.name and position in range(len(assigned))
        if not (known and math.isfinite(mark.seconds) and mark.seconds >= 0):
            raise _altered(pack, "its record of finished images is not valid")
        finished[position] = mark.state is not ImageState.SKIPPED
        state = ImageState.CHECKED if position in labels.image else ImageState.EMPTY
        marks[int(assigned[position])] = replace(mark, state=state) if finished[position] else mark
    done = labels[finished[labels.image]]
    plain = Labels.of(
        image=assigned[done.image], class_=np.take(classes, done.class_), box=done.box
    )
    return plain, marks, len(labels) - len(done)


def _altered(pack: ReturnedPack, sign: str) -> InputError:
    remedy = "Nothing was merged. Ask for the file as it was labelled, or write a new pack."
    return InputError(f"The pack has been altered: {sign}", file=pack.path, remedy=remedy)


def _version(merged: LabelSet | None, stamp: _Stamp) -> Version:
    """An edit log only grows, so one pack descends from another if it starts with its entries."""
    if merged is None:
        return Version.FIRST
    known: _Stamp = merged.source["pack"]
    if stamp["content"] == known["content"]:
        return Version.SAME
    if stamp["revision"] > known["revision"] and stamp["entries"].startswith(known["entries"]):
        return Version.LATER
    if stamp["revision"] < known["revision"] and known["entries"].startswith(stamp["entries"]):
        return Version.EARLIER
    return Version.SEPARATE


def _stamp(pack: ReturnedPack) -> _Stamp:
    def signature(entry: Entry) -> str:
        return _digest(f"{entry.time} {entry.image} {entry.description}".encode())[:4]

    labels = pack.snapshot.dataset.label_sets[0].labels
    boxes = np.c_[labels.image, labels.class_, labels.box].tobytes()
    marks = repr(sorted(pack.snapshot.marks.items())).encode()
    entries = "".join(map(signature, pack.history))
    return {"revision": pack.revision, "entries": entries, "content": _digest(boxes + marks)}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _blank_set(dataset: Dataset, session: Session, annotator: str) -> LabelSet:
    names = {one.name for one in dataset.label_sets}
    choices = annotator, f"{annotator} ({session.name})", f"{annotator} ({session.id})"
    return LabelSet(
        next(name for name in choices if name not in names),
        Labels.empty(),
        np.zeros(len(dataset.images), bool),
        source={"format": "pack", "annotator": annotator, "session": session.id},
    )


def _content(labels: Labels, image: int) -> list[list[float]]:
    rows = labels.image == image
    return sorted(np.c_[labels.box[rows], labels.class_[rows]].tolist())


def _with_images(label_set: LabelSet, labels: Labels, marks: dict[int, Mark]) -> LabelSet:
    images = list(marks)
    added = labels[np.isin(labels.image, images)]
    added = replace(added, id=label_set.next_id + np.arange(len(added)))
    kept = label_set.labels[~np.isin(label_set.labels.image, images)]
    covered = label_set.covered.copy()
    covered[images] = [mark.state is not ImageState.SKIPPED for mark in marks.values()]
    merged = Labels.concatenate([kept, added])
    return replace(label_set, labels=merged, covered=covered, issued_ids=label_set.next_id)
