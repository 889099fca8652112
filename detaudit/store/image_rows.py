"""Images and classes in a project file."""

import io
import os
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from sqlalchemy import Connection, delete, select, update

from detaudit.boxes.dataset import Classes, Images, Picture
from detaudit.images.pictures import PictureFile
from detaudit.progress import Progress, tracked
from detaudit.store import schema
from detaudit.store.database import Database
from detaudit.store.rows import from_json, plain_rows, put_rows, to_json


@dataclass(frozen=True, slots=True)
class StoredPicture:
    database: Database
    image: int

    def open(self) -> BinaryIO:
        query = select(schema.pictures.c.data).where(schema.pictures.c.image == self.image)
        with self.database.transaction() as connection:
            return io.BytesIO(connection.execute(query).scalar_one())

    def __str__(self) -> str:
        return f"picture {self.image + 1} in {self.database.path}"


class _Details(msgspec.Struct, omit_defaults=True, gc=False):
    source_id: int | str | None = None
    extra: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None


def write_images(
    connection: Connection,
    images: Images,
    folder: Path,
    progress: Progress,
    *,
    keep: Database | None = None,
) -> None:
    """Files are referred to from `folder`; other pictures are embedded, unless `keep` has them."""
    relative = cache(lambda directory: _relative(directory, folder))
    columns = {name: cells.tolist() for name, cells in images.attributes.items()}
    frames = images.frame.tolist()

    def row(key: int) -> tuple[Any, ...]:
        picture, file = images.picture[key], None
        if isinstance(picture, PictureFile):
            directory, name = os.path.split(picture.path)
            file = f"{relative(directory)}/{name}"
        attributes = {name: cells[key] for name, cells in columns.items() if cells[key] is not None}
        details = _Details(images.source_id[key], images.extra[key], attributes or None)
        return key, images.path[key], *frames[key], file, to_json(details)

    keys = range(len(images))
    put_rows(connection, schema.images, map(row, tracked(keys, "Saving images", progress)))
    has_files = any(isinstance(picture, PictureFile) for picture in images.picture)
    connection.execute(update(schema.project).values(folder=str(folder) if has_files else None))
    for key in tracked(keys, "Saving pictures", progress):
        picture = images.picture[key]
        stored = isinstance(picture, StoredPicture) and picture.database is keep
        if picture is not None and not stored and not isinstance(picture, PictureFile):
            with picture.open() as stream:
                put_rows(connection, schema.pictures, [(key, stream.read())])


def read_images(connection: Connection, database: Database, folder: Path) -> Images:
    rows = list(plain_rows(connection, select(schema.images).order_by(schema.images.c.id)))
    _, paths, widths, heights, files, texts = zip(*rows, strict=True) if rows else ((),) * 6
    details = from_json(texts, _Details)
    attributes: dict[str, list[Any]] = defaultdict(lambda: [None] * len(rows))
    for key, entry in enumerate(details):
        for name, value in (entry.attributes or {}).items():
            attributes[name][key] = value

    earlier_folder = connection.execute(select(schema.project.c.folder)).scalar_one()
    embedded = set(connection.scalars(select(schema.pictures.c.image)))
    found: dict[str, str] = {}

    def picture(key: int, file: str | None) -> Picture | None:
        if file is None:
            return StoredPicture(database, key) if key in embedded else None
        directory, name = file.rsplit("/", 1)
        if directory not in found:
            # The pictures either moved with the project or stayed where they were.
            here, there = (
                os.path.normpath(Path(top, directory)) for top in (folder, earlier_folder)
            )
            moved_along = os.path.exists(f"{here}/{name}") or not os.path.isdir(there)
            found[directory] = os.path.join(here if moved_along else there, "")
        return PictureFile(found[directory] + name)

    return Images.of(
        paths,
        frame=np.array([widths, heights], float).T,
        picture=[picture(key, file) for key, file in enumerate(files)],
        source_id=[entry.source_id for entry in details],
        extra=[entry.extra for entry in details],
        attributes=attributes,
    )


def write_classes(connection: Connection, classes: Classes) -> None:
    connection.execute(delete(schema.classes))
    details = map(to_json, map(_Details, classes.source_id, classes.extra))
    columns = range(len(classes)), classes.name, classes.merged_into.tolist(), details
    put_rows(connection, schema.classes, zip(*columns, strict=True))


def read_classes(connection: Connection) -> Classes:
    rows = connection.execute(select(schema.classes).order_by(schema.classes.c.id)).all()
    details = from_json([row.details for row in rows], _Details)
    return Classes(
        tuple(row.name for row in rows),
        tuple(entry.source_id for entry in details),
        tuple(entry.extra for entry in details),
        np.array([row.merged_into for row in rows], np.int32),
    )


def _relative(directory: str, folder: Path) -> str:
    same_drive = Path(directory).drive == folder.drive
    return Path(os.path.relpath(directory, folder) if same_drive else directory).as_posix()
