"""Coordinates counted from 1 rather than 0, or the reverse.

Detectors are often a pixel or two off their labels, so the firmer sign is at the frame: the boxes
of cut-off objects all end exactly one pixel outside it.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import centres
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Sample
from detaudit.checks.subjects import table_of
from detaudit.wording import counted

_ROUNDING = 0.06
_FEWEST_EDGES, _ENOUGH_EDGES = 3, 10
_FEWEST_PAIRS = 30
_SCANNED = 10_000


def offset_rival(sample: Sample) -> Rival | None:
    offset = _offset_from_labels(sample)
    found = []
    for index, origin in product(range(len(sample.sides)), (1, -1)):
        at_one, stray, pushed_out = _edges(sample, index, origin)
        by_edges = bool(at_one >= max(_FEWEST_EDGES, 1.5 * stray, 5 * pushed_out))
        signed = offset * (origin if index else -origin)
        by_labels = bool((np.abs(signed - 1) <= 0.35).all() and pushed_out <= max(2, stray))
        if not (by_edges or by_labels):
            continue
        evidence = [
            f"{counted(at_one, 'box edge')} no longer lie one pixel outside the picture"
        ] * by_edges
        evidence += ["matching boxes are no longer a pixel apart"] * by_labels
        is_sure = (
            by_edges
            and at_one >= max(_ENOUGH_EDGES, 3 * stray)
            and not (np.abs(signed) < 0.3).all()
        )
        side = sample.sides[index]
        rival = Rival(
            (side.subject,),
            replace(side.given, origin=origin),
            Confidence.SURE if is_sure else Confidence.POSSIBLE,
            tuple(evidence),
            is_harmless=True,
            other_side=None
            if by_edges or not index or _edges(sample, 0, -origin)[2] > 2
            else sample.sides[0].subject,
        )
        found.append(((by_edges, by_labels, index), rival))
    return max(found, key=lambda each: each[0])[1] if found else None


def _edges(sample: Sample, index: int, origin: int) -> tuple[int, int, int]:
    """Box edges that are one pixel out, that are otherwise on or over that border, and that
    moving back would push over the opposite one."""
    table = table_of(sample.sides[index].subject.find(sample.dataset))
    scanned = slice(None, None, 1 + len(table) // _SCANNED)
    box, frame = table.box[scanned], sample.dataset.images.frame.take(table.image[scanned], axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        near, far = box[:, :2], np.where(frame > 0, frame - box[:, :2] - box[:, 2:], np.nan)
    ahead, behind = (far, near) if origin > 0 else (near, far)
    at_one = np.count_nonzero(np.abs(ahead + 1) < _ROUNDING)
    stray = (
        np.count_nonzero(ahead < -1 - _ROUNDING) + np.count_nonzero(np.abs(ahead) < _ROUNDING) // 2
    )
    return at_one, stray, np.count_nonzero(np.abs(behind) < _ROUNDING)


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
