"""The edit log: undo stack, audit trail and the way back to the imported labels."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Protocol

from detaudit.editing.changes import Change, Edit
from detaudit.editing.snapshot import Snapshot
from detaudit.progress import Progress


class EntryState(StrEnum):
    DONE = "done"
    UNDONE = "undone"
    DISCARDED = "discarded"
    """Undone, and then overtaken by other work: it cannot be redone."""


@dataclass(frozen=True)
class Entry:
    number: int
    description: str
    author: str
    time: datetime
    image: int | None
    state: EntryState = EntryState.DONE


class Journal(Protocol):
    """Where a project's changes go. Each write happens whole or not at all."""

    def edit_of(self, entry: Entry) -> Edit: ...

    def record(self, entry: Entry, edit: Edit, after: Snapshot) -> None:
        """Add a new edit, discarding any that were undone."""

    def replay(self, entry: Entry, edit: Edit, after: Snapshot) -> None:
        """Undo or redo: `entry` has its new state, and `edit` is what was applied."""

    def write(self, change: Change, after: Snapshot) -> None:
        """Store a change that is no part of the history."""

    def extend(self, before: Snapshot, after: Snapshot, progress: Progress) -> None:
        """Store an import, discarding any edits that were undone."""

    def close(self) -> None: ...


class MemoryJournal:
    """For a project that has no file."""

    def __init__(self) -> None:
        self._edits: dict[int, Edit] = {}

    def edit_of(self, entry: Entry) -> Edit:
        return self._edits[entry.number]

    def record(self, entry: Entry, edit: Edit, after: Snapshot) -> None:
        self._edits[entry.number] = edit

    def replay(self, entry: Entry, edit: Edit, after: Snapshot) -> None:
        pass

    def write(self, change: Change, after: Snapshot) -> None:
        pass

    def extend(self, before: Snapshot, after: Snapshot, progress: Progress) -> None:
        pass

    def close(self) -> None:
        pass
