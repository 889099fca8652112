"""Square crops around boxes, decoding each picture once and no finer than they need."""

from collections.abc import Sequence

import numpy as np

from detaudit.boxes.arrays import Pixels
from detaudit.boxes.dataset import Picture
from detaudit.images.pixels import Reduction, read_pixels
from detaudit.images.views import Pyramid, Window

BLANK_GREY = 44
_REDUCTIONS: tuple[Reduction, ...] = (8, 4, 2, 1)


def crops_of(picture: Picture | None, windows: Sequence[Window], side: int) -> list[Pixels]:
    """Dark grey outside the picture, or where there is none."""
    crops = [np.full((side, side, 3), BLANK_GREY, np.uint8) for _ in windows]
    if picture is None or not windows:
        return crops
    finest = max(window.scale for window in windows)
    reduction = next(step for step in _REDUCTIONS if step == 1 or step * finest <= 1)
    pyramid = Pyramid(read_pixels(picture, reduction), reduction)
    for crop, window in zip(crops, windows, strict=True):
        x, y, w, h = window.place(np.array([0, 0, pyramid.width, pyramid.height]))
        left, top, right, bottom = np.clip([x, y, x + w, y + h], 0, side).round().astype(int)
        crop[top:bottom, left:right] = pyramid.view(window, side, side)[top:bottom, left:right]
    return crops
