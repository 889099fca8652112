"""A project's contents, and the single route by which they change."""

import getpass
import os
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from detaudit.boxes.dataset import Dataset
from detaudit.boxes.integrity import check_keys
from detaudit.editing.changes import DocumentChange, Edit
from detaudit.editing.journal import Entry, EntryState, Journal, MemoryJournal
from detaudit.editing.set_edits import with_free_names
from detaudit.editing.snapshot import Snapshot
from detaudit.exceptions import InputError
from detaudit.images.pictures import PictureFile
from detaudit.progress import Progress, silent

if TYPE_CHECKING:
    from detaudit.store.project_file import ProjectFile


class StoredProject:
    """There is no saving: with a file, each change is on disk before its method returns.

    `snapshot` is replaced whole and never altered, so other threads may keep reading theirs.
    """

    def __init__(self, dataset: Dataset | None = None) -> None:
        self.snapshot = Snapshot(dataset or Dataset())
        self.history: tuple[Entry, ...] = ()
        self.author = os.environ.get("DETAUDIT_AUTHOR") or _login_name()
        self._file: ProjectFile | None = None
        self._journal: Journal = MemoryJournal()

    @classmethod
    def open(cls, path: str | os.PathLike[str], progress: Progress = silent) -> Self:
        project = cls()
        project._attach(Path(path), progress)
        return project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._journal.close()

    @property
    def dataset(self) -> Dataset:
        return self.snapshot.dataset

    @property
    def path(self) -> Path | None:
        return self._file.path if self._file else None

    def claim(self) -> None:
        """Become the file's one writer now, not at the first change. Raises `InputError`."""
        if self._file:
            self._file.claim()

    def save_as(self, path: str | os.PathLike[str], progress: Progress = silent) -> None:
        """Write a new project file, history included, and work in that file from now on."""
        from detaudit.store.project_file import ProjectFile, create_project_file

        if Path(path).exists():
            raise InputError("This file exists already", file=path, remedy="Choose another name.")
        history = ((entry, self._journal.edit_of(entry)) for entry in self.history)
        create_project_file(Path(path), self.snapshot, history, progress)
        if all(isinstance(each, PictureFile | None) for each in self.dataset.images.picture):
            self._journal.close()
            self._file = self._journal = ProjectFile(Path(path))
        else:  # the other pictures are in the new file from now on
            self._attach(Path(path), silent)

    def in_memory(self) -> Self:
        """A copy without file or history, to try things on."""
        copy = type(self)()
        copy.snapshot = self.snapshot
        return copy

    def apply(self, edit: Edit) -> None:
        after = edit.apply(self.snapshot)
        check_keys(after.dataset, since=self.dataset)
        now = datetime.now(UTC).replace(microsecond=0)
        entry = Entry(len(self.history) + 1, edit.description, self.author, now, edit.image)
        self._journal.record(entry, edit, after)
        self.snapshot, self.history = after, (*self._without_redo(), entry)

    @property
    def next_undo(self) -> Entry | None:
        return next(self._latest_first(EntryState.DONE), None)

    @property
    def next_redo(self) -> Entry | None:
        return next((entry for entry in self.history if entry.state is EntryState.UNDONE), None)

    def undo(self) -> Entry | None:
        """Take back the latest edit, if there is one, and return its entry."""
        if entry := self.next_undo:
            self._replay(replace(entry, state=EntryState.UNDONE), self.edit_of(entry).inverse())
        return entry

    def redo(self) -> Entry | None:
        if entry := self.next_redo:
            self._replay(replace(entry, state=EntryState.DONE), self.edit_of(entry))
        return entry

    def edit_of(self, entry: Entry) -> Edit:
        return self._journal.edit_of(entry)

    def snapshot_before(self, number: int = 1, progress: Progress = silent) -> Snapshot:
        """The project without this edit and all later ones. By default, as it was imported."""
        snapshot, entries = self.snapshot, list(self._latest_first(EntryState.DONE))
        for entry in entries:
            if entry.number >= number:
                progress("Going back through the edits", None)
                snapshot = self.edit_of(entry).inverse().apply(snapshot)
        return snapshot

    def recall(self, name: str, default: Any = None) -> Any:
        return self.snapshot.documents.get(name, default)

    def remember(self, name: str, document: Any) -> None:
        """Keep a JSON-ready document, outside the undo history. None forgets it."""
        change = DocumentChange(name=name, before=self.recall(name), after=document)
        after = change.apply(self.snapshot)
        self._journal.write(change, after)
        self.snapshot = after

    def extend(self, dataset: Dataset, progress: Progress = silent) -> None:
        """Take on a dataset that only adds to this one: an import, in one transaction."""
        check_keys(dataset, since=self.dataset)
        after = replace(self.snapshot, dataset=with_free_names(self.snapshot, dataset))
        self._journal.extend(self.snapshot, after, progress)
        self.snapshot, self.history = after, self._without_redo()

    def _attach(self, path: Path, progress: Progress) -> None:
        from detaudit.store.project_file import ProjectFile

        file = ProjectFile(path)
        try:
            snapshot, history = file.read(progress)
        except BaseException:
            file.close()
            raise
        self._journal.close()
        self.snapshot, self.history = snapshot, tuple(history)
        self._file = self._journal = file

    def _replay(self, entry: Entry, edit: Edit) -> None:
        try:
            after = edit.apply(self.snapshot)
        except (AttributeError, TypeError, LookupError) as error:
            raise InputError("This entry of the edit log is damaged", file=self.path) from error
        check_keys(after.dataset, since=self.dataset)
        self._journal.replay(entry, edit, after)
        self.snapshot = after
        self.history = (*self.history[: entry.number - 1], entry, *self.history[entry.number :])

    def _latest_first(self, state: EntryState) -> Iterator[Entry]:
        return (entry for entry in reversed(self.history) if entry.state is state)

    def _without_redo(self) -> tuple[Entry, ...]:
        return tuple(
            replace(entry, state=EntryState.DISCARDED)
            if entry.state is EntryState.UNDONE
            else entry
            for entry in self.history
        )


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
