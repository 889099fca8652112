"""Ultralytics' `results.to_json()`, saved as a file named after each image."""

from detaudit.boxes.conventions import Convention
from detaudit.formats import shapes
from detaudit.formats.batch import Batch, Head
from detaudit.formats.codecs.box_lines import in_units
from detaudit.formats.collector import Collector
from detaudit.formats.documents import number, parse_json, records
from detaudit.formats.table import SourceImage, Table


def recognises(head: Head) -> bool:
    return head.text.startswith("[") and {"name", "confidence", "box", "x1"} <= head.keys


def read(batch: Batch) -> Table:
    collector = Collector()
    for path, data in batch.contents():
        image = collector.image(SourceImage(batch.image_name(path)))
        for found in records(parse_json(data, path), path):
            box = found["box"]
            corners = "1234" if "x4" in box else "12"
            numbers = [number(box[axis + corner]) for corner in corners for axis in "xy"]
            if len(corners) == 4:
                collector.boxed["oriented box"] += 1
                numbers = shapes.enclosing(shapes.points(numbers))
            fields = {"score": found["confidence"], "track": found.get("track_id")}
            collector.add(image, found["name"], numbers, fields)
    table = collector.table(Convention.XYXY)
    [reading] = table.readings
    table.readings = [reading._replace(convention=in_units(Convention.XYXY, reading.numbers))]
    return table
