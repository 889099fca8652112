"""Detection against range: boxes as distances, and the farthest at which a recall holds."""

from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np

from detaudit.acceptance import optics
from detaudit.acceptance.requirements import USUAL_RECALL, Camera
from detaudit.analysis.categories import Categories
from detaudit.analysis.dependence import dependence_of
from detaudit.analysis.intervals import Interval, Z
from detaudit.analysis.quantities import BoxMeasure, Quantities, Scope
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import sizes
from detaudit.boxes.dataset import Classes, Dataset, Images
from detaudit.boxes.tables import BoxTable
from detaudit.evaluation.outcomes import HIT
from detaudit.evaluation.result import Result
from detaudit.exceptions import InputError

RANGE = "range"
_MOST_BANDS, _TARGETS_A_BAND = 10, 30


class Band(NamedTuple):
    near: float
    far: float
    """Metres; the far end is not part of it."""
    middle: float
    """The median range of its targets."""
    pixels: float
    """Their median size."""
    rows: Ints
    """Of its labels."""
    hits: int
    ci: Interval

    @property
    def recall(self) -> float:
        return self.hits / len(self.rows)


class Landmark(NamedTuple):
    """The range beyond which a target has too few pixels for something."""

    purpose: str
    pixels: float
    metres: dict[str, float]
    """By class, or for "any target"."""


@dataclass(frozen=True, eq=False)
class RangeCurve:
    bands: list[Band]
    """From near to far."""
    recall: float
    landmarks: list[Landmark]
    input_scale: float | None
    """Pixels at the network's input for one in the frame, if the input size is known."""
    from_sizes: bool
    """Otherwise the data has a `range` attribute."""

    @property
    def estimated(self) -> Interval | None:
        """The nearest unbroken stretch of bands that reach the recall."""
        return _span(self._stretch)

    @property
    def proved(self) -> Interval | None:
        """That stretch, as far as the last band whose lower bound reaches the recall too."""
        return _span([*dropwhile(lambda band: band.ci[0] < self.recall, self._stretch[::-1])][::-1])

    @property
    def points(self) -> Floats:
        """(4, bands): range, recall, and the two ends of its interval."""
        return np.reshape([(band.middle, band.recall, *band.ci) for band in self.bands], (-1, 4)).T

    def summary(self) -> dict[str, Any]:
        bands = [
            {"near": band.near, "far": band.far, "labels": len(band.rows), "tp": band.hits}
            | {"recall": band.recall, "recall_ci": band.ci, "size": band.pixels}
            | {"effective_size": self.input_scale and band.pixels * self.input_scale}
            for band in self.bands
        ]
        return {
            "recall": self.recall,
            "proved": self.proved,
            "estimated": self.estimated,
            "bands": bands,
            "landmarks": [landmark._asdict() for landmark in self.landmarks],
        }

    @property
    def _stretch(self) -> list[Band]:
        bands = dropwhile(lambda band: band.recall < self.recall, self.bands)
        return list(takewhile(lambda band: band.recall >= self.recall, bands))


def range_quantities(camera: Camera | None, classes: Classes) -> dict[str, BoxMeasure]:
    """What lets a slice say `range<300`."""
    if camera is None:
        return {RANGE: _without_camera}
    return {RANGE: partial(_ranges, camera, _target_sizes(camera, classes))}


