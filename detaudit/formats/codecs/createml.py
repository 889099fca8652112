"""Apple's Create ML: a list of images whose boxes are a centre and a size, in pixels."""

from detaudit.boxes.conventions import Convention
from detaudit.formats.batch import Batch, Head
from detaudit.formats.collector import Collector
from detaudit.formats.documents import number, parse_json, records
from detaudit.formats.table import SourceImage, Table


def recognises(head: Head) -> bool:
    has_image = not head.keys.isdisjoint({"image", "imagefilename"})
    has_boxes = not head.keys.isdisjoint({"annotations", "annotation"})
    return head.text.startswith("[") and has_image and has_boxes


def read(batch: Batch) -> Table:
    collector = Collector()
    for path, data in batch.contents():
        for record in records(parse_json(data, path), path):
            name = str(record.get("imagefilename") or record["image"])
            batch.cursor.place = f"image {name}"
            image = collector.image(SourceImage(name))
            for box in record["annotation" if "annotation" in record else "annotations"]:
                numbers = [number(box["coordinates"][key]) for key in ("x", "y", "width", "height")]
                collector.add(image, box["label"], numbers, {"score": box.get("confidence")})
    return collector.table(Convention.CXCYWH)
