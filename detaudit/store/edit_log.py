"""The edit log in a project file."""

from datetime import datetime

from sqlalchemy import Connection, select, update

from detaudit.editing.changes import Edit
from detaudit.editing.journal import Entry, EntryState
from detaudit.store import codec, schema
from detaudit.store.rows import put_rows

_PIECE = 1 << 26  # SQLite limits a value to a gigabyte, and a repaired run can be larger
_edits, _changes = schema.edits, schema.edit_changes


def add_entry(connection: Connection, entry: Entry, edit: Edit) -> None:
    row = entry.description, entry.author, entry.time.isoformat(), entry.image, entry.state.value
    put_rows(connection, _edits, [(entry.number, *row)])
    data = codec.encode(list(edit.changes))
    for number, start in enumerate(range(0, len(data), _PIECE)):
        put_rows(connection, _changes, [(entry.number, number, data[start : start + _PIECE])])


def set_state(connection: Connection, entry: Entry) -> None:
    connection.execute(update(_edits).filter_by(number=entry.number).values(state=entry.state))


def discard_undone(connection: Connection) -> None:
    undone = update(_edits).filter_by(state=EntryState.UNDONE)
    connection.execute(undone.values(state=EntryState.DISCARDED))


def read_entries(connection: Connection) -> list[Entry]:
    rows = connection.execute(select(_edits).order_by(_edits.c.number))
    return [
        Entry(number, description, author, datetime.fromisoformat(time), image, EntryState(state))
        for number, description, author, time, image, state in rows
    ]


def read_edit(connection: Connection, entry: Entry) -> Edit:
    query = select(_changes.c.data).filter_by(edit=entry.number).order_by(_changes.c.number)
    return Edit(entry.description, codec.decode(b"".join(connection.scalars(query))), entry.image)
