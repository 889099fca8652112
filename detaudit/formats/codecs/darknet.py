"""darknet's result JSON. Its labels are YOLO's."""

import re

from detaudit.boxes.conventions import Convention
from detaudit.formats.batch import Batch, Head
from detaudit.formats.collector import Collector
from detaudit.formats.documents import number, parse_json, records
from detaudit.formats.table import SourceImage, Table

_FILE_NAME = re.compile(rb'"filename"\s*:\s*"[^"]*"')
_BOX = ("center_x", "center_y", "width", "height")


def recognises(head: Head) -> bool:
    return {"frame_id", "objects"} <= head.keys


def read(batch: Batch) -> Table:
    path = batch.paths[0]
    # On Windows, darknet writes backslashes without escaping them.
    data = _FILE_NAME.sub(lambda name: name[0].replace(b"\\", b"/"), batch.files.read(path))
    collector = Collector()
    for record in records(parse_json(data, path), path):
        batch.cursor.place = f"frame {record['frame_id']}"
        name = record.get("filename")
        image = collector.image(
            SourceImage(str(name)) if name else SourceImage(id=int(record["frame_id"]))
        )
        for found in record["objects"]:
            numbers = [number(found["relative_coordinates"][key]) for key in _BOX]
            collector.add(image, found["name"], numbers, {"score": found["confidence"]})
    return collector.table(Convention.CXCYWH_NORM)
