"""A CSV of boxes in any column order: Open Images, TensorFlow, RetinaNet, Kaggle and one's own."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from detaudit.boxes.arrays import Ints, Mask
from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import ANY_CLASS, LabelKind, objects
from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch, Head
from detaudit.formats.codecs.box_lines import in_units, open_layouts, scored_layouts
from detaudit.formats.codecs.prediction_strings import unpacked
from detaudit.formats.columns import (
    Roles,
    UndecidedColumns,
    layout_of,
    likely_roles,
    roles_of,
    stated_roles,
)
from detaudit.formats.delimited import Sheet, is_decimal, typed_column
from detaudit.formats.filenames import is_picture, suffix
from detaudit.formats.ignore_fields import is_yes, take_kind
from detaudit.formats.rows import is_number
from detaudit.formats.table import (
    Reading,
    SourceClass,
    SourceImage,
    Table,
    as_id,
    class_from,
    classes_from,
    encoded,
    frame_of,
    order_classes,
    tidy_name,
    typed,
)

IMAGE_PREFIX = "image."
"""Marks a column as an attribute of the image rather than of the label."""
LABEL_PREFIX = "label."
_IMAGE_ATTRIBUTES = ("split", "clip")
_NEVER_THE_CLASS = {"source", "difficult", "ignore", "region", "pose", *_IMAGE_ATTRIBUTES}
_ATTRIBUTE_NAMES = {"IsOccluded": "occluded", "IsTruncated": "truncated"}


def recognises(head: Head) -> bool:
    """By its titles or by pictures in its first column; a lone CSV needs only enough numbers."""
    if not head.rows or (len(head.numbers) == len(head.rows) and suffix(head.path) == ".txt"):
        return False
    with suppress(InputError):
        sheet = Sheet.parse(head.text, head.path, lenient=True)
        if layout_of(roles_of(sheet.header)):
            return True
        numbers = max((sum(map(is_decimal, row)) for row in sheet.rows), default=0)
        is_sheet = head.alone and suffix(head.path) in (".csv", ".tsv")
        return numbers >= 4 and (is_sheet or (not sheet.header and is_picture(sheet.rows[0][0])))
    return False


def read(batch: Batch) -> Table:
    path = batch.paths[0]
    sheet = Sheet.parse(batch.files.text(path), path)
    stated = stated_roles(sheet, batch.columns)
    roles = roles_of(sheet.header, stated)
    if "predictions" in roles:
        sheet, roles = unpacked(sheet, roles)
    is_open = not sheet.header and not layout_of(roles)
    roles = _guessed_roles(sheet) | roles if is_open else roles
    _require_decided(sheet, roles, stated, batch.as_run, is_open)
    batch.progress(batch.step, 0.5)
    readings = _open_readings(sheet, roles) if is_open else _readings(sheet, roles)
    has_box = np.asarray(~np.isnan(readings[0].numbers).all(axis=1))
    images, image = _images(sheet, roles)
    boxes = sheet[np.flatnonzero(has_box)]
    readings = [_for_boxes(reading, has_box, batch.as_run) for reading in readings]
    table = Table(images, [], image[has_box], np.zeros(len(boxes.rows), np.int32), readings)
    is_classed = np.ones(len(table), bool)
    if not batch.as_run:
        is_classed = _add_details(table, boxes, roles)
    table.class_[~is_classed] = ANY_CLASS
    table.classes, table.class_[is_classed] = _classes(boxes, roles, is_classed)
    order_classes(table)
    return table


def _guessed_roles(sheet: Sheet) -> Roles:
    """Without titles: the image, then four or five numbers, with a class name anywhere."""
    words = [column for column in range(1, sheet.width) if not sheet.is_numeric(column)]
    if len(words) > 1 or sheet.width - 1 - len(words) not in ((4, 5) if words else (4,)):
        return {}
    return {"image": 0} | ({"class": words[0]} if words else {})


def _require_decided(
    sheet: Sheet, roles: Roles, stated: Roles, as_run: bool, is_open: bool
) -> None:
    if not (layout_of(roles) or (is_open and _guessed_roles(sheet))):
        likely = likely_roles(sheet, roles)
        example = " ".join(f"--column {role}={at + 1}" for role, at in likely.items())
        cause = "Nothing says which columns hold the box"
        raise UndecidedColumns(cause, sheet, likely, example or "--column image=1")
    if not roles.keys() & {"image", "image_id"}:
        cause = "Nothing says which column names the image"
        raise UndecidedColumns(cause, sheet, roles, "--column image=1")
    for column in _spare_columns(sheet, roles) if sheet.rows else ():
        title = sheet.header[column]
        if title.lower() in _NEVER_THE_CLASS:
            continue
        if sheet.is_numeric(column):
            values = sheet.numbers(column)
            could_be = "score" if as_run and ((values > 0) & (values < 1)).mean() > 0.5 else None
        else:
            could_be = "class" if "class_id" not in roles else None
        if could_be and could_be not in roles and could_be not in stated:
            example = f"--column {could_be}={title} or --column {could_be}=none"
            cause = f"Column {title!r} could be the {could_be}"
            raise UndecidedColumns(cause, sheet, roles | {could_be: column}, example)


def _spare_columns(sheet: Sheet, roles: Roles) -> list[int]:
    """The columns that describe a label in some other way."""
    return [
        column
        for column, title in enumerate(sheet.header)
        if title and column not in roles.values() and not _image_attribute(title)
    ]


def _image_attribute(title: str) -> str | None:
    if title.lower() in _IMAGE_ATTRIBUTES:
        return title.lower()
    return title.removeprefix(IMAGE_PREFIX) if title.startswith(IMAGE_PREFIX) else None


def _open_readings(sheet: Sheet, roles: Roles) -> list[Reading]:
    columns = [column for column in range(sheet.width) if column not in roles.values()]
    values = np.column_stack([sheet.numbers(column) for column in columns])
    if len(columns) == 5:
        return scored_layouts(values, (columns[0] + 1, columns[4] + 1))
    readings = open_layouts(values, sheet.numbers(roles["score"]) if "score" in roles else None)
    if roles.get("class") == 5 == sheet.width - 1:  # RetinaNet's
        return [each._replace(usual=each.convention.layout is Convention.XYXY) for each in readings]
    return readings


def _readings(sheet: Sheet, roles: Roles) -> list[Reading]:
    layout = layout_of(roles) or ()
    score = sheet.numbers(roles["score"]) if "score" in roles else None
    if layout == ("box",):
        numbers = np.array(list(_listed_boxes(sheet, roles["box"]))).reshape(-1, 4)
        layouts = [Convention.XYWH, Convention.XYXY, Convention.CXCYWH]
    else:
        numbers = np.column_stack([sheet.numbers(roles[role]) for role in layout])
        layouts = [Convention.XYXY if "x2" in layout else Convention.XYWH]
        layouts = {"cx": [Convention.CXCYWH]}.get(layout[0], layouts)
        layouts += [Convention.CXCYWH] * (layout == ("x", "y", "w", "h"))  # Ultralytics' x, y
    conventions = [in_units(each, numbers) for each in layouts]
    is_clear = len(conventions) == 1 or not conventions[0].normalised
    return [
        Reading(numbers, convention, score, usual=is_clear and convention is conventions[0])
        for convention in conventions
    ]


def _listed_boxes(sheet: Sheet, column: int) -> Iterator[list[float]]:
    for row, cell in enumerate(sheet.column(column)):
        values = re.findall(r"[^\s,;()\[\]]+", cell) or ["nan"] * 4
        if len(values) != 4 or not all(map(is_number, values)):
            raise sheet.fault(row, f"The box {cell!r:.60} is not four numbers")
        yield list(map(float, values))


def _for_boxes(reading: Reading, has_box: Mask, as_run: bool) -> Reading:
    """Open Images gives every label a confidence of 1, which is not a score."""
    score = None if reading.score is None else reading.score[has_box]
    if score is not None and (np.isnan(score) | ((score == 1) & (not as_run))).all():
        score = None
    return reading._replace(numbers=reading.numbers[has_box], score=score)


def _images(sheet: Sheet, roles: Roles) -> tuple[list[SourceImage], Ints]:
    """The images, and each row's. A row without a box still says that its image was looked at."""
    cells = sheet.column(roles["image" if "image" in roles else "image_id"])
    if "" in cells:
        raise sheet.fault(cells.index(""), "The row names no image")
    if cells and cells[-1].lower() in ("total", "totals", "sum"):
        raise sheet.fault(len(cells) - 1, "The last row is a total, not a box", "Remove it.")
    names, image = encoded(cells)
    first = sheet[np.unique(image, return_index=True)[1]]
    images = [SourceImage(name) for name in names]
    if "image_id" in roles:
        for each, id in zip(images, map(typed, first.column(roles["image_id"])), strict=True):
            if "image" in roles:
                each.id = as_id(id) if id != "" else None
            elif not is_picture(str(each)):
                each.name, each.id = None, as_id(id)
    if {"image_width", "image_height"} <= roles.keys():
        sides = first.numbers(roles["image_width"]), first.numbers(roles["image_height"])
        for each, width, height in zip(images, *sides, strict=True):
            each.frame = frame_of(width, height)
    for column, title in enumerate(sheet.header):
        if name := _image_attribute(title):
            for each, cell in zip(images, typed_column(first.column(column), name), strict=True):
                each.attributes |= {} if cell is None else {name: cell}
    if "annotator" in roles:
        for key, author in sorted(
            set(zip(image.tolist(), sheet.column(roles["annotator"]), strict=True))
        ):
            images[key].finished_by = [*images[key].finished_by, *filter(None, [author])]
    return images, image


