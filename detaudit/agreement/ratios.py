"""Shares that may be undefined."""

import numpy as np
from numpy.typing import ArrayLike

from detaudit.boxes.arrays import Floats


def ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    """NaN where the whole is not positive."""
    return np.asarray(np.divide(part, np.where(np.greater(whole, 0), whole, np.nan)))


def defined(value: Floats | float) -> float | None:
    return None if np.isnan(value) else float(value)


def share(part: ArrayLike, whole: ArrayLike) -> float | None:
    return defined(ratio(part, whole))
