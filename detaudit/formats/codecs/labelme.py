"""LabelMe and X-AnyLabeling: a JSON file per image."""

import base64
import math
from pathlib import Path
from typing import Any

import msgspec

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import Convention
from detaudit.formats import shapes
from detaudit.formats.batch import Batch, Head
from detaudit.formats.collector import Collector
from detaudit.formats.documents import Json, parse_json
from detaudit.formats.filenames import base_name
from detaudit.formats.outgoing import Label, Outgoing
from detaudit.formats.table import SourceImage, Table, frame_of, plain
from detaudit.images.pictures import PictureBytes

_FIELDS = ("group_id", "description", "score", "difficult", "region")
_GEOMETRY = ("points", "shape_type", "mask", "direction")
_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_VERSION = "5.7.0"


def recognises(head: Head) -> bool:
    is_marked = not head.keys.isdisjoint({"shapes", "imagePath", "imageData"})
    return head.text.startswith("{") and is_marked and "file_name" not in head.keys


def read(batch: Batch) -> Table:
    collector = Collector()
    for path, data in batch.contents():
        document = parse_json(data, path)
        image = collector.image(_image(document, batch, path))
        for position, shape in enumerate(document["shapes"]):
            batch.cursor.place = f"shapes[{position}]"
            _add_shape(collector, image, shape)
    return collector.table(Convention.XYXY)


def _image(document: Json, batch: Batch, path: str) -> SourceImage:
    image = batch.image_for(path, document.get("imagePath") or "")
    image.frame = frame_of(document.get("imageWidth"), document.get("imageHeight"))
    image.attributes = plain(document.get("flags") or {}) | plain(document.get("attributes") or {})
    if document.get("imageData"):
        image.picture = PictureBytes(base64.b64decode(document["imageData"]))
    return image


def _add_shape(collector: Collector, image: int, shape: Json) -> None:
    kind = shape.get("shape_type") or "polygon"
    if kind in _WITHOUT_AREA:
        collector.skipped[kind] += 1
        return
    outline = _outline(kind, shapes.points(shape["points"]))
    numbers, extra = shapes.enclosing(outline), {}
    if kind != "rectangle":
        collector.boxed[kind] += 1
        written = {key: shape[key] for key in _GEOMETRY if key in shape}
        extra = shapes.shape_extra("labelme", numbers, {"shape_type": kind} | written)
        extra |= {} if kind == "mask" else shapes.outline_extra(outline)
    fields = (shape.get("flags") or {}) | (shape.get("attributes") or {})
    fields |= {key: shape[key] for key in _FIELDS if shape.get(key) is not None}
    collector.add(image, str(shape["label"]), numbers, fields, extra=extra)


def _outline(kind: str, points: Floats) -> Floats:
    if kind != "circle":
        return points
    radius = math.dist(points[0], points[1])
    return shapes.ellipse(points[0, 0], points[0, 1], radius, radius)


def write(outgoing: Outgoing, folder: Path) -> None:
    outgoing.write_class_list(folder / "labels.txt")
    for image in outgoing.images(Convention.XYXY):
        attributes = outgoing.image_attributes(image.key)
        document = {
            "version": _VERSION,
            "flags": _flags(attributes),
            "shapes": [_shape(label) for label in image.labels],
            "imagePath": base_name(image.path),
            "imageData": _embedded(outgoing.dataset.images.picture[image.key]),
            "imageHeight": image.height or None,
            "imageWidth": image.width or None,
        } | ({"attributes": attributes} if attributes else {})
        text = msgspec.json.format(msgspec.json.encode(document))
        outgoing.file_for(image.path, folder, ".json").write_bytes(text)
    boxes = outgoing.label_set.labels.box
    if (boxes[:, 2:] < 0).any():
        outgoing.lost.append(
            "Inverted boxes will be read as upright: LabelMe's corners have no order."
        )


def _shape(label: Label) -> Json:
    fields = label.fields
    shape: dict[str, Any] = {"label": label.class_name, "group_id": None}
    shape |= {"points": [label.numbers[:2], label.numbers[2:]], "shape_type": "rectangle"}
    if kept := shapes.unedited_shape(label.extra, "labelme", label.numbers):
        shape |= kept["written"]
    shape |= {key: fields.pop(key) for key in _FIELDS if key in fields}
    shape["flags"] = _flags(fields)
    return shape | ({"attributes": fields} if fields else {})


def _flags(fields: Json) -> Json:
    """Remove the truth values, which are all that LabelMe's own flags hold."""
    return {name: fields.pop(name) for name in list(fields) if isinstance(fields[name], bool)}


def _embedded(picture: object) -> str | None:
    return base64.b64encode(picture.data).decode() if isinstance(picture, PictureBytes) else None
