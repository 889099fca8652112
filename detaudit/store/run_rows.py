"""Runs in a project file: little-endian columns in chunks, far quicker than a row a box."""

import msgspec
import numpy as np
from sqlalchemy import Connection, delete, func, insert, select

from detaudit.boxes.dataset import Run
from detaudit.boxes.tables import Predictions
from detaudit.progress import Progress, silent, tracked
from detaudit.store import schema
from detaudit.store.rows import put_rows, to_json

_CHUNK = 65_536
_TYPES = {"image": "<i4", "class_": "<i4", "box": "<f8", "score": "<f8"}
_runs, _chunks = schema.runs, schema.run_chunks


def add_run(connection: Connection, run: Run, progress: Progress = silent) -> None:
    row = {"name": run.name, "scored": run.scored, "source": to_json(dict(run.source))}
    statement = insert(_runs).values(position=0, **row).returning(_runs.c.id)
    key = connection.execute(statement).scalar_one()
    starts = range(0, len(run.predictions), _CHUNK)
    for number, start in enumerate(tracked(starts, f"Saving {run.name}", progress)):
        columns = run.predictions[start : start + _CHUNK].columns()
        blobs = (columns[name].astype(kind, copy=False).tobytes() for name, kind in _TYPES.items())
        put_rows(connection, _chunks, [(key, number, *blobs)])


def remove_run(connection: Connection, name: str) -> None:
    key = select(_runs.c.id).where(_runs.c.name == name).scalar_subquery()
    connection.execute(delete(_chunks).where(_chunks.c.run == key))
    connection.execute(delete(_runs).where(_runs.c.name == name))


def read_runs(connection: Connection) -> list[Run]:
    rows = connection.execute(select(_runs).order_by(_runs.c.position)).all()
    return [
        Run(
            row.name,
            _read_predictions(connection, row.id),
            row.scored,
            msgspec.json.decode(row.source, type=dict),
        )
        for row in rows
    ]


def _read_predictions(connection: Connection, key: int) -> Predictions:
    this_run = _chunks.c.run == key
    size = connection.scalar(select(func.sum(func.length(_chunks.c.image))).where(this_run))
    count = (size or 0) // 4
    # Filled in place, so that a large run is never in memory twice.
    image, class_ = np.empty((2, count), np.int32)
    table = Predictions(image, class_, np.empty((count, 4)), np.empty(count))
    start = 0
    for blobs in connection.execute(
        select(*_chunks.c[2:]).where(this_run).order_by(_chunks.c.number)
    ):
        stop = start + len(blobs.image) // 4
        for (name, kind), blob in zip(_TYPES.items(), blobs, strict=True):
            part = getattr(table, name)[start:stop]
            part[...] = np.frombuffer(blob, kind).reshape(part.shape)
        start = stop
    return table
