"""How two raters' boxes of one object differ: the raw material of a measured ceiling."""

from functools import cached_property

import numpy as np

from detaudit.agreement.comparisons import Comparisons
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import sizes
from detaudit.boxes.overlap import iou


class Differences:
    """A hit is a pair of boxes of one object and class. A stray is any other comparison.

    Weights make every image count like one labelling of it, however many raters finished it.
    """

    def __init__(self, comparisons: Comparisons) -> None:
        self.panel = panel = comparisons.panel
        pairs, boxes = panel.pairs, panel.boxes
        matching = comparisons.same_object_pairs
        hits = np.sort(matching[pairs.same_class[matching]])
        self.first, self.second = pairs.first[hits], pairs.second[hits]
        """Per hit: rows of the panel's boxes."""
        self.pair_iou = pairs.iou[hits]
        one, other = boxes.box.take(self.first, axis=0), boxes.box.take(self.second, axis=0)
        self.middle, self.gap = (one + other) / 2, one - other
        self.size = sizes(self.middle)

        strays = np.flatnonzero(comparisons.partners(hits) < 0)
        self.stray: Ints = comparisons.box[strays]
        """Per stray: the row of its box."""
        self.stray_other: Ints = comparisons.other[strays]
        """Per stray: the rater who has no such box."""

    @cached_property
    def weight(self) -> Floats:
        """Of each comparison of each box of the panel."""
        finishers = self.panel.finishers[self.panel.boxes.image]
        return np.asarray(1 / (finishers * (finishers - 1)))

    def overlap_with_truth(self, share: Floats | float, hits: Ints | slice = slice(None)) -> Floats:
        """Per hit: the IoU with the object of a box that has this share of the pair's variance.

        Positive shares are the first rater's, negative ones the second's.
        """
        scale = np.sign(share) * np.sqrt(np.abs(share))
        middle = self.middle[hits]
        return iou(middle, middle + np.reshape(scale, (-1, 1)) * self.gap[hits])
