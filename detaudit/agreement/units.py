"""Grouping the raters' boxes into units: one object each, with at most one box per rater."""

from typing import NamedTuple

import numpy as np

from detaudit.agreement.panel import Panel
from detaudit.boxes.arrays import Ints
from detaudit.boxes.grouping import as_keys, stable_order
from detaudit.boxes.kernel import kernel
from detaudit.evaluation.matcher import HIGHEST_THRESHOLD


class Units(NamedTuple):
    unit: Ints
    """Per box of the panel."""
    image: Ints
    """Per unit."""


def build_units(panel: Panel, iou: float) -> Units:
    """Join boxes greedily: equal classes first, then by falling overlap, then by position."""
    pairs, boxes = panel.pairs, panel.boxes
    kept = np.flatnonzero(pairs.iou >= min(iou, HIGHEST_THRESHOLD))
    ranks = np.sort([panel.rank[pairs.first[kept]], panel.rank[pairs.second[kept]]], axis=0)
    kept = kept[np.argsort(ranks[0] * (len(boxes) + 1) + ranks[1], kind="stable")]
    kept = kept[stable_order(pairs.iou[kept], falling=True)]
    kept = np.r_[kept[pairs.same_class[kept]], kept[~pairs.same_class[kept]]]

    leader = np.arange(len(boxes), dtype=np.int32)
    ends = as_keys(pairs.first[kept]), as_keys(pairs.second[kept])
    _join(*ends, as_keys(boxes.rater), len(panel.names), leader)
    leads = leader == np.arange(len(boxes))
    return Units((np.cumsum(leads) - 1)[leader], boxes.image[leads])


@kernel
def _join(first: Ints, second: Ints, rater: Ints, raters: int, leader: Ints) -> None:
    """Each group is a chain that starts at its leader."""
    following = np.full(len(leader), -1, np.int32)
    met_in = np.full(raters, -1)
    for pair in range(len(first)):
        keeper = min(leader[first[pair]], leader[second[pair]])
        joiner = max(leader[first[pair]], leader[second[pair]])
        if keeper == joiner:
            continue
        row = last = keeper
        while row >= 0:
            met_in[rater[row]], last = pair, row
            row = following[row]
        row = joiner
        while row >= 0 and met_in[rater[row]] != pair:
            row = following[row]
        if row < 0:
            following[last] = row = joiner
            while row >= 0:
                leader[row] = keeper
                row = following[row]
