"""Which predictions take part in matching, after NMS, caps and the labels' coverage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import areas_in_parts
from detaudit.boxes.dataset import Federation, LabelSet
from detaudit.boxes.kernel import kernel
from detaudit.boxes.tables import Predictions
from detaudit.evaluation.outcomes import (
    CAPPED,
    FALSE_ALARM,
    IGNORED,
    SUPPRESSED,
    UNSCORED,
    Outcomes,
)
from detaudit.evaluation.protocols import Protocol
from detaudit.evaluation.ranking import Ranking


@dataclass(frozen=True, eq=False)
class Selection:
    ranking: Ranking
    unmatched: Outcomes
    """Each prediction's outcome unless it finds a label. Only FALSE_ALARM and IGNORED may look."""
    suppressor: Ints | None
    """With NMS, per prediction: the row that removed it, or -1."""

    @cached_property
    def depth(self) -> NDArray[np.uint16]:
        """How many better predictions of its class take part in the same image."""
        return _depths(self.ranking, self.unmatched, per_class=True)


def select(
    ranking: Ranking, suppressor: Ints | None, label_set: LabelSet, protocol: Protocol
) -> Selection:
    predictions = ranking.predictions
    unmatched = np.full(len(predictions), FALSE_ALARM)
    if np.isfinite(protocol.area_limits[0]):
        for part, area in areas_in_parts(predictions.box):
            unmatched[part][~within(area, *protocol.area_limits)] = IGNORED
    if suppressor is not None:
        np.maximum(unmatched, (suppressor >= 0) * SUPPRESSED, out=unmatched)
    largest_image = np.diff(ranking.by_image.start).max(initial=0)
    for cap, per_class in (
        (protocol.cap_per_image, False),
        (protocol.cap_per_class, True),
    ):
        if cap is not None and largest_image > cap:
            unmatched[_depths(ranking, unmatched, per_class=per_class) >= cap] = CAPPED
    if protocol.federated and label_set.federation is not None:
        _apply_federation(unmatched, predictions, label_set, label_set.federation)
    if not label_set.covered.all():
        unmatched[~label_set.covered[predictions.image]] = UNSCORED
    return Selection(ranking, unmatched, suppressor)


def within(area: Floats, lowest: float, highest: float) -> Mask:
    """Both ends count. An area that is not a number is never ruled out."""
    return ~((area < lowest) | (area > highest))


def _apply_federation(
    unmatched: Outcomes, predictions: Predictions, label_set: LabelSet, federation: Federation
) -> None:
    def pack(image: Ints, class_: Ints) -> Ints:
        return (image.astype(np.int64) << 32) + class_

    predicted = pack(predictions.image, predictions.class_)
    labelled = pack(label_set.labels.image, label_set.labels.class_)
    looked_for = np.isin(predicted, np.concatenate([labelled, pack(*federation.absent.T)]))
    incomplete = np.isin(predicted, pack(*federation.incomplete.T))
    unmatched[incomplete & (unmatched == FALSE_ALARM)] = IGNORED
    unmatched[~looked_for & (unmatched <= IGNORED)] = UNSCORED


def _depths(ranking: Ranking, unmatched: Outcomes, *, per_class: bool) -> NDArray[np.uint16]:
    predictions = ranking.predictions
    class_ = predictions.class_ if per_class else np.zeros_like(predictions.class_)
    depth = np.zeros(len(predictions), np.uint16)
    _count_down_images(*ranking.by_image, class_, ranking.classes, unmatched, depth)
    return depth


@kernel
def _count_down_images(
    rows: Ints, start: Ints, class_: Ints, classes: int, unmatched: Outcomes, depth: Ints
) -> None:
    seen = np.zeros(classes, np.int64)
    for image in range(len(start) - 1):
        for row in rows[start[image] : start[image + 1]]:
            takes_part = unmatched[row] <= IGNORED
            depth[row] = min(seen[class_[row]], 65535) * takes_part
            seen[class_[row]] += takes_part
        for row in rows[start[image] : start[image + 1]]:
            seen[class_[row]] = 0
