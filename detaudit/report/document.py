"""A report as plain blocks of text, tables and figures. HTML and PDF only lay these out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass, replace
from enum import StrEnum
from typing import Any

from detaudit.boxes.arrays import Floats


class Tone(StrEnum):
    GOOD = "good"
    BAD = "bad"
    UNSURE = "unsure"
    MUTED = "muted"


INK = {Tone.GOOD: "#00694d", Tone.BAD: "#b03a00", Tone.UNSURE: "#7a5700", Tone.MUTED: "#5c6570"}
WASH = {Tone.GOOD: "#e3f4ee", Tone.BAD: "#fcebe1", Tone.UNSURE: "#fdf3d9", Tone.MUTED: "#f1f3f5"}


@dataclass(frozen=True)
class Toned:
    """A table cell that stands out. Its words carry the meaning; the colour only repeats it."""

    text: str
    tone: Tone


Cell = str | Toned


@dataclass(frozen=True)
class Banner:
    tone: Tone
    headline: str
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    muted: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Listing:
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    """Empty for a list of names and values."""
    rows: Sequence[Sequence[Cell]]
    numeric: Sequence[int] = ()
    """The columns that are set to the right."""


@dataclass(frozen=True)
class Series:
    name: str
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None = None
    dots: bool = False


@dataclass(frozen=True)
class Level:
    y: float
    name: str


@dataclass(frozen=True)
class Chart:
    """Its vertical axis is a share, from 0 to 1."""

    title: str
    x_title: str
    y_title: str
    series: Sequence[Series]
    log_x: bool = False
    x_limits: tuple[float, float] | None = None
    level: Level | None = None


@dataclass(frozen=True)
class Charts:
    """Two abreast, or one across the page."""

    charts: Sequence[Chart]


@dataclass(frozen=True)
class Crop:
    jpeg: bytes
    caption: str


@dataclass(frozen=True)
class Gallery:
    title: str
    crops: Sequence[Crop]


Block = Banner | Heading | Paragraph | Bullets | Listing | Table | Charts | Gallery


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def reworded(self, change: Callable[[str], str]) -> "Document":
        """A copy in which every piece of text has been through `change`."""

        def visit(part: Any) -> Any:
            if isinstance(part, str) and not isinstance(part, Tone):
                return change(part)
            if isinstance(part, list | tuple):
                return tuple(map(visit, part))
            if is_dataclass(part) and not isinstance(part, type):
                return replace(part, **{name: visit(value) for name, value in vars(part).items()})
            return part

        document: Document = visit(self)
        return document
