"""Label Studio's JSON and JSON-MIN exports. Each annotator, or model, is kept apart."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import Convention
from detaudit.exceptions import InputError
from detaudit.formats import shapes
from detaudit.formats.batch import Batch, Head
from detaudit.formats.collector import Collector
from detaudit.formats.documents import Json, number, parse_json, records
from detaudit.formats.filenames import base_name, is_picture
from detaudit.formats.table import SourceImage, Table, frame_of, plain

_LABEL_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
_MARKS = {"completed_by", "completions", "annotation_id", "rectanglelabels", "original_width"}
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def recognises(head: Head) -> bool:
    is_task = "data" in head.keys and not head.keys.isdisjoint({"annotations", "predictions"})
    is_listed = head.text.startswith("[") or {"result", "from_name"} <= head.keys
    return is_listed and (is_task or not head.keys.isdisjoint(_MARKS)) and "bbox" not in head.keys


def read(batch: Batch) -> Table:
    path = batch.paths[0]
    document = parse_json(batch.files.read(path), path)
    tasks = records([document] if isinstance(document, dict) else document, path)
    tasks = [task if "data" in task else _from_flat(task) for task in tasks]
    as_predictions = batch.as_run and any(task.get("predictions") for task in tasks)
    collector, image_of = Collector(), {}
    latest: dict[tuple[int, str], tuple[object, Json]] = {}
    repeated = []
    for task in tasks:
        batch.cursor.place = f"task {task.get('id')}"
        name, attributes = _image_name(task["data"])
        if name not in image_of:
            image_of[name] = collector.image(SourceImage(name, attributes=attributes))
        for author, work in _submitted(task, as_predictions):
            repeated += [name] * ((image_of[name], author) in latest)
            latest[image_of[name], author] = task.get("id"), work
    if not latest:
        raise InputError("No task has a submitted annotation", file=path, remedy="Export it later.")
    for (image, author), (task_id, work) in latest.items():
        batch.cursor.place = f"task {task_id}"
        collector.images[image].finished_by = [*collector.images[image].finished_by, author]
        for region in _regions(work.get("result") or []):
            _add_region(collector, image, author, region)
    problem = "Images that one annotator labelled twice, of which the later labelling was read"
    collector.remarks.find("repeated_annotations", "warning", problem, repeated)
    return collector.table(Convention.XYWH_NORM)


def _from_flat(record: Json) -> Json:
    """A JSON-MIN record as a task."""
    lists = [value for value in record.values() if isinstance(value, list)]
    values = [item for items in lists for item in items if isinstance(item, dict)]
    annotation = {"completed_by": record.get("annotator"), "result": [{"value": v} for v in values]}
    is_labelled = values or record.get("annotation_id") is not None
    data = {key: value for key, value in record.items() if key not in _BOOKKEEPING}
    return {
        "id": record.get("id"),
        "data": data,
        "annotations": [annotation] if is_labelled else [],
    }


def _image_name(data: Json) -> tuple[str, Json]:
    """The project chooses the key of the picture. Its other data are image attributes."""
    names = {key: _file_name(value) for key, value in data.items() if isinstance(value, str)}
    pictures = [key for key, name in names.items() if is_picture(name)]
    key = "image" if "image" in names else next(iter(pictures or names), "image")
    others = {name: value for name, value in plain(data).items() if len(str(value)) <= 100}
    others.pop(key, None)
    return names[key], others


def _file_name(address: str) -> str:
    parts = urlsplit(address)
    if "/local-files" in parts.path:
        return parse_qs(parts.query).get("d", [parts.path])[0]
    return base_name(unquote(parts.path)) if "/upload/" in parts.path else unquote(parts.path)


def _submitted(task: Json, as_predictions: bool) -> Iterator[tuple[str, Json]]:
    if as_predictions:
        for prediction in task.get("predictions") or ():
            if not isinstance(prediction, dict):
                remedy = "Export the project again with its predictions."
                raise InputError("The task lists only the ids of its predictions", remedy=remedy)
            yield str(prediction.get("model_version") or "predictions"), prediction
        return
    annotations = task.get("annotations") or task.get("completions") or ()
    for annotation in sorted(annotations, key=lambda each: str(each.get("updated_at") or "")):
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            author = annotation.get("completed_by")
            if isinstance(author, dict):
                author = author.get("email") or author.get("id")
            yield author if isinstance(author, str) else f"annotator-{author or 0}", annotation


def _regions(results: list[Json]) -> list[Json]:
    """Results that share an id are one region: its shape, its class, its choices."""
    regions: dict[object, Json] = defaultdict(lambda: {"fields": {}})
    for position, result in enumerate(results):
        if value := result.get("value"):
            region = regions[result.get("id") or position]
            region.update(plain(result) | value)
            for key in ("choices", "text"):
                if isinstance(value.get(key), list):
                    region["fields"][result.get("from_name", key)] = ", ".join(map(str, value[key]))
    return list(regions.values())


def _add_region(collector: Collector, image: int, author: str, region: Json) -> None:
    source = collector.images[image]
    frame = frame_of(region.get("original_width"), region.get("original_height"))
    source.frame = source.frame if all(source.frame) else frame
    if not region.keys() & {"x", "points", "rle"}:
        source.attributes |= region["fields"]
        return
    extra = None
    if "height" in region and not region.get("rotation"):
        numbers = [number(region[key]) / 100 for key in ("x", "y", "width", "height")]
    elif shape := _outline(region, frame):
        collector.boxed[shape[0]] += 1
        x1, y1, x2, y2 = shapes.enclosing(shape[1])
        numbers, extra = [x1, y1, x2 - x1, y2 - y1], shapes.outline_extra(shape[1])
    else:
        collector.skipped["brush" if "rle" in region else "keypoint"] += 1
        return
    names = next(filter(None, map(region.get, _LABEL_KEYS)), [None])
    fields = region["fields"] | {"score": region.get("score")}
    collector.add(
        image, names[0], numbers, fields, extra=extra, annotator=author, id=region.get("id")
    )


def _outline(region: Json, frame: tuple[float, float]) -> tuple[str, Floats] | None:
    """The shape's name, and its outline in fractions of the image. Rotation happens in pixels."""
    if "points" in region:
        return "polygon", shapes.points(region["points"]) / 100
    if "radiusX" in region:
        x, y, rx, ry = (number(region[key]) for key in ("x", "y", "radiusX", "radiusY"))
        name, outline = "ellipse", shapes.ellipse(x, y, rx, ry)
    elif "height" in region:
        x, y, w, h = (number(region[key]) for key in ("x", "y", "width", "height"))
        name, outline = "rotated rectangle", shapes.rectangle(x, y, x + w, y + h)
    else:
        return None
    if rotation := number(region.get("rotation") or 0):
        if not all(frame):
            cause = "A rotated shape has no `original_width` and `original_height`"
            raise InputError(cause, remedy="Export the project as JSON again.")
        size = np.array(frame)
        outline = shapes.rotated(outline * size, rotation, size * (x, y)) / size
    return name, outline / 100
