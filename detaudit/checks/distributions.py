"""How a set's labels are spread over sizes, shapes, places and classes."""

from dataclasses import dataclass

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import centres, sizes
from detaudit.boxes.dataset import Dataset, LabelSet

GRID = 8
"""Cells across the picture, and down it."""
_BINS_PER_DOUBLING = 3
_MOST_DOUBLINGS = 20


@dataclass(frozen=True, eq=False)
class Binned:
    ids: Ints
    bin: Ints
    """For each of those labels."""
    bins: int

    @property
    def counts(self) -> Ints:
        return np.bincount(self.bin, minlength=self.bins)

    def ids_in(self, bin: int) -> Ints:
        return self.ids.compress(self.bin == bin)


@dataclass(frozen=True, eq=False)
class Histogram(Binned):
    edges: Floats
    """Evenly spaced on a logarithmic scale."""


@dataclass(frozen=True, eq=False)
class Distributions:
    """Of the objects that have a proper box."""

    size: Histogram
    aspect: Histogram
    position: Binned
    """Row by row. Labels on images of unknown size are left out."""
    class_: Binned


def distributions_of(dataset: Dataset, label_set: LabelSet) -> Distributions:
    labels = label_set.labels
    is_proper = (np.abs(labels.box) < 1e100).all(axis=1) & (labels.box[:, 2:] > 0).all(axis=1)
    labels = labels[labels.is_object & is_proper]
    frame = dataset.images.frame[labels.image]
    placed = (frame > 0).all(axis=1)
    cell = (GRID * centres(labels.box[placed]) / frame[placed]).clip(0, GRID - 1).astype(int)
    return Distributions(
        _histogram(labels.id, sizes(labels.box)),
        _histogram(labels.id, labels.box[:, 2] / labels.box[:, 3]),
        Binned(labels.id[placed], cell[:, 1] * GRID + cell[:, 0], GRID**2),
        Binned(labels.id, labels.class_, len(dataset.classes)),
    )


def _histogram(ids: Ints, values: Floats) -> Histogram:
    doublings = np.log2(values.clip(2.0**-_MOST_DOUBLINGS, 2.0**_MOST_DOUBLINGS))
    steps = np.floor(_BINS_PER_DOUBLING * doublings).astype(int)
    first, last = (steps.min(), steps.max()) if len(steps) else (0, 0)
    edges = 2.0 ** (np.arange(first, last + 2) / _BINS_PER_DOUBLING)
    return Histogram(ids, steps - first, len(edges) - 1, edges)
