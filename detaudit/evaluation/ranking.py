"""A run's predictions in the orders that NMS, matching and curves walk them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import areas_in_parts
from detaudit.boxes.dataset import Images
from detaudit.boxes.grouping import Groups, group_by, stable_order
from detaudit.boxes.tables import Predictions
from detaudit.evaluation.coco_sizes import size_groups
from detaudit.threads import both


class Ranking:
    """Best score first; equal scores go by the image's turn, then by the order in the file."""

    def __init__(self, predictions: Predictions, images: Images, classes: int) -> None:
        self.predictions, self.images, self.classes = predictions, images, classes
        turn = images.tie_rank[predictions.image]
        if (turn[1:] >= turn[:-1]).all():  # as most runs are written
            self.by_score: Ints = predictions.best_first
        else:
            rows = group_by(turn, len(images)).rows
            self.by_score = rows.take(stable_order(predictions.score.take(rows), falling=True))
        self.by_class, self.by_image = both(
            lambda: group_by(predictions.class_, classes, self.by_score),
            lambda: group_by(predictions.image, len(images), self.by_score),
        )

    @property
    def pooled(self) -> Groups:
        """All classes as one group."""
        return Groups(self.by_score, np.array([0, len(self.by_score)]))

    @cached_property
    def levels(self) -> tuple[Floats, Mask]:
        """The distinct scores, falling, and where along `by_score` each one ends."""
        scores = self.predictions.score[self.by_score]
        ends = np.ones(len(scores), bool)
        ends[:-1] = scores[1:] != scores[:-1]
        return scores[ends], ends

    @cached_property
    def size_bits(self) -> NDArray[np.uint8]:
        """Per prediction, one bit for each of COCO's size groups that holds it."""
        bits = np.zeros(len(self.predictions), np.uint8)
        for part, area in areas_in_parts(self.predictions.box):
            for group, members in enumerate(size_groups(area)):
                bits[part] |= members * np.uint8(1 << group)
        return bits
