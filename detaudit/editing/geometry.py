"""Moving and resizing a box by its edges."""

import numpy as np

from detaudit.boxes.arrays import Floats, Mask

WHOLE_BOX = np.ones(4, bool)
"""Edges are left, top, right and bottom."""
SMALLEST_SIDE = 1.0


def edges_near(box: Floats, point: Floats, reach: float) -> Mask | None:
    """The edges that a drag from `point` would move: one, a corner's two, all, or None."""
    low, high = box[:2], box[:2] + box[2:]
    if ((point < low - reach) | (point > high + reach)).any():
        return None
    inward = np.minimum(reach, box[2:] / 4)  # a small box keeps a middle to be moved by
    edges = np.r_[point <= low + inward, point >= high - inward]
    return edges if edges.any() else WHOLE_BOX


def dragged(box: Floats, edges: Mask, step: Floats, frame: Floats) -> Floats:
    """No edge is pushed out of the frame, though one that is outside may stay there."""
    ends = np.r_[box[:2], box[:2] + box[2:]]
    lowest, highest = np.minimum(ends, 0), np.maximum(ends, np.tile(frame, 2))
    if edges.all():
        step = np.clip(step, (lowest - ends)[:2], (highest - ends)[2:])
        return np.concatenate([box[:2] + step, box[2:]])
    low, high = np.sort(np.clip(ends + np.tile(step, 2) * edges, lowest, highest).reshape(2, 2), 0)
    return np.concatenate([low, np.maximum(high - low, SMALLEST_SIDE)])


def spanned(first: Floats, second: Floats, frame: Floats) -> Floats:
    """The box between two points, within the frame, to a hundredth of a pixel."""
    low, high = np.sort(np.clip([first, second], 0, frame).round(2), axis=0)
    return np.concatenate([low, (high - low).round(2)])
