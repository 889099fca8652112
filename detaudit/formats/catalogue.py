"""The one table of formats. To add one, write its module in `codecs` and give it a row."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from detaudit.formats.batch import Batch, Head
from detaudit.formats.codecs import (
    box_lines,
    box_sheet,
    coco,
    coco_results,
    createml,
    crowdhuman,
    cvat,
    darknet,
    json_lines,
    kaist,
    kitti,
    label_studio,
    labelme,
    mot,
    ultralytics_json,
    via,
    visdrone,
    voc,
    voc_results,
    yolo,
)
from detaudit.formats.table import Table


class Spread(Enum):
    """How a format spreads over files."""

    ONE_FILE = auto()
    SEVERAL_FILES = auto()
    """A file per sequence or class, all of which are read together."""
    FILE_PER_IMAGE = auto()


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    spread: Spread
    recognises: Callable[[Head], bool]
    read: Callable[[Batch], Table]
    only_predictions: bool = False


class Codec(Protocol):
    """A module that reads a format."""

    def recognises(self, head: Head) -> bool: ...
    def read(self, batch: Batch) -> Table: ...


def _row(
    name: str, title: str, spread: Spread, codec: Codec, *, only_predictions: bool = False
) -> Format:
    return Format(name, title, spread, codec.recognises, codec.read, only_predictions)


ONE, SEVERAL, PER_IMAGE = Spread
# The first row that recognises a file wins, so the more particular formats come first.
FORMATS = (
    _row("label-studio", "Label Studio", ONE, label_studio),
    _row("coco-results", "COCO results", ONE, coco_results, only_predictions=True),
    _row("crowdhuman", "CrowdHuman", ONE, crowdhuman),
    _row("json-lines", "JSON Lines", ONE, json_lines, only_predictions=True),
    _row("darknet", "darknet results", ONE, darknet, only_predictions=True),
    _row("ultralytics", "Ultralytics to_json", PER_IMAGE, ultralytics_json, only_predictions=True),
    _row("createml", "Create ML", SEVERAL, createml),
    _row("labelme", "LabelMe", PER_IMAGE, labelme),
    _row("via", "VIA", ONE, via),
    _row("coco", "COCO", ONE, coco),
    _row("voc", "Pascal VOC", PER_IMAGE, voc),
    _row("cvat", "CVAT", ONE, cvat),
    Format("via-csv", "VIA CSV", ONE, via.recognises_csv, via.read_csv),
    _row("kitti", "KITTI", PER_IMAGE, kitti),
    _row("voc-results", "VOC results", SEVERAL, voc_results, only_predictions=True),
    _row("visdrone", "VisDrone", PER_IMAGE, visdrone),
    _row("mot", "MOT", SEVERAL, mot),
    _row("kaist", "KAIST results", ONE, kaist, only_predictions=True),
    _row("csv", "CSV", ONE, box_sheet),
    _row("yolo", "YOLO", PER_IMAGE, yolo),
    _row("text", "text per image", PER_IMAGE, box_lines),
)
FORMAT_NAMED = {format.name: format for format in FORMATS}


def recognise(head: Head) -> Format | None:
    return next((format for format in FORMATS if format.recognises(head)), None)
