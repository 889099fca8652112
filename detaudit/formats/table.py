"""The neutral table that every reader fills: what a source says, before any linking."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Objects
from detaudit.boxes.conventions import Convention
from detaudit.boxes.dataset import Picture
from detaudit.boxes.tables import objects
from detaudit.formats.documents import Json
from detaudit.formats.pieces import gathered
from detaudit.wording import listed

Id = int | str
Key = TypeVar("Key", bound=Hashable)
_EXACT_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})((?:\.[0-9]+)?(?:[eE][-+][0-9]{1,2})?)")
DETAILS = ("kind", "area", "source_id", "attributes", "extra", "annotator")


@dataclass(eq=False, slots=True)
class SourceImage:
    """An image as a source refers to it: by name, by id or by both."""

    name: str | None = None
    id: Id | None = None
    frame: tuple[float, float] = (0, 0)
    alias: str | None = None
    """A second name to try."""
    picture_path: str | None = None
    """Where the source expects the picture."""
    picture: Picture | None = None
    attributes: Json = field(default_factory=dict)
    extra: Json | None = None
    finished_by: Sequence[str] = ()
    """Annotators who finished it, even with no boxes."""

    def __str__(self) -> str:
        return str(self.id) if self.name is None else self.name


@dataclass(eq=False, slots=True)
class SourceClass:
    """With neither name nor id, it is the only class of a format that has none."""

    name: str | None = None
    id: Id | None = None
    extra: Json | None = None


class Reading(NamedTuple):
    """One way to take a source's numbers."""

    numbers: Floats
    convention: Convention
    score: Floats | None = None
    score_column: int | None = None
    """Counted from 1, where the format leaves the score's place open."""
    usual: bool = True
    """Whether to take it when no evidence tells it from other conventions."""


@dataclass(eq=False)
class Remarks:
    """What a user should hear about a source."""

    notes: list[str] = field(default_factory=list)
    findings: list[Json] = field(default_factory=list)

    def find(
        self,
        code: str,
        severity: Literal["error", "warning", "info"],
        problem: str,
        examples: Sequence[object],
        count: int | None = None,
    ) -> None:
        """Record a finding if there are examples of it. Warnings and errors are notes too."""
        if examples:
            message = f"{problem}: {listed(examples)}."
            total = len(examples) if count is None else count
            finding = {"code": code, "severity": severity, "count": total, "message": message}
            self.findings.append(finding)
            if severity != "info":
                self.notes.append(message)


@dataclass(eq=False)
class Table:
    """`image` and `class_` index this table's own lists; a class may also be `ANY_CLASS`."""

    images: list[SourceImage]
    classes: list[SourceClass]
    image: Ints
    class_: Ints
    readings: list[Reading]
    """More than one when the format leaves the layout open."""
    details: dict[str, Objects] = field(default_factory=dict)
    """Optional columns, named in `DETAILS`. A None cell takes the default."""
    remarks: Remarks = field(default_factory=Remarks)
    source: Json = field(default_factory=dict)
    """Provenance. It becomes the `source` of the label set or run."""
    omits_empty_images: bool = False
    """Whether an image that the source does not mention is background."""
    counts_images_from: int | None = None
    """Set when image ids are places in the labels' image list."""

    def __len__(self) -> int:
        return len(self.image)

    def keep_images(self, keep: Sequence[bool]) -> None:
        mask = np.array(keep, dtype=bool)
        rows = mask[self.image]
        self.images = [image for image, kept in zip(self.images, keep, strict=True) if kept]
        self.image, self.class_ = (np.cumsum(mask) - 1)[self.image[rows]], self.class_[rows]
        self.details = {name: column[rows] for name, column in self.details.items()}
        self.readings = [
            reading._replace(
                numbers=reading.numbers[rows],
                score=None if reading.score is None else reading.score[rows],
            )
            for reading in self.readings
        ]


