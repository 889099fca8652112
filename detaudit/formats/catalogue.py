"""The one table of formats. To add one, write its module in `codecs` and give it a row."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from detaudit.formats.batch import Batch, Head
from detaudit.formats.codecs import box_lines, coco, coco_results, voc, yolo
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


ONE, SEVERAL, PER_IMAGE = Spread
# The first row that recognises a file wins, so the more particular formats come first.
FORMATS = (
    Format("coco-results", "COCO results", ONE, coco_results.recognises, coco_results.read, True),
    Format("coco", "COCO", ONE, coco.recognises, coco.read),
    Format("voc", "Pascal VOC", PER_IMAGE, voc.recognises, voc.read),
    Format("yolo", "YOLO", PER_IMAGE, yolo.recognises, yolo.read),
    Format("text", "text per image", PER_IMAGE, box_lines.recognises, box_lines.read),
)
FORMAT_NAMED = {format.name: format for format in FORMATS}


def recognise(head: Head) -> Format | None:
    return next((format for format in FORMATS if format.recognises(head)), None)
