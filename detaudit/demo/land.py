"""The skyline around the camera: hills, woods, roofs and masts, as one wide panorama."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from detaudit.boxes.arrays import Floats, Ints, Pixels
from detaudit.demo.weather import HEIGHT, WIDTH, Colour, Plane, Weather
from detaudit.images.opencv import cv2

_PANORAMA = 4 * WIDTH
_SUBPIXEL_BITS = 4
_STEEL = 62, 66, 72
_WALLS = (198, 190, 174), (166, 170, 172), (150, 112, 92), (210, 208, 200)
_ROOFS = (126, 72, 56), (74, 78, 86), (104, 88, 78)


class Layer(NamedTuple):
    top: int
    """The frame row at which `pixels` begin."""
    pixels: Pixels
    """RGBA, with the colour multiplied by the opacity."""
    kilometres: float


@dataclass(frozen=True)
class Panorama:
    layers: list[Layer]
    """From far to near."""
    fittings: Floats
    """(n, 4): the boxes of aerials, lamps and vanes, which a detector may take for targets."""


class View(NamedTuple):
    pixels: Pixels
    cover: Plane
    """How much of each pixel the nearest layer hides, 0 to 1."""
    fittings: Floats


def draw_panorama(rng: Generator) -> Panorama:
    hills, ridge, woods, village, near = np.zeros((5, HEIGHT, _PANORAMA, 4), np.uint8)
    _hills(hills, 612, 46, (70, 88, 84), rng)
    _hills(ridge, 646, 24, (58, 78, 60), rng)
    _hills(woods, 676, 4, (44, 60, 38), rng)
    for x in _spaced(10, rng):
        _tree(woods, x, 682, rng.uniform(22, 40) + 8 * np.sin(x / 170), rng)
    _hills(village, 700, 2, (98, 116, 64), rng)
    for x in _spaced(52, rng):
        _tree(village, x, 704, rng.uniform(34, 78), rng)
    for x in _spaced(230, rng):
        _house(village, x, 708, rng)
    fittings = [_mast(village, x, 706, rng) for x in _spaced(1000, rng)]
    fittings += [_lamp(near, x, rng) for x in _spaced(850, rng)]
    for x in _spaced(640, rng):
        for _ in range(rng.integers(1, 4)):
            _tree(near, x + rng.normal(0, 60), 745, rng.uniform(120, 250), rng)
    for x in _spaced(30, rng):
        _tree(near, x, 738, rng.uniform(26, 48), rng)
    layers = (hills, 6.0), (ridge, 3.2), (woods, 1.3), (village, 0.55), (near, 0.2)
    return Panorama([_trimmed(*layer) for layer in layers], np.array(fittings))


def paint_land(sky: Pixels, panorama: Panorama, weather: Weather, rng: Generator) -> View:
    """Lay one frame's width of the panorama over the sky."""
    left = int(rng.integers(_PANORAMA - WIDTH))
    pixels = sky.copy()
    for top, layer, kilometres in panorama.layers:
        strip = layer[:, left : left + WIDTH]
        opacity = cv2.cvtColor(strip[..., 3], cv2.COLOR_GRAY2RGB)
        behind = cv2.multiply(pixels[top:], 255 - opacity, scale=1 / 255)
        pixels[top:] = cv2.add(behind, cv2.transform(strip, weather.tint(kilometres)))
    cover = np.zeros((HEIGHT, WIDTH), np.float32)
    cover[top:] = strip[..., 3] / np.float32(255)
    fittings = panorama.fittings - (left, 0, 0, 0)
    in_view = (fittings[:, 0] > 0) & (fittings[:, 0] + fittings[:, 2] < WIDTH)
    return View(pixels, cover, fittings[in_view])


def _spaced(gap: float, rng: Generator) -> Floats:
    places = np.arange(gap / 2, _PANORAMA, gap)
    return places + rng.uniform(-0.4, 0.4, len(places)) * gap


def _trimmed(canvas: Pixels, kilometres: float) -> Layer:
    top = int(canvas.reshape(HEIGHT, -1).max(axis=1).astype(bool).argmax()) - 2
    return Layer(top, np.asarray(cv2.GaussianBlur(canvas[top:], (3, 3), 0.6), np.uint8), kilometres)


def _fixed_point(points: ArrayLike) -> list[Ints]:
    return [np.round(np.multiply(points, 1 << _SUBPIXEL_BITS)).astype(np.int32)]


def _fill(canvas: Pixels, points: ArrayLike, colour: Colour) -> None:
    cv2.fillPoly(canvas, _fixed_point(points), (*colour, 255), cv2.LINE_AA, _SUBPIXEL_BITS)


def _block(canvas: Pixels, x: float, y: float, w: float, h: float, colour: Colour) -> None:
    _fill(canvas, [(x, y), (x + w, y), (x + w, y + h), (x, y + h)], colour)


def _stroke(canvas: Pixels, points: ArrayLike, colour: Colour, width: int = 1) -> None:
    line = _fixed_point(points)
    cv2.polylines(canvas, line, False, (*colour, 255), width, cv2.LINE_AA, _SUBPIXEL_BITS)


