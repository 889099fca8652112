"""A run's predictions in the orders that NMS, matching and curves walk them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import areas
from detaudit.boxes.dataset import Images
from detaudit.boxes.grouping import Groups, group_by, stable_order
from detaudit.boxes.tables import Predictions
from detaudit.evaluation.coco_sizes import size_groups


class Ranking:
    """Best score first; equal scores go by the image's turn, then by the order in the file."""

    def __init__(self, predictions: Predictions, images: Images, classes: int) -> None:
        self.predictions, self.images, self.classes = predictions, images, classes
        in_turn = group_by(images.tie_rank.take(predictions.image), len(images)).rows
        self.by_score: Ints = in_turn.take(stable_order(-predictions.score.take(in_turn)))
        self.by_class: Groups = group_by(predictions.class_, classes, self.by_score)
        self.by_image: Groups = group_by(predictions.image, len(images), self.by_score)

    @property
    def pooled(self) -> Groups:
        """All classes as one group."""
        return Groups(self.by_score, np.array([0, len(self.by_score)]))

    @cached_property
    def levels(self) -> tuple[Floats, Mask]:
        """The distinct scores, falling, and where along `by_score` each one ends."""
        scores = self.predictions.score.take(self.by_score)
        ends = np.ones(len(scores), bool)
        ends[:-1] = scores[1:] != scores[:-1]
        return scores[ends], ends

    @cached_property
    def size_bits(self) -> NDArray[np.uint8]:
        """Per prediction, one bit for each of COCO's size groups that holds it."""
        bits = np.zeros(len(self.predictions), np.uint8)
        for group, members in enumerate(size_groups(areas(self.predictions.box))):
            bits |= members * np.uint8(1 << group)
        return bits
