"""How the rates, the count per image and the truth of the scores vary with the threshold."""

from typing import NamedTuple

import numpy as np

from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats, Ints
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT
from detaudit.evaluation.sweep import Sweep

_REFERENCE_RATES = np.logspace(-2, 0, 9)
_LEAST_MISS_RATE = 1e-10
CALIBRATION_BINS = 10


class ScoreCurves(NamedTuple):
    """One entry per threshold, falling."""

    score: Floats
    precision: Floats
    recall: Floats
    f1: Floats
    false_alarms_per_image: Floats


class CountingError(NamedTuple):
    """Of (predictions that count − labels) per image; one entry per threshold, falling."""

    score: Floats
    mean_absolute: Floats
    bias: Floats


class Calibration(NamedTuple):
    """One entry per bin that holds predictions."""

    rows: list[Ints]
    mean_score: Floats
    precision: Floats
    error: float
    """The detection expected calibration error (D-ECE), all classes pooled."""


def score_curves(part: Sliced, points: int = 400) -> ScoreCurves:
    """Exact at each threshold that it gives; they are chosen to follow hits and false alarms."""
    sweep = part.sweep
    levels = _telling_levels(sweep, points)
    hits, false_alarms = sweep.hits[levels], sweep.false_alarms[levels]
    with np.errstate(invalid="ignore", divide="ignore"):
        return ScoreCurves(
            sweep.score[levels],
            hits / (hits + false_alarms),
            hits / np.float64(sweep.labels),
            2 * hits / (hits + false_alarms + sweep.labels),
            false_alarms / np.float64(np.count_nonzero(part.images)),
        )


def log_average_miss_rate(part: Sliced) -> float | None:
    """The geometric mean of the miss rate at nine rates from 0.01 to 1 false alarm per image."""
    sweep = part.sweep
    if not sweep.labels or not part.result.run.scored:
        return None
    budgets = _REFERENCE_RATES * np.count_nonzero(part.images)
    allowed = np.searchsorted(sweep.false_alarms, budgets.round(9), side="right")
    miss_rate = 1 - np.r_[0, sweep.hits][allowed] / sweep.labels
    if not miss_rate.any():
        return 0.0
    return float(np.exp(np.log(np.maximum(miss_rate, _LEAST_MISS_RATE)).mean()))


def count_errors(part: Sliced) -> Ints:
    """Per image of the slice: predictions that count, less labels."""
    _, false_alarms, misses = part.counts_per_image[part.images].T
    errors: Ints = false_alarms - misses
    return errors


def counting_error(part: Sliced, points: int = 60) -> CountingError:
    result, score = part.result, part.sweep.score[_telling_levels(part.sweep, points)]
    rows = _judged(part, result.ranking.by_score)
    stops = np.searchsorted(-result.predictions.score[rows], -score, side="right")
    error, images = -part.required_per_image, max(np.count_nonzero(part.images), 1)
    figures = np.empty((2, len(score)))
    for level, added in enumerate(np.split(result.predictions.image[rows], stops)[:-1]):
        error += np.bincount(added, minlength=len(error))
        figures[:, level] = np.abs(error).sum() / images, error.sum() / images
    return CountingError(score, *figures)


def calibration(part: Sliced, cutoff: float | None = None) -> Calibration | None:
    """Of the predictions at or above `cutoff`, by default those that count.

    None when there are none, or when the scores are not probabilities.
    """
    result = part.result
    scores = result.predictions.score
    if not result.run.scored or not 0 <= scores.min(initial=0) <= scores.max(initial=0) <= 1:
        return None
    rows = _judged(part, np.flatnonzero(result.above_score if cutoff is None else scores >= cutoff))
    rows = rows[part.required_per_class[result.predictions.class_[rows]] > 0]
    if not len(rows):
        return None
    bin_ = np.searchsorted(np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS, scores[rows])
    members = [inside for index in range(CALIBRATION_BINS) if len(inside := rows[bin_ == index])]
    mean_score = np.array([scores[inside].mean() for inside in members])
    precision = np.array([np.mean(result.match.outcome[inside] == HIT) for inside in members])
    error = np.average(np.abs(mean_score - precision), weights=list(map(len, members)))
    return Calibration(members, mean_score, precision, float(error))


def score_figures(part: Sliced) -> dict[str, float | None]:
    """The one-number summaries. All but the first depend on the threshold in force."""
    errors, calibrated = count_errors(part), calibration(part)
    return {
        "log_average_miss_rate": log_average_miss_rate(part),
        "count_error": float(np.abs(errors).mean()) if len(errors) else None,
        "count_bias": float(errors.mean()) if len(errors) else None,
        "calibration_error": calibrated.error if calibrated else None,
    }


def _judged(part: Sliced, rows: Ints) -> Ints:
    """Those of the rows that are hits or false alarms of the slice, at some threshold."""
    return rows[(part.predictions & (part.result.match.outcome <= FALSE_ALARM)).take(rows)]


def _telling_levels(sweep: Sweep, points: int) -> Ints:
    if not len(sweep.score) or not (sweep.hits[-1] + sweep.false_alarms[-1]):
        return np.empty(0, np.intp)
    levels = []
    for counts, spacing in ((sweep.hits, np.linspace), (sweep.false_alarms, np.geomspace)):
        if counts[-1]:
            wanted = spacing(1, counts[-1], points // 2).round().astype(counts.dtype)
            levels.append(np.searchsorted(counts, wanted))
    return np.unique(np.concatenate(levels))
