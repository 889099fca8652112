"""A slice's precision-recall curve as it is drawn, with its band; and AP against Match IoU."""

from typing import NamedTuple

import numpy as np

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.intervals import CONFIDENCE
from detaudit.analysis.lanes import narrowed
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT

_BAND_RECALL = np.linspace(0, 1, 101)
_BAND_LEVELS = 100


class PrCurve(NamedTuple):
    """All classes of the slice ranked together, so that each point is one score threshold."""

    recall: Floats
    precision: Floats
    envelope: Floats
    precision_before: Floats
    score: Floats


class Band(NamedTuple):
    """The 95% range of the envelope's precision at each recall."""

    recall: Floats
    low: Floats
    high: Floats


def pr_curve(part: Sliced, points: int = 600) -> PrCurve:
    """At most `points` of its hits, evenly spread. A run without scores has none to show."""
    points = points if part.result.run.scored else 0
    curve = part.pooled_curves.curve()
    shown = np.linspace(0, len(curve.row) - 1, min(points, len(curve.row))).round().astype(int)
    columns = curve.recall, curve.precision, curve.envelope, curve.precision_before
    score = part.result.predictions.score[curve.row[shown]]
    recall, precision, envelope, before = (column[shown] for column in columns)
    return PrCurve(recall, precision, envelope, before, score)


def pr_band(part: Sliced, bootstrap: Bootstrap) -> Band | None:
    """From the resampled counts at a hundred of the curve's hits. None without any."""
    result, dependence = part.result, bootstrap.dependence
    rows = narrowed(result.ranking.pooled, part.predictions).rows
    outcome = result.match.outcome[rows]
    at_hits = np.flatnonzero(outcome == HIT)
    if not len(at_hits) or not result.run.scored:
        return None
    marks = np.unique(at_hits[np.linspace(0, len(at_hits) - 1, _BAND_LEVELS).round().astype(int)])
    level = np.searchsorted(marks, np.arange(marks[-1] + 1))
    unit = dependence.unit[result.predictions.image[rows[: len(level)]]].astype(np.intp)

    def resampled(kind: np.uint8) -> Floats:
        chosen = outcome[: len(level)] == kind
        cell = unit[chosen] * len(marks) + level[chosen]
        counts = np.bincount(cell, minlength=dependence.units * len(marks))
        return bootstrap.unit_totals(counts.reshape(-1, len(marks))).cumsum(axis=1)

    hits, false_alarms = resampled(HIT), resampled(FALSE_ALARM)
    labels = bootstrap.totals(part.required_per_image[:, None])
    drawn = labels[:, 0] > 0
    if not drawn.any():
        return None
    recall, precision = hits[drawn] / labels[drawn], hits / np.maximum(hits + false_alarms, 1)
    envelope = np.maximum.accumulate(precision[drawn, ::-1], axis=1)[:, ::-1]
    reached = (recall[:, None, :] < _BAND_RECALL[:, None]).sum(axis=2)
    sampled = np.take_along_axis(np.pad(envelope, ((0, 0), (0, 1))), reached, axis=1)
    low, high = np.quantile(sampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
    return Band(_BAND_RECALL[high > 0], low[high > 0], high[high > 0])


def ap_by_match_iou(part: Sliced) -> Floats:
    """At each of COCO's ten thresholds; NaN without labels."""
    table = part.average_precision
    defined = table[~np.isnan(table[:, 0])]
    return defined.mean(axis=0) if len(defined) else np.full(table.shape[1], np.nan)