def _classes(sheet: Sheet, roles: Roles, chosen: Mask) -> tuple[list[SourceClass], Ints]:
    names, ids = (
        list(compress(sheet.column(roles[role]), chosen)) if role in roles else None
        for role in ("class", "class_id")
    )
    if names is None or ids is None:
        return classes_from(names or ids or [None] * int(chosen.sum()))
    tidy = list(map(tidy_name, names))
    distinct, class_ = encoded(tidy)
    id_of = dict(zip(tidy, ids, strict=True))
    return [SourceClass(name, class_from(id_of[name]).id) for name in distinct], class_


def _add_details(table: Table, sheet: Sheet, roles: Roles) -> Mask:
    """Returns which labels have a class of their own."""
    titles = {column: sheet.header[column] for column in _spare_columns(sheet, roles)}
    names = [
        _ATTRIBUTE_NAMES.get(title, title.removeprefix(LABEL_PREFIX)) for title in titles.values()
    ]
    names = [name.lower() if name.lower() in ("difficult", "ignore") else name for name in names]
    columns = [typed_column(sheet.column(column), "") for column in titles]
    fields = [
        {name: cell for name, cell in zip(names, cells, strict=True) if cell is not None}
        for cells in (zip(*columns, strict=True) if columns else [()] * len(table))
    ]
    kind, is_any_class = np.array([take_kind(each) for each in fields], dtype=int).reshape(-1, 2).T
    if "crowd" in roles:
        kind[[is_yes(cell) for cell in sheet.column(roles["crowd"])]] = LabelKind.REGION
    details: dict[str, Sequence[object]] = {"kind": kind.tolist()}
    details["attributes"] = [each or None for each in fields]
    if "annotator" in roles:
        details["annotator"] = [cell or None for cell in sheet.column(roles["annotator"])]
    if "id" in roles:
        details["source_id"] = [
            as_id(typed(cell)) if cell else None for cell in sheet.column(roles["id"])
        ]
    if "area" in roles and not table.readings[0].convention.normalised:
        details["area"] = sheet.numbers(roles["area"]).tolist()
    table.details = {name: objects(cells, len(table)) for name, cells in details.items()}
    is_classed: Mask = is_any_class == 0
    return is_classed
