"""Filming the clips, and recording what is really in each frame."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from detaudit.boxes.arrays import Floats, Ints, Pixels
from detaudit.boxes.dataset import Images
from detaudit.boxes.tables import BoxTable
from detaudit.demo.flights import PLANE, Flight, opening_flights, random_flights
from detaudit.demo.land import Panorama, draw_panorama, paint_land
from detaudit.demo.sky import cloud_texture, paint_sky
from detaudit.demo.sprites import Sprite
from detaudit.demo.weather import DAY, DUSK, FOG, HEIGHT, WIDTH, Plane, Weather
from detaudit.images.opencv import cv2
from detaudit.images.pictures import PictureFile
from detaudit.images.pixels import encode
from detaudit.progress import Progress, tracked

_CLIP_LENGTH = 8
_WEATHERS = DAY, DUSK, FOG, DAY, DUSK, DAY, FOG
_EMPTY_EVERY = 4
_OUT_OF_SIGHT = 0.8  # an object hidden more than this is not one that anybody could label
_CLOUD_LURES = 4
_GRAIN_SLACK = 64


@dataclass(frozen=True, eq=False)
class Sightings(BoxTable):
    """What a frame really shows. A lure has the class that it resembles."""

    track: Ints
    """From 0, and never the same in two clips."""
    contrast: Floats
    """How far its pixels stand out from what is behind them, in grey levels."""
    hidden: Floats
    """The share of it that is behind a cloud or a tree."""


@dataclass(frozen=True)
class Footage:
    images: Images
    objects: Sightings
    lures: Sightings
    """Wisps of cloud, aerials and lamps: they stay in place through a clip."""


@dataclass(frozen=True)
class _Clip:
    name: str
    weather: Weather
    images: Ints
    flights: list[Flight]
    rng: Generator

    def file_name(self, frame: int) -> str:
        return f"simulated-{self.name}-{self.weather.name}-{frame + 1}.jpg"


class _Stage(NamedTuple):
    """What all clips share."""

    folder: Path
    panorama: Panorama
    clouds: Plane
    grain: Plane


_Row = tuple[float, ...]
"""Image, class, x, y, w, h, number within the clip, contrast, hidden share."""


def film(folder: Path, frames: int, rng: Generator, progress: Progress) -> Footage:
    """Write `frames` JPEG files into the folder."""
    progress("Painting the landscape", None)
    folder.mkdir(parents=True, exist_ok=True)
    grain = rng.standard_normal((HEIGHT + _GRAIN_SLACK, WIDTH + _GRAIN_SLACK), dtype=np.float32)
    stage = _Stage(folder, draw_panorama(rng), cloud_texture(rng), grain)
    clips = _plan(frames, rng)
    pool = ThreadPoolExecutor(2)
    try:
        jobs = [pool.submit(_film_clip, clip, stage) for clip in clips]
        filmed = [job.result() for job in tracked(jobs, "Filming the demo", progress)]
    finally:
        pool.shutdown(cancel_futures=True)
    objects, lures = zip(*filmed, strict=True)
    return Footage(_images(clips, folder), _sightings(objects), _sightings(lures))


def _plan(frames: int, rng: Generator) -> list[_Clip]:
    clips = []
    for number, images in enumerate(np.array_split(np.arange(frames), -(-frames // _CLIP_LENGTH))):
        (own,) = rng.spawn(1)
        cast = random_flights if number else opening_flights
        flights = [] if (number + 1) % _EMPTY_EVERY == 0 else cast(own)
        weather = _WEATHERS[number % len(_WEATHERS)]
        clips.append(_Clip(f"clip{number + 1:02}", weather, images, flights, own))
    return clips


def _film_clip(clip: _Clip, stage: _Stage) -> tuple[list[_Row], list[_Row]]:
    """Write a clip's frames, and return its objects and its lures."""
    sky = paint_sky(clip.weather, stage.clouds, clip.rng)
    view = paint_land(sky.pixels, stage.panorama, clip.weather, clip.rng)
    cloud_or_tree = np.maximum(view.cover, 0.7 * sky.cloud)
    grain = cv2.cvtColor(
        cv2.convertScaleAbs(stage.grain, alpha=clip.weather.grain, beta=16), cv2.COLOR_GRAY2RGB
    )
    lures = np.vstack([view.fittings, _wisps(sky.cloud, clip.rng)])
    contrasts = [view.pixels[_window(box)].std(axis=(0, 1)).mean() * 2 for box in lures]

    object_rows: list[_Row] = []
    lure_rows: list[_Row] = []
    for frame, image in enumerate(clip.images):
        pixels = view.pixels.copy()
        for number, flight in enumerate(clip.flights):
            sprite = flight.sprite(frame)
            cover = cloud_or_tree if flight.class_ == PLANE and flight.span < 40 else view.cover
            if seen := _place(sprite, pixels, cover, clip.weather.tint(flight.kilometres)):
                object_rows.append((image, flight.class_, *sprite.box, number, *seen))
        for number, (box, contrast) in enumerate(zip(lures, contrasts, strict=True)):
            lure_rows.append((image, number >= len(view.fittings) + 2, *box, number, contrast, 0))
        down, right = clip.rng.integers(_GRAIN_SLACK, size=2)
        noisy = cv2.addWeighted(
            pixels, 1, grain[down : down + HEIGHT, right : right + WIDTH], 1, -16
        )
        (stage.folder / clip.file_name(frame)).write_bytes(
            encode(np.asarray(noisy, np.uint8), quality=86)
        )
    return object_rows, lure_rows


