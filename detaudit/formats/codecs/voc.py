"""Pascal VOC: an XML file per image. Corners are kept as written."""

from xml.etree.ElementTree import Element, tostring

from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import ANY_CLASS, LabelKind
from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch, Head
from detaudit.formats.documents import Json, number, parse_xml
from detaudit.formats.filenames import base_name, is_picture, slashed, without_picture_suffix
from detaudit.formats.table import Collector, SourceImage, Table, frame_of, typed

CORNERS = ("xmin", "ymin", "xmax", "ymax")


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
        image = collector.image(_image(root, batch.image_name(path)))
        for position, element in enumerate(root.findall("object"), 1):
            batch.cursor.place = f"object {position}"
            _add_object(collector, image, element)
    collector.remarks.find("foreign_files", "warning", "XML files that are not VOC", foreign)
    return collector.table(Convention.XYXY)


def _image(root: Element, stem: str) -> SourceImage:
    """`filename` goes stale when files are renamed, so the XML file's own name comes first."""
    written = base_name(slashed(root.findtext("filename") or "."))
    is_current = is_picture(written) and without_picture_suffix(written) == base_name(stem)
    name = stem + written[len(base_name(stem)) :] if is_current else stem
    size = root.find("size")
    frame = (0, 0) if size is None else frame_of(size.findtext("width"), size.findtext("height"))
    return SourceImage(name, frame=frame, alias=None if is_current else written)


def _add_object(collector: Collector, image: int, element: Element) -> None:
    fields: Json = {}
    box, nested = None, []
    for child in element:
        if child.tag == "bndbox":
            box = child
        elif child.tag == "attributes":  # as CVAT writes them
            fields |= {each.findtext("name", ""): each.findtext("value", "") for each in child}
        elif len(child):
            nested.append(tostring(child, encoding="unicode").strip())
        elif child.text:
            fields[child.tag] = child.text.strip()
    if box is None:
        raise InputError("The object has no `bndbox`", remedy="Add one, or remove the object.")
    name = fields.pop("name", None)
    score = fields.pop("score", None) or fields.pop("confidence", None)
    kind = LabelKind.IGNORED if fields.pop("difficult", "").lower() in ("1", "true") else None
    region = fields.pop("region", None)  # how an export keeps what VOC has no word for
    collector.add(
        image,
        ANY_CLASS if region == "any class" else collector.class_(name),
        [number(box.findtext(corner)) for corner in CORNERS],
        score=None if score is None else number(score),
        kind=LabelKind.REGION if kind and region else kind,
        attributes={key: typed(value) for key, value in fields.items()},
        extra={"voc": nested} if nested else None,
    )
