"""Parts of a picture at any magnification, for the canvas and for crops alike."""

import math
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Pixels
from detaudit.images.opencv import cv2

_REAL_PIXELS_FROM = 2.5
_SMALLEST_CONTEXT = 48


class Window(NamedTuple):
    """The picture's point (x, y) at the top left, and `scale` output pixels per picture pixel."""

    x: float
    y: float
    scale: float

    def place(self, boxes: Floats) -> Floats:
        """Boxes in output pixels."""
        placed: Floats = (boxes - np.array([self.x, self.y, 0, 0])) * self.scale
        return placed


class Tone(NamedTuple):
    """Each from -1 to 1."""

    brightness: float = 0.0
    contrast: float = 0.0

    def apply(self, pixels: Pixels) -> Pixels:
        if self == Tone():
            return pixels
        # A gamma curve lifts shadows without burning out the sky.
        level = np.linspace(0, 1, 256) ** (4**-self.brightness)
        level = (level - 0.5) * 4**self.contrast + 0.5
        return np.asarray(
            cv2.LUT(pixels, (level.clip(0, 1) * 255).round().astype(np.uint8)), np.uint8
        )


class Pyramid:
    """A picture and its halvings, so that shrinking it is quick and does not shimmer."""

    def __init__(self, pixels: Pixels, reduction: int = 1) -> None:
        self._levels, self._reduction = [pixels], reduction
        self.width, self.height = pixels.shape[1] * reduction, pixels.shape[0] * reduction

    def prepare(self, scale: float) -> int:
        """Make the level that `scale` needs, and return its number."""
        wanted = max(0, math.floor(-math.log2(scale * self._reduction) + 0.2))
        while len(self._levels) <= wanted and min(self._levels[-1].shape[:2]) >= 2:
            half = cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(half, np.uint8))
        return min(wanted, len(self._levels) - 1)

    def view(self, window: Window, width: int, height: int) -> Pixels:
        """Edge pixels are repeated beyond the picture."""
        level = self.prepare(window.scale)
        pixels, step = self._levels[level], self._reduction * 2**level
        x, y, scale = window.x / step, window.y / step, window.scale * step
        left = min(max(int(x) - 1, 0), pixels.shape[1] - 1)
        top = min(max(int(y) - 1, 0), pixels.shape[0] - 1)
        part = pixels[top : top + int(height / scale) + 4, left : left + int(width / scale) + 4]
        centre = 0.5 / scale - 0.5  # OpenCV measures from pixel centres
        matrix = np.array([[1 / scale, 0, x - left + centre], [0, 1 / scale, y - top + centre]])
        sampling = cv2.INTER_NEAREST if window.scale >= _REAL_PIXELS_FROM else cv2.INTER_LINEAR
        flags = sampling | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(
            part, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(view, np.uint8)


def window_around(box: Floats, frame: Floats, side: int) -> Window:
    """A square of `side` output pixels that holds the box and its surroundings."""
    x, y, w, h = np.clip(np.nan_to_num(box), -1e6, 1e6).tolist()
    span = max(1.8 * abs(w), 1.8 * abs(h), _SMALLEST_CONTEXT)
    corner = [x + (w - span) / 2, y + (h - span) / 2]
    for axis, length in enumerate(frame.tolist()):
        if span <= length and 0 <= corner[axis] + span / 2 <= length:
            corner[axis] = min(max(corner[axis], 0), length - span)
    return Window(corner[0], corner[1], side / span)
