"""What can become of a prediction or a label."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Outcomes = NDArray[np.uint8]


class Outcome(IntEnum):
    HIT = 0
    FALSE_ALARM = 1
    IGNORED = 2
    SUPPRESSED = 3
    CAPPED = 4
    """Beyond the protocol's limit on predictions per image."""
    UNSCORED = 5
    """On an image, or of a class, that the labels do not cover."""
    BELOW_SCORE = 6
    MISS = 7


# Comparing a column with an IntEnum widens it to 64 bits; with these it stays one byte a row.
HIT, FALSE_ALARM, IGNORED, SUPPRESSED, CAPPED, UNSCORED, BELOW_SCORE, MISS = map(np.uint8, Outcome)
