"""CVAT XML 1.1, for images and for video."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import Convention
from detaudit.formats import limits, shapes
from detaudit.formats.batch import Batch, Head
from detaudit.formats.collector import Collector
from detaudit.formats.documents import Json, number, parse_xml
from detaudit.formats.filenames import base_name, parent, without_suffix
from detaudit.formats.outgoing import Label, Outgoing, add_elements, as_text, completed_ids
from detaudit.formats.table import SourceImage, Table, frame_of, typed

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_NOT_GEOMETRY = ("label", "frame", "outside", "keyframe", "occluded", "group_id")


def recognises(head: Head) -> bool:
    return head.xml_root == "annotations"


def read(batch: Batch) -> Table:
    root = parse_xml(batch.files.read(batch.paths[0]), batch.paths[0])
    collector = Collector()
    for name in root.iterfind("meta/*/labels/label/name"):
        collector.class_(name.text)
    for element in root.iterfind("image"):
        batch.cursor.place = f"image {element.get('name')}"
        image = collector.image(_image(element))
        for shape in element:
            if shape.tag != "tag":
                _add_shape(collector, image, shape, shape.get("label"), {})
    if not collector.images:
        _add_video(collector, root, batch)
    table = collector.table(Convention.XYXY, ordered_classes=True)
    table.source["ordered_classes"] = True
    return table


def _image(element: Element) -> SourceImage:
    frame = frame_of(element.get("width"), element.get("height"))
    id = typed(element.get("id", ""))
    image = SourceImage(element.attrib["name"], id if isinstance(id, int) else None, frame)
    if element.get("subset", "default") != "default":
        image.attributes["split"] = element.get("subset")
    if tags := [tag.get("label", "") for tag in element.iterfind("tag")]:
        image.attributes["tag"] = ", ".join(sorted(tags))
    return image


def _add_video(collector: Collector, root: Element, batch: Batch) -> None:
    start, stop = (int(root.findtext(f"meta/*/{end}_frame") or 0) for end in ("start", "stop"))
    step = int((root.findtext("meta/*/frame_filter") or "").partition("step=")[2] or 1)
    used = {int(shape.attrib["frame"]) for shape in root.iterfind("track/*[@frame]")}
    stop = max([stop, *used])
    limits.within(stop - min([start, *used]), limits.MOST_FRAMES, "frames", batch.paths[0])
    clip = root.findtext("meta/task/name") or without_suffix(root.findtext("meta/source") or "")
    size = frame_of(*(root.findtext(f".//original_size/{side}") for side in ("width", "height")))
    attributes = {"clip": clip or base_name(parent(batch.paths[0]))}
    image_of = {
        frame: collector.image(
            SourceImage(f"frame_{frame:06d}", frame, size, attributes=attributes | {"frame": frame})
        )
        for frame in (sorted(used | {*range(start, stop + 1, step)}) if used or stop else ())
    }
    for track in root.iterfind("track"):
        batch.cursor.place = f"track {track.get('id')}"
        fields = {"track": typed(track.get("id", ""))}
        for frame, shape in _frames(track, step):
            if shape.get("outside") != "1" and frame in image_of:
                _add_shape(collector, image_of[frame], shape, track.get("label"), fields)


def _frames(track: Element, step: int) -> Iterator[tuple[int, Element]]:
    """A track's shapes, with boxes between key frames filled in as CVAT shows them."""
    written = sorted(track.iterfind("*[@frame]"), key=lambda shape: int(shape.attrib["frame"]))
    for shape, following in zip(written, [*written[1:], None], strict=False):
        frame = int(shape.attrib["frame"])
        yield frame, shape
        if following is None or shape.tag != "box" or shape.get("outside") == "1":
            continue
        end = int(following.attrib["frame"])
        for between in range(frame + step, end, step):
            first, last = (np.array(_numbers(each, *_CORNERS)) for each in (shape, following))
            corners = first + (last - first) * (between - frame) / (end - frame)
            filled = Element(
                "box", shape.attrib | dict(zip(_CORNERS, map(str, corners), strict=True))
            )
            filled.extend(shape)
            yield between, filled