def _place(
    sprite: Sprite, pixels: Pixels, cover: Plane, tint: Floats
) -> tuple[float, float] | None:
    """Paint the sprite behind the cover; return its contrast and hidden share, if it shows."""
    height, width = sprite.pixels.shape[:2]
    if not (0 <= sprite.left <= WIDTH - width and 0 <= sprite.top <= HEIGHT - height):
        return None
    window = np.s_[sprite.top : sprite.top + height, sprite.left : sprite.left + width]
    opacity = sprite.pixels[..., 3] / 255
    hidden = float((opacity * cover[window]).sum() / opacity.sum())
    if hidden > _OUT_OF_SIGHT:
        return None
    behind = pixels[window]
    change = (sprite.pixels @ tint.T - behind * opacity[..., None]) * (1 - cover[window])[..., None]
    pixels[window] = np.clip(behind + change + 0.5, 0, 255)
    return float(np.abs(change).sum() / (3 * opacity.sum())), hidden


def _wisps(cloud: Plane, rng: Generator) -> Floats:
    """Boxes on the sharpest of some randomly tried cloud edges."""
    tried = rng.integers((40, 40), (WIDTH - 60, HEIGHT - 260), (80, 2))
    x, y = tried.T
    sharpness = np.abs(cloud[y + 10, x + 8] - cloud[y, x + 8])
    widths = rng.uniform(10, 34, _CLOUD_LURES)
    corners = tried[np.argsort(-sharpness)[:_CLOUD_LURES]]
    return np.column_stack([corners, widths, widths * rng.uniform(0.45, 0.7, _CLOUD_LURES)])


def _window(box: Floats) -> tuple[slice, slice]:
    x, y, w, h = box.astype(int)
    return slice(y, y + h), slice(x, x + w)


def _sightings(clips: tuple[list[_Row], ...]) -> Sightings:
    rows = np.array([row for clip in clips for row in clip]).reshape(-1, 9)
    clip = np.repeat(np.arange(len(clips)), [len(rows) for rows in clips])
    _, track = np.unique(np.column_stack([clip, rows[:, 6]]), axis=0, return_inverse=True)
    image, class_ = rows[:, :2].T.astype(np.int32)
    return Sightings(image, class_, rows[:, 2:6], track, contrast=rows[:, 7], hidden=rows[:, 8])


def _images(clips: list[_Clip], folder: Path) -> Images:
    frames = [(clip, frame) for clip in clips for frame in range(len(clip.images))]
    names = [clip.file_name(frame) for clip, frame in frames]
    return Images.of(
        names,
        frame=(WIDTH, HEIGHT),
        picture=[PictureFile(str(folder.absolute() / name)) for name in names],
        attributes={
            "weather": [clip.weather.name for clip, _ in frames],
            "clip": [clip.name for clip, _ in frames],
            "frame": [frame + 1 for _, frame in frames],
        },
    )
