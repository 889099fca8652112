"""Scenes whose verdicts can be worked out by hand."""

from dataclasses import replace

import numpy as np

from detaudit.api.project import Project
from detaudit.boxes.dataset import Images
from detaudit.boxes.tables import Labels, Predictions
from detaudit.images.pictures import PictureFile
from detaudit.images.pixels import encode
from tests.scenes import dataset_of


def stills(found, targets, *, background=0, alarms=(), side=10, hit_scores=0.9, scored=True):
    """One target an image, each somewhere else. `alarms` are scores, dealt over the last images."""
    rng = np.random.default_rng(0)
    images = targets + background
    corners = rng.uniform(100, 400, (targets, 2))
    boxes = np.column_stack([corners, *[np.broadcast_to(side, targets)] * 2])
    alarm_images = images - 1 - np.arange(len(alarms)) % (background or images)
    predictions = Predictions.of(
        image=np.r_[np.arange(found), alarm_images],
        class_=0,
        box=np.vstack([boxes[:found], np.tile([5, 5, 10, 10], (len(alarms), 1))]),
        score=np.r_[np.broadcast_to(hit_scores, found), alarms] if scored else 1,
    )
    labels = Labels.of(image=np.arange(targets), class_=0, box=boxes)
    return Project(dataset_of(labels, predictions, images=images, scored=scored))


def clips(patterns, *, ghosts=(), tracked=True):
    """A clip for each pattern such as "x.x..": one slow target, seen on the frames with an x.

    `ghosts` are patterns of a false alarm that stays in place, one for each of the first clips.
    """
    length = len(patterns[0])
    frame, clip = np.tile(np.arange(length), len(patterns)), np.arange(len(patterns)).repeat(length)
    image = np.arange(len(frame))
    box = np.column_stack([100 + frame, *np.full((3, len(frame)), [[100], [20], [20]])])
    attributes = [{"track": 1}] * len(image) if tracked else None
    seen, haunted = (
        np.flatnonzero([mark == "x" for mark in "".join(p)]) for p in (patterns, ghosts)
    )
    predictions = Predictions.of(
        image=np.r_[seen, haunted],
        class_=0,
        box=np.vstack([box[seen], np.tile([400, 300, 12, 12], (len(haunted), 1))]),
        score=0.9,
    )
    labels = Labels.of(image=image, class_=0, box=box, attributes=attributes)
    dataset = dataset_of(labels, predictions, images=len(image))
    columns = {"clip": [f"clip{key}" for key in clip], "frame": frame.tolist()}
    images = Images.of(dataset.images.path, frame=(640, 480), attributes=columns)
    return Project(replace(dataset, images=images))


def with_pictures(project, folder):
    """The same project, with a small picture of its own for each image."""
    folder.mkdir(parents=True, exist_ok=True)
    images, rng = project.dataset.images, np.random.default_rng(1)
    files = [folder / name for name in images.path]
    for file in files:
        pixels = np.full((480, 640, 3), 120, np.uint8)
        pixels[:8, :8] = rng.integers(0, 255, (8, 8, 3))
        file.write_bytes(encode(pixels, file.suffix))
    images = replace(images, picture=tuple(PictureFile(str(file)) for file in files))
    return Project(replace(project.dataset, images=images))


def requiring(*, budget=None, **keys):
    return {"budget": budget or {"false_alarms": 100}, "require": [keys]}
