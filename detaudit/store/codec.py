"""Edits as bytes: MessagePack, with a fixed list of record types. Nothing is ever unpickled.

A record is stored under its name in `_RECORDS` with its field names, so those names are part of
the file format.
"""

from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import msgspec
import numpy as np

from detaudit.boxes.dataset import Federation, LabelSet, Run
from detaudit.boxes.tables import Labels, Predictions, objects
from detaudit.editing import changes
from detaudit.editing.snapshot import Decision, ErrorKey, ImageKey, ImageState, Mark, Verdict
from detaudit.store.rows import to_json

_RECORDS: dict[str, type] = {
    "labels": Labels,
    "predictions": Predictions,
    "federation": Federation,
    "label_set": LabelSet,
    "run": Run,
    "class": changes.ClassEntry,
    "error": ErrorKey,
    "image": ImageKey,
    "verdict": Verdict,
    "decision": Decision,
    "mark": Mark,
    "image_state": ImageState,
    "label_change": changes.LabelChange,
    "coverage_change": changes.CoverageChange,
    "class_change": changes.ClassChange,
    "prediction_class_change": changes.PredictionClassChange,
    "run_change": changes.RunChange,
    "label_set_change": changes.LabelSetChange,
    "reference_change": changes.ReferenceChange,
    "frame_change": changes.FrameChange,
    "verdict_change": changes.VerdictChange,
    "mark_change": changes.MarkChange,
    "document_change": changes.DocumentChange,
}
_NAMES = {kind: name for name, kind in _RECORDS.items()}


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(_tagged(value))


def decode(data: bytes) -> Any:
    return _untagged(msgspec.msgpack.decode(data))


def _tagged(value: Any) -> list[Any]:
    if isinstance(value, Enum) and type(value) in _NAMES:
        return [_NAMES[type(value)], {"value": _tagged(value.value)}]
    if type(value) in _NAMES:
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        return [_NAMES[type(value)], {name: _tagged(getattr(value, name)) for name in names}]
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return ["objects", to_json(value.tolist())]
        return ["array", [value.dtype.str, value.shape, value.tobytes()]]
    if isinstance(value, list | tuple):
        return [type(value).__name__, [_tagged(item) for item in value]]
    return ["json", to_json(value)]


def _untagged(node: list[Any]) -> Any:
    tag, content = node
    match tag:
        case "json":
            return msgspec.json.decode(content)
        case "objects":
            return objects(msgspec.json.decode(content), 0)
        case "array":
            kind, shape, data = content
            return np.frombuffer(data, kind).reshape(shape).copy()
        case "list" | "tuple":
            return (list if tag == "list" else tuple)(map(_untagged, content))
    return _RECORDS[tag](**{name: _untagged(field) for name, field in content.items()})
