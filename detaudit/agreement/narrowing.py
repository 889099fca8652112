"""A study within a slice.

Objects are kept or dropped whole: one is in the slice if any annotator's box of it is. Cutting
boxes one by one would turn a pair that straddles a size limit into a miss.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detaudit.agreement.comparisons import SAME_OBJECT_IOU
from detaudit.agreement.panel import Panel
from detaudit.agreement.units import build_units
from detaudit.analysis.slices import Slice, members_of
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.overlap import find_overlaps


class Narrowing:
    def __init__(self, dataset: Dataset, annotators: Sequence[LabelSet], slice_: Slice) -> None:
        self._members = [members_of(dataset, slice_, label_set=one.name) for one in annotators]
        self._images = np.any([members.images for members in self._members], axis=0)
        panel = Panel(dataset, annotators, self._images)
        boxes, units = panel.boxes, build_units(panel, SAME_OBJECT_IOU)
        inside = np.zeros(len(boxes), bool)
        for rater, (one, members) in enumerate(zip(annotators, self._members, strict=True)):
            own = boxes.rater == rater
            inside[own] = members.labels[one.labels.rows_of(boxes.label_id[own])]
        self._kept = kept = boxes[np.isin(units.unit, units.unit[inside])]
        self.annotators = [
            replace(
                one,
                labels=one.labels[np.isin(one.labels.id, kept.label_id[kept.rater == rater])],
                covered=one.covered & self._images,
            )
            for rater, one in enumerate(annotators)
        ]

    def beside(self, label_set: LabelSet) -> LabelSet:
        """Of a run or gold set: the boxes in the slice, and those on the annotators' objects."""
        labels = label_set.labels
        inside = self._members[0].boxes(labels).copy()
        inside[find_overlaps(labels, self._kept, at_least=SAME_OBJECT_IOU).rows] = True
        return replace(label_set, labels=labels[inside], covered=label_set.covered & self._images)
