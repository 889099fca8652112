"""One requirement, set against what was measured."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from detaudit.acceptance.alarms import AlarmRate
from detaudit.acceptance.operating_point import OperatingPoint
from detaudit.acceptance.requirements import Requirement, Verdict
from detaudit.analysis.intervals import Interval, Z
from detaudit.boxes.arrays import Ints
from detaudit.evaluation.summary import settings_of


class Measurement(NamedTuple):
    value: float | None
    ci: Interval | None
    evidence: int
    """How many of `unit` it rests on."""
    unit: str
    """target, prediction, track or frame."""
    tally: int | None = None
    """Hits among them or, for a rate, alarms."""
    worth: float | None = None
    """For a share: the number of independent trials that the evidence amounts to."""
    rate: AlarmRate | None = None
    labels: Ints | None = None
    predictions: Ints | None = None
    """The rows of the boxes that count against the run."""
    obstacle: str = ""
    """Why this data cannot show it at all."""


@dataclass(frozen=True, eq=False)
class Judgement:
    requirement: Requirement
    point: OperatingPoint
    measured: Measurement
    ceiling: float | None = None
    """What a perfect detector would get against these labels, if their noise is known."""

    @property
    def slice(self) -> str:
        return self.requirement.slice.strip() or "all"

    @property
    def value(self) -> float | None:
        return self.measured.value

    @property
    def ci(self) -> Interval | None:
        return self.measured.ci

    @property
    def verdict(self) -> Verdict:
        if self.value is None:
            return Verdict.INCONCLUSIVE
        ends = (self.value,) if self.requirement.judge == "estimate" else self.ci or ()
        met = {self.meets(end) for end in ends}
        if len(met) != 1:
            return Verdict.INCONCLUSIVE
        return Verdict.PASS if met.pop() else Verdict.FAIL

    @property
    def unreachable(self) -> bool:
        if self.ceiling is None or self.verdict is Verdict.PASS:
            return False
        return self.requirement.limit > self.ceiling

    def meets(self, value: float) -> bool:
        limit = self.requirement.limit
        return value <= limit if self.requirement.quantity.is_rate else value >= limit

    @property
    def more_hours(self) -> float | None:
        """The further footage that would prove a rate, if alarms keep coming as they have."""
        rate = self.measured.rate
        if self.verdict is not Verdict.INCONCLUSIVE or rate is None:
            return None
        hours = rate.hours_to_prove(self.requirement.limit)
        return None if hours is None else max(hours - rate.hours, 0.0)

    @property
    def more_evidence(self) -> int | None:
        """How many more of `measured.unit` would settle a share, if it stays where it is.

        With no evidence yet, the fewest that could prove it. None if no amount would do.
        """
        measured, limit = self.measured, self.requirement.limit
        if self.verdict is not Verdict.INCONCLUSIVE or self.requirement.quantity.is_rate:
            return None
        value = 1.0 if self.value is None else self.value
        if measured.obstacle or value == limit:
            return None
        if self.ci and measured.worth is None:  # an interval narrows as the root of the evidence
            reach = value - self.ci[0] if value > limit else self.ci[1] - value
            needed = measured.evidence * (reach / (value - limit)) ** 2
        else:  # where Wilson's bound lands on the limit
            needed = Z**2 * limit * (1 - limit) / (value - limit) ** 2
            needed *= measured.evidence / measured.worth if measured.worth else 1
        return max(math.ceil(needed) - measured.evidence, 1)

    def summary(self) -> dict[str, Any]:
        requirement, measured = self.requirement, self.measured
        needs = {f"{measured.unit}s": self.more_evidence, "hours": self.more_hours}
        return {
            "name": requirement.name,
            "slice": self.slice,
            "quantity": requirement.quantity.key,
            "required": requirement.limit,
            "judge": requirement.judge,
            "value": self.value,
            "ci": self.ci,
            "verdict": self.verdict,
            "count": measured.tally,
            "evidence": measured.evidence,
            "unit": measured.unit,
            "needs": {unit: more for unit, more in needs.items() if more is not None},
            "ceiling": self.ceiling,
            "unreachable": self.unreachable,
            "settings": settings_of(self.point.result),
        }
