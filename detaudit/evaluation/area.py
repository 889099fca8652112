"""The area under a precision-recall curve, under each published rule."""

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.kernel import kernel
from detaudit.evaluation.protocols import AreaRule

# Not i / 100: ten of these points lie one bit higher, and pycocotools uses them.
RECALL_GRID = np.linspace(0, 1, 101)
_TENTHS = np.arange(11) / 10


@kernel
def area_under(
    hits: Floats, false_alarms: Floats, all_false_alarms: float, labels: float, rule: int
) -> float:
    """AP from the running counts at each hit, best first. Counts may be weighted.

    The envelope changes only at hits, so nothing else is needed. NaN without labels.
    """
    if labels == 0:
        return np.nan
    if len(hits) == 0:
        return 0.0
    grid = _TENTHS if rule == AreaRule.POINTS_11 else RECALL_GRID
    trapezoid = rule >= AreaRule.TRAPEZOID
    reached = hits[-1] / labels
    total = envelope = 0.0

    point = len(grid) - 1
    while point >= 0 and (grid[point] > reached or (trapezoid and grid[point] == reached)):
        if rule == AreaRule.TRAPEZOID_TO_ONE and grid[point] < 1:
            total += hits[-1] / (hits[-1] + all_false_alarms) * (1 - grid[point]) / (1 - reached)
        point -= 1

    for index in range(len(hits) - 1, -1, -1):
        envelope = max(envelope, hits[index] / (hits[index] + false_alarms[index]))
        before = hits[index - 1] / labels if index else 0.0
        if rule == AreaRule.ALL_POINTS:
            total += envelope * (hits[index] / labels - before)
            continue
        while point >= 0 and (
            grid[point] > before or index == 0 or (trapezoid and grid[point] == before)
        ):
            total += envelope
            point -= 1

    if rule == AreaRule.ALL_POINTS:
        return total
    return (total - envelope / 2) / (len(grid) - 1) if trapezoid else total / len(grid)
