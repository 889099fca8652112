"""COCO and its relatives: LVIS, KAIST, CityPersons, and files with several raters."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import ANY_CLASS, LabelKind, objects
from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch, Head
from detaudit.formats.documents import Json, parse_json, records
from detaudit.formats.pieces import gathered, release
from detaudit.formats.shapes import enclosing, points
from detaudit.formats.table import (
    Reading,
    Remarks,
    SourceClass,
    SourceImage,
    Table,
    as_id,
    class_from,
    encoded,
    frame_of,
    is_plain,
    plain,
    scores,
)

LISTS = ("images", "annotations", "categories")
_LABEL_KEYS = {"id", "image_id", "category_id", "bbox", "area", "iscrowd", "score", "rater_id"}
_IMAGE_KEYS = {"id", "file_name", "width", "height", "rater_list"}
_BOOKKEEPING = {"license", "flickr_url", "coco_url", "url", "date_captured", "im_name", "path"}


def recognises(head: Head) -> bool:
    has_list = re.search(rf'"(?:{"|".join(LISTS)})"\s*:\s*\[', head.text) is not None
    has_long_preamble = head.is_cut and not head.keys.isdisjoint({"info", "licenses"})
    return head.text.startswith("{") and (has_list or has_long_preamble)


def read(batch: Batch) -> Table:
    path = batch.paths[0]
    document = parse_json(batch.files.read(path), path)
    if "annotations" not in document and "images" not in document:
        raise InputError("It has no `images` or `annotations`", remedy="Give a COCO file.")
    images, annotations, categories = (
        records(document.get(name) or [], path, name) for name in LISTS
    )
    batch.progress(batch.step, 0.5)
    remarks = Remarks()
    listed = [_image(image, position) for position, image in enumerate(images)]
    classes = [_class(category, position) for position, category in enumerate(categories)]
    table = Table(
        listed,
        classes,
        _references(annotations, "image_id", listed, remarks),
        _references(annotations, "category_id", classes, remarks),
        [Reading(_boxes(annotations), Convention.XYWH, scores(_column(annotations, "score")))],
        remarks=remarks,
    )
    if not batch.as_run:
        header = {key: value for key, value in document.items() if key not in LISTS}
        table.source["coco"] = {"header": header}
        # KAIST and CityPersons, which both say `im_name`, mean a region by `ignore`.
        _add_details(table, annotations, ignores_regions=bool(images) and "im_name" in images[0])
    if images and "neg_category_ids" in images[0]:
        table.source["format"] = "lvis"
    release(annotations)
    return table


def _image(image: Json, position: int) -> SourceImage:
    name = image.get("file_name") or image.get("im_name") or image.get("filename")
    name = name or str(image.get("coco_url") or "").rpartition("/")[2]
    if "id" not in image:
        raise InputError(f"images[{position}] has no `id`", remedy="Give every image an id.")
    extra = {key: value for key, value in image.items() if key not in _IMAGE_KEYS}
    attributes = {key: value for key, value in extra.items() if key not in _BOOKKEEPING}
    if isinstance(extra.get("attributes"), dict):
        attributes |= extra["attributes"]
    return SourceImage(
        str(name) if name else None,
        as_id(image["id"]),
        frame_of(image.get("width"), image.get("height")),
        attributes=plain(attributes),
        extra=extra or None,
        finished_by=[str(rater) for rater in image.get("rater_list") or ()],
    )


def _class(category: Json, position: int) -> SourceClass:
    if "id" not in category:
        raise InputError(f"categories[{position}] has no `id`", remedy="Give every class an id.")
    extra = {key: value for key, value in category.items() if key not in ("id", "name")}
    name = category.get("name")
    return SourceClass(None if name is None else str(name), as_id(category["id"]), extra or None)


def _references(annotations: Sequence[Json], key: str, listed: list[Any], remarks: Remarks) -> Ints:
    """Each annotation's place in `listed`, which gains the ids that it lacked."""
    noun, is_image = key.removesuffix("_id"), key == "image_id"
    place = {str(item.id): position for position, item in enumerate(listed)}
    if len(place) < len(listed):
        repeated = Counter(str(item.id) for item in listed).most_common(1)[0][0]
        cause = f"The {noun} id {repeated} is listed twice, so its boxes cannot be placed"
        raise InputError(cause, remedy=f"Give each {noun} its own id.")
    cells = _column(annotations, key)
    if None in cells and (is_image or len(listed) > 1):
        raise InputError(f"annotations[{cells.index(None)}] has no `{key}`", remedy="Add it.")
    if None in cells and listed:
        return np.zeros(len(cells), np.int32)
    distinct, codes = encoded(cells)
    ids = [as_id(cell) for cell in distinct]
    unlisted = list({str(each): each for each in ids if str(each) not in place}.values())
    if listed:
        problem = f"Boxes refer to {noun} ids that the file does not list"
        remarks.find(f"unlisted_{noun}", "error", problem, unlisted)
    for each in unlisted:
        place[str(each)] = len(listed)
        listed.append(
            SourceImage(id=each) if is_image else class_from(None if None in cells else each)
        )
    return np.array([place[str(each)] for each in ids], dtype=np.int32)[codes]


