"""Connections to a project file, and what their failures mean to a user."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError

from detaudit.exceptions import InputError
from detaudit.store import schema

_NOT_A_PROJECT = "This is not a detaudit project", "Give labels with --gt, predictions with --pred."
DAMAGED = "The project file is damaged or cut short", "Restore it from a copy."
_FAILURES = {
    "SQLITE_NOTADB": _NOT_A_PROJECT,
    "SQLITE_FULL": ("The disk is full, so the last action was not saved", "Free some space."),
    "SQLITE_IOERR": ("The disk refused a read or write, and nothing was changed", "Is it full?"),
    "SQLITE_BUSY": ("Another program is writing to the project", "Try again when it is done."),
    "SQLITE_CANTOPEN": ("The project cannot be opened", "Check its place and permissions."),
    "SQLITE_READONLY": ("The project is read-only", "Copy it to a folder that you can write to."),
    "SQLITE_READONLY_DBMOVED": (
        "The project was moved while open, so the last action was not saved",
        "Open it again from its new place.",
    ),
}


class Database:
    """A rollback journal, not WAL, so that the one file is whole whenever it is copied."""

    def __init__(self, path: Path, *, shown_as: Path | None = None) -> None:
        self.path, self._shown_as = path, shown_as or path
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield connection
        except (DBAPIError, sqlite3.Error) as error:
            code = getattr(getattr(error, "orig", error), "sqlite_errorname", "")
            family = "_".join(code.split("_")[:2])
            cause, remedy = _FAILURES.get(code) or _FAILURES.get(family) or DAMAGED
            raise self.refusal(cause, remedy) from error

    def version(self) -> str:
        """The file's schema version, once it is known to be a project that we can read."""
        with self.transaction() as connection:
            run = connection.exec_driver_sql
            if run("PRAGMA application_id").scalar() != schema.APPLICATION_ID:
                raise self.refusal(*_NOT_A_PROJECT)
            if run("SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')").first():
                cause = "The project holds triggers or views, which detaudit never writes"
                raise self.refusal(cause, "Ask for an unaltered copy.")
            version = str(run("SELECT version_num FROM alembic_version").scalar())
        if version > schema.VERSION:
            cause = f"The project was saved by a newer detaudit (format {version})"
            raise self.refusal(cause, "Upgrade detaudit to open it.")
        return version

    def refusal(self, cause: str, remedy: str) -> InputError:
        return InputError(cause, file=self._shown_as, remedy=remedy)

    def _connect(self) -> sqlite3.Connection:
        address = f"{self.path.absolute().as_uri()}?mode=rw"  # never creates a file
        connection = sqlite3.connect(
            address, uri=True, timeout=20, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA trusted_schema = OFF")
        return connection
