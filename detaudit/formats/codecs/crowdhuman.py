"""CrowdHuman's .odgt: a JSON record per line. The box is the full body's."""

from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import LabelKind
from detaudit.formats.batch import Batch, Head
from detaudit.formats.collector import Collector
from detaudit.formats.documents import number
from detaudit.formats.ignore_fields import kind_fields
from detaudit.formats.table import SourceImage, Table, frame_of


def recognises(head: Head) -> bool:
    return not head.keys.isdisjoint({"gtboxes", "dtboxes"})


def read(batch: Batch) -> Table:
    collector = Collector()
    for record in batch.json_lines():
        frame = frame_of(record.get("width"), record.get("height"))
        image = collector.image(SourceImage(str(record["ID"]), frame=frame))
        has_detections = "dtboxes" in record and (batch.as_run or "gtboxes" not in record)
        for box in record["dtboxes" if has_detections else "gtboxes"]:
            fields = box.get("extra") or {}
            is_region = box.get("tag") == "mask" or fields.get("ignore")
            collector.add(
                image,
                "person",
                list(map(number, box.get("box") or box["fbox"])),
                {"occluded": fields.get("occ"), "score": box.get("score")}
                | kind_fields(LabelKind.REGION if is_region else LabelKind.OBJECT, class_=0),
                extra={key: box[key] for key in ("vbox", "hbox", "head_attr") if key in box},
            )
    return collector.table(Convention.XYWH)
