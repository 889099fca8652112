"""Moving many rows and their JSON at once."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TypeVar, cast

import msgspec
from sqlalchemy import Connection, Executable, Table, insert

Details = TypeVar("Details")
_ENCODER = msgspec.json.Encoder(enc_hook=lambda number: number.tolist())
_BATCH = 10_000  # small enough that no single call keeps other threads waiting


def to_json(value: object) -> str:
    return _ENCODER.encode(value).decode()


def from_json(texts: Sequence[str], kind: type[Details]) -> list[Details]:
    decoder = msgspec.json.Decoder(kind)
    values: list[Details] = []
    for start in range(0, len(texts), _BATCH):
        values += decoder.decode_lines("\n".join(texts[start : start + _BATCH]))
    return values


def plain_rows(connection: Connection, query: Executable) -> Iterable[tuple[Any, ...]]:
    """The driver's own tuples, since wrapping each row doubles the time."""
    return cast(Iterable[tuple[Any, ...]], connection.execute(query).cursor)


def put_rows(connection: Connection, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
    """Insert or replace. Each row has all the table's columns, in order."""
    statement = str(insert(table).prefix_with("OR REPLACE").compile(connection))
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH)):
        connection.exec_driver_sql(statement, batch)
