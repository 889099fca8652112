"""Overlay pictures and crops, drawn without a window."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np

from detaudit.atomic import write_atomically
from detaudit.boxes.arrays import Floats, Pixels
from detaudit.boxes.dataset import Images
from detaudit.evaluation.cause_names import Cause
from detaudit.evaluation.items import Items
from detaudit.evaluation.outcomes import Outcome
from detaudit.images.crops import BLANK_GREY, crops_of
from detaudit.images.opencv import cv2
from detaudit.images.pixels import encode, read_pixels
from detaudit.images.views import Window, window_around
from detaudit.progress import Progress, silent
from detaudit.review.overlay import Layer, extent_of
from detaudit.review.styles import Style, style_of
from detaudit.threads import in_threads

CROP_SIDE = 256
_LARGEST_BLANK, _MOST_CAPTIONS = 2048, 60


def overlay_picture(images: Images, image: int, layers: Sequence[Layer]) -> Pixels:
    """On dark grey when the image has no picture."""
    picture, window = images.picture[image], Window(0, 0, 1)
    if picture is not None:
        pixels = read_pixels(picture)
    else:
        frame = images.frame[image] if images.frame[image].all() else extent_of(layers)
        window = Window(0, 0, min(1, _LARGEST_BLANK / frame.max()))
        width, height = np.ceil(frame * window.scale).astype(int)
        pixels = np.full((height, width, 3), BLANK_GREY, np.uint8)
    draw_layers(pixels, layers, window)
    return pixels


def item_crops(images: Images, items: Items, side: int = CROP_SIDE) -> list[Pixels]:
    """One square crop per item, with its box drawn in the style of its outcome."""
    crops: dict[int, Pixels] = {}
    for image in np.unique(items.image).tolist():
        rows = np.flatnonzero(items.image == image).tolist()
        windows = [window_around(items.box[row], images.frame[image], side) for row in rows]
        cut = crops_of(images.picture[image], windows, side)
        for row, window, crop in zip(rows, windows, cut, strict=True):
            draw_layers(crop, [Layer(items.box[[row]], style_of(items.outcome[row]))], window)
            crops[row] = crop
    return [crops[row] for row in range(len(items))]


def write_overlays(
    folder: Path,
    images: Images,
    chosen: Sequence[int],
    layers_of: Callable[[int], Sequence[Layer]],
    progress: Progress = silent,
) -> list[Path]:
    def write(image: int) -> Path:
        path = folder / f"{_file_stem(images, image)}.overlay.jpg"
        write_atomically(path, encode(overlay_picture(images, image, layers_of(image))))
        return path

    return in_threads(write, chosen, "Drawing", progress)


def write_crops(
    folder: Path, images: Images, items: Items, progress: Progress = silent
) -> list[Path]:
    """In a subfolder per outcome and cause."""

    def write(image: int) -> list[Path]:
        own, paths = items[items.image == image], []
        for row, crop in enumerate(item_crops(images, own)):
            kind = Outcome(own.outcome[row]).name.lower()
            kind += f"-{Cause(own.cause[row]).key}" if own.cause[row] else ""
            box = f"{'label' if own.is_label[row] else 'prediction'}{own.id[row]}"
            paths.append(folder / kind / f"{_file_stem(images, image)}.{box}.jpg")
            write_atomically(paths[-1], encode(crop))
        return paths

    written = in_threads(write, np.unique(items.image).tolist(), "Cutting crops", progress)
    return [path for paths in written for path in paths]


def draw_layers(pixels: Pixels, layers: Sequence[Layer], window: Window) -> None:
    height, width, _ = pixels.shape
    weight = max(1, round(max(height, width) / 1200))
    captions = []
    for layer in layers:
        boxes = window.place(layer.box)
        for row in np.flatnonzero(np.isfinite(boxes).all(axis=1)).tolist():
            x, y, w, h = boxes[row]
            ends = np.clip([[x, y], [x + w, y + h]], -9, [width + 9, height + 9]).round()
            _draw_box(pixels, ends, layer.style, weight)
            if layer.caption and layer.style.prominent:
                captions.append((layer.caption(row), ends.min(axis=0), layer.style))
    for words, (x, y), style in captions[-_MOST_CAPTIONS:]:
        place, size = (int(max(x, 0)) + 2, int(max(y, 16 * weight)) - 4), 13 * weight
        left, top, w, h = cv2.getTextSize((0, 0), words, place, _font(), size)
        cv2.rectangle(pixels, (left - 2, top - 2), (left + w + 2, top + h + 2), _rgb(style), -1)
        cv2.putText(pixels, words, place, (0, 0, 0), _font(), size)


@cache
def _font() -> "cv2.FontFace":
    return cv2.FontFace("uni")


def _draw_box(pixels: Pixels, ends: Floats, style: Style, weight: int) -> None:
    (left, top), (right, bottom) = ends
    outline = np.array([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]])
    width = style.width * weight
    strokes = [outline.astype(np.int32)]
    if style.opacity == 1:
        cv2.polylines(pixels, strokes, False, (20, 20, 20), width + 1)
    if style.line.value:
        along = np.r_[0, np.abs(np.diff(outline, axis=0)).sum(axis=1).cumsum()]
        pattern = np.array(style.line.value) * max(width, 2) * 1.5
        stops = np.r_[0, np.tile(pattern, int(along[-1] / pattern.sum()) + 1).cumsum()][:-1]
        points = np.stack([np.interp(stops, along, outline[:, axis]) for axis in (0, 1)], axis=1)
        strokes = list(points.round().astype(np.int32).reshape(-1, 2, 2))
    cv2.polylines(pixels, strokes, False, _rgb(style), width)


def _rgb(style: Style) -> tuple[int, ...]:
    return tuple(round(part * (1 + style.opacity) / 2) for part in bytes.fromhex(style.colour[1:]))


def _file_stem(images: Images, image: int) -> str:
    """Flat and harmless, whatever the source called the image. The number keeps it unique."""
    path = PurePosixPath(images.path[image])
    name = re.sub(r"[^\w.-]+", "_", str(path).removesuffix(path.suffix)).strip("._")
    return f"{name[-80:]}.{image + 1}"
