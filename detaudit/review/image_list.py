"""Which images the list shows."""

from enum import StrEnum

import numpy as np

from detaudit.boxes.arrays import Ints, Mask
from detaudit.editing.snapshot import ImageState, Snapshot


class ImageFilter(StrEnum):
    ALL = "All images"
    ERRORS = "With errors"
    MISSES = "With misses"
    FALSE_ALARMS = "With false alarms"
    UNLABELLED = "Without labels"
    UNCHECKED = "Not checked"
    CHECKED = "Checked"


def checked_images(snapshot: Snapshot, label_set: str) -> Mask:
    checked = np.zeros(len(snapshot.dataset.images), bool)
    for key, mark in snapshot.marks.items():
        if key.label_set == label_set and mark.state is not ImageState.SKIPPED:
            checked[key.image] = True
    return checked


def passing(choice: ImageFilter, counts: Ints, labels: Ints, checked: Mask) -> Mask:
    """`counts` is (images, 3): hits, false alarms and misses."""
    masks: dict[ImageFilter, Mask] = {
        ImageFilter.ALL: np.ones(len(checked), bool),
        ImageFilter.ERRORS: counts[:, 1] + counts[:, 2] > 0,
        ImageFilter.MISSES: counts[:, 2] > 0,
        ImageFilter.FALSE_ALARMS: counts[:, 1] > 0,
        ImageFilter.UNLABELLED: labels == 0,
        ImageFilter.UNCHECKED: ~checked,
        ImageFilter.CHECKED: checked,
    }
    return masks[choice]
