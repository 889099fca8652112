"""One project file: creating it, reading it, and writing to it as its only writer."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, insert, select, update
from sqlalchemy.exc import NoResultFound

from detaudit.atomic import atomic_path
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.integrity import check_keys
from detaudit.editing.changes import Change, Edit
from detaudit.editing.journal import Entry
from detaudit.editing.snapshot import Snapshot
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent
from detaudit.store import edit_log, image_rows, schema, snapshots
from detaudit.store.database import DAMAGED, Database

_SIGNS_OF_DAMAGE = (ValueError, TypeError, LookupError, OverflowError, NoResultFound)


def create_project_file(
    path: Path,
    snapshot: Snapshot,
    history: Iterable[tuple[Entry, Edit]] = (),
    progress: Progress = silent,
) -> None:
    """The file appears whole or not at all. Pictures that are not `PictureFile`s are embedded."""
    from detaudit.store.upgrade import upgrade

    with atomic_path(path) as scratch:
        scratch.touch()
        with (
            closing(Database(scratch, shown_as=path)) as database,
            database.transaction(writing=True) as connection,
        ):
            upgrade(connection)
            connection.execute(insert(schema.project).values(id=1, revision=0))
            folder = path.resolve().parent
            image_rows.write_images(connection, snapshot.dataset.images, folder, progress)
            snapshots.write_additions(connection, Dataset(), snapshot.dataset, progress)
            snapshots.write_records(connection, snapshot)
            for entry, edit in history:
                edit_log.add_entry(connection, entry, edit)


class ProjectFile:
    """A `Journal` on disk. The first write claims the file, until `close`."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError("There is no such project file", file=path, remedy="Check the path.")
        self.path = path.resolve()
        self._database = Database(self.path, shown_as=path)
        self._lock = FileLock(f"{self.path}.lock", thread_local=False)
        self.revision = 0

    def read(self, progress: Progress = silent) -> tuple[Snapshot, list[Entry]]:
        if (version := self._database.version()) != schema.VERSION:
            self._migrate(version)
        with self._reading() as connection:
            self.revision = int(connection.execute(select(schema.project.c.revision)).scalar_one())
            folder = self.path.parent
            snapshot = snapshots.read_snapshot(connection, self._database, folder, progress)
            entries = edit_log.read_entries(connection)
        try:
            check_keys(snapshot.dataset)
        except InputError as error:
            raise self._database.refusal(f"{DAMAGED[0]}. {error}", DAMAGED[1]) from error
        return snapshot, entries

    def claim(self) -> None:
        """Become the writer, or raise an `InputError` that says why not."""
        if self._lock.is_locked:
            return
        if self.path.exists() and not all(
            os.access(place, os.W_OK) for place in (self.path, self.path.parent)
        ):
            raise self._database.refusal("The project is read-only", "Save a copy to edit it.")
        try:
            self._lock.acquire(blocking=False)
        except Timeout as error:
            cause = "The project is being edited elsewhere, so it is read-only here"
            raise self._database.refusal(cause, "Close it there, then open it again.") from error

    def close(self) -> None:
        self._database.close()
        self._lock.release(force=True)

    def edit_of(self, entry: Entry) -> Edit:
        with self._reading() as connection:
            return edit_log.read_edit(connection, entry)

    def record(self, entry: Entry, edit: Edit, after: Snapshot) -> None:
        with self._writing() as connection:
            snapshots.write_changes(connection, edit.changes, after)
            edit_log.discard_undone(connection)
            edit_log.add_entry(connection, entry, edit)

    def replay(self, entry: Entry, edit: Edit, after: Snapshot) -> None:
        with self._writing() as connection:
            snapshots.write_changes(connection, edit.changes, after)
            edit_log.set_state(connection, entry)

    def write(self, change: Change, after: Snapshot) -> None:
        with self._writing() as connection:
            snapshots.write_changes(connection, [change], after)

    def extend(self, before: Snapshot, after: Snapshot, progress: Progress) -> None:
        with self._writing() as connection:
            images, folder = after.dataset.images, self.path.parent
            image_rows.write_images(connection, images, folder, progress, keep=self._database)
            snapshots.write_additions(connection, before.dataset, after.dataset, progress)
            edit_log.discard_undone(connection)

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        try:
            with self._database.transaction() as connection:
                yield connection
        except InputError:
            raise
        except _SIGNS_OF_DAMAGE as error:
            raise self._database.refusal(*DAMAGED) from error

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        self.claim()
        advance = update(schema.project).filter_by(revision=self.revision)
        with self._database.transaction(writing=True) as connection:
            if not connection.execute(advance.values(revision=self.revision + 1)).rowcount:
                cause = "The project was changed elsewhere after it was opened here"
                raise self._database.refusal(cause, "Open it again.")
            yield connection
        self.revision += 1

    def _migrate(self, version: str) -> None:
        from detaudit.store.upgrade import upgrade

        self.claim()
        with atomic_path(Path(f"{self.path}.{version}.backup")) as scratch:
            shutil.copyfile(self.path, scratch)
        with self._database.transaction(writing=True) as connection:
            upgrade(connection)