def coder() -> dict[Any, int]:
    """A dict that numbers its keys from 0 as they are first looked up."""
    return defaultdict(count().__next__)


def encoded(values: Iterable[Key], codes: dict[Key, int] | None = None) -> tuple[list[Key], Ints]:
    """The distinct values in order of appearance, and each value's place among them."""
    codes = coder() if codes is None else codes
    places = gathered(map(codes.__getitem__, values), np.int32)
    return list(codes), places


def as_id(value: object) -> Id:
    """An id as written, except that 1.0 is 1."""
    if isinstance(value, int | float) and float(value).is_integer():
        return int(value)
    return str(value)


def class_from(value: object) -> SourceClass:
    """A class from a cell that holds a name, a whole number or nothing."""
    text = tidy_name(value) or ""
    whole, _, fraction = text.partition(".")
    if whole.removeprefix("-").isdecimal() and len(whole) < 19 and not fraction.strip("0"):
        return SourceClass(id=int(whole))
    return SourceClass(text or None)


def classes_from(values: Iterable[Hashable]) -> tuple[list[SourceClass], Ints]:
    """Classes for a column of cells, and each cell's class. `1` and `1.0` are one class."""
    cells, places = encoded(values)
    distinct, merged = encoded((each.name, each.id) for each in map(class_from, cells))
    return [SourceClass(*each) for each in distinct], merged[places]


def order_classes(table: Table, names: Sequence[str] = ()) -> None:
    """Put the listed names first, used or not; then the rest by id or alphabetically."""
    present = {each.name for each in table.classes}
    classes = table.classes + [SourceClass(name) for name in names if name not in present]
    place: dict[str | None, int] = {name: position for position, name in enumerate(names)}

    def turn(key: int) -> tuple[int, int, str]:
        each = classes[key]
        index = each.id if isinstance(each.id, int) else 0
        return place.get(each.name, len(place)), index, each.name or ""

    order = sorted(range(len(classes)), key=turn)
    table.classes = [classes[key] for key in order]
    table.class_ = renumbered(table.class_, np.argsort(order))


def renumbered(class_: Ints, keys: Ints | Sequence[int]) -> Ints:
    """`keys[class_]`, with `ANY_CLASS` left as it is."""
    return np.array([*keys, -1], dtype=np.int32)[class_]


def scores(cells: Sequence[float | None]) -> Floats | None:
    """None when no box has a score; otherwise a missing one is NaN."""
    return np.array(cells, dtype=float) if any(cell is not None for cell in cells) else None


def frame_of(width: object, height: object) -> tuple[float, float]:
    """A declared size, or (0, 0) when it is missing or impossible."""
    try:
        frame = float(str(width)), float(str(height))
    except ValueError:
        return 0, 0
    return frame if all(0 < side < 1e9 for side in frame) else (0, 0)


def is_plain(value: object) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def plain(fields: Mapping[str, Any]) -> Json:
    """The fields that can be sliced by: text, truth values and finite numbers."""
    return {name: value for name, value in fields.items() if value != "" and is_plain(value)}


def attribute_column(**columns: Floats) -> Objects:
    """Each box's attributes from columns of numbers, in which -1 stands for no value."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    cells = [
        {
            name: int(value) if value.is_integer() else value
            for name, value in zip(columns, row, strict=True)
            if 0 <= value < 1e15
        }
        or None
        for row in rows
    ]
    return objects(cells, len(cells))


def typed(text: str) -> str | int | float | bool:
    """Text as the number or truth value that it spells exactly: `007` and `12e4` stay text."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if not (match := _EXACT_NUMBER.fullmatch(text)):
        return text
    return float(text) if match[1] else int(text)


def tidy_name(value: object) -> str | None:
    """Without surrounding spaces, and with accents joined to their letters as most systems do."""
    return (
        unicodedata.normalize("NFC", "" if value is None else str(value).strip("\0").strip())
        or None
    )
