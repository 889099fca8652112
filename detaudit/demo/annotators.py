"""Simulated annotators, each with habits of its own."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from detaudit.boxes.arrays import Mask
from detaudit.boxes.conventions import sizes
from detaudit.boxes.dataset import LabelSet
from detaudit.boxes.tables import Labels
from detaudit.demo.flights import BIRD, DRONE
from detaudit.demo.footage import Sightings
from detaudit.demo.mistakes import jitter


@dataclass(frozen=True)
class Annotator:
    name: str
    edge_pixels: float
    edge_share: float
    """An edge errs by these pixels and that share of the box's side, combined."""
    padding: float = 0.0
    """Pixels left around the object, on every side."""
    overlooks_below: float = 4.0
    """The size in pixels at which half of the objects go unnoticed."""
    confusion: float = 0.0
    """The share of drones and birds under 32 px that are called the other."""


ANNOTATORS = (
    Annotator("simulated-careful", 0.3, 0.012),
    Annotator("simulated-wide", 0.45, 0.025, padding=1.0, overlooks_below=4.5, confusion=0.02),
    Annotator("simulated-hasty", 0.5, 0.035, overlooks_below=8.0, confusion=0.14),
)


def annotate(annotator: Annotator, objects: Sightings, covered: Mask, rng: Generator) -> LabelSet:
    """Label the `covered` frames."""
    noticed = 1 / (1 + (annotator.overlooks_below / sizes(objects.box)) ** 6)
    seen = objects[covered[objects.image] & (rng.random(len(objects)) < noticed)]
    confusable = np.isin(seen.class_, (DRONE, BIRD)) & (sizes(seen.box) < 32)
    confused = confusable & (rng.random(len(seen)) < annotator.confusion)
    box = jitter(seen.box, annotator.edge_pixels, annotator.edge_share, rng)
    labels = Labels.of(
        image=seen.image,
        class_=np.where(confused, DRONE + BIRD - seen.class_, seen.class_),
        box=(box + annotator.padding * np.array([-1, -1, 2, 2])).round(1),
    )
    source = {"format": "simulated", "annotator": annotator.name}
    return LabelSet(annotator.name, labels, covered, source=source)
