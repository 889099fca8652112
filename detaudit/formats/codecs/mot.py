"""MOTChallenge: a file per sequence of frame, track, left, top, width, height, flag or score."""

from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Ints, Mask
from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import LabelKind
from detaudit.exceptions import InputError
from detaudit.formats import limits
from detaudit.formats.batch import Batch, Head
from detaudit.formats.documents import Json
from detaudit.formats.filenames import base_name, is_picture, parent, stem_key, without_suffix
from detaudit.formats.files import Files
from detaudit.formats.rows import Rows, is_number
from detaudit.formats.table import (
    Reading,
    SourceClass,
    SourceImage,
    Table,
    attribute_column,
    classes_from,
    frame_of,
    order_classes,
    typed,
)

_NAMES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non-motorised vehicle"),
    *("static person", "distractor", "occluder", "ground occluder", "full occluder", "reflection"),
    "crowd",
)
_DISTRACTORS = (2, 7, 8, 12)
_MOT20_DISTRACTOR = 6


class _Sequence(NamedTuple):
    name: str
    folder: str
    settings: Json
    """From seqinfo.ini, with the keys in lower case."""


def recognises(head: Head) -> bool:
    """A file with titles for its columns is a CSV, even when they are MOT's."""
    return head.mostly_numbers(_is_box) and not any(
        len(cells) >= 7 and not any(map(is_number, cells)) for cells in head.rows[:1]
    )


def _is_box(row: list[float]) -> bool:
    return 7 <= len(row) <= 10 and row[0].is_integer() and row[1].is_integer() and max(row[2:6]) > 2


def read(batch: Batch) -> Table:
    rows = Rows.read(batch.contents())
    rows.require(rows.widths() >= 7, "at least 7 values")
    first_row = np.searchsorted(rows.file, rows.file)
    rows.require(rows.widths() == rows.widths()[first_row], "as many values as on the first line")
    frame = rows.whole_numbers(0, "frame")
    sequences = [_sequence(batch.files, path) for path in rows.paths]
    if len({sequence.name for sequence in sequences}) < len(sequences):
        cause = "It holds several MOT files of one sequence"
        raise InputError(cause, file=batch.source, remedy="Give each file on its own.")
    images: list[SourceImage] = []
    image = np.empty(len(rows), np.int32)
    for file, sequence in enumerate(sequences):
        batch.cursor.enter(rows.paths[file])
        own = rows.file == file
        first = int(frame[own].min(initial=1))
        last = max(
            int(frame[own].max(initial=0)), first - 1 + int(sequence.settings.get("seqlength", 0))
        )
        limits.within(last - first, limits.MOST_FRAMES, "frames", rows.paths[file])
        image[own] = len(images) + frame[own] - first
        images += _frames(batch.files, sequence, range(first, last + 1), len(sequences) > 1)
    flag = rows.numbers([6])[:, 0]
    score = flag if batch.as_run and (flag != -1).any() else None
    classes, class_ = classes_from(_class_cells(rows, batch.as_run))
    reading = Reading(rows.numbers(range(2, 6)), Convention.XYWH, score)
    table = Table(images, classes, image, class_, [reading])
    order_classes(table)
    table.omits_empty_images = not all("seqlength" in each.settings for each in sequences)
    if isinstance(fps := sequences[0].settings.get("framerate"), int | float):
        table.source["fps"] = fps
    if not batch.as_run:
        _describe_labels(table, rows, flag == 0, sequences[0].name.startswith("MOT20"))
    return table


def _sequence(files: Files, path: str) -> _Sequence:
    folder = parent(path)
    for near in (folder, parent(folder), parent(parent(folder))):
        for name in (name for name in files.listing(near).files if name.lower() == "seqinfo.ini"):
            pairs = [line.partition("=") for line in files.text(f"{near}/{name}").splitlines()]
            settings = {key.strip().lower(): typed(text.strip(' \t"')) for key, _, text in pairs}
            return _Sequence(str(settings.get("name") or base_name(near)), near, settings)
    name = without_suffix(base_name(path))
    folder = parent(folder) if base_name(folder) in ("gt", "det") else folder
    return _Sequence(base_name(folder) if name in ("gt", "det") else name, folder, {})


def _frames(files: Files, sequence: _Sequence, frames: range, in_folder: bool) -> list[SourceImage]:
    """Frames of one sequence alone go by their number; among several, by `sequence/number`."""
    settings = sequence.settings
    listed = files.inside(f"{sequence.folder}/{settings.get('imdir', 'img1')}")
    pictures = {stem_key(path): path for path in listed if is_picture(path)}
    size = frame_of(settings.get("imwidth"), settings.get("imheight"))
    images = []
    for frame in frames:
        picture = pictures.get(str(frame))
        name = base_name(picture) if picture else f"{frame:06d}{settings.get('imext', '')}"
        full = f"{sequence.name}/{name}"
        image = SourceImage(full, frame=size) if in_folder else SourceImage(name, frame, size, full)
        image.picture_path, image.attributes = picture, {"clip": sequence.name, "frame": frame}
        images.append(image)
    return images


def _class_cells(rows: Rows, as_run: bool) -> list[int | None]:
    """MOT15 has world coordinates where later labels have a class, and detections have -1."""
    widths = rows.widths()
    if len(rows) and widths.min() >= 8 and (as_run or widths.max() < 10):
        values = rows.numbers([7])[:, 0]
        if ((values >= 0) & (values < 1e9) & (values == np.round(values))).all():
            return [int(value) for value in values]
    return [None] * len(rows)


def _describe_labels(table: Table, rows: Rows, is_unscored: Mask, is_mot20: bool) -> None:
    columns = {"track": rows.numbers([1])[:, 0]}
    if len(rows) and (rows.widths() == 9).all():
        columns["visibility"] = rows.numbers([8])[:, 0]
    ids: Ints = np.array([1 if each.id is None else each.id for each in table.classes])[
        table.class_
    ]
    is_standard = np.isin(ids, range(1, len(_NAMES) + 1)).all() and is_unscored[ids != 1].all()
    if is_standard:
        # The benchmark forgives a pedestrian predicted on a reflection or a statue.
        distractors = (*_DISTRACTORS, _MOT20_DISTRACTOR) if is_mot20 else _DISTRACTORS
        used, table.class_ = np.unique(
            np.where(np.isin(ids, distractors), 1, ids), return_inverse=True
        )
        table.classes = [SourceClass(_NAMES[id - 1], id) for id in used.tolist()]
        table.source["default_names"] = True
        if (ids != 1).any():
            columns["mot_class"] = ids.astype(float)
    table.details["kind"] = np.where(is_unscored, LabelKind.IGNORED, 0).astype(object)
    table.details["attributes"] = attribute_column(**columns)