def _add_shape(
    collector: Collector, image: int, shape: Element, label: str | None, fields: Json
) -> None:
    rotation = number(shape.get("rotation", 0))
    written = {key: value for key, value in shape.attrib.items() if key not in _NOT_GEOMETRY}
    if shape.tag == "box" and not rotation:
        numbers = _numbers(shape, *_CORNERS)
        others = {key: value for key, value in written.items() if key not in _CORNERS}
        extra: Json = {"cvat": others} if others else {}
    elif (outline := _outline(shape)) is not None:
        outline = shapes.rotated(outline, rotation, outline.mean(axis=0)) if rotation else outline
        numbers = shapes.enclosing(outline)
        extra = shapes.shape_extra("cvat", numbers, [shape.tag, written])
        extra |= {} if shape.tag == "mask" else shapes.outline_extra(outline)
        collector.boxed["rotated box" if shape.tag == "box" else shape.tag] += 1
    else:
        collector.skipped[shape.tag] += 1
        return
    texts: dict[str, str] = {
        key: shape.attrib[key] for key in ("occluded", "group_id") if key in shape.attrib
    }
    texts |= {each.get("name", ""): each.text or "" for each in shape.iterfind("attribute")}
    fields = fields | {name: typed(text) for name, text in texts.items()}
    collector.add(image, label, numbers, fields, extra=extra)


def _outline(shape: Element) -> Floats | None:
    match shape.tag:
        case "box":
            return shapes.rectangle(*_numbers(shape, *_CORNERS))
        case "polygon":
            return shapes.points(shape.attrib["points"].replace(";", ",").split(","))
        case "ellipse":
            return shapes.ellipse(*_numbers(shape, "cx", "cy", "rx", "ry"))
        case "mask":
            x, y, w, h = _numbers(shape, "left", "top", "width", "height")
            return shapes.rectangle(x, y, x + w, y + h)
    return None


def _numbers(shape: Element, *keys: str) -> list[float]:
    return [number(shape.get(key)) for key in keys]


def write(outgoing: Outgoing, path: Path) -> None:
    root = Element("annotations")
    add_elements(root, {"version": "1.1"})
    task = SubElement(SubElement(root, "meta"), "task")
    size = len(outgoing.image_keys)
    add_elements(task, {"name": outgoing.label_set.name, "size": size, "mode": "annotation"})
    written = [outgoing.dataset.images.source_id[key] for key in outgoing.image_keys]
    ids = completed_ids([each if isinstance(each, int) else None for each in written])
    ids = list(range(size)) if written.count(None) == size else ids
    declared: dict[str, dict[str, None]] = {name: {} for name in outgoing.class_names}
    for image, id in zip(outgoing.images(Convention.XYXY), ids, strict=True):
        values = {"id": id, "name": image.path, "width": image.width, "height": image.height}
        if outgoing.has_splits:
            values["subset"] = outgoing.image_attributes(image.key).get("split", "default")
        element = SubElement(root, "image", {key: as_text(value) for key, value in values.items()})
        for label in image.labels:
            element.append(shape := _shape(label))
            names = dict.fromkeys(each.attrib["name"] for each in shape)
            declared.setdefault(label.class_name, {}).update(names)
    _declare(SubElement(task, "labels"), declared)
    outgoing.write_xml(root, path)


def _shape(label: Label) -> Element:
    fields = label.fields
    tag, geometry = "box", dict(zip(_CORNERS, map(as_text, label.numbers), strict=True))
    if shape := shapes.unedited_shape(label.extra, "cvat", label.numbers):
        tag, geometry = shape["written"]
    elif isinstance(others := label.extra.get("cvat"), dict):
        geometry |= others
    own = {"label": label.class_name, "occluded": "0"}
    for key in ("occluded", "group_id"):
        if isinstance(fields.get(key), int) and (key != "occluded" or fields[key] in (0, 1)):
            own[key] = str(int(fields.pop(key)))
    element = Element(tag, own | geometry)
    for name, value in fields.items():
        SubElement(element, "attribute", name=name).text = as_text(value)
    return element


def _declare(labels: Element, declared: dict[str, dict[str, None]]) -> None:
    """CVAT keeps only the attributes that a label declares."""
    for name, attribute_names in declared.items():
        label = SubElement(labels, "label")
        add_elements(label, {"name": name})
        attributes = SubElement(label, "attributes")
        for each in attribute_names:
            kind = {"mutable": "False", "input_type": "text", "default_value": "", "values": ""}
            add_elements(SubElement(attributes, "attribute"), {"name": each} | kind)
