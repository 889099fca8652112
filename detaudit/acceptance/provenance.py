"""What exactly was scored: hashes of the run and the labels, and what is stated of the model."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from detaudit.acceptance.seal import digest_of
from detaudit.analysis.memo import kept
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Dataset, LabelSet, Run
from detaudit.boxes.tables import BoxTable
from detaudit.exceptions import InputError

RUN_RECORDS = "run-records"
"""The project document that holds them, by the hash of the predictions."""


class RunRecord(msgspec.Struct, frozen=True):
    predictions_sha256: str
    file_sha256: str | None = None
    model: str | None = None
    weights_sha256: str | None = None
    input_size: int | None = None
    """The longer side of the network's input, in pixels."""


def run_record(dataset: Dataset, run: Run, known: Mapping[str, Any]) -> RunRecord:
    """`known` is the project's document. Only a hash that it lacks is taken from the file."""
    digest = kept(run, "sha256", lambda: predictions_hash(dataset, run))
    stated = {name: run.source.get(name) for name in ("model", "weights_sha256", "input_size")}
    record = RunRecord(**{**stated, **known.get(digest, {}), "predictions_sha256": digest})
    if record.file_sha256:
        return record
    file = kept(run, "file_sha256", lambda: _source_hash(run.source))
    return msgspec.structs.replace(record, file_sha256=file)


def predictions_hash(dataset: Dataset, run: Run) -> str:
    """Of image names, classes, boxes and scores in the run's order, whatever file they were in."""
    names, keys = _named_keys(dataset, run.predictions)
    return _columns_hash(names, *keys, run.predictions.box, run.predictions.score)


def labels_hash(dataset: Dataset, label_set: LabelSet) -> str:
    """Of the labels in any order, and of their images' names and attributes. No picture is read."""
    labels, images = label_set.labels, dataset.images
    names, keys = _named_keys(dataset, labels)
    columns = np.column_stack([*keys, labels.box, labels.area, labels.kind])
    order = np.lexsort(columns.T)
    covered = sorted(np.flatnonzero(label_set.covered).tolist(), key=images.path.__getitem__)
    described = {name: cells[covered].tolist() for name, cells in images.attributes.items()}
    words = [names, len(covered), described, labels.attributes[order].tolist()]
    return _columns_hash(words, columns[order])


def file_hash(path: Path) -> str:
    """As `sha256sum` prints it. For a folder, a hash of its files' relative names and hashes."""
    if path.is_dir():
        files = (file for file in path.rglob("[!.]*") if file.is_file())
        return digest_of({file.relative_to(path).as_posix(): file_hash(file) for file in files})
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def weights_hash(weights: str | os.PathLike[str]) -> str:
    """From a file or folder of weights, or from its checksum as text."""
    if re.fullmatch(r"[0-9a-fA-F]{64}", str(weights)):
        return str(weights).lower()
    try:
        return file_hash(Path(weights))
    except OSError as error:
        remedy = "Give the weights file, or its SHA-256 as 64 hexadecimal digits."
        raise InputError(
            f"It cannot be read: {error.strerror}", file=weights, remedy=remedy
        ) from error


def _columns_hash(words: object, *columns: Floats | Ints) -> str:
    digest = hashlib.sha256(digest_of(words).encode())
    for column in columns:
        digest.update(np.ascontiguousarray(column, "<f8").ravel().data)
    return digest.hexdigest()


def _named_keys(dataset: Dataset, table: BoxTable) -> tuple[list[list[str]], list[Ints]]:
    """The names of the images and of the classes in use, and each box's place among them."""
    files = [path.rpartition("/")[2] for path in dataset.images.path]
    both = _by_name(files, table.image), _by_name(dataset.classes.name, table.class_)
    return [names for names, _ in both], [keys for _, keys in both]


def _by_name(names: Sequence[str], keys: Ints) -> tuple[list[str], Ints]:
    """Keys renumbered by name, since their own numbers follow the order of import."""
    used = sorted({names[key] for key in np.flatnonzero(np.bincount(keys)).tolist()})
    code_of = {name: code for code, name in enumerate(used)}
    return used, np.array([code_of.get(name, -1) for name in names], np.int32).take(keys)


def _source_hash(source: Mapping[str, Any]) -> str | None:
    """None if the file is gone, or is no longer the one that was read."""
    if not source.get("path"):
        return None
    try:
        status = os.stat(source["path"])
        now = {"size": status.st_size, "mtime_ns": status.st_mtime_ns}
        if any(source.get(name, value) != value for name, value in now.items()):
            return None
        return file_hash(Path(source["path"]))
    except OSError:
        return None
