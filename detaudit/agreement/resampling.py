"""Intervals from resampling whole images, since the boxes of one image err together."""

from functools import cached_property

import numpy as np

from detaudit.agreement.panel import Panel
from detaudit.analysis.bootstrap import Bootstrap, Weights
from detaudit.analysis.dependence import Dependence
from detaudit.analysis.intervals import Interval
from detaudit.boxes.arrays import Floats


class Resampling:
    """Of a panel's images, in the order of `panel.images`. No resamples means no intervals."""

    def __init__(self, panel: Panel, resamples: int, seed: int) -> None:
        images = len(panel.images)
        self._boxes = np.bincount(panel.place[panel.boxes.image], minlength=images)
        independent = Dependence(images, 0, 0, np.arange(images))
        self._bootstrap = Bootstrap(independent, resamples, seed) if resamples else None

    @cached_property
    def weights(self) -> Weights:
        """(resamples, images): how often each image is drawn."""
        if (bootstrap := self._bootstrap) is None:
            return np.zeros((0, len(self._boxes)), np.uint8)
        batches = [bootstrap.unit_weights(batch) for batch in bootstrap.batches]
        return np.hstack(batches).T[: bootstrap.resamples]

    def interval(self, value: float | None, samples: Floats, lowest: float = 0) -> Interval | None:
        if self._bootstrap is None:
            return None
        return self._bootstrap.interval(value, samples, self._boxes, (lowest, 1.0))
