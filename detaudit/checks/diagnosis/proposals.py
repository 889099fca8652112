"""The readings that are worth weighing, and how far-fetched each is."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from detaudit.boxes.conventions import Convention
from detaudit.checks.diagnosis.input_sizes import USUAL_SIZES, resizes_by_reach, resizes_by_vote
from detaudit.checks.diagnosis.readings import (
    EXIF,
    FLIPPED_Y,
    LAYOUTS,
    ORIENTATIONS,
    SWAPPED,
    UPRIGHT,
    BoxReading,
    Fit,
    Resize,
    Unit,
)
from detaudit.checks.diagnosis.sample import Sample

_ORIENTATION_COSTS = {UPRIGHT: 0, EXIF: -2, SWAPPED: 5, FLIPPED_Y: 6}
_FIT_COSTS = {Fit.LETTERBOX: 8, Fit.LONGER_SIDE: 8, Fit.STRETCH: 9}
_ANY_SQUARE = Resize(Fit.LETTERBOX, 640)
_TENSORFLOW = BoxReading(Convention.XYXY, Unit.FRACTIONS, SWAPPED)
"""Its detection models write ymin, xmin, ymax, xmax, so this swap is a common one."""


class Proposal(NamedTuple):
    reading: BoxReading
    sides: tuple[int, ...]
    cost: float
    """The evidence, in nats, that it takes to make up for being an unusual mistake."""


def proposals_for(sample: Sample) -> list[Proposal]:
    """For each side alone, and for both at once."""
    readings = [dict.fromkeys(_readings(sample, side)) for side in range(len(sample.sides))]
    proposals = [
        Proposal(reading, (index,), cost_of(reading, side.given))
        for index, side in enumerate(sample.sides)
        for reading in readings[index]
        if reading != side.given
    ]
    if sample.is_pair and (given := sample.sides[0].given) == sample.sides[1].given:
        shared = [each for each in readings[0] if each in readings[1] and each != given]
        proposals += [Proposal(each, (0, 1), 2 + cost_of(each, given)) for each in shared]
    return proposals


def cost_of(reading: BoxReading, given: BoxReading) -> float:
    if reading == _TENSORFLOW:
        return 1
    cost = _ORIENTATION_COSTS.get(reading.orientation, 10)
    cost += reading.layout is Convention.CXCYWH and given.layout is not Convention.CXCYWH
    cost += 4 * (reading.unit > Unit.FRACTIONS)
    if resize := reading.resize:
        cost += _FIT_COSTS.get(resize.fit, 10) + (resize.height not in (0, resize.width))
        cost += sum(0 if size in (0, *USUAL_SIZES) else 3 for size in resize[1:])
    return cost + 2 * (reading.layout is not given.layout and not reading.is_convention)


def _readings(sample: Sample, index: int) -> Iterator[BoxReading]:
    side = sample.sides[index]
    if not len(side.table):
        return
    reach = sample.most_per_image(index, side.numbers.max(axis=1))
    least, most = reach[sample.per_image(index) > 0].min(), reach.max()
    units = [unit for unit in Unit if (least <= 1.5 * unit if unit else most > 1.5)]
    units = [unit for unit in units if unit <= Unit.FRACTIONS or most > 1.5]
    has_frames = bool(np.isfinite(sample.bounds).all())
    orientations = (UPRIGHT, SWAPPED, FLIPPED_Y) if has_frames else (UPRIGHT, SWAPPED)
    for layout, unit, orientation in product(LAYOUTS, units, orientations):
        if has_frames or unit <= Unit.FRACTIONS:
            yield BoxReading(layout, unit, orientation)
    if not has_frames:
        return
    has_exif = bool((sample.headers.orientation[sample.images] != UPRIGHT).any())
    for orientation in ORIENTATIONS:
        if orientation != EXIF or has_exif:
            yield replace(side.given, orientation=orientation)
    for layout in LAYOUTS:
        if Unit.FRACTIONS in units:
            yield BoxReading(layout, Unit.FRACTIONS, resize=_ANY_SQUARE)
        if Unit.PIXELS in units:
            boxes = layout.to_boxes(side.numbers)
            resizes = resizes_by_vote(sample, index, boxes) if sample.is_pair else []
            if layout is side.given.layout or np.mean(side.flaws.any) > 0.1:
                resizes += resizes_by_reach(boxes)
            yield from (BoxReading(layout, resize=resize) for resize in resizes)
