"""The boxes behind a number."""

from dataclasses import dataclass, field

import numpy as np

from detaudit.boxes.arrays import Ints


def _none() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Pick:
    """Particular boxes, or else particular images, for Review to show under `title`."""

    title: str
    label_ids: Ints = field(default_factory=_none)
    prediction_rows: Ints = field(default_factory=_none)
    images: Ints = field(default_factory=_none)
    run: str | None = None
    label_set: str | None = None
    """The run and label set that the boxes belong to, if not those in the top bar."""

    @property
    def has_boxes(self) -> bool:
        return bool(len(self.label_ids) or len(self.prediction_rows))
