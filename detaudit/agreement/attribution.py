"""Whose error a difference between two raters is.

Two raters cannot be told apart, but three can: a pair's variance is the sum of its raters'.
"""

from typing import NamedTuple

import numpy as np

from detaudit.agreement.blunders import find_blunders
from detaudit.agreement.differences import Differences
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import corners, sizes

_PULL_TO_EQUAL = 3.0  # worth this many pairs of boxes
_LEAST_SHARE = 0.02  # of the average rater's error
_NEGLIGIBLE = 0.01


class LabelErrors(NamedTuple):
    """A weighted sample of how each rater's labels stand to the true objects."""

    rater: Ints
    class_: Ints
    size: Floats
    weight: Floats
    is_hit: Mask
    """False for an object that was missed, invented or given the wrong class."""
    overlap: Floats
    """Of a hit: the IoU of label and object."""

    def where(self, rows: Mask) -> "LabelErrors":
        return LabelErrors._make(column[rows] for column in self)


def attribute_errors(differences: Differences, variance: float = 1.0) -> LabelErrors:
    """`variance` scales every rater's edge errors, as taking the median of several does."""
    boxes = differences.panel.boxes
    parts = [*_hit_errors(differences, variance), *_stray_errors(differences)]
    box, rater, size, share, overlap = map(np.concatenate, zip(*parts, strict=True))
    weight = differences.weight[box] * share
    return LabelErrors(rater, boxes.class_[box], size, weight, overlap >= 0, overlap)


_Part = tuple[Ints, Ints, Floats, Floats, Floats]


def _hit_errors(differences: Differences, variance: float) -> list[_Part]:
    panel, first, second = differences.panel, differences.first, differences.second
    if not len(first):
        return []
    one, other = panel.boxes.rater[first], panel.boxes.rater[second]
    log_square = _log_squares(differences)
    pair, ends = _rater_pairs(one, other, len(panel.names))
    count = np.bincount(pair)
    typical = np.bincount(pair, log_square) / count
    own = _split(ends, np.exp(typical), count, len(panel.names))
    blunders = find_blunders(
        log_square - np.log(own[one] + own[other]),
        2 / panel.finishers[panel.boxes.image[first]],
    )

    blunder = np.where(blunders.chance > _NEGLIGIBLE, blunders.chance, 0.0)
    parts = []
    for chance, odds in (
        (1 - blunder, 1.0),
        (blunder / 2, blunders.factor),
        (blunder / 2, 1 / blunders.factor),
    ):
        hits = np.flatnonzero(chance)
        mine = odds * own[one[hits]]
        share = mine / (mine + own[other[hits]])
        for box, rater, signed in ((first, one, share), (second, other, share - 1)):
            overlap = differences.overlap_with_truth(variance * signed, hits)
            parts.append((box[hits], rater[hits], differences.size[hits], chance[hits], overlap))
    return parts


def _stray_errors(differences: Differences) -> list[_Part]:
    """A stray is one rater's invention or the other's oversight, by their records elsewhere."""
    panel, box = differences.panel, differences.stray
    rater, other = panel.boxes.rater[box], differences.stray_other
    pair, ends = _rater_pairs(
        np.r_[rater, panel.boxes.rater[differences.first]],
        np.r_[other, panel.boxes.rater[differences.second]],
        len(panel.names),
    )
    strays = np.bincount(pair[: len(box)], minlength=ends.shape[1])
    count = 2 * np.bincount(pair) - strays
    own = _split(ends, (strays + 1) / (count + 1), strays + 1, len(panel.names))
    share = own[rater] / (own[rater] + own[other])
    size, no_overlap = sizes(panel.boxes.box)[box], np.full(len(box), -1.0)
    return [(box, rater, size, share, no_overlap), (box, other, size, 1 - share, no_overlap)]


def _log_squares(differences: Differences) -> Floats:
    """The logarithm of each hit's squared relative difference, less the trend with size."""
    relative = corners(differences.gap) / np.tile(differences.middle[:, 2:], 2)
    square = np.einsum("ij,ij->i", relative, relative)
    log_square = np.log(np.maximum(square, 0.01 * square.mean() + 1e-12))
    log_size = np.log(differences.size)
    terms = np.vander(log_size - log_size.mean(), 3)
    trend = np.linalg.lstsq(terms.T @ terms, terms.T @ log_square)[0]
    return np.asarray(log_square - terms @ trend)


def _rater_pairs(one: Ints, other: Ints, raters: int) -> tuple[Ints, Ints]:
    """Each row's pair of raters, and the two raters of each pair as (2, pairs)."""
    code = np.minimum(one, other) * raters + np.maximum(one, other)
    occurs = np.bincount(code) > 0
    return (np.cumsum(occurs) - 1)[code], np.array(np.divmod(np.flatnonzero(occurs), raters))


def _split(ends: Ints, total: Floats, count: Ints, raters: int) -> Floats:
    """Each rater's part, such that a pair's two parts add up to about its `total`."""
    if not len(total):
        return np.ones(raters)
    equal = np.exp(np.average(np.log(total), weights=count)) / 2
    trust, pull = count / total**2, _PULL_TO_EQUAL / (2 * equal) ** 2
    normal, wanted = pull * np.eye(raters), np.full(raters, pull * equal)
    for rater in ends:
        np.add.at(wanted, rater, trust * total)
        for partner in ends:
            np.add.at(normal, (rater, partner), trust)
    return np.asarray(np.maximum(np.linalg.solve(normal, wanted), _LEAST_SHARE * equal))
