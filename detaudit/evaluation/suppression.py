"""Non-maximum suppression, hard and soft, over a run's own overlaps."""

import heapq
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.grouping import group_by
from detaudit.boxes.kernel import kernel
from detaudit.boxes.overlap import Overlaps, find_overlaps
from detaudit.boxes.tables import Predictions
from detaudit.evaluation.ranking import Ranking
from detaudit.evaluation.settings import Nms, NmsMethod
from detaudit.exceptions import InputError

SOFT_SIGMA = 0.5
SOFT_FLOOR = 0.001
_FEWEST_TO_TELL = 20
_USUAL_LOWEST_IOU = 0.25  # slighter overlaps are far more numerous, so are listed only on demand


class Survivors(NamedTuple):
    ranking: Ranking
    """Soft-NMS changes scores, and so the ranking."""
    suppressor: Ints
    """Per prediction: the row that removed it, or -1."""


class EarlierNms(NamedTuple):
    """The sign of an NMS that a run went through before it was saved."""

    iou: float
    exceptions: int
    """Pairs that overlap by more, as when boxes were clipped to the frame afterwards."""


class Suppression:
    def __init__(self, ranking: Ranking) -> None:
        self.ranking = ranking
        self._overlaps: dict[tuple[bool, float], Overlaps] = {}

    def overlaps(self, *, agnostic: bool = False, above: float = _USUAL_LOWEST_IOU) -> Overlaps:
        """A list of prediction pairs that holds at least all those with an IoU above `above`."""
        floor = _USUAL_LOWEST_IOU if above >= _USUAL_LOWEST_IOU else 0.0
        if (agnostic, floor) not in self._overlaps:
            table = self.ranking.predictions if agnostic else self._rivals()
            rows = self.ranking.by_image.rows
            self._overlaps[agnostic, floor] = find_overlaps(table, table, rows=rows, at_least=floor)
        return self._overlaps[agnostic, floor]

    def _rivals(self) -> Predictions:
        """Each class of each image as an image of its own, so that no others are looked at."""
        table = self.ranking.predictions
        rows = group_by(table.image, len(self.ranking.images), self.ranking.by_class.rows).rows
        image, class_ = table.image.take(rows), table.class_.take(rows)
        group = np.zeros(len(rows), np.int32)
        is_new = (image[1:] != image[:-1]) | (class_[1:] != class_[:-1])
        # Left to cast the column itself, cumsum would hold the GIL and stall the window.
        group[rows[1:]] = is_new.astype(np.int32).cumsum(dtype=np.int32)
        return replace(table, image=group)

    def apply(self, nms: Nms) -> Survivors:
        predictions = self.ranking.predictions
        gaussian = nms.method is NmsMethod.GAUSSIAN
        threshold = 0.0 if gaussian else nms.iou
        pairs = self.overlaps(agnostic=nms.agnostic, above=threshold)
        columns = pairs.rows, pairs.start, pairs.other, pairs.iou
        suppressor = np.full(len(predictions), -1, np.int32)
        if nms.method is NmsMethod.HARD:
            _suppress(*columns, threshold, suppressor)
            return Survivors(self.ranking, suppressor)
        if predictions.score.min(initial=0) < 0:
            raise InputError(
                "Soft-NMS multiplies scores, and this run has negative ones", remedy="Use hard NMS."
            )
        score = predictions.score.copy()
        _decay(*columns, predictions.image, threshold, gaussian, score, suppressor)
        rescored = replace(predictions, score=score)
        return Survivors(Ranking(rescored, self.ranking.images, self.ranking.classes), suppressor)

    def earlier(self, agnostic: bool = False) -> EarlierNms | None:
        """The NMS IoU above which nothing changes, or next to nothing; None for a raw run."""
        overlap = self.overlaps(agnostic=agnostic).iou
        if len(self.ranking.predictions) < _FEWEST_TO_TELL:
            return None
        highest = float(overlap.max(initial=_USUAL_LOWEST_IOU))
        for level in np.arange(6, 17) / 20:
            edge = level + 0.002  # saved coordinates are rounded
            near, above, far = (
                int(np.count_nonzero(overlap > bound)) // 2
                for bound in (edge - 0.05, edge, edge + 0.05)
            )
            is_cliff = near - above >= max(20, 5 * (above - far), 3 * above)
            if above and is_cliff:
                return EarlierNms(float(level), above)
        return EarlierNms(highest, 0) if highest < 0.85 else None


@kernel
def _suppress(
    rows: Ints, start: Ints, other: Ints, iou: Floats, threshold: float, suppressor: Ints
) -> None:
    for position, row in enumerate(rows):
        if suppressor[row] >= 0:
            continue
        for pair in range(start[position], start[position + 1]):
            if iou[pair] <= threshold:
                break
            if suppressor[other[pair]] < 0:
                suppressor[other[pair]] = row


@kernel
def _decay(
    rows: Ints,
    start: Ints,
    other: Ints,
    iou: Floats,
    image: Ints,
    threshold: float,
    gaussian: bool,
    score: Floats,
    suppressor: Ints,
) -> None:
    settled = np.zeros(len(score), np.bool_)
    first = 0
    while first < len(rows):
        stop = first
        while stop < len(rows) and image[rows[stop]] == image[rows[first]]:
            stop += 1
        waiting = [(-score[rows[position]], position) for position in range(first, stop)]
        heapq.heapify(waiting)
        while waiting:
            queued_score, position = heapq.heappop(waiting)
            row = rows[position]
            if settled[row]:
                continue
            if -queued_score != score[row]:
                heapq.heappush(waiting, (-score[row], position))
                continue
            settled[row] = True
            for pair in range(start[position], start[position + 1]):
                rival, overlap = other[pair], iou[pair]
                if settled[rival] or overlap <= threshold:
                    continue
                score[rival] *= math.exp(-(overlap**2) / SOFT_SIGMA) if gaussian else 1 - overlap
                if score[rival] < SOFT_FLOOR:
                    settled[rival], suppressor[rival] = True, row
        first = stop