def _boxes(annotations: Sequence[Json]) -> Floats:
    cells = _column(annotations, "bbox")
    with suppress(ValueError, TypeError):
        if all(isinstance(cell, list) and len(cell) == 4 for cell in cells):
            return gathered(chain.from_iterable(cells), float).reshape(-1, 4)
    return np.array([_box(each, position) for position, each in enumerate(annotations)])


def _box(annotation: Json, position: int) -> Floats:
    try:
        if annotation.get("bbox"):
            return np.array(annotation["bbox"], dtype=float).reshape(4)
        outline = np.concatenate([points(part) for part in annotation["segmentation"]])
        return np.ravel(Convention.XYXY.to_boxes(np.array(enclosing(outline))))
    except (ValueError, TypeError, KeyError) as error:
        cause = f"annotations[{position}] has no `bbox` of four numbers"
        raise InputError(cause, remedy="Write it as [x, y, width, height].") from error


def _add_details(table: Table, annotations: Sequence[Json], *, ignores_regions: bool) -> None:
    present = {key for annotation in annotations for key in annotation}
    kind = np.zeros(len(table), np.uint8)
    if "ignore" in present:
        ignored = LabelKind.REGION if ignores_regions else LabelKind.IGNORED
        kind[_flags(annotations, "ignore")] = ignored
    kind[_flags(annotations, "iscrowd")] = LabelKind.REGION
    if "any_class" in present:  # how an export keeps a region that applies to every class
        table.class_[_flags(annotations, "any_class") & (kind == LabelKind.REGION)] = ANY_CLASS
    ids = _column(annotations, "id")
    if not set(map(type, ids)) <= {int, str, type(None)}:
        ids = [None if each is None else as_id(each) for each in ids]
    columns: dict[str, Any] = {"kind": kind.tolist(), "source_id": ids}
    columns["area"] = np.array(_column(annotations, "area"), dtype=float).reshape(len(ids)).tolist()
    if "rater_id" in present:
        raters = _column(annotations, "rater_id")
        columns["annotator"] = [None if rater is None else str(rater) for rater in raters]
    if others := sorted(present - _LABEL_KEYS - {"any_class"}):
        fields = [_fields(annotation, others) for annotation in annotations]
        columns["attributes"], columns["extra"] = zip(*fields, strict=True)
        table.source["coco"]["flat"] = others
    table.details = {name: objects(cells, len(table)) for name, cells in columns.items()}


def _fields(annotation: Json, keys: Sequence[str]) -> tuple[Json | None, Json | None]:
    """What can be sliced by, and the rest."""
    attributes: Json = {}
    extra: Json = {}
    for key in keys:
        if key in annotation:
            value = annotation[key]
            if key == "attributes" and isinstance(value, dict):
                attributes |= (nested := plain(value))
                extra[key] = {name: cell for name, cell in value.items() if name not in nested}
            elif is_plain(value) and key != "ignore":
                attributes[key] = value
            else:
                extra[key] = value
    return attributes or None, extra or None


def _column(annotations: Sequence[Json], key: str) -> list[Any]:
    return [annotation.get(key) for annotation in annotations]


def _flags(annotations: Sequence[Json], key: str) -> Mask:
    return np.array([cell in (1, "1", "true") for cell in _column(annotations, key)], dtype=bool)
