"""The ways in which four numbers describe a box.

Inside detaudit a box is always `x, y, w, h` in continuous pixels of the upright image.
"""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np

from detaudit.boxes.arrays import Floats

_CACHED_ROWS = 32_768


class Convention(StrEnum):
    XYWH = "xywh"
    XYXY = "xyxy"
    CXCYWH = "cxcywh"
    XYWH_NORM = "xywh-norm"
    XYXY_NORM = "xyxy-norm"
    CXCYWH_NORM = "cxcywh-norm"

    @property
    def normalised(self) -> bool:
        return self.endswith("-norm")

    @property
    def layout(self) -> "Convention":
        """The same order of numbers, in pixels."""
        return Convention(self.removesuffix("-norm"))

    def to_boxes(self, numbers: Floats, frame: Floats | None = None) -> Floats:
        """Read (n, 4) numbers. `frame` is each box's image width and height, (n, 2) or (2,)."""
        boxes = np.array(numbers, dtype=np.float64).reshape(-1, 4)
        if self.layout is Convention.XYXY:
            boxes[:, 2:] -= boxes[:, :2]
        elif self.layout is Convention.CXCYWH:
            boxes[:, :2] -= boxes[:, 2:] / 2
        return boxes * self._scale(frame) if self.normalised else boxes

    def from_boxes(self, boxes: Floats, frame: Floats | None = None) -> Floats:
        """The inverse of `to_boxes`."""
        numbers = np.array(boxes, dtype=np.float64).reshape(-1, 4)
        if self.layout is Convention.XYXY:
            numbers[:, 2:] += numbers[:, :2]
        elif self.layout is Convention.CXCYWH:
            numbers[:, :2] += numbers[:, 2:] / 2
        return numbers / self._scale(frame) if self.normalised else numbers

    def _scale(self, frame: Floats | None) -> Floats:
        if frame is None:
            raise ValueError(f"{self} needs the image size")
        return np.tile(frame, 2)


def corners(boxes: Floats) -> Floats:
    return Convention.XYXY.from_boxes(boxes)


def centres(boxes: Floats) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] / 2


def areas(boxes: Floats) -> Floats:
    return boxes[..., 2] * boxes[..., 3]


def areas_in_parts(boxes: Floats) -> Iterator[tuple[slice, Floats]]:
    """Parts that stay in the processor's cache, for tables of millions."""
    for start in range(0, len(boxes), _CACHED_ROWS):
        part = slice(start, start + _CACHED_ROWS)
        yield part, areas(boxes[part])


def sizes(boxes: Floats) -> Floats:
    """The side of the square of equal area, in pixels."""
    return np.sqrt(np.abs(areas(boxes)))
