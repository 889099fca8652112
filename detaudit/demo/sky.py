"""Skies: a gradient, the sun's glow, and a deck of clouds that recedes to the horizon."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from detaudit.boxes.arrays import Floats, Pixels
from detaudit.demo.weather import HEIGHT, WIDTH, Plane, Weather
from detaudit.images.opencv import cv2

_TILE = 768
_COARSE = 640, 360  # clouds are soft, so they are painted at half the frame's size
_HORIZON = 0.92  # of the frame's height


class Sky(NamedTuple):
    pixels: Pixels
    cloud: Plane
    """How opaque the cloud is at each pixel, 0 to 1."""


def cloud_texture(rng: Generator) -> Plane:
    """A seamless tile of billowing noise, with mean 0 and deviation 1."""
    frequency = np.hypot(np.fft.fftfreq(_TILE)[:, None], np.fft.rfftfreq(_TILE)) * _TILE
    frequency = frequency.astype(np.float32)
    spectrum = np.fft.rfft2(rng.standard_normal((_TILE, _TILE), dtype=np.float32))

    def octave(cycles: float) -> Plane:
        band = np.exp(-(((frequency - cycles) / (0.45 * cycles)) ** 2))
        return _standardised(np.fft.irfft2(spectrum * band))

    # Folding an octave gives it round crests and sharp creases, like cumulus.
    billows = sum(np.abs(octave(13 * 2.1**step)) * 0.62 * 0.54**step for step in range(5))
    return _standardised(octave(3) * 0.55 + octave(6.5) * 0.7 + billows)


def paint_sky(weather: Weather, texture: Plane, rng: Generator) -> Sky:
    width, height = _COARSE
    across = np.linspace(-1, 1, width, dtype=np.float32)[None, :]
    up = np.clip(1 - np.arange(height, dtype=np.float32)[:, None] / (height * _HORIZON), 0, 1)
    sun = float(rng.uniform(-1.1, 1.1))

    channels = [np.interp(1 - up, (0, 0.64, 1), stops) for stops in np.transpose(weather.sky)]
    gradient = cv2.GaussianBlur(np.dstack(channels).astype(np.float32), (1, 91), 0)
    glow = np.exp(-((across - sun) ** 2)) * np.exp(-3 * (up - (weather.sun_height > 0)) ** 2)
    clear = cv2.merge([gradient[..., c] + glow * weather.glow[c] for c in range(3)])

    thickness = _cloud_deck(texture, across, up, rng)
    above_the_haze = np.clip(up * 3.4 - 0.1, 0, 1)
    opacity = (1 - np.exp(-weather.cloud_density * thickness * np.sqrt(thickness))) * above_the_haze
    shade = _shade(thickness, sun, weather.sun_height)
    tones = zip(weather.cloud_lit, weather.cloud_shaded, strict=True)
    clouds = cv2.merge([lit + (shaded - lit) * shade for lit, shaded in tones])
    colours = cv2.convertScaleAbs(cv2.blendLinear(clouds, clear, opacity, 1 - opacity))
    return Sky(
        np.asarray(cv2.resize(colours, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC), np.uint8),
        np.asarray(cv2.resize(opacity, (WIDTH, HEIGHT)), np.float32),
    )


def _cloud_deck(texture: Plane, across: Plane, up: Plane, rng: Generator) -> Plane:
    """The thickness of cloud at each pixel: the texture, shrinking towards the horizon."""
    distance = 1 / (up + 0.42)
    zoom = float(rng.uniform(150, 220))
    east, north = rng.uniform(0, _TILE, 2).tolist()
    x = across * distance**0.7 * zoom + east
    y = np.repeat(distance * zoom * 1.75 + north, across.size, axis=1)
    deck = cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    cloud_base = float(np.quantile(deck[::8, ::8], rng.uniform(0.42, 0.74)))
    return np.asarray(np.maximum(deck - cloud_base, 0), np.float32)


def _shade(thickness: Plane, sun: float, sun_height: int) -> Plane:
    """0 where cloud faces the sun, towards 1 where much cloud lies in between."""
    in_the_way = np.zeros_like(thickness)
    for reach, weight in ((2, 0.9), (6, 0.55), (15, 0.55)):
        towards_sun = np.roll(thickness, (reach * sun_height, round(-sun * reach / 2)), (0, 1))
        in_the_way += weight * cv2.blur(towards_sun, (2 * reach - 1, 2 * reach - 1))
    depth = np.log1p(np.exp(4 * (in_the_way - 1.15 * thickness))) / 4  # softly clipped at 0
    return np.asarray(1 - np.exp(-depth), np.float32)


def _standardised(values: Plane | Floats) -> Plane:
    return np.asarray((values - values.mean()) / values.std(), np.float32)
