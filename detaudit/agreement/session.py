"""A blind labelling round: who labels which images, and how far they are."""

from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import msgspec
import numpy as np

from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.editing.changes import DocumentChange, Edit
from detaudit.editing.snapshot import ImageKey, ImageState, Snapshot
from detaudit.exceptions import InputError

SESSIONS = "sessions"
"""The project document that lists them. It lies outside undo: packs must always find theirs."""
_DELETED = "deleted_sessions"  # their ids, kept apart so that undo cannot lose a later session


class Session(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    guideline: str
    classes: dict[str, int]
    """Name when the session began, and key, in the order that annotators see."""
    assignments: dict[str, list[int]]
    """Each annotator's image keys, in the order of their pack."""
    gold_images: list[int]
    gold_set: str | None
    seed: int

    @property
    def annotators(self) -> list[str]:
        return list(self.assignments)

    @property
    def images(self) -> list[int]:
        return sorted({image for images in self.assignments.values() for image in images})

    def label_set_of(self, dataset: Dataset, annotator: str) -> LabelSet | None:
        """The annotator's merged work, if there is any yet."""
        for label_set in dataset.label_sets:
            if (label_set.source.get("session"), label_set.source.get("annotator")) == (
                self.id,
                annotator,
            ):
                return label_set
        return None

    def label_sets(self, dataset: Dataset) -> list[LabelSet]:
        return [one for one in dataset.label_sets if one.source.get("session") == self.id]

    def gold(self, dataset: Dataset) -> LabelSet | None:
        """The trusted labels of the gold images, in the session's classes."""
        trusted = next((one for one in dataset.label_sets if one.name == self.gold_set), None)
        if trusted is None:
            return None
        covered = trusted.covered & np.isin(np.arange(len(dataset.images)), self.gold_images)
        return replace(self.restrict(dataset, trusted), covered=covered)

    def restrict(self, dataset: Dataset, label_set: LabelSet) -> LabelSet:
        """Without the classes that annotators were not asked for."""
        labels = label_set.labels
        return replace(label_set, labels=labels[np.isin(labels.class_, self.class_keys(dataset))])

    def class_keys(self, dataset: Dataset) -> list[int]:
        """Where the session's classes are now, after any renaming and merging."""
        classes = dataset.classes
        if lost := [name for name, key in self.classes.items() if key >= len(classes)]:
            raise InputError(
                f"The project no longer has the class “{lost[0]}” of session “{self.name}”",
                remedy="Create it again.",
            )
        return [int(classes.merged_into[key]) for key in self.classes.values()]


@dataclass(frozen=True)
class AnnotatorStatus:
    """As of the latest merge."""

    annotator: str
    assigned: int
    finished: int
    skipped: int
    boxes: int
    median_seconds: float | None


def sessions_of(snapshot: Snapshot) -> list[Session]:
    """The oldest first."""
    deleted = snapshot.documents.get(_DELETED, ())
    return [one for one in every_session(snapshot) if one.id not in deleted]


def every_session(snapshot: Snapshot) -> list[Session]:
    """The deleted ones too, whose packs may still come back."""
    try:
        return msgspec.convert(snapshot.documents.get(SESSIONS, []), list[Session])
    except msgspec.ValidationError as error:
        raise InputError(f"The project's list of sessions is damaged: {error}") from error


def with_session(snapshot: Snapshot, session: Session) -> Any:
    """The `SESSIONS` document."""
    return msgspec.to_builtins([*every_session(snapshot), session])


def delete_session(snapshot: Snapshot, session: Session) -> Edit:
    before = snapshot.documents.get(_DELETED)
    change = DocumentChange(name=_DELETED, before=before, after=[*(before or ()), session.id])
    return Edit(f"Delete the session {session.name}", [change])


def find_session(snapshot: Snapshot, name: str | None = None) -> Session:
    """The named session, by default the latest."""
    sessions = sessions_of(snapshot)
    if not sessions:
        raise InputError("There is no session", remedy="Create one with `detaudit session create`.")
    for session in reversed(sessions):
        if name in (None, session.name):
            return session
    names = ", ".join(repr(session.name) for session in sessions)
    raise InputError(f"There is no session named {name!r}", remedy=f"Choose from {names}.")


def status_of(snapshot: Snapshot, session: Session) -> list[AnnotatorStatus]:
    def status(annotator: str, images: list[int]) -> AnnotatorStatus:
        label_set = session.label_set_of(snapshot.dataset, annotator)
        if label_set is None:
            return AnnotatorStatus(annotator, len(images), 0, 0, 0, None)
        keys = (ImageKey(label_set.name, image) for image in images)
        marks = [snapshot.marks[key] for key in keys if key in snapshot.marks]
        seconds = [mark.seconds for mark in marks if mark.state is not ImageState.SKIPPED]
        return AnnotatorStatus(
            annotator,
            len(images),
            int(label_set.covered[images].sum()),
            len(marks) - len(seconds),
            len(label_set.labels),
            median(seconds) if seconds else None,
        )

    return [status(*assignment) for assignment in session.assignments.items()]
