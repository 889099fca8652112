"""YOLO: a text file per image, with a class index and fractions of the image's size."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Objects
from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import LabelKind, objects
from detaudit.formats.batch import Batch, Head
from detaudit.formats.codecs import box_lines
from detaudit.formats.codecs.yolo_layout import SIZES_HEADER
from detaudit.formats.documents import Json
from detaudit.formats.outgoing import Label, Outgoing, as_text
from detaudit.formats.rows import Rows
from detaudit.formats.shapes import outline_extra, shape_extra, unedited_shape
from detaudit.formats.splits import split_of, usual_spelling
from detaudit.formats.spreadsheet import write_csv
from detaudit.formats.table import Reading, Table, classes_from

CONVENTION = Convention.CXCYWH_NORM
_SLACK = 0.01  # Ultralytics accepts values this far outside 0..1
_PERSON_POSE = 17 * 3


class _Block(NamedTuple):
    """What the rows of one width hold."""

    numbers: Floats
    score: Floats | None = None
    track: Floats | None = None
    shape: str | None = None


def recognises(head: Head) -> bool:
    return head.mostly_numbers(
        lambda row: (
            len(row) >= 5 and row[0].is_integer() and not any(abs(it) > 2 for it in row[1:5])
        )
    )


def read(batch: Batch) -> Table:
    rows = Rows.read(batch.contents())
    widths = rows.widths()
    rows.require(widths >= 5, "a class and four numbers")
    classes, class_ = classes_from(rows.whole_numbers(0, "class").tolist())
    numbers, score, track = np.empty((len(rows), 4)), *np.full((2, len(rows)), np.nan)
    extra, shapes = objects(None, len(rows)), set()
    is_uniform = len(set(widths.tolist())) == 1
    for width in np.unique(widths).tolist():
        chosen = np.flatnonzero(widths == width)
        values = (rows if is_uniform else rows[chosen]).numbers(range(1, width))
        block = _block(values, batch, is_uniform)
        numbers[chosen] = block.numbers
        score[chosen] = np.nan if block.score is None else block.score
        track[chosen] = np.nan if block.track is None else block.track
        if block.shape:
            shapes.add(block.shape)
            extra[chosen] = None if batch.as_run else _kept_shapes(values, block)
    readings = [Reading(numbers, CONVENTION, None if np.isnan(score).all() else score)]
    if is_uniform and widths[0] == 6:
        readings = _either_score_place(rows.numbers(range(1, 6)), readings[0])
    table = box_lines.per_image_table(batch, rows, classes, class_, readings)
    table.omits_empty_images = True
    if batch.keypoints:
        table.source["keypoints"] = list(batch.keypoints)
    if shapes:
        table.details["extra"] = extra
        kinds = " and ".join(sorted(shapes))
        table.remarks.notes.append(f"Rows with {kinds} were read as their enclosing boxes.")
    if np.isfinite(track).any():
        table.remarks.notes.append("The whole number that ends a row was read as its track id.")
        tracks = [{"track": int(each)} if np.isfinite(each) else None for each in track]
        table.details["attributes"] = objects(tracks, len(rows))
    outside = np.flatnonzero(((numbers < -_SLACK) | (numbers > 1 + _SLACK)).any(axis=1))
    problem = "Values outside 0..1, for which Ultralytics drops the whole image"
    places = [rows.place(row) for row in outside[:100_000]]
    table.remarks.find("yolo_out_of_range", "warning", problem, places, len(outside))
    return table


def _block(values: Floats, batch: Batch, is_uniform: bool) -> _Block:
    """After the geometry come the score and then the track id, each only if it was saved."""
    width = values.shape[1]
    last = values[:, -1]
    has_track = width > 4 and bool(((last >= 1) & (last == np.round(last))).all())
    if keypoints := _keypoint_columns(values, batch, is_uniform):
        score = values[:, 4 + keypoints] if width > 4 + keypoints else None
        return _Block(values[:, :4], score, shape="keypoints")
    if width == 4:
        return _Block(values)
    if width == 5:
        is_track = has_track and last.max() > 1 and (len(last) > 1 or not batch.as_run)
        return _Block(values[:, :4], track=last) if is_track else _Block(values[:, :4], last)
    if width == 6 and has_track and (batch.as_run or last.max() > 1):
        return _Block(values[:, :4], values[:, 4], last)
    if has_track and batch.as_run and last.max() > 1:
        return _block(values[:, :-1], batch, is_uniform)._replace(track=last)
    outline = values[:, : width // 2 * 2].reshape(len(values), -1, 2)
    low, high = outline.min(axis=1), outline.max(axis=1)
    numbers = np.hstack([(low + high) / 2, high - low])
    return _Block(numbers, last if width % 2 else None, shape="polygons")


def _keypoint_columns(values: Floats, batch: Batch, is_uniform: bool) -> int:
    """How many columns after the box are keypoints. Without `kpt_shape`, only clear cases count."""
    after_box = values.shape[1] - 4
    if batch.keypoints:
        declared = batch.keypoints[0] * batch.keypoints[1]
        return declared if 0 <= after_box - declared <= 2 else 0
    if after_box >= 3 and after_box % 3 == 0 and np.isin(values[:, 6::3], (0, 1, 2)).all():
        return after_box if is_uniform and (after_box > 3 or not batch.as_run) else 0
    is_person = is_uniform and len(values) > 1 and after_box in (_PERSON_POSE, _PERSON_POSE + 1)
    return _PERSON_POSE if is_person else 0


def _kept_shapes(values: Floats, block: _Block) -> Objects:
    geometry = values if block.score is None else values[:, :-1]
    extras = []
    for written, numbers in zip(geometry, block.numbers.tolist(), strict=True):
        extra = shape_extra("yolo", numbers, written.tolist()) if np.isfinite(written).all() else {}
        extras.append(extra | outline_extra(written) if block.shape == "polygons" else extra)
    return objects(extras, len(extras))


def _either_score_place(values: Floats, as_yolo: Reading) -> list[Reading]:
    """Ultralytics writes the score last, and many evaluation scripts want it second."""
    if as_yolo.score is None:
        return [as_yolo]
    second = box_lines.open_layouts(values[:, 1:], values[:, 0], score_column=2)
    return [
        as_yolo._replace(score_column=6),
        *(each for each in second if each.convention.normalised),
    ]


def write(outgoing: Outgoing, folder: Path) -> None:
    import yaml

    index = {key: position for position, key in enumerate(outgoing.class_ids)}
    records, splits = [], {"train", "val"}
    for image in outgoing.images(CONVENTION):
        split = split_of(str(outgoing.image_attributes(image.key).get("split"))) or "val"
        splits.add(split)
        *folders, name = image.path.split("/")
        inner = [each for each in folders if each != "images" and usual_spelling(each) != split]
        path = outgoing.file_for("/".join([*inner, name]), folder / "labels" / split, ".txt")
        kept = [label for label in image.labels if label.kind == LabelKind.OBJECT]
        path.write_bytes("".join(_line(index[each.class_], each) for each in kept).encode())
        records.append([image.path, path.relative_to(folder).as_posix(), image.width, image.height])
    write_csv(folder / "images.csv", SIZES_HEADER, records)
    settings: Json = {split: f"images/{split}" for split in sorted(splits)}
    settings |= {"nc": len(index), "names": dict(enumerate(outgoing.class_names))}
    if keypoints := outgoing.label_set.source.get("keypoints"):
        settings["kpt_shape"] = keypoints
    text = yaml.safe_dump(settings | {"sizes": "images.csv"}, allow_unicode=True, sort_keys=False)
    (folder / "data.yaml").write_bytes(text.encode())


def _line(index: int, label: Label) -> str:
    values = label.numbers
    if shape := unedited_shape(label.extra, "yolo", label.numbers):
        values = shape["written"]
    return " ".join([str(index), *map(as_text, values)]) + "\n"
