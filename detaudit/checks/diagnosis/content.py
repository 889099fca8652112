"""Whether boxes sit on something: evidence from the pixels, for when boxes cannot tell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Picture
from detaudit.boxes.tables import BoxTable
from detaudit.checks.diagnosis.confidence import significance
from detaudit.checks.diagnosis.sample import Sample, spread
from detaudit.exceptions import InputError
from detaudit.progress import Progress, tracked

_PICTURES = 40
_SIDE = 640
_CORE, _SURROUND = -0.15, 0.25
"""How far a box is grown on each side, as a share of its size."""


class Contrast(NamedTuple):
    """How much better some boxes stand out from their surroundings than others."""

    gain: float
    strength: float
    """The gain in standard errors, picture by picture."""
    pictures: int
    wins: int


def compare_on_pictures(
    sample: Sample, base: BoxTable, rivals: Sequence[BoxTable], progress: Progress
) -> list[Contrast]:
    """Each rival against the base. Their `image` columns are places in the sample."""
    pictures = [sample.dataset.images.picture[key] for key in sample.images]
    places = np.array([place for place in np.unique(base.image) if pictures[place]], int)
    gains = np.full((len(rivals), min(len(places), _PICTURES)), np.nan)
    for at, place in enumerate(tracked(spread(places, _PICTURES), "Looking at pictures", progress)):
        if (sums := _running_sums(pictures[place], sample.frame[place])) is None:
            continue
        scale = np.tile((np.array(sums.shape[1::-1]) - 1) / sample.frame[place], 2)
        own = base.box[base.image == place]
        before = _objectness(sums, own * scale)
        for index, rival in enumerate(rivals):
            boxes = rival.box[rival.image == place]
            if not np.array_equal(boxes, own):
                gains[index, at] = _objectness(sums, boxes * scale) - before
    return [_contrast(row[np.isfinite(row)]) for row in gains]


def _contrast(gains: Floats) -> Contrast:
    if len(gains) < 3:
        return Contrast(0.0, 0.0, len(gains), 0)
    # A few gains may agree by luck, so they are never taken for more exact than they usually are.
    most = abs(gains.mean()) * np.sqrt(len(gains)) / 0.2
    strength = float(np.clip(significance(gains), -most, most))
    return Contrast(float(gains.mean()), strength, len(gains), int((gains > 0).sum()))


def _running_sums(picture: Picture | None, frame: Floats) -> Floats | None:
    """The integral image of colour (L, a, b) and of edge strength."""
    from detaudit.images.opencv import cv2
    from detaudit.images.pixels import read_pixels

    if picture is None:
        return None
    try:
        pixels = read_pixels(
            picture, 4 if max(frame) >= 4 * _SIDE else 2 if max(frame) >= 2 * _SIDE else 1
        )
    except InputError:
        return None
    height, width = np.maximum(1, np.array(pixels.shape[:2]) * min(1, _SIDE / max(pixels.shape)))
    small = cv2.resize(pixels, (round(width), round(height)), interpolation=cv2.INTER_AREA)
    colour = cv2.cvtColor(small, cv2.COLOR_RGB2LAB).astype(np.float32)
    slopes = np.abs(cv2.Sobel(colour, -1, 1, 0)) + np.abs(cv2.Sobel(colour, -1, 0, 1))
    edges = np.sqrt(slopes @ np.ones(3, np.float32))
    return np.asarray(cv2.integral(np.dstack([colour, edges]), sdepth=cv2.CV_64F), np.float64)


def _objectness(sums: Floats, boxes: Floats) -> float:
    """Objects differ in colour from their surroundings and hold more edges. NaN if none shows."""
    (core, core_area), (inside, area), (around, whole_area) = (
        _totals(sums, boxes, growth) for growth in (_CORE, 0.0, _SURROUND)
    )
    shows = (boxes[:, 2:] > 0).all(axis=1) & (core_area > 0) & (whole_area > area)
    if not shows.any():
        return np.nan
    ring = (around - inside)[shows] / (whole_area - area)[shows, None]
    colour = np.linalg.norm(core[shows, :3] / core_area[shows, None] - ring[:, :3], axis=1)
    edges = (1 + inside[shows, 3] / area[shows]) / (1 + ring[:, 3])
    return float(np.mean(np.log(2 + colour) + 2 * np.log(edges)))


def _totals(sums: Floats, boxes: Floats, growth: float) -> tuple[Floats, Ints]:
    corner, size, limit = boxes[:, :2], boxes[:, 2:], np.array(sums.shape[1::-1]) - 1
    (left, top), (right, bottom) = (
        np.rint(corner + share * size).clip(0, limit).astype(int).T
        for share in (-growth, 1 + growth)
    )
    totals = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return totals, (right - left) * (bottom - top)
