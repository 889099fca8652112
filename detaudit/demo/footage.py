"""Filming the clips, and recording what is really in each frame."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from detaudit.boxes.arrays import Floats, Ints, Pixels
from detaudit.boxes.dataset import Images
from detaudit.boxes.tables import BoxTable
from detaudit.demo.flights import BIRD, DRONE, Flight, opening_flights, random_flights
from detaudit.demo.land import Panorama, View, draw_panorama, paint_land
from detaudit.demo.sky import cloud_texture, paint_sky
from detaudit.demo.sprites import Sprite
from detaudit.demo.weather import DAY, DUSK, FOG, HEIGHT, WIDTH, Plane, Weather
from detaudit.images.opencv import cv2
from detaudit.images.pictures import PictureFile
from detaudit.images.pixels import encode
from detaudit.progress import Progress
from detaudit.threads import in_threads

_CLIP_LENGTH = 8
_WEATHERS = DAY, DUSK, FOG, DAY, DUSK, DAY, FOG
_EMPTY_EVERY = 4
_OUT_OF_SIGHT = 0.8  # an object hidden more than this is not one that anybody could label
_CLOUD_LURES = 4
_GRAIN_SLACK = 64
_GRAIN_UNIT = 24  # the stored noise's deviation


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
    grain: Pixels
    """Noise about 128, a little larger than a frame, so that each frame can take another part."""


_Row = tuple[float, ...]
"""Image, class, x, y, w, h, number within the clip, contrast, hidden share."""


def film(folder: Path, frames: int, rng: Generator, progress: Progress) -> Footage:
    """Write `frames` JPEG files into the folder."""
    progress("Painting the landscape", None)
    folder.mkdir(parents=True, exist_ok=True)
    noise = rng.standard_normal((HEIGHT + _GRAIN_SLACK, WIDTH + _GRAIN_SLACK, 1), np.float32)
    grain = (128.5 + _GRAIN_UNIT * noise).clip(0, 255).astype(np.uint8).repeat(3, axis=2)
    stage = _Stage(folder, draw_panorama(rng), cloud_texture(rng), grain)
    clips = _plan(frames, rng)
    filmed = in_threads(lambda clip: _film_clip(clip, stage), clips, "Filming the demo", progress)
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
    lures = _lures(view, sky.cloud, clip.rng)
    objects: list[_Row] = []
    for frame, image in enumerate(clip.images):
        pixels = view.pixels.copy()
        for number, flight in enumerate(clip.flights):
            sprite = flight.sprite(frame)
            cover = cloud_or_tree if flight.above_the_clouds else view.cover
            if seen := _place(sprite, pixels, cover, clip.weather.tint(flight.kilometres)):
                objects.append((image, flight.class_, *sprite.box, number, *seen))
        (stage.folder / clip.file_name(frame)).write_bytes(
            _record(pixels, clip, frame, stage.grain)
        )
    return objects, [(image, *lure) for image in clip.images for lure in lures]


def _record(pixels: Pixels, clip: _Clip, frame: int, grain: Pixels) -> bytes:
    """What the camera adds: sensor noise, its caption, and JPEG."""
    down, right = clip.rng.integers(_GRAIN_SLACK, size=2)
    noise, gain = (
        grain[down : down + HEIGHT, right : right + WIDTH],
        clip.weather.grain / _GRAIN_UNIT,
    )
    cv2.addWeighted(pixels, 1, noise, gain, -128 * gain, dst=pixels)
    caption = f"SIMULATED   {clip.name}   frame {frame + 1}"
    pixels[-22:, :230] //= 3
    cv2.putText(
        pixels, caption, (8, HEIGHT - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (230,) * 3, 1, cv2.LINE_AA
    )
    return encode(pixels, quality=86)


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


def _lures(view: View, cloud: Plane, rng: Generator) -> list[_Row]:
    """Rows without their image. Fittings resemble drones; wisps, drones or birds."""
    boxes = np.vstack([view.fittings, _wisps(cloud, rng)])
    classes = [DRONE] * len(view.fittings) + rng.choice([DRONE, BIRD], _CLOUD_LURES).tolist()
    rows: list[_Row] = []
    for number, (class_, box) in enumerate(zip(classes, boxes, strict=True)):
        x, y, w, h = box.astype(int)
        contrast = 2 * view.pixels[y : y + h, x : x + w].std(axis=(0, 1)).mean()
        rows.append((class_, *box, number, contrast, 0))
    return rows


def _wisps(cloud: Plane, rng: Generator) -> Floats:
    """Boxes on the sharpest of some randomly tried cloud edges."""
    tried = rng.integers((40, 40), (WIDTH - 60, HEIGHT - 260), (80, 2))
    x, y = tried.T
    sharpness = np.abs(cloud[y + 10, x + 8] - cloud[y, x + 8])
    widths = rng.uniform(10, 34, _CLOUD_LURES)
    corners = tried[np.argsort(-sharpness)[:_CLOUD_LURES]]
    return np.column_stack([corners, widths, widths * rng.uniform(0.45, 0.7, _CLOUD_LURES)])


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
