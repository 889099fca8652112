"""Writing COCO."""

from pathlib import Path

import msgspec

from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import ANY_CLASS, LabelKind
from detaudit.formats.documents import Json
from detaudit.formats.filenames import stem_key
from detaudit.formats.outgoing import Image, Label, Outgoing, completed_ids
from detaudit.formats.shapes import NATIVE_KEYS
from detaudit.formats.table import Id


def write(outgoing: Outgoing, path: Path) -> None:
    labels, classes = outgoing.label_set.labels, outgoing.dataset.classes
    written = outgoing.label_set.source.get("coco", {})
    flat = {"score", *written.get("flat", ())}
    ids = completed_ids(list(outgoing.class_ids.values()))
    class_id = dict(zip(outgoing.class_ids, ids, strict=True))
    class_id[ANY_CLASS] = ids[0] if ids else 1
    label_ids, areas = _label_ids(outgoing), labels.area.tolist()
    images, annotations = [], {}
    for image, image_id in zip(outgoing.images(Convention.XYWH), _image_ids(outgoing), strict=True):
        images.append({"id": image_id} | _image(outgoing, image))
        for label in image.labels:
            annotations[label.row] = {
                "id": label_ids[label.row],
                "image_id": image_id,
                "category_id": class_id[label.class_],
                "bbox": label.numbers,
                "area": areas[label.row],
                "iscrowd": int(label.kind == LabelKind.REGION),
            } | _other_fields(label, flat)
    if (labels.class_ == ANY_CLASS).any():
        note = (
            "Regions that apply to every class are crowds of the first class, marked `any_class`."
        )
        outgoing.lost.append(note)
    document = {"info": {}} | written.get("header", {})
    document["images"] = images
    document["annotations"] = [annotations[row] for row in range(len(labels))]
    document["categories"] = [
        _category(class_id[key], classes.name[key], classes.extra[key])
        for key in outgoing.class_ids
    ]
    path.write_bytes(msgspec.json.encode(document))


def _image_ids(outgoing: Outgoing) -> list[Id]:
    """Where images have no ids but numbers for names, those are what predictions will use."""
    images = outgoing.dataset.images
    ids = [images.source_id[key] for key in outgoing.image_keys]
    stems = [stem_key(images.path[key]) for key in outgoing.image_keys]
    if ids.count(None) == len(ids) and all(stem.isdecimal() and len(stem) < 16 for stem in stems):
        return completed_ids(list(map(int, stems)))
    return completed_ids(ids)


def _label_ids(outgoing: Outgoing) -> list[Id]:
    written = outgoing.label_set.labels.source_id.tolist()
    ids = [each if isinstance(each, int) else None for each in written]
    if 0 in ids:
        ids = [None if each is None else each + 1 for each in ids]
    complete = completed_ids(ids)
    if any(old is not None and old != new for old, new in zip(written, complete, strict=True)):
        reason = "pycocotools scores wrongly unless they are distinct numbers from 1"
        outgoing.lost.append(f"Label ids were renumbered: {reason}.")
    return complete


def _image(outgoing: Outgoing, image: Image) -> Json:
    extra = outgoing.dataset.images.extra[image.key] or {}
    record = {"file_name": image.path, "width": image.width, "height": image.height} | extra
    for name, value in outgoing.image_attributes(image.key).items():
        if name in extra:
            record[name] = value
        elif name != "split" or outgoing.has_splits:
            nested = record.get("attributes")
            record["attributes"] = (nested if isinstance(nested, dict) else {}) | {name: value}
    return record


def _other_fields(label: Label, flat: set[str]) -> Json:
    """`flat` names the attributes that the source wrote beside `bbox`, not under `attributes`."""
    fields = {
        key: value for key, value in label.extra.items() if key in flat or key not in NATIVE_KEYS
    }
    for name, value in label.attributes.items():
        if name in flat:
            fields[name] = value
        else:
            fields["attributes"] = (fields.get("attributes") or {}) | {name: value}
    if label.kind == LabelKind.IGNORED or (label.kind == LabelKind.OBJECT and fields.get("ignore")):
        fields["ignore"] = int(label.kind == LabelKind.IGNORED)
    return fields | ({"any_class": 1} if label.class_ == ANY_CLASS else {})


def _category(id: Id, name: str, extra: Json | None) -> Json:
    fields = dict(extra or {})
    written = str(fields.pop("written_name", name))
    return {"id": id, "name": written if name == f"{written} ({id})" else name} | fields
