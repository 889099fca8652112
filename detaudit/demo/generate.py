"""The demo as a dataset. Everything in it is simulated, and the seed decides all of it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from detaudit.boxes.dataset import Classes, Dataset, LabelSet
from detaudit.boxes.tables import Labels
from detaudit.demo.annotators import ANNOTATORS, annotate
from detaudit.demo.detectors import DETECTORS, detect
from detaudit.demo.flights import CLASS_NAMES
from detaudit.demo.footage import Footage, film
from detaudit.demo.mistakes import Faults, jitter, plant_faults, plant_slips
from detaudit.progress import Progress, silent

_REFERENCE = "simulated-labels"
_FAULTS_PER_KIND = 0.008  # of the labels
_OCCLUDED_FROM = 0.2
_ANNOTATED_EVERY = 3


class Demo(NamedTuple):
    dataset: Dataset
    faults: Faults
    """What was planted in the reference labels."""


def generate_demo(
    folder: Path, *, seed: int = 0, frames: int = 300, progress: Progress = silent
) -> Dataset:
    """Write the frames into `folder` as JPEG files, and return the dataset that describes them."""
    return simulate(folder, seed=seed, frames=frames, progress=progress).dataset


def simulate(
    folder: Path, *, seed: int = 0, frames: int = 300, progress: Progress = silent
) -> Demo:
    """`generate_demo`, with the answers."""
    if frames < 1:
        raise ValueError("the demo needs at least one frame")
    camera, labeller, detectors, annotators = np.random.default_rng(seed).spawn(4)
    footage = film(folder, frames, camera, progress)
    reference, faults = _reference(footage, labeller)
    sample = np.arange(frames) % _ANNOTATED_EVERY == 0
    dataset = Dataset(
        footage.images,
        Classes.of(CLASS_NAMES),
        (reference, *(annotate(one, footage.objects, sample, annotators) for one in ANNOTATORS)),
        tuple(detect(detector, footage, detectors) for detector in DETECTORS),
        reference=_REFERENCE,
    )
    return Demo(dataset, faults)


def _reference(footage: Footage, rng: Generator) -> tuple[LabelSet, Faults]:
    objects, frames = footage.objects, footage.images.frame
    labels = Labels.of(
        image=objects.image,
        class_=objects.class_,
        box=jitter(objects.box, 0.15, 0.008, rng).round(1),
        attributes=[
            {"track": track + 1, "occluded": hidden >= _OCCLUDED_FROM}
            for track, hidden in zip(objects.track.tolist(), objects.hidden.tolist(), strict=True)
        ],
    )
    each = max(1, round(_FAULTS_PER_KIND * len(labels)))
    labels, faults = plant_faults(labels, frames, each, rng)
    labels, slips = plant_slips(labels, frames, rng)
    covered = np.ones(len(frames), bool)
    reference = LabelSet(_REFERENCE, labels, covered, source={"format": "simulated"})
    return reference, Faults.concatenate([faults, slips])