def _hills(canvas: Pixels, level: float, relief: float, colour: Colour, rng: Generator) -> None:
    x = np.linspace(0, _PANORAMA, 1400)
    waves = 1.7 ** np.arange(11)[:, None]
    crest = (np.sin(x * waves / 420 + rng.uniform(0, 7, waves.shape)) / waves**1.1).sum(axis=0)
    outline = np.column_stack([x, level - relief * crest / 2])
    _fill(canvas, np.vstack([outline, (_PANORAMA, HEIGHT), (0, HEIGHT)]), colour)


def _tree(canvas: Pixels, x: float, foot: float, height: float, rng: Generator) -> None:
    """A crown is clumps of single-pixel leaves, each clump lit from above."""
    crown = np.array([rng.uniform(0.26, 0.42), 0.4]) * height
    clumps = int(10 + height / 2.5)
    angle, radius = rng.uniform(0, 2 * np.pi, clumps), np.sqrt(rng.random(clumps))
    offsets = np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None]
    centres = offsets * crown + (x, foot - 0.55 * height)
    for centre in centres[:5]:
        limb = [(x, foot), (x, foot - 0.3 * height), centre]
        _stroke(canvas, limb, (44, 38, 32), 1 + int(height / 80))

    spread = rng.normal(size=(clumps, int(20 + 1.6 * height), 2)).clip(-1.9, 1.9)
    leaves = (centres[:, None] + spread * (1.3 + height / 42) * (1.2, 0.85)).reshape(-1, 2)
    light = 0.8 - 0.17 * spread[..., 1] - 0.22 * offsets[:, 1:] + rng.normal(0, 0.1, (clumps, 1))
    green = np.array([62, 86, 44]) * rng.uniform(0.8, 1.15) + rng.normal(0, 4, 3)
    colours = np.full((len(leaves), 4), 255, np.uint8)
    colours[:, :3] = light.reshape(-1, 1).clip(0.25, 1.6) * green
    inside = ((leaves >= 0) & (leaves < (_PANORAMA, HEIGHT))).all(axis=1)
    column, row = leaves[inside].astype(int).T
    canvas[row, column] = colours[inside]


def _house(canvas: Pixels, x: float, foot: float, rng: Generator) -> None:
    width, wall, pitch = rng.uniform((56, 18, 10), (130, 34, 18))
    eaves, hip = foot - wall, rng.uniform(2, 16)
    red, green, blue = _WALLS[rng.integers(len(_WALLS))]
    _block(canvas, x, eaves, width, wall, (red, green, blue))
    shadow = red * 0.6, green * 0.62, blue * 0.68
    _block(canvas, x + width * 0.78, eaves, width * 0.22, wall, shadow)
    _block(canvas, x, eaves, width, 2.5, shadow)
    for window in np.arange(x + 7, x + width * 0.7, 14):
        _block(canvas, window, eaves + 7, 3.5, 5, (58, 66, 76))
    _block(canvas, x + width * rng.uniform(0.3, 0.7), eaves - pitch - 5, 3, 8, (98, 74, 64))
    ridge = [(x + hip, eaves - pitch), (x + width - hip, eaves - pitch)]
    _fill(canvas, [(x - 3, eaves), *ridge, (x + width + 3, eaves)], _ROOFS[rng.integers(3)])


def _mast(canvas: Pixels, x: float, foot: float, rng: Generator) -> list[float]:
    """Draw a lattice mast and return the box of its aerials."""
    height = rng.uniform(190, 300)
    top = foot - height
    levels = foot - height * np.linspace(0, 1, 19) ** 0.8
    half = np.interp(levels, (top, foot), (2.5, height / 17))
    for side in (-1, 1):
        _stroke(canvas, np.column_stack([x + side * half, levels]), _STEEL)
        zigzag = side * half * (-1) ** np.arange(len(levels))
        _stroke(canvas, np.column_stack([x + zigzag, levels]), (112, 118, 126))
        _block(canvas, x + side * 9 - 1, top + 2, 2, 13, (176, 180, 186))
    for bracket in (top + 5, top + 12):
        _stroke(canvas, [(x - 9, bracket), (x + 9, bracket)], _STEEL)
    _stroke(canvas, [(x, top), (x, top - 16)], _STEEL)
    cv2.circle(canvas, (int(x + 7), int(top + 44)), 5, (150, 154, 160, 255), -1, cv2.LINE_AA)
    return [x - 11, top, 22, 16]


def _lamp(canvas: Pixels, x: float, rng: Generator) -> list[float]:
    """Draw a lamp post and return the box of its head."""
    top = HEIGHT - rng.uniform(150, 210)
    _fill(canvas, [(x - 1.5, HEIGHT), (x - 0.5, top), (x + 0.5, top), (x + 1.5, HEIGHT)], _STEEL)
    _stroke(canvas, [(x - 12, top - 3), (x, top + 1), (x + 12, top - 3)], _STEEL)
    for head in (x - 19, x + 10):
        _block(canvas, head, top - 5, 9, 1.6, _STEEL)
    return [x - 20, top - 7, 40, 12]
