"""Telling cheaply whether the sources of a project have changed."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from detaudit.exceptions import InputError
from detaudit.formats.class_names import is_names_file
from detaudit.formats.codecs import yolo_layout
from detaudit.formats.filenames import is_picture, parent, suffix
from detaudit.formats.files import Files
from detaudit.formats.sources import Sources


def fingerprint(sources: Sources) -> str:
    """A digest of the options, of each file's name, size and time, and of the pictures' names."""
    files = Files()
    stamps: list[object] = [sources.split, sources.gt_box, sources.pred_box, sources.name_pattern]
    stamps.append(sorted(sources.columns.items()))
    for group in (sources.gt, sources.pred, [sources.images], [sources.names], [sources.meta]):
        paths = [Path(os.path.abspath(path)).as_posix() for path in group if path]
        stamps.append([_stamp(each) for path in paths for each in _members(files, path)])
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()


def _members(files: Files, path: str) -> Iterator[str]:
    """The files whose contents a source depends on."""
    if files.is_folder(path):
        yield from filter(_may_be_read, files.walk(path))
        yield from filter(is_names_file, files.inside(parent(path)))
        return
    yield path
    if suffix(path) in (*yolo_layout.SUFFIXES, ".txt", ".csv"):
        yield from filter(is_names_file, files.inside(parent(path)))
    if suffix(path) in yolo_layout.SUFFIXES:
        with suppress(InputError):
            for batch in yolo_layout.Description.read(files, path).batches(path):
                yield from (*batch.paths, *batch.listed.values())


def _may_be_read(path: str) -> bool:
    """Not a project kept among its own sources, nor the caches that trainers leave."""
    return ".detaudit" not in path.rpartition("/")[2] and suffix(path) not in (".cache", ".npy")


def _stamp(path: str) -> tuple[str, int, int]:
    if not is_picture(path):
        with suppress(OSError):
            status = os.stat(path)
            return path, status.st_size, status.st_mtime_ns
    return path, 0, 0
