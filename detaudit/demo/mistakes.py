"""Spoiling good labels on purpose, with a record of what was done."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from detaudit.boxes.arrays import Floats, Ints, Objects
from detaudit.boxes.conventions import Convention, areas, centres, corners
from detaudit.boxes.tables import BoxTable, Labels

NO_LABEL = -1


@dataclass(frozen=True, eq=False)
class Faults(BoxTable):
    """`class_` and `box` are the true object's, or the label's where there is no object."""

    kind: Objects
    """`missing`, `class`, `location`, `spurious`, `duplicate`, `out_of_frame` or `zero_area`."""
    label_id: Ints
    """The faulty label; `NO_LABEL` for a missing one."""


def jitter(boxes: Floats, pixels: float, share: float | Floats, rng: Generator) -> Floats:
    """Move each edge by Gaussian noise: `pixels`, combined with `share` of the box's side."""
    sides = np.tile(boxes[:, 2:], 2)
    error = rng.normal(size=boxes.shape) * np.hypot(pixels, share * sides)
    return Convention.XYXY.to_boxes(corners(boxes) + error.clip(-0.4 * sides, 0.4 * sides))


def plant_faults(
    labels: Labels, frames: Floats, each: int, rng: Generator
) -> tuple[Labels, Faults]:
    """Plant `each` missing, wrong-class, badly placed and spurious labels.

    `frames` is every image's width and height. Labels of a single class get no wrong class.
    """
    chosen = rng.permutation(np.flatnonzero(labels.is_object))[: 4 * each]
    missing, swapped, moved, copied = np.array_split(chosen, 4)
    classes = np.unique(labels.class_[labels.is_object])
    class_, box = labels.class_.copy(), labels.box.copy()
    if len(classes) > 1:
        turn = np.searchsorted(classes, class_[swapped]) + rng.integers(
            1, len(classes), len(swapped)
        )
        class_[swapped] = classes[turn % len(classes)]
    else:
        swapped = swapped[:0]
    box[moved] = _misplaced(box[moved], frames[labels.image[moved]], rng)

    stray = labels.box[copied]
    stray[:, :2] = rng.random((len(stray), 2)) * (frames[labels.image[copied]] - stray[:, 2:])
    spurious = _added(labels, copied, stray.round(1))
    spoiled = replace(labels, class_=class_, box=box, area=areas(box))
    kept = spoiled[np.delete(np.arange(len(labels)), missing)]
    faults = [
        _faults(replace(labels[missing], id=np.full(len(missing), NO_LABEL)), ["missing"]),
        _faults(labels[swapped], ["class"]),
        _faults(labels[moved], ["location"]),
        _faults(spurious, ["spurious"]),
    ]
    return Labels.concatenate([kept, spurious]), Faults.concatenate(faults)


def plant_slips(labels: Labels, frames: Floats, rng: Generator) -> tuple[Labels, Faults]:
    """Add slips that show without a detector: a duplicate, a box out of frame, an empty box."""
    rows = rng.choice(len(labels), 3)
    box = labels.box[rows]
    box[1, 0] = frames[labels.image[rows[1]], 0] - box[1, 2] / 3
    box[2] = *(box[2, :2] - 12), 0, 0
    slips = _added(labels, rows, box)
    faults = _faults(slips, ["duplicate", "out_of_frame", "zero_area"])
    return Labels.concatenate([labels, slips]), faults


def _misplaced(boxes: Floats, frames: Floats, rng: Generator) -> Floats:
    """Shift and stretch boxes to an IoU of roughly 0.25 to 0.6, keeping them in the frame."""
    count = len(boxes)
    angle = rng.uniform(0, 2 * np.pi, count)
    shift = np.column_stack([np.cos(angle), np.sin(angle)]) * rng.uniform(0.2, 0.4, (count, 1))
    sides = boxes[:, 2:] * np.exp(rng.uniform(-0.35, 0.45, (count, 2)))
    shifted = np.hstack([centres(boxes) + shift * boxes[:, 2:], sides])
    edges = corners(Convention.CXCYWH.to_boxes(shifted)).clip(0, np.tile(frames, 2))
    return Convention.XYXY.to_boxes(edges).round(1)


def _added(labels: Labels, like: Ints, box: Floats) -> Labels:
    """New labels with the image and class of the rows `like`, and the next free ids."""
    ids = labels.id.max(initial=0) + 1 + np.arange(len(like))
    return Labels.of(image=labels.image[like], class_=labels.class_[like], box=box, id=ids)


def _faults(labels: Labels, kinds: list[str]) -> Faults:
    kind = np.resize(np.array(kinds, object), len(labels))
    return Faults(labels.image, labels.class_, labels.box, kind, labels.id)
