"""Turning a posed model into anti-aliased pixels and its exact box."""

from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Pixels
from detaudit.demo.models import Part
from detaudit.images.opencv import cv2

_MARGIN = 2  # pixels, for the lens's blur
_SUBPIXEL_BITS = 3
_HIGHLIGHTS = (0.66, 0.14), (0.78, 0.3), (0.9, 0.48), (1.0, 0.68)
"""A part has this brightness from that share of its thickness upwards."""


class Sprite(NamedTuple):
    pixels: Pixels
    """RGBA, with the colour multiplied by the opacity."""
    left: int
    top: int
    box: Floats


def attitude(heading: float, bank: float, elevation: float) -> Floats:
    """The (3, 3) matrix from a model's axes to right, down and away, seen from below."""
    roll, yaw, tilt = (
        cv2.Rodrigues(np.array(axis, float))[0]
        for axis in ((bank, 0, 0), (0, 0, heading), (np.pi / 2 - elevation, 0, 0))
    )
    return np.asarray(tilt @ yaw @ roll, float)


def draw_sprite(parts: list[Part], pose: Floats, centre: Floats, span: float) -> Sprite:
    """Draw the model around `centre`, at `span` pixels to its unit of length."""
    ends = np.cumsum([len(part.points) for part in parts])[:-1]
    points = np.vstack([part.points for part in parts]) @ pose.T * span + (*centre, 0)
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    corner = np.floor(low).astype(int) - _MARGIN
    width, height = np.ceil(high).astype(int) + _MARGIN - corner

    zoom = 6 if span < 16 else 3
    canvas = np.zeros((height * zoom, width * zoom, 4), np.uint8)
    on_canvas = (((points[:, :2] - corner) * zoom - 0.5) * (1 << _SUBPIXEL_BITS)).astype(np.int32)
    solids = zip(parts, np.split(on_canvas, ends), np.split(points[:, 2], ends), strict=True)
    # Seen from below, the blurred rotors are behind everything else.
    for part, outline, _ in sorted(
        solids, key=lambda solid: (solid[0].opacity, -solid[2].sum() / len(solid[2]))
    ):
        _draw_part(canvas, part, outline, shaded=span > 16)
    pixels = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
    pixels = cv2.GaussianBlur(pixels, (3, 3), 0.5)
    left, top = corner.tolist()
    return Sprite(np.asarray(pixels, np.uint8), left, top, np.array([*low, *(high - low)]))


def _draw_part(canvas: Pixels, part: Part, outline: Ints, *, shaded: bool) -> None:
    def fill(points: Ints, tone: float) -> None:
        grey = part.grey * tone * part.opacity
        colour = grey * 0.96, grey * 0.98, grey, 255 * part.opacity
        cv2.fillConvexPoly(canvas, points, colour, shift=_SUBPIXEL_BITS)

    hull = np.asarray(cv2.convexHull(outline), np.int32)
    fill(hull, 0.55 if shaded else 0.7)
    if shaded:
        # What a copy of the outline, moved up, still covers is the side that faces the sky.
        thickness = min(cv2.minAreaRect(hull)[1])
        for tone, rise in _HIGHLIGHTS:
            area, lit = cv2.intersectConvexConvex(
                hull, hull - np.array([0, rise * thickness], np.int32)
            )
            if area > 0:
                fill(lit.astype(np.int32), tone)
