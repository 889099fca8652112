"""Coordinates counted from 1 rather than 0, or the reverse.

Detectors are often a pixel or two off their labels, so the firmer sign is at the frame: the boxes
of cut-off objects all end exactly one pixel outside it, or all stop two pixels short of it.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import centres
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Sample
from detaudit.checks.subjects import table_of

_ROUNDING = 0.06
_FEWEST_EDGES, _ENOUGH_EDGES = 3, 10
_FEWEST_PAIRS = 30
_SLACK = 0.35
_SCANNED = 10_000


class _Edges(NamedTuple):
    """Counts of box edges, for one direction of offset."""

    one_out: int
    stray: int
    """On that border or well over it, which the offset does not explain."""
    pushed_out: int
    """On the opposite border, which undoing the offset would cross."""
    held_back: int
    """Two pixels inside that border if none is nearer, as no way of counting pixels explains."""
    one_short: int
    """One pixel inside it if none is nearer. Labelling tools do that, but a detector clips at 0."""


def offset_rival(sample: Sample) -> Rival | None:
    offset = _offset_from_labels(sample)
    trials = product(reversed(range(len(sample.sides))), (1, -1))
    rivals = list(filter(None, (_rival(sample, index, origin, offset) for index, origin in trials)))
    best = max(rivals, key=lambda each: (each.confidence, len(each.evidence)), default=None)
    if best and sum(each.reading == best.reading for each in rivals) == 2:
        return replace(best, subjects=sample.subjects)
    return best


def _rival(sample: Sample, index: int, origin: int, offset: Floats) -> Rival | None:
    one_out, stray, pushed_out, held_back, one_short = _edges(sample, index, origin)
    ahead = offset * (origin if index else -origin)
    by_edges = one_out >= max(_FEWEST_EDGES, 1.5 * stray, 5 * pushed_out)
    by_labels = (np.abs(ahead - 1) <= _SLACK).all() and pushed_out <= max(2, stray)
    by_gap = held_back >= _ENOUGH_EDGES and one_out >= _FEWEST_EDGES
    by_start = origin > 0 and one_short >= _ENOUGH_EDGES and _should_reach_zero(sample, index)
    if not (by_edges or by_labels or by_gap or by_start):
        return None
    facts = {
        f"{one_out:,} box edges no longer lie one pixel outside the picture": by_edges,
        "matching boxes are no longer a pixel apart": by_labels,
        f"{held_back:,} box edges no longer stop two pixels short of the border": by_gap,
        f"{one_short:,} box edges no longer start one pixel inside the picture": by_start,
    }
    is_aligned = (np.abs(ahead) < _SLACK).all()
    is_sure = by_edges and one_out >= max(_ENOUGH_EDGES, 3 * stray) and not is_aligned
    is_own_fault = by_edges or by_gap or by_start
    is_side_open = index and not is_own_fault and _edges(sample, 0, -origin).pushed_out <= 2
    return Rival(
        (sample.subjects[index],),
        replace(sample.sides[index].given, origin=origin),
        Confidence.SURE if is_sure else Confidence.POSSIBLE,
        tuple(fact for fact, holds in facts.items() if holds),
        is_harmless=True,
        other_side=sample.subjects[0] if is_side_open else None,
    )


def _should_reach_zero(sample: Sample, index: int) -> bool:
    """Whether this is a run, and its labels are seen to count pixels from 0."""
    is_run = index > 0 and sample.subjects[index].is_run
    return is_run and bool((sample.given[0][:, :2] < 1 - _ROUNDING).any())


def _edges(sample: Sample, index: int, origin: int) -> _Edges:
    table = table_of(sample.subjects[index].find(sample.dataset))
    scanned = slice(None, None, 1 + len(table) // _SCANNED)
    box, frame = table.box[scanned], sample.dataset.images.frame.take(table.image[scanned], axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        near, far = box[:, :2], np.where(frame > 0, frame - box[:, :2] - box[:, 2:], np.nan)
    ahead, behind = (far, near) if origin > 0 else (near, far)

    def at(gaps: Floats, gap: float) -> int:
        return int(np.count_nonzero(np.abs(gaps - gap) < _ROUNDING))

    # Labels that already ended a pixel out are then two out, but they are the fewer.
    one_out, two_out = at(ahead, -1), at(ahead, -2)
    beyond = int(np.count_nonzero(ahead < -1 - _ROUNDING)) - two_out * (two_out < one_out)
    held_back, one_short = (
        0 if (behind < gap - _ROUNDING).any() else at(behind, gap) for gap in (2, 1)
    )
    return _Edges(one_out, beyond + at(ahead, 0) // 2, at(behind, 0), held_back, one_short)


def _offset_from_labels(sample: Sample) -> Floats:
    """How far the probes lie from their labels in x and y; NaN unless it is known well."""
    iou, label = sample.given_overlaps
    rows = iou >= 0.6
    if np.count_nonzero(rows) >= _FEWEST_PAIRS:
        offsets = centres(sample.given[1][rows]) - centres(sample.given[0][label[rows]])
        low, median, high = np.quantile(offsets, [0.25, 0.5, 0.75], axis=0)
        if ((high - low) / np.sqrt(len(offsets)) <= 0.25).all():
            return np.asarray(median)
    return np.full(2, np.nan)
