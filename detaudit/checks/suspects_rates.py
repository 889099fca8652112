"""How often something happens, estimated from the data at hand."""

from collections.abc import Sequence

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask

_KNOTS = 48
_PRIOR_WEIGHT = 4  # predictions' worth of belief that the best scores are the hits
_NEWTON_STEPS = 6
_CONTEXT_RIDGE, _CLASS_RIDGE = 15.0, 3.0


def calibrate(score: Floats, hit: Mask, *, telling: Mask, labels: int) -> Floats:
    """Turn falling scores on any scale into hit rates, strictly between 0 and 1.

    Only the order of the scores matters, and only the `telling` predictions are counted.
    """
    if not len(score):
        return score
    counted = np.concatenate([[0], np.cumsum(telling)])
    tie_edges = np.concatenate([[0], np.flatnonzero(np.diff(score)) + 1, [len(score)]])
    ranks = counted[tie_edges]
    hits = np.concatenate([[0], np.cumsum(hit)])[tie_edges]

    scale = max(labels, 1)
    knots = scale * np.sinh(np.linspace(0, np.arcsinh(max(ranks[-1], 1) / scale), _KNOTS))
    reach = 0.08 * (knots + scale) + 5
    low, high = (knots - reach).clip(0), (knots + reach).clip(None, ranks[-1])
    prior = 0.98 / (1 + (knots / scale) ** 3)
    found = np.interp(high, ranks, hits) - np.interp(low, ranks, hits)
    rate = (found + _PRIOR_WEIGHT * prior) / (high - low + _PRIOR_WEIGHT)
    falling = (np.minimum.accumulate(rate) + np.maximum.accumulate(rate[::-1])[::-1]) / 2
    # Where the rate is level, the run's own order still holds.
    falling *= 1 - 0.02 * knots / (knots + scale)
    return np.repeat(np.interp((ranks[:-1] + ranks[1:]) / 2, knots, falling), np.diff(tie_edges))


def usual_rate(
    symptom: Floats, context: Sequence[Floats], class_: Ints, expected: Floats | None = None
) -> Floats:
    """Per box: the mean `symptom` (0 to 1) among boxes of its class and context.

    A ridge logistic regression, so that with few boxes the answer stays near `expected`, which
    is by default the mean over all of them.
    """
    if not len(symptom):
        return symptom
    if expected is None:
        expected = np.full(len(symptom), (symptom.sum() + 0.1) / (len(symptom) + 2))
    features = np.array([np.ones(len(symptom)), *(column - column.mean() for column in context)])
    weights, offsets = np.zeros(len(features)), np.zeros(class_.max() + 1)
    ridge = _CONTEXT_RIDGE * np.eye(len(weights))
    start, rate = logit(expected), expected
    for _ in range(_NEWTON_STEPS):
        curvature = (features * (rate * (1 - rate))) @ features.T + ridge
        slope = features @ (symptom - rate) - ridge @ weights
        weights += np.linalg.solve(curvature, slope).clip(-1, 1)
        shared = start + weights @ features
        rate = sigmoid(shared + offsets[class_])
        slope = np.bincount(class_, symptom - rate) - _CLASS_RIDGE * offsets
        offsets += (slope / (np.bincount(class_, rate * (1 - rate)) + _CLASS_RIDGE)).clip(-1, 1)
        rate = sigmoid(shared + offsets[class_])
    return rate


def logit(share: Floats) -> Floats:
    return np.log(share / (1 - share))


def sigmoid(logit: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logit / 2)
