"""A run as JSON Lines: `{"img": …, "hw": [h, w], "b": [[x1, y1, x2, y2], …], "c": [score, …]}`."""

import numpy as np

from detaudit.boxes.conventions import Convention
from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch, Head
from detaudit.formats.table import Id, Reading, SourceImage, Table, classes_from, frame_of, scores

_CLASS_KEYS = ("cls", "class", "classes", "labels", "l", "k")


def recognises(head: Head) -> bool:
    return head.text.startswith("{") and {"img", "b"} <= head.keys


def read(batch: Batch) -> Table:
    images, counts, boxes = [], [], [np.empty((0, 4))]
    score: list[float | None] = []
    class_: list[Id | None] = []
    for record in batch.json_lines():
        count = len(record["b"])
        own_scores = record.get("c") or [None] * count
        own_classes = next(filter(None, map(record.get, _CLASS_KEYS)), [None] * count)
        if not count == len(own_scores) == len(own_classes):
            cause = f"It has {count} boxes, {len(own_scores)} scores and {len(own_classes)} classes"
            raise InputError(cause, remedy="Give each box one of each.")
        height, width = record.get("hw") or (0, 0)
        images.append(SourceImage(str(record["img"]), frame=frame_of(width, height)))
        counts.append(count)
        boxes.append(np.array(record["b"], dtype=float).reshape(count, 4))
        score += own_scores
        class_ += own_classes
    batch.cursor.place = None
    classes, codes = classes_from(class_)
    reading = Reading(np.concatenate(boxes), Convention.XYXY, scores(score))
    return Table(images, classes, np.repeat(np.arange(len(images)), counts), codes, [reading])
