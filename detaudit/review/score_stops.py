"""Where a score slider should stop, for a run on any scale."""

import numpy as np

from detaudit.boxes.arrays import Floats

_STOPS = 240


def score_stops(distinct: Floats) -> Floats:
    """Rising, from the run's distinct scores. The travel goes partly by rank, partly by value.

    By value alone, the crowd of scores near zero would share one stop; by rank alone, the few
    high ones would.
    """
    rising = np.sort(distinct[:: 1 + len(distinct) // 20_000])
    rising = np.unique(np.r_[distinct.min(initial=np.inf), rising, distinct.max(initial=-np.inf)])
    if len(distinct) <= _STOPS:
        return np.sort(distinct) if len(distinct) else np.zeros(1)
    travel = (np.linspace(0, 1, len(rising)) + 2 * (rising - rising[0]) / np.ptp(rising)) / 3
    return np.unique(rising[np.searchsorted(travel, np.linspace(0, travel[-1], _STOPS))])
