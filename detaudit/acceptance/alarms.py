"""From false alarms on frames to alarms an hour.

`burst` is how many false alarms come together, as when one cloud raises the same alarm on many
frames. Counts are divided by it before a Poisson bound is taken; at 1 the bound is the exact one.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass

from scipy.special import bdtrc, gammaincinv

SECONDS_AN_HOUR = 3600
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class AlarmRate:
    count: int
    hours: float
    burst: float = 1.0

    @property
    def per_hour(self) -> float | None:
        return self.count / self.hours if self.hours else None

    @property
    def bounds(self) -> tuple[float, float] | None:
        """An hour. Each end is a one-sided 95% bound, since a budget limits only one side."""
        if not self.hours:
            return None
        fewest = gammaincinv(self.count / self.burst, 1 - _CONFIDENCE) if self.count else 0.0
        most = most_expected(self.count, self.burst)
        return float(fewest) * self.burst / self.hours, most / self.hours

    def hours_to_prove(self, budget: float) -> float | None:
        """The footage, in all, that proves a budget if alarms keep coming at this rate."""
        rate = self.per_hour or 0.0
        if rate >= budget:
            return None
        hours = most_expected(0, self.burst) / budget
        too_few = 0.0
        while most_expected(rate * hours, self.burst) > budget * hours * (1 + 1e-12):
            too_few, hours = hours, 2 * hours
        while too_few and hours > too_few * (1 + 1e-9):
            middle = (too_few + hours) / 2
            proves = most_expected(rate * middle, self.burst) <= budget * middle
            too_few, hours = (too_few, middle) if proves else (middle, hours)
        return hours


def hours_of(frames: int, fps: float) -> float:
    return frames / fps / SECONDS_AN_HOUR


def most_expected(count: float, burst: float = 1.0) -> float:
    """The highest mean that could well have given this count: the one-sided 95% bound."""
    return burst * float(gammaincinv(count / burst + 1, _CONFIDENCE))


def provable_count(allowance: float, burst: float = 1.0) -> int:
    """The most alarms that still prove a mean within `allowance`; 0 if even none does not."""
    counts = range(math.floor(min(allowance, 1e15)) + 1)
    return max(0, bisect_right(counts, allowance, key=lambda k: most_expected(k, burst)) - 1)


def confirmation_chance(per_frame: float, n: int, m: int) -> float:
    """The chance that at least n of m independent frames fire."""
    return float(bdtrc(n - 1, m, min(per_frame, 1.0)))


def confirmed_per_hour(per_frame: float, n: int, m: int, fps: float) -> float:
    """Windows an hour that meet the rule, if frames were independent and each starts a window."""
    return confirmation_chance(per_frame, n, m) * fps * SECONDS_AN_HOUR
