"""The VGG Image Annotator: versions 1 to 3 as JSON, and its CSV."""

import math
from collections.abc import Iterator
from typing import Any

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import Convention
from detaudit.exceptions import InputError
from detaudit.formats import shapes
from detaudit.formats.batch import Batch, Head
from detaudit.formats.collector import Collector
from detaudit.formats.delimited import Sheet
from detaudit.formats.documents import Json, number, parse_json
from detaudit.formats.table import SourceImage, Table, plain
from detaudit.wording import listed

_CLASS_KEYS = ("class", "label", "labels", "category", "name", "type", "object")
_VERSION_3_SHAPES = {
    2: ("rect", "x", "y", "width", "height"),
    3: ("circle", "cx", "cy", "r"),
    4: ("ellipse", "cx", "cy", "rx", "ry"),
}


def recognises(head: Head) -> bool:
    if not head.text.startswith("{"):
        return False
    marks = {"_via_settings", "_via_img_metadata", "data_format_version"}
    return {"filename", "regions"} <= head.keys or not head.keys.isdisjoint(marks)


def recognises_csv(head: Head) -> bool:
    return "region_shape_attributes" in head.text[:1000].lower()


def read(batch: Batch) -> Table:
    document = parse_json(batch.files.read(batch.paths[0]), batch.paths[0])
    if "metadata" in document:
        return _table(list(_version_3(document)), batch)
    return _table(list(document.get("_via_img_metadata", document).values()), batch)


def read_csv(batch: Batch) -> Table:
    path = batch.paths[0]
    sheet = Sheet.parse(batch.files.text(path), path, has_header=True)
    titles = [title.lstrip("#").lower() for title in sheet.header]
    records: dict[str, Json] = {}
    for cells, line in zip(sheet.rows, sheet.lines, strict=True):
        row = dict(zip(titles, cells, strict=True))
        own, shape, fields = (
            parse_json(row[title].strip().encode() or b"{}", path, line)
            for title in ("file_attributes", "region_shape_attributes", "region_attributes")
        )
        blank = {"filename": row["filename"], "file_attributes": own, "regions": []}
        regions = records.setdefault(row["filename"].strip(), blank)["regions"]
        regions += [{"shape_attributes": shape, "region_attributes": fields}] if shape else []
    return _table(list(records.values()), batch)


def _version_3(document: Json) -> Iterator[Json]:
    """Its records in the form of version 2."""
    records = {
        key: {"filename": file["fname"], "regions": []} for key, file in document["file"].items()
    }
    for entry in document["metadata"].values():
        fields = {}
        for key, value in entry.get("av", {}).items():
            attribute = document["attribute"][key]
            fields[attribute["aname"]] = (attribute.get("options") or {}).get(value, value)
        if entry.get("xy"):
            code, *values = map(number, entry["xy"])
            name, *keys = _VERSION_3_SHAPES.get(int(code), ("polygon" if code == 7 else "line",))
            shape: Json = {"name": name, "all_points_x": values[::2], "all_points_y": values[1::2]}
            shape |= dict(zip(keys, values, strict=False))
            file = str(document["view"][entry["vid"]]["fid_list"][0])
            records[file]["regions"].append(
                {"shape_attributes": shape, "region_attributes": fields}
            )
    yield from records.values()


def _table(records: list[Json], batch: Batch) -> Table:
    collector, regions = Collector(), []
    for record in records:
        attributes = plain(record.get("file_attributes") or {})
        image = collector.image(SourceImage(str(record["filename"]), attributes=attributes))
        own = record["regions"]
        regions += [(image, each) for each in (own.values() if isinstance(own, dict) else own)]
    keys = dict.fromkeys(key for _, each in regions for key in each.get("region_attributes") or ())
    class_key = batch.columns.get("class") or _class_key(list(keys))
    for image, region in regions:
        batch.cursor.place = f"image {collector.images[image]}"
        fields = {
            key: _ticked(value) for key, value in (region.get("region_attributes") or {}).items()
        }
        shape, extra = region["shape_attributes"], None
        shape["name"] = shape["name"].strip()
        if shape["name"] == "rect":
            numbers = [number(shape[key]) for key in ("x", "y", "width", "height")]
        elif (outline := _outline(shape)) is not None:
            collector.boxed[shape["name"]] += 1
            x1, y1, x2, y2 = shapes.enclosing(outline)
            numbers, extra = [x1, y1, x2 - x1, y2 - y1], shapes.outline_extra(outline)
        else:
            collector.skipped[shape["name"]] += 1
            continue
        collector.add(image, fields.pop(class_key, None), numbers, fields, extra=extra)
    return collector.table(Convention.XYWH)


def _class_key(keys: list[str]) -> str:
    """The user names VIA's region attributes, and none is marked as the class."""
    likely = [key for name in _CLASS_KEYS for key in keys if key.lower() == name]
    if len(keys) > 1 and not likely:
        cause = f"Any of its region attributes could be the class: {listed(keys)}"
        raise InputError(cause, remedy=f"State it with --column class={keys[0]}.")
    return next(iter(likely or keys), "")


def _ticked(value: Any) -> Any:
    """Check boxes are a map from option to true."""
    return ", ".join(filter(value.get, value)) if isinstance(value, dict) else value


def _outline(shape: Json) -> Floats | None:
    if shape["name"] == "polygon":
        return shapes.points(list(zip(shape["all_points_x"], shape["all_points_y"], strict=True)))
    if shape["name"] not in ("circle", "ellipse"):
        return None
    cx, cy = number(shape["cx"]), number(shape["cy"])
    rx, ry = (number(shape.get("r", shape.get(key))) for key in ("rx", "ry"))
    return shapes.rotated(
        shapes.ellipse(cx, cy, rx, ry), math.degrees(shape.get("theta", 0)), (cx, cy)
    )
