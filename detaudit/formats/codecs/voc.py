"""Pascal VOC: an XML file per image. Corners are kept as written."""

from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from detaudit.boxes.conventions import Convention
from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch, Head
from detaudit.formats.collector import Collector, Traits
from detaudit.formats.documents import number, parse_xml
from detaudit.formats.filenames import (
    base_name,
    parent,
)
from detaudit.formats.outgoing import Label, Outgoing, add_elements
from detaudit.formats.table import SourceImage, Table, frame_of, typed

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_OWN_FIELDS = ("pose", "truncated", "occluded", "difficult", "region")


def recognises(head: Head) -> bool:
    return head.xml_root == "annotation"


def read(batch: Batch) -> Table:
    collector = Collector()
    foreign = []
    for path, data in batch.contents():
        root = parse_xml(data, path)
        if root.tag != "annotation":
            foreign.append(base_name(path))
            continue
        image = collector.image(_image(root, batch, path))
        for position, element in enumerate(root.findall("object"), 1):
            batch.cursor.place = f"object {position}"
            _add_object(collector, image, element)
    collector.remarks.find("foreign_files", "warning", "XML files that are not VOC", foreign)
    return collector.table(Convention.XYXY)


def _image(root: Element, batch: Batch, path: str) -> SourceImage:
    image = batch.image_for(path, root.findtext("filename") or "")
    if (size := root.find("size")) is not None:
        image.frame = frame_of(size.findtext("width"), size.findtext("height"))
    return image


def _add_object(collector: Collector, image: int, element: Element) -> None:
    name = box = None
    fields, nested = [], []
    for child in element:
        tag = child.tag
        if tag == "name":
            name = child.text
        elif tag == "bndbox":
            box = child
        elif not len(child):
            fields.append((tag, child.text))
        elif tag == "attributes":  # as CVAT writes them
            fields += [(each.findtext("name", ""), each.findtext("value")) for each in child]
        else:
            nested.append(tostring(child, encoding="unicode").strip())
    if box is None:
        raise InputError("The object has no `bndbox`", remedy="Add one, or remove the object.")
    numbers = list(map(number, map(box.findtext, CORNERS)))
    extra = {"voc": nested} if nested else None
    collector.add(image, name, numbers, _traits(tuple(fields)), extra=extra)


@lru_cache(maxsize=1024)  # a whole data set has only a few combinations of pose and flags
def _traits(fields: tuple[tuple[str, str | None], ...]) -> Traits:
    texts = {"score" if tag == "confidence" else tag: text for tag, text in fields if text}
    return Traits.of({tag: typed(text.strip()) for tag, text in texts.items()})


def write(outgoing: Outgoing, folder: Path) -> None:
    outgoing.write_class_list(folder / "classes.txt")
    for image in outgoing.images(Convention.XYXY):
        root = Element("annotation")
        add_elements(root, {"folder": parent(image.path), "filename": base_name(image.path)})
        size = {"width": image.width, "height": image.height, "depth": 3}
        add_elements(SubElement(root, "size"), size)
        root.extend(_object(label, str(folder)) for label in image.labels)
        outgoing.write_xml(root, outgoing.file_for(image.path, folder / "Annotations", ".xml"))


def _object(label: Label, file: str) -> Element:
    element, fields = Element("object"), {"difficult": False} | label.fields
    own = {tag: fields.pop(tag) for tag in _OWN_FIELDS if tag in fields}
    flags = {tag: int(value) for tag, value in own.items() if isinstance(value, bool)}
    add_elements(element, {"name": label.class_name} | own | flags)
    add_elements(SubElement(element, "bndbox"), dict(zip(CORNERS, label.numbers, strict=True)))
    if fields:
        attributes = SubElement(element, "attributes")
        for name, value in fields.items():
            add_elements(SubElement(attributes, "attribute"), {"name": name, "value": value})
    nested = label.extra.get("voc")
    for text in nested if isinstance(nested, list) else ():
        element.append(parse_xml(str(text).encode(), file))
    return element
