"""What an N-of-M rule does to real tracks and to false alarms, measured on sequences."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from detaudit.acceptance.alarms import AlarmRate, hours_of
from detaudit.acceptance.operating_point import burst_of
from detaudit.acceptance.requirements import Confirm
from detaudit.acceptance.tracks import Sequences, confirmations, label_tracks, link
from detaudit.analysis.dependence import Dependence, dependence_of
from detaudit.analysis.intervals import Interval
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.evaluation.outcomes import HIT

_SKIPS = {2: "Every 2nd frame", 3: "Every 3rd frame", 5: "Every 5th frame"}
_DROPS = 0.1, 0.3


@dataclass(frozen=True, eq=False)
class Confirmed:
    name: str
    """Which frames the detector was given."""
    seconds: Floats
    """Per track: from its first labelled frame to its alarm; infinite if none came."""
    first_labels: Ints
    """Per track: the row of its first label."""
    first_images: Ints
    dependence: Dependence
    events: Ints
    """The prediction row at which each false event was confirmed."""
    rate: AlarmRate

    @property
    def tracks(self) -> int:
        return len(self.seconds)

    @property
    def detected(self) -> int:
        return int(np.isfinite(self.seconds).sum())

    @property
    def undetected(self) -> Ints:
        """The row of the first label of each track that raised no alarm."""
        return self.first_labels[np.isinf(self.seconds)]

    @property
    def share(self) -> float | None:
        return self.detected / self.tracks if self.tracks else None

    @property
    def share_ci(self) -> Interval | None:
        return self.dependence.rate_interval(*self.per_image(np.isfinite(self.seconds)))

    def per_image(self, some: Mask) -> tuple[Ints, Ints]:
        """How many of some tracks, and of all, start on each image. A flock is not independent."""
        image, images = self.first_images, len(self.dependence.unit)
        return np.bincount(image[some], minlength=images), np.bincount(image, minlength=images)

    def delay(self, quantile: float) -> float | None:
        """Among the tracks that were detected."""
        seconds = self.seconds[np.isfinite(self.seconds)]
        return float(np.quantile(seconds, quantile)) if len(seconds) else None

    def summary(self) -> dict[str, Any]:
        return {
            "frames": self.name,
            "tracks": self.tracks,
            "detected": self.detected,
            "share": self.share,
            "share_ci": self.share_ci,
            "false_events": self.rate.count,
            "events_per_hour": self.rate.per_hour,
            "events_per_hour_ci": self.rate.bounds,
            "median_seconds": self.delay(0.5),
            "p95_seconds": self.delay(0.95),
        }


class Confirmer:
    """Hits follow their labels' tracks, as with a faultless tracker; false alarms are linked."""

    def __init__(self, part: Sliced, sequences: Sequences, rule: Confirm, fps: float) -> None:
        self._part, self._rule, self._fps = part, rule, fps
        self._sequences = sequences
        result = part.result
        rows = np.flatnonzero(part.required & result.label_set.covered[result.labels.image])
        self._rows = rows[np.argsort(sequences.step[result.labels.image[rows]], kind="stable")]
        self._track = label_tracks(result, sequences, self._rows)

    def on_every_frame(self) -> Confirmed:
        return self._given("Every frame", self._sequences)

    def on_fewer_frames(self, seed: int) -> list[Confirmed]:
        """As when a slower computer skips frames, or a poor link loses some at random."""
        sequences = self._sequences
        luck = np.random.default_rng(seed).random(len(sequences.order))
        return [
            *(self._given(name, sequences.every(nth)) for nth, name in _SKIPS.items()),
            *(
                self._given(f"{lost:.0%} dropped", sequences.keeping(luck >= lost))
                for lost in _DROPS
            ),
        ]

    def _given(self, name: str, seen: Sequences) -> Confirmed:
        result, frames = self._part.result, self._part.images
        first = np.unique(self._track, return_index=True)[1]
        events = self._false_events(seen)
        dependence = dependence_of(result.dataset, result.label_set.name)
        burst = burst_of(result.predictions.image[events], frames, dependence)
        rate = AlarmRate(len(events), hours_of(int(frames.sum()), self._fps), burst)
        seconds, rows = self._delays(seen, first), self._rows[first]
        return Confirmed(name, seconds, rows, result.labels.image[rows], dependence, events, rate)

    def _delays(self, seen: Sequences, first: Ints) -> Floats:
        result, rule = self._part.result, self._rule
        image = result.labels.image[self._rows]
        step, filmed = seen.step[image], self._sequences.step[image]
        hits = np.flatnonzero((result.label_outcome[self._rows] == HIT) & (step >= 0))
        alarms = hits[confirmations(self._track[hits], step[hits], rule.n, rule.m)]
        track = self._track[alarms]
        seconds = np.full(len(first), np.inf)
        seconds[track] = (filmed[alarms] - filmed[first[track]]) / self._fps
        return seconds

    def _false_events(self, seen: Sequences) -> Ints:
        predictions, rule = self._part.result.predictions, self._rule
        rows = self._part.false_alarms
        rows = rows[seen.step[predictions.image[rows]] >= 0]
        track = link(predictions[rows], seen, longest_gap=max(rule.m - 1, 1))
        return rows[confirmations(track, seen.step[predictions.image[rows]], rule.n, rule.m)]
