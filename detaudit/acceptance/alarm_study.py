"""How often the operator is alarmed for nothing, and how long a real alarm takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from detaudit.acceptance.alarms import AlarmRate, confirmation_chance, confirmed_per_hour
from detaudit.acceptance.confirmation import Confirmed, Confirmer
from detaudit.acceptance.operating_point import OperatingPoint
from detaudit.acceptance.requirements import Confirm
from detaudit.acceptance.tracks import sequences_of
from detaudit.analysis.slices import sliced

_RECALLS = 0.5, 0.8, 0.9, 0.95, 0.99


class Price(NamedTuple):
    """What a recall costs in false alarms."""

    recall: float
    score: float
    rate: AlarmRate


@dataclass(frozen=True, eq=False)
class AlarmStudy:
    point: OperatingPoint
    fps: float
    rule: Confirm
    seed: int = 0

    @property
    def rate(self) -> AlarmRate:
        """Before confirmation."""
        assert self.point.rate is not None
        return self.point.rate

    @cached_property
    def prices(self) -> list[Price]:
        """For those of some usual recalls that the run reaches."""
        watch = self.point.watch
        sweep, prices = watch.sweep, []
        for recall in _RECALLS if sweep.labels and self.point.result.run.scored else ():
            level = np.searchsorted(sweep.hits / sweep.labels, recall)
            if level < len(sweep.score):
                rate = watch.rate(int(sweep.false_alarms[level]), self.fps)
                prices.append(Price(recall, float(sweep.score[level]), rate))
        return prices

    @property
    def estimated_per_hour(self) -> float | None:
        """Confirmed false alarms if frames were independent, wherever in the frame each lies."""
        frames, rule = self.point.watch.frame_count, self.rule
        if not frames:
            return None
        firing = np.unique(self.point.result.predictions.image[self.point.false_alarms])
        return confirmed_per_hour(len(firing) / frames, rule.n, rule.m, self.fps)

    @property
    def estimated_detection(self) -> float | None:
        """The chance that a target is confirmed within m frames, if frames were independent."""
        recall = self.point.result.rates["recall"]
        return None if recall is None else confirmation_chance(recall, self.rule.n, self.rule.m)

    @cached_property
    def measured(self) -> list[Confirmed]:
        """On every frame, then on fewer. Empty unless the frames form sequences."""
        result = self.point.result
        if (sequences := sequences_of(result)) is None:
            return []
        confirmer = Confirmer(sliced(result), sequences, self.rule, self.fps)
        return [confirmer.on_every_frame(), *confirmer.on_fewer_frames(self.seed)]

    def summary(self) -> dict[str, Any]:
        return {
            "fps": self.fps,
            "frames": self.point.watch.frame_count,
            "background_only": self.point.watch.background_only,
            **_rate_summary(self.rate),
            "by_recall": [
                {"recall": price.recall, "score": price.score, **_rate_summary(price.rate)}
                for price in self.prices
            ],
            "confirm": {
                "n": self.rule.n,
                "m": self.rule.m,
                "estimated_per_hour": self.estimated_per_hour,
                "estimated_detection": self.estimated_detection,
                "measured": [one.summary() for one in self.measured],
            },
        }


def _rate_summary(rate: AlarmRate) -> dict[str, Any]:
    return {
        "false_alarms": rate.count,
        "hours": rate.hours,
        "burst": rate.burst,
        "per_hour": rate.per_hour,
        "per_hour_ci": rate.bounds,
    }
