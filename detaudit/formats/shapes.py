"""Outlines that are not upright rectangles, and the boxes that enclose them.

A label keeps its outline as COCO's `segmentation`, and the shape as its own format wrote it under
`shape`, so that an export to that format can write it back.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from detaudit.boxes.arrays import Floats
from detaudit.formats.documents import Json

NATIVE_KEYS = ("shape", "cvat", "voc")
"""The keys of a label's `extra` that only their own format can write back."""


def points(values: ArrayLike) -> Floats:
    return np.array(values, dtype=float).reshape(-1, 2)


def enclosing(outline: Floats) -> list[float]:
    """Corners: x1, y1, x2, y2."""
    return [*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist()]


def rectangle(x1: float, y1: float, x2: float, y2: float) -> Floats:
    return points([x1, y1, x2, y1, x2, y2, x1, y2])


def ellipse(cx: float, cy: float, rx: float, ry: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return np.column_stack([cx + rx * np.cos(angles), cy + ry * np.sin(angles)])


def rotated(outline: Floats, degrees: float, pivot: ArrayLike) -> Floats:
    """Turned clockwise, as seen on screen."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    centre = np.asarray(pivot, dtype=float)
    return points((outline - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre)


def outline_extra(outline: Floats) -> Json:
    """In the units of the table's boxes: linking scales a normalised outline to pixels."""
    return {"segmentation": [outline.ravel().tolist()]} if np.isfinite(outline).all() else {}


def shape_extra(format: str, numbers: Sequence[float], written: object) -> Json:
    """`numbers` are the box that was read from it, in the format's own convention."""
    if not all(map(math.isfinite, numbers)):
        return {}
    return {"shape": {"format": format, "numbers": list(numbers), "written": written}}


def unedited_shape(extra: Json | None, format: str, numbers: Sequence[float]) -> Json | None:
    """The kept shape, if it is this format's and the box has not been moved since."""
    shape = (extra or {}).get("shape")
    if not isinstance(shape, dict) or shape.get("format") != format:
        return None
    return shape if np.allclose(shape["numbers"], numbers, rtol=0, atol=1e-7) else None
