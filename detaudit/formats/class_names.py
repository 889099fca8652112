"""Lists of class names: from a file, and the ones that public models are trained on."""

import csv
import re
from typing import Any

from detaudit.exceptions import InputError
from detaudit.formats import limits
from detaudit.formats.documents import parse_json, parse_yaml
from detaudit.formats.filenames import base_name, suffix
from detaudit.formats.files import Files
from detaudit.formats.table import Id, class_from

Names = dict[Id, str]
"""A class's name by its index or id."""

COCO_NAMES = [
    "person",
    "bicycle",
    "car",
    "motorcycle",
    "airplane",
    "bus",
    "train",
    "truck",
    "boat",
    "traffic light",
    "fire hydrant",
    "stop sign",
    "parking meter",
    "bench",
    "bird",
    "cat",
    "dog",
    "horse",
    "sheep",
    "cow",
    "elephant",
    "bear",
    "zebra",
    "giraffe",
    "backpack",
    "umbrella",
    "handbag",
    "tie",
    "suitcase",
    "frisbee",
    "skis",
    "snowboard",
    "sports ball",
    "kite",
    "baseball bat",
    "baseball glove",
    "skateboard",
    "surfboard",
    "tennis racket",
    "bottle",
    "wine glass",
    "cup",
    "fork",
    "knife",
    "spoon",
    "bowl",
    "banana",
    "apple",
    "sandwich",
    "orange",
    "broccoli",
    "carrot",
    "hot dog",
    "pizza",
    "donut",
    "cake",
    "chair",
    "couch",
    "potted plant",
    "bed",
    "dining table",
    "toilet",
    "tv",
    "laptop",
    "mouse",
    "remote",
    "keyboard",
    "cell phone",
    "microwave",
    "oven",
    "toaster",
    "sink",
    "refrigerator",
    "book",
    "clock",
    "vase",
    "scissors",
    "teddy bear",
    "hair drier",
    "toothbrush",
]
COCO_IDS = sorted(set(range(1, 91)) - {12, 26, 29, 30, 45, 66, 68, 69, 71, 83})
VOC_NAMES = [
    "aeroplane",
    "bicycle",
    "bird",
    "boat",
    "bottle",
    "bus",
    "car",
    "cat",
    "chair",
    "cow",
    "diningtable",
    "dog",
    "horse",
    "motorbike",
    "person",
    "pottedplant",
    "sheep",
    "sofa",
    "train",
    "tvmonitor",
]

_NAMES_FILE = re.compile(
    r"_?(?:predefined_)?(?:classes|labels|names|class[-_]?(?:names|list)|labelmap)\.(?:txt|csv)"
    r"|.*\.(?:names|labels|pbtxt)|.*class-descriptions.*\.csv"
)
_PBTXT_FIELD = re.compile(r"""(\w+)\s*:\s*(?:"([^"]*)"|'([^']*)'|(\d{1,9}))""")


def is_names_file(path: str) -> bool:
    return _NAMES_FILE.fullmatch(base_name(path).lower()) is not None


def read_names(files: Files, path: str) -> Names:
    """From a name per line, `index name` lines, a two-column CSV, YAML, JSON or a label map."""
    if suffix(path) in (".yaml", ".yml"):
        names = names_in(parse_yaml(files.read(path), path), path)
    elif suffix(path) == ".json":
        names = names_in(parse_json(files.read(path), path), path)
    elif suffix(path) == ".pbtxt":
        names = _label_map(files.text(path))
    else:
        names = _lines(files.text(path), is_csv=suffix(path) == ".csv")
    if not names:
        raise InputError("It holds no class names", file=path, remedy="Write one name a line.")
    limits.within(len(names), limits.MOST_CLASSES, "classes", path)
    return names


def names_in(document: Any, file: str) -> Names:
    """From a list or an index → name map, bare or under `names` or `categories`."""
    if isinstance(document, dict):
        document = document.get("names", document.get("categories", document))
    if isinstance(document, list):
        pairs = [
            (item.get("id"), item.get("name")) if isinstance(item, dict) else (index, item)
            for index, item in enumerate(document)
        ]
    else:
        pairs = list(document.items()) if isinstance(document, dict) else [(None, None)]
    if not all(isinstance(cell, str | int) for pair in pairs for cell in pair):
        cause = "The class names are neither a list nor a map from index to name"
        raise InputError(cause, file=file, remedy="Write them as `names: [cat, dog]`.")
    return _paired([(str(first), str(second)) for first, second in pairs])


def _lines(text: str, *, is_csv: bool) -> Names:
    lines = [line.strip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    if is_csv:
        rows = [row for row in csv.reader(line[:1000] for line in lines) if row]
        if all(len(row) == 2 for row in rows):
            return _paired([(first.strip(), second.strip()) for first, second in rows])
    numbered = [re.fullmatch(r"(\d{1,9})(?:\s*[:,]\s*|\s+)(\S.*)", line) for line in lines]
    indices = [int(match[1]) for match in numbered if match]
    if indices[:1] in ([0], [1]) and indices == list(range(indices[0], indices[0] + len(lines))):
        return {int(match[1]): match[2] for match in numbered if match}
    if all(re.search(r":\d+,\d+,\d+:", line) for line in lines):  # CVAT's name:colour:parts
        lines = [line.partition(":")[0] for line in lines if not line.startswith("background:")]
    return dict(enumerate(lines))


def _paired(pairs: list[tuple[str, str]]) -> Names:
    """The index may come first or second. A header row has none."""
    for side in (0, 1):
        indices = [class_from(pair[side]).id for pair in pairs]
        if None not in indices[1:] and indices[-1:] != [None]:
            named = zip(indices, pairs, strict=True)
            return {index: pair[1 - side] for index, pair in named if index is not None}
    return dict(pairs)


def _label_map(text: str) -> Names:
    names: Names = {}
    for item in text.split("}"):
        fields = {key: "".join(values) for key, *values in _PBTXT_FIELD.findall(item)}
        if fields.get("id", "").isdecimal():
            names[int(fields["id"])] = fields.get("display_name") or fields.get("name", "")
    return names
