"""Recall against size, and over two breakdowns at once. Both need only the labels' outcomes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.breakdown import ranges
from detaudit.analysis.dependence import Dependence
from detaudit.analysis.intervals import Interval
from detaudit.analysis.slices import Membership, Slice, Sliced, parse_slice
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import sizes
from detaudit.evaluation.outcomes import HIT

_SIZE_STEPS = np.unique(np.outer(2.0 ** np.arange(1, 13), [1, 1.5]))
_FEWEST_IN_A_STEP = 10


class SizeStep(NamedTuple):
    slice: Slice
    size: float
    """The median of its labels, in pixels."""
    labels: int
    recall: float
    recall_ci: Interval | None


class RecallGrid(NamedTuple):
    """Each is (rows, columns)."""

    hits: Ints
    labels: Ints

    @property
    def recall(self) -> Floats:
        return self.hits / np.where(self.labels > 0, self.labels, np.nan)


def recall_by_size(part: Sliced, sampling: Dependence | Bootstrap) -> list[SizeStep]:
    """In steps of half an octave, joined where they hold few labels."""
    labels, found = part.result.labels, part.result.label_outcome == HIT
    size = np.where(part.required, sizes(labels.box), np.nan)
    edges = _size_edges(np.sort(size[np.isfinite(size)]))
    step_of = np.where(np.isfinite(size), np.searchsorted(edges, size, side="right"), -1)
    steps = []
    for step, text in enumerate(ranges("size", edges) or ["all"]):
        if (inside := step_of == step).any():
            hits, trials = (
                np.bincount(labels.image[mask], minlength=len(part.images))
                for mask in (inside & found, inside)
            )
            recall, interval = float(found[inside].mean()), sampling.rate_interval(hits, trials)
            middle = float(np.median(size[inside]))
            steps.append(SizeStep(parse_slice(text), middle, int(inside.sum()), recall, interval))
    return steps


def recall_grid(part: Sliced, rows: Sequence[Slice], columns: Sequence[Slice]) -> RecallGrid:
    row, column = places_of(part, rows), places_of(part, columns)
    placed = (row >= 0) & (column >= 0)
    cell, shape = (row * len(columns) + column)[placed], (len(rows), len(columns))
    found = (part.result.label_outcome == HIT)[part.required][placed]
    counts = (np.bincount(one, minlength=shape[0] * shape[1]) for one in (cell[found], cell))
    return RecallGrid(*(count.reshape(shape) for count in counts))


def places_of(part: Sliced, breakdown: Sequence[Slice]) -> Ints:
    """For each required label of `part`: which slice of a breakdown holds it, or -1."""
    place = np.full(len(part.required), -1)
    for index, slice_ in enumerate(breakdown):
        place[Membership(slice_, part.membership.quantities).labels] = index
    return place[part.required]


def _size_edges(ordered: Floats) -> list[float]:
    edges, used = [], 0
    for edge, below in zip(_SIZE_STEPS, np.searchsorted(ordered, _SIZE_STEPS), strict=True):
        if min(below - used, len(ordered) - below) >= _FEWEST_IN_A_STEP:
            edges.append(float(edge))
            used = below
    return edges
