"""Label sets in a project file. Labels are rows, since they are edited one at a time."""

from itertools import repeat
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import LabelSet
from detaudit.boxes.tables import Labels
from detaudit.progress import Progress, silent, tracked
from detaudit.store import codec, schema
from detaudit.store.rows import from_json, plain_rows, put_rows, to_json

_BATCH = 5_000
_sets, _labels = schema.label_sets, schema.labels
_ROW = np.dtype(
    [("id", "i8"), ("image", "i4"), ("class_", "i4"), ("kind", "u1")]
    + [(name, "f8") for name in ("x", "y", "w", "h", "area")]
    + [("details", "O")]
)


class _Details(msgspec.Struct, omit_defaults=True, gc=False):
    source_id: int | str | None = None
    accepted_from: str | None = None
    attributes: dict[str, Any] | None = None
    extra: dict[str, Any] | None = None


def add_label_set(connection: Connection, label_set: LabelSet, progress: Progress = silent) -> None:
    federation = label_set.federation and codec.encode(label_set.federation)
    row = {"name": label_set.name, "position": 0, "federation": federation}
    connection.execute(insert(_sets).values(**row, **_changing_columns(label_set)))
    put_labels(connection, label_set.name, label_set.labels, progress)


def update_label_set(connection: Connection, label_set: LabelSet) -> None:
    statement = update(_sets).where(_sets.c.name == label_set.name)
    connection.execute(statement.values(**_changing_columns(label_set)))


def remove_label_set(connection: Connection, name: str) -> None:
    key = _key_of(connection, name)
    connection.execute(delete(_labels).where(_labels.c.label_set == key))
    connection.execute(delete(_sets).where(_sets.c.id == key))


def put_labels(
    connection: Connection, name: str, labels: Labels, progress: Progress = silent
) -> None:
    key = _key_of(connection, name)
    for start in tracked(range(0, len(labels), _BATCH), f"Saving {name}", progress):
        part = labels[start : start + _BATCH]
        numbers = part.id, part.image, part.class_, part.kind, *part.box.T, part.area
        details = map(_Details, part.source_id, part.accepted_from, part.attributes, part.extra)
        columns = repeat(key), *(column.tolist() for column in numbers), map(to_json, details)
        put_rows(connection, _labels, zip(*columns, strict=False))


def remove_labels(connection: Connection, name: str, ids: Ints) -> None:
    if len(ids):
        this_set = _labels.c.label_set == _key_of(connection, name)
        statement = delete(_labels).where(this_set, _labels.c.id == bindparam("label"))
        connection.execute(statement, [{"label": id_} for id_ in ids.tolist()])


def read_label_sets(connection: Connection, images: int, progress: Progress) -> list[LabelSet]:
    rows = connection.execute(select(_sets).order_by(_sets.c.position)).all()
    return [
        LabelSet(
            row.name,
            _read_labels(connection, row.id),
            np.unpackbits(np.frombuffer(row.covered, np.uint8), count=images).astype(bool),
            row.federation and codec.decode(row.federation),
            msgspec.json.decode(row.source, type=dict),
            row.issued_ids,
        )
        for row in tracked(rows, "Reading labels", progress)
    ]


def _read_labels(connection: Connection, key: int) -> Labels:
    this_set = _labels.c.label_set == key
    count = connection.execute(select(func.count()).where(this_set)).scalar_one()
    query = select(*_labels.c[1:]).where(this_set).order_by(_labels.c.id)
    rows = np.fromiter(plain_rows(connection, query), _ROW, count)
    details = from_json(rows["details"].tolist(), _Details)
    return Labels.of(
        **{name: rows[name] for name in ("id", "image", "class_", "kind", "area")},
        box=np.column_stack([rows[name] for name in "xywh"]),
        accepted_from=[entry.accepted_from for entry in details],
        source_id=[entry.source_id for entry in details],
        attributes=[entry.attributes for entry in details],
        extra=[entry.extra for entry in details],
    )


def _changing_columns(label_set: LabelSet) -> dict[str, Any]:
    return {
        "issued_ids": label_set.next_id,
        "covered": np.packbits(label_set.covered).tobytes(),
        "source": to_json(dict(label_set.source)),
    }


def _key_of(connection: Connection, name: str) -> int:
    return int(connection.execute(select(_sets.c.id).where(_sets.c.name == name)).scalar_one())
