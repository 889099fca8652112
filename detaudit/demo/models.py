"""Quadcopters, birds and airliners as clusters of convex solids.

A model flies along +x with z up, and its lengths are in any one unit. Each model takes the phase
of its wingbeat, in radians, and the grey level of its paint.
"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from detaudit.boxes.arrays import Floats


class Part(NamedTuple):
    points: Floats
    """(n, 3): the solid is their convex hull."""
    grey: float
    opacity: float = 1.0


def _unit_sphere(count: int) -> Floats:
    height = np.linspace(-1, 1, count)
    turn = np.arange(count) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    return np.column_stack([ring * np.cos(turn), ring * np.sin(turn), height])


_SPHERE = _unit_sphere(120)
_DARK = 34


def _blob(centre: ArrayLike, radii: ArrayLike) -> Floats:
    return _SPHERE * np.asarray(radii, np.float64) + np.asarray(centre, np.float64)


def _rod(start: ArrayLike, end: ArrayLike, radius: float, end_radius: float = 0) -> Floats:
    return np.vstack([_blob(start, radius), _blob(end, end_radius or radius)])


def drone(beat: float, paint: float) -> list[Part]:
    return _quadcopter(paint)  # its rotors turn too fast to show a phase


@cache
def _quadcopter(paint: float) -> list[Part]:
    parts = [
        Part(_rod((-0.14, 0, 0), (0.14, 0, 0), 0.115, 0.1), paint),
        Part(_rod((0.1, 0, -0.1), (0.1, 0, -0.18), 0.02), _DARK),
        Part(_rod((0.08, 0, -0.21), (0.16, 0, -0.22), 0.05), _DARK),
    ]
    for side in (-1, 1):
        skid = _rod((-0.264, side * 0.22, -0.33), (0.264, side * 0.22, -0.33), 0.013)
        parts.append(Part(skid, paint * 0.7))
        for end in (-1, 1):
            x, y = end * 0.44, side * 0.44
            parts += [
                Part(_rod((x / 4, y / 5, 0), (x, y, 0.04), 0.045, 0.028), paint),
                Part(_rod((x, y, 0.03), (x, y, 0.11), 0.045, 0.038), _DARK),
                Part(_blob((x, y, 0.16), (0.31, 0.31, 0.008)), _DARK, opacity=0.3),
                Part(_rod((x / 4, y / 5, -0.06), (x / 2.6, y / 2, -0.33), 0.015), paint * 0.7),
            ]
    return parts


def bird(beat: float, paint: float) -> list[Part]:
    tail = np.array([(-0.2, 0.04, 0), (-0.2, -0.04, 0), (-0.56, 0.11, 0), (-0.56, -0.11, 0.02)])
    parts = [
        Part(_blob((0, 0, -0.02), (0.36, 0.1, 0.095)), paint),
        Part(np.vstack([_blob((0.34, 0, 0.02), (0.1, 0.06, 0.06)), (0.54, 0, 0)]), paint),
        Part(tail, paint * 0.9),
    ]
    # The outer wing trails the inner one, which is what makes a beat look alive.
    lift = 0.2 + np.array([0.6, 0.75, 0.9]) * np.sin(beat - np.array([0, 0.7, 1.0]))
    lift -= (0, 0.3, 0.4)
    bones = np.array([0.38, 0.36, 0.28])
    out, up = (np.cumsum([0, *(bones * along(lift))]) for along in (np.cos, np.sin))
    leading, trailing = (0.18, 0.27, 0.13, -0.2), (-0.16, -0.1, -0.16, -0.23)
    for side in (-1, 1):
        ribs = np.array([(edge, side * out, up) for edge in (leading, trailing)]).transpose(2, 0, 1)
        for (inner, outer), tone in zip(pairwise(ribs), (0.9, 0.8, 0.45), strict=True):
            parts.append(Part(np.vstack([inner, outer]), paint * tone))
    return parts


def plane(beat: float, paint: float) -> list[Part]:
    return _airliner(paint)


@cache
def _airliner(paint: float) -> list[Part]:
    cabin = [_blob((0.74, 0, 0), (0.26, 0.1, 0.1)), _rod((-0.5, 0, 0), (-1, 0, 0.06), 0.1, 0.02)]
    fin = [(-0.62, 0, 0.1), (-0.92, 0, 0.09), (-1.04, 0.01, 0.46), (-0.94, 0, 0.46)]
    parts = [Part(np.vstack(cabin), paint), Part(np.array(fin), paint * 0.35)]
    for side in (-1, 1):
        wing = [(0.28, 0.08, -0.05), (-0.14, 0.08, -0.06), (-0.3, 1, 0.05), (-0.22, 1, 0.05)]
        tailplane = [
            (-0.74, 0.04, 0.05),
            (-0.93, 0.04, 0.04),
            (-1.02, 0.37, 0.08),
            (-0.95, 0.37, 0.08),
        ]
        engine = _rod((0.3, 0.32, -0.12), (0.12, 0.32, -0.11), 0.06, 0.042)
        for points, tone in ((wing, 0.62), (tailplane, 0.66), (engine, 0.8)):
            parts.append(Part(np.multiply(points, (1, side, 1)), paint * tone))
    return parts
