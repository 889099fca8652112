"""The ways in which a file's four numbers may have been meant."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import ClassVar, NamedTuple, Self

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import Convention

LAYOUTS = {
    Convention.XYWH: "corner and size (xywh)",
    Convention.XYXY: "two corners (xyxy)",
    Convention.CXCYWH: "centre and size (cxcywh)",
}
EXIF, UPRIGHT, FLIPPED_Y, SWAPPED = 0, 1, 4, 5
ORIENTATIONS = {
    UPRIGHT: "upright",
    EXIF: "drawn before EXIF turned the picture",
    2: "x measured from the right",
    3: "upside down",
    FLIPPED_Y: "y measured from the bottom",
    SWAPPED: "x and y swapped",
    6: "a quarter turn anticlockwise",
    7: "x and y swapped and upside down",
    8: "a quarter turn clockwise",
}
"""From 1 to 8, EXIF's numbers. `EXIF` stands for each picture's own."""
_MIRRORS = np.array([[0, 0], [0, 0], [1, 0], [1, 1], [0, 1], [0, 0], [1, 0], [1, 1], [0, 1]], bool)
_STRIDE = 32


class Unit(IntEnum):
    """The number that stands for the whole width or height."""

    PIXELS = 0
    FRACTIONS = 1
    PERCENT = 100
    THOUSANDTHS = 1000

    def __str__(self) -> str:
        return {0: "pixels", 100: "percent"}.get(self.value, f"0..{self.value}")


class Fit(StrEnum):
    """How a picture was brought to a network's input size. The values describe it to users."""

    STRETCH = "stretched to {width} × {height}"
    LETTERBOX = "letterboxed to {width} × {width}"
    STRIDE = "letterboxed to {width}, padded to a multiple of 32"
    LONGER_SIDE = "resized to a longer side of {width}"
    SHORTER_SIDE = "resized to a shorter side of {width}"


class Resize(NamedTuple):
    fit: Fit
    width: int
    height: int = 0
    """Only for `Fit.STRETCH`."""

    def placement(self, frame: Floats) -> tuple[Floats, Floats]:
        """The size of the picture within the input, and the size of the input. Each is (n, 2)."""
        if self.fit is Fit.STRETCH:
            size = np.zeros_like(frame) + self[1:]
            return size, size
        side = frame.min(axis=1) if self.fit is Fit.SHORTER_SIDE else frame.max(axis=1)
        size = frame * (self.width / side)[:, None]
        if self.fit is Fit.LETTERBOX:
            return size, np.full_like(frame, self.width)
        return size, np.ceil(size.round() / _STRIDE) * _STRIDE if self.fit is Fit.STRIDE else size


@dataclass(frozen=True)
class BoxReading:
    part: ClassVar[str] = "boxes"
    """What it reads anew, in users' words."""
    layout: Convention = Convention.XYWH
    unit: Unit = Unit.PIXELS
    orientation: int = UPRIGHT
    resize: Resize | None = None
    origin: int = 0
    """The coordinate that the file gives to the picture's top left corner."""

    @classmethod
    def of(cls, convention: Convention) -> Self:
        return cls(convention.layout, Unit.FRACTIONS if convention.normalised else Unit.PIXELS)

    @property
    def convention(self) -> Convention:
        """The nearest of the conventions that can be stated."""
        return Convention(f"{self.layout}-norm") if self.unit is Unit.FRACTIONS else self.layout

    @property
    def is_convention(self) -> bool:
        return self == self.of(self.convention)

    @property
    def rescales(self) -> bool:
        """Whether it changes the scale of numbers that could also pass for pixels."""
        return self.resize is not None or self.unit > Unit.FRACTIONS

    @property
    def needs_frame(self) -> bool:
        keeps_origin = self.orientation in (UPRIGHT, SWAPPED)
        return self.unit is not Unit.PIXELS or self.resize is not None or not keeps_origin

    @property
    def title(self) -> str:
        parts = [f"{LAYOUTS[self.layout]} in {self.unit}"]
        if self.resize and self.unit is not Unit.PIXELS:
            parts[0] += " of a square letterboxed input"
        elif self.resize:
            parts[0] += " of an input " + self.resize.fit.format(**self.resize._asdict())
        if self.orientation != UPRIGHT:
            parts.append(ORIENTATIONS[self.orientation])
        if self.origin:
            parts.append(
                f"one pixel too far {'right and down' if self.origin > 0 else 'left and up'}"
            )
        return ", ".join(parts)

    def boxes(self, numbers: Floats, frame: Floats, exif: Ints) -> Floats:
        """Read (n, 4) numbers, given the upright size and EXIF orientation of each one's image."""
        boxes = self.layout.to_boxes(numbers)
        if self.orientation == UPRIGHT:
            return self._in_pixels(boxes, frame)
        orientation = exif if self.orientation == EXIF else np.full(len(boxes), self.orientation)
        sideways = (orientation >= SWAPPED)[:, None]
        boxes = self._in_pixels(boxes, np.where(sideways, frame[:, ::-1], frame))
        boxes = np.where(sideways, boxes[:, [1, 0, 3, 2]], boxes)
        mirrored = frame - boxes[:, :2] - boxes[:, 2:]
        boxes[:, :2] = np.where(self.mirrors(exif), mirrored, boxes[:, :2])
        return boxes

    def mirrors(self, exif: Ints) -> Mask:
        """Whether x and y run backwards, (2,) or for each box (n, 2)."""
        return _MIRRORS[exif if self.orientation == EXIF else self.orientation]

    def magnification(self, frame: Floats) -> Floats:
        """The picture's pixels for each unit of the numbers, by area."""
        size, whole = self.resize.placement(frame) if self.resize else (frame, frame)
        scale = frame / size * (whole / self.unit.value if self.unit else 1.0)
        return scale[:, 0] * scale[:, 1]

    def _in_pixels(self, boxes: Floats, frame: Floats) -> Floats:
        size, whole = self.resize.placement(frame) if self.resize else (frame, frame)
        if self.unit:
            boxes *= np.hstack([whole, whole]) / self.unit.value
        if self.resize:
            boxes[:, :2] -= (whole - size) / 2
            boxes *= np.hstack([frame / size] * 2)
        if self.origin:
            boxes[:, :2] -= self.origin
        return boxes


@dataclass(frozen=True, eq=False)
class ClassReading:
    part: ClassVar[str] = "class ids"
    title: str
    target: Ints
    """For each class key, the class that was meant."""


@dataclass(frozen=True, eq=False)
class ImageReading:
    part: ClassVar[str] = "image ids"
    title: str
    target: Ints
    """For each image key, the image that was meant: a permutation."""


Reading = BoxReading | ClassReading | ImageReading
