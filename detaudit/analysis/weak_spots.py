"""The slices in which recall is lower than in the rest, by more than chance would give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from detaudit.analysis.breakdown import fitting_size_edges, slices_by
from detaudit.analysis.categories import Categories
from detaudit.analysis.dependence import CLIP_ATTRIBUTES, Dependence
from detaudit.analysis.intervals import CONFIDENCE, Z, wilson
from detaudit.analysis.recall_maps import places_of
from detaudit.analysis.slices import Slice, Sliced
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.evaluation.outcomes import HIT
from detaudit.progress import Progress, silent, tracked

_BUILT_IN = ("class", "size", "aspect", "x", "y", "edge", "overlap", "crowding")
_NOT_CONDITIONS = (*CLIP_ATTRIBUTES, "frame", "track")
_MOST_VALUES = 50
_FEWEST_LABELS = 10


@dataclass(frozen=True)
class WeakSpot:
    slice: Slice
    labels: int
    recall: float
    rest_recall: float
    z: float
    """The shortfall in standard errors."""
    chance: float
    """That one of the slices tried would fall so far short by luck alone, at most."""

    @property
    def beyond_chance(self) -> bool:
        return self.chance < 1 - CONFIDENCE

    @property
    def extra_misses(self) -> float:
        return self.labels * (self.rest_recall - self.recall)


class _Factor(NamedTuple):
    slices: list[Slice]
    place: Ints


def weak_spots(
    part: Sliced,
    dependence: Dependence,
    size_edges: Sequence[float] | None = None,
    progress: Progress = silent,
) -> list[WeakSpot]:
    """The clearest first. Every class, attribute and box measure is tried, alone and in pairs."""
    found = (part.result.label_outcome == HIT)[part.required]
    if found.all() or not found.any():
        return []
    unit = dependence.unit[part.result.labels.image[part.required]]
    factors = list(_factors(part, size_edges or fitting_size_edges(part.result.labels), progress))
    spots: list[WeakSpot] = []
    for order in (1, 2):
        tried = 0
        weak: list[WeakSpot] = []
        for group in tracked(list(combinations(factors, order)), "Testing slices", progress):
            count, candidates = _test_cells(group, found, unit)
            tried, weak = tried + count, weak + candidates
        # Bonferroni's bound, with half of the allowance for single slices and half for pairs.
        spots += [
            replace(one, chance=min(1.0, 2 * tried * NormalDist().cdf(-one.z))) for one in weak
        ]
    return sorted(spots, key=lambda spot: (spot.chance, -spot.z))


def _factors(part: Sliced, size_edges: Sequence[float], progress: Progress) -> Iterator[_Factor]:
    quantities = part.membership.quantities
    names = list(_BUILT_IN)
    for name, quantity in quantities.attributes.items():
        column = quantities.column(quantity)
        few = isinstance(column, Categories) and (
            len(column.values) <= _MOST_VALUES or (column.is_numeric and not name.endswith("_id"))
        )
        if few and name not in (*_NOT_CONDITIONS, *_BUILT_IN):
            names.append(name)
    for name in tracked(names, "Dividing the labels", progress):
        slices = slices_by(quantities, name, size_edges)
        place = places_of(part, slices)
        if place.min() >= 0 and place.min() < place.max():
            yield _Factor(slices, place)


def _test_cells(factors: Sequence[_Factor], found: Mask, unit: Ints) -> tuple[int, list[WeakSpot]]:
    """How many cells of these factors are large enough to try, and those that look weak."""
    shape = [len(factor.slices) for factor in factors]
    cell = np.ravel_multi_index([factor.place for factor in factors], shape)
    labels, hits = np.bincount(cell), np.bincount(cell, found)
    tried = (labels >= _FEWEST_LABELS) & (len(cell) - labels >= _FEWEST_LABELS)
    z = _shortfall(cell, found, unit)
    own_recalls = [
        np.bincount(factor.place, found) / np.maximum(np.bincount(factor.place), 1)
        for factor in factors
    ]
    spots = []
    for index in np.flatnonzero(tried & (z > Z)):
        places = np.unravel_index(index, shape)
        count, hit_count = int(labels[index]), float(hits[index])
        first, *second = (one.slices[at] for one, at in zip(factors, places, strict=True))
        if second:
            _, at_best = wilson(hit_count, count) or (0, 1)
            if any(at_best >= own[at] for own, at in zip(own_recalls, places, strict=True)):
                continue  # one of its two conditions explains it
            first = second[0].within(first)
        rest = float(found.sum() - hit_count) / (len(cell) - count)
        named = replace(first, name=first.text)
        spots.append(WeakSpot(named, count, hit_count / count, rest, float(z[index]), 1.0))
    return int(tried.sum()), spots


def _shortfall(cell: Ints, found: Mask, unit: Ints) -> Floats:
    """Per cell: missing hits over their standard error, which is taken between units."""
    rate, units = found.mean(), int(unit.max()) + 1
    residual, share = found - rate, np.bincount(cell) / len(cell)
    pair, pair_of = np.unique(cell * units + unit, return_inverse=True)
    inside, whole = np.bincount(pair_of, residual), np.bincount(unit, residual)
    between = (
        np.bincount(pair // units, inside**2)
        - 2 * share * np.bincount(pair // units, inside * whole[pair % units])
        + share**2 * np.sum(whole**2)
    )
    binomial = len(cell) * rate * (1 - rate) * share * (1 - share)
    z: Floats = -np.bincount(cell, residual) / np.sqrt(np.maximum(between, binomial) + 1e-12)
    return z
