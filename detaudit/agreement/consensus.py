"""One label set from several annotators' work.

A disputed object enters it as an ignored label that carries the annotators' offers. So the set
can be scored against at any time, and settling a dispute is an ordinary edit of one label.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from detaudit.agreement.panel import Panel
from detaudit.agreement.units import build_units
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import Convention, corners
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.grouping import group_by, stable_order
from detaudit.boxes.overlap import iou
from detaudit.boxes.tables import LabelKind, Labels
from detaudit.exceptions import InputError

UNIT_IOU, CLOSE_IOU = 0.25, 0.5
DISPUTE = "dispute"
"""The key in a label's `extra`."""


class Reason(StrEnum):
    EXISTENCE = "existence"
    """No more than half of the image's annotators drew it."""
    CLASS = "class"
    LOCATION = "location"
    """A box overlaps the median by less than `CLOSE_IOU`."""


def build_consensus(dataset: Dataset, annotators: Sequence[LabelSet], name: str) -> LabelSet:
    """Covers the images that at least two of the annotators finished."""
    panel = Panel(dataset, annotators)
    if not len(panel.images):
        raise InputError("No image was finished by two annotators, so there is no consensus")
    rows = np.flatnonzero(panel.has_area)
    boxes = panel.boxes[rows]
    unit = np.unique(build_units(panel, UNIT_IOU).unit[rows], return_inverse=True)[1]
    votes = np.bincount(unit)
    members = group_by(unit, len(votes), np.argsort(boxes.rater, kind="stable"))
    image = boxes.image[members.rows[members.start[:-1]]]
    box = Convention.XYXY.to_boxes(_medians(unit, votes, corners(boxes.box)))
    class_ = _pluralities(unit, boxes.class_, dataset.classes.name)

    def any_member(holds: Mask) -> Mask:
        return np.bincount(unit, holds, len(votes)) > 0

    reasons = {
        Reason.EXISTENCE: 2 * votes <= panel.finishers[image],
        Reason.CLASS: any_member(boxes.class_ != class_[unit]),
        Reason.LOCATION: any_member(iou(boxes.box, box[unit]) < CLOSE_IOU),
    }
    disputed = np.any(list(reasons.values()), axis=0)
    offers = [
        {"annotator": panel.names[rater], "class_": key, "box": place}
        for rater, key, place in zip(
            boxes.rater.tolist(), boxes.class_.tolist(), boxes.box.tolist(), strict=True
        )
    ]
    extra: list[dict[str, Any] | None] = [None] * len(votes)
    for key in np.flatnonzero(disputed).tolist():
        record = {
            "reasons": [reason.value for reason, holds in reasons.items() if holds[key]],
            "finishers": int(panel.finishers[image[key]]),
            "offers": [offers[row] for row in members.of(key)],
        }
        extra[key] = {DISPUTE: record}
    kind = np.where(disputed, LabelKind.IGNORED, LabelKind.OBJECT)
    source = {
        "format": "consensus",
        "consensus_of": list(panel.names),
        "agreed": int(np.count_nonzero(~disputed)),
        "disputed": int(np.count_nonzero(disputed)),
    }
    labels = Labels.of(image=image, class_=class_, box=box, kind=kind, extra=extra)
    return LabelSet(name, labels, panel.finishers > 0, source=source)


def _medians(unit: Ints, votes: Ints, edges: Floats) -> Floats:
    medians = np.empty((len(votes), edges.shape[1]))
    for column, values in enumerate(edges.T):
        rows, start = group_by(unit, len(votes), stable_order(values))
        lower, upper = rows[start[:-1] + (votes - 1) // 2], rows[start[:-1] + votes // 2]
        medians[:, column] = (values[lower] + values[upper]) / 2
    return medians


def _pluralities(unit: Ints, class_: Ints, names: Sequence[str]) -> Ints:
    """A tie goes to the class that is commoner overall, then to the first by name."""
    cells, votes = np.unique(unit.astype(np.int64) * len(names) + class_, return_counts=True)
    owner, choice = np.divmod(cells, max(len(names), 1))
    by_name = np.argsort(np.argsort(np.array(names, object)))
    order = np.lexsort((by_name[choice], -np.bincount(class_)[choice], -votes, owner))
    return np.asarray(choice[order[np.unique(owner[order], return_index=True)[1]]])