def range_curve(
    result: Result, camera: Camera | None, input_size: float | None = None
) -> RangeCurve | None:
    """None when neither a camera nor a `range` attribute gives the distances."""
    dataset, labels = result.dataset, result.labels
    known = Quantities(dataset, result.label_set, range_quantities(camera, dataset.classes))
    from_sizes = RANGE not in known.attributes
    if (from_sizes and camera is None) or (quantity := known.find(RANGE)) is None:
        return None
    column = known.column(quantity)
    metres = column.numbers[column.code] if isinstance(column, Categories) else column
    metres = metres[labels.image] if quantity.scope is Scope.IMAGE else metres
    rows = np.flatnonzero(result.required & np.isfinite(metres) & (metres > 0))
    dependence = dependence_of(dataset, result.label_set.name)
    worth = dependence.effective_trials(*_counts_per_image(result, rows))
    # A band must hold enough independent targets for a faultless one to prove the recall.
    recall = camera.recall if camera else USUAL_RECALL
    enough = max(_TARGETS_A_BAND, 2 * Z**2 * recall / max(1 - recall, 0.01))
    count = int(np.clip(worth / enough, min(3, 1 + len(rows) // _TARGETS_A_BAND), _MOST_BANDS))
    bands = [
        _band(result, inside, metres, near, far)
        for near, far in pairwise(_edges(metres[rows], count))
        if len(inside := rows[(metres[rows] >= near) & (metres[rows] < far)])
    ]
    scale = input_scale(dataset, input_size)
    landmarks = _landmarks(camera, dataset, scale) if camera else []
    return RangeCurve(bands, recall, landmarks, scale, from_sizes)


def input_scale(dataset: Dataset, input_size: float | None) -> float | None:
    """For a frame of the set's usual size."""
    longer = _usual(dataset.images.frame.max(axis=1))
    return optics.effective_size(1, input_size, longer) if input_size and longer else None


def _span(bands: list[Band]) -> Interval | None:
    return (bands[0].near, bands[-1].far) if bands else None


def _usual(sides: Floats) -> float:
    return float(np.median(sides[sides > 0])) if (sides > 0).any() else 0.0


def _without_camera(table: BoxTable, images: Images) -> Floats:
    remedy = "Add a [camera] with target_m, and focal_mm and pixel_um or fov_deg."
    raise InputError("A slice in metres needs the camera and the target's size", remedy=remedy)


def _target_sizes(camera: Camera, classes: Classes) -> Floats:
    """Per class key, NaN where none is given. The last entry serves boxes of no class."""
    if not isinstance(camera.target_m, dict):
        return np.full(len(classes) + 1, camera.target_m)
    for name in camera.target_m.keys() - classes.key_of.keys():
        remedy = f"Choose from {', '.join(classes.key_of)}."
        raise InputError(f"There is no class “{name}”", place="camera, target_m", remedy=remedy)
    now_called = (classes.name[key] for key in classes.merged_into)
    return np.array([*(camera.target_m.get(name, np.nan) for name in now_called), np.nan])


def _focal_pixels(camera: Camera, width: Floats) -> Floats:
    if camera.focal_mm and camera.pixel_um:
        return np.full(len(width), optics.focal_pixels(camera.focal_mm, camera.pixel_um))
    if not camera.fov_deg or not width.all():
        cause = "A field of view needs the width of the frames, which is not known for all"
        raise InputError(cause, remedy="Give the pictures, or focal_mm and pixel_um.")
    return optics.focal_pixels_from_view(camera.fov_deg, width)


def _ranges(camera: Camera, target_m: Floats, table: BoxTable, images: Images) -> Floats:
    focal = _focal_pixels(camera, images.frame[table.image, 0])
    return optics.range_at(sizes(table.box), target_m[table.class_], focal)


def _edges(metres: Floats, bands: int) -> list[float]:
    """Of bands with about as many targets each, at two significant digits."""
    if not len(metres):
        return []
    edges = np.quantile(metres, np.linspace(0, 1, bands + 1))
    unit = 10 ** (np.floor(np.log10(edges)) - 1)
    steps = edges / unit
    steps = np.r_[np.floor(steps[0]), steps[1:-1].round(), np.floor(steps[-1] + 1e-9) + 1]
    rounded = sorted({float(f"{edge:.3g}") for edge in steps * unit})
    return [min(rounded[0], float(metres.min())), *rounded[1:]]


def _band(result: Result, rows: Ints, metres: Floats, near: float, far: float) -> Band:
    hits, targets = _counts_per_image(result, rows)
    ci = dependence_of(result.dataset, result.label_set.name).rate_interval(hits, targets)
    middle, pixels = np.median(metres[rows]), np.median(sizes(result.labels.box[rows]))
    return Band(near, far, float(middle), float(pixels), rows, int(hits.sum()), ci or (0.0, 1.0))


def _counts_per_image(result: Result, rows: Ints) -> tuple[Ints, Ints]:
    """Of the hits among these labels, and of all of them."""
    image, images = result.labels.image[rows], len(result.dataset.images)
    hit = result.label_outcome[rows] == HIT
    return np.bincount(image[hit], minlength=images), np.bincount(image, minlength=images)


def _landmarks(camera: Camera, dataset: Dataset, scale: float | None) -> list[Landmark]:
    focal = float(_focal_pixels(camera, np.array([_usual(dataset.images.frame[:, 0])]))[0])
    targets = camera.target_m
    targets = targets if isinstance(targets, dict) else {"any target": targets}
    needs = {f"Johnson: {level}": pixels for level, pixels in optics.JOHNSON_PIXELS.items()}
    if scale:
        fewest = optics.FEWEST_EFFECTIVE_PIXELS
        needs[f"{fewest:g} px at the network's input"] = fewest / scale
    return [
        Landmark(
            purpose,
            pixels,
            {name: optics.range_at(pixels, size, focal) for name, size in targets.items()},
        )
        for purpose, pixels in needs.items()
    ]
