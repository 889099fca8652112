"""Each quantity that a requirement can name, measured with its interval."""

from dataclasses import dataclass

import numpy as np

from detaudit.acceptance.alarms import AlarmRate
from detaudit.acceptance.confirmation import Confirmer
from detaudit.acceptance.judgement import Measurement
from detaudit.acceptance.operating_point import OperatingPoint, Watch
from detaudit.acceptance.requirements import Confirm, Requirement
from detaudit.acceptance.tracks import sequences_of
from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.slice_figures import ap_intervals
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Ints
from detaudit.progress import Progress


@dataclass(frozen=True, eq=False)
class Gauge:
    bootstrap: Bootstrap
    rule: Confirm
    progress: Progress

    def measure(self, requirement: Requirement, point: OperatingPoint, part: Sliced) -> Measurement:
        hits, false_alarms, misses = part.counts_per_image.T
        match requirement.quantity.key:
            case "recall":
                return self._share(hits, hits + misses, "target")._replace(labels=part.misses)
            case "precision":
                share = self._share(hits, hits + false_alarms, "prediction")
                return share._replace(predictions=part.false_alarms)
            case "ap" | "ap50" as key:
                return self._average_precision(key.upper(), part)
            case "alarms_per_hour":
                assert point.fps
                watch = Watch(part, point.watch.background_only)
                rows = watch.false_alarms(point.result)
                return of_rate(watch.rate(len(rows), point.fps), watch.frame_count, rows)
        return self._confirmed(requirement, part, point.fps or 1.0)

    def _share(self, successes: Ints, trials: Ints, unit: str) -> Measurement:
        dependence = self.bootstrap.dependence
        count, evidence = int(successes.sum()), int(trials.sum())
        if not evidence:
            return Measurement(None, None, 0, unit)
        ci = dependence.rate_interval(successes, trials)
        worth = dependence.effective_trials(successes, trials)
        return Measurement(count / evidence, ci, evidence, unit, count, worth)

    def _average_precision(self, name: str, part: Sliced) -> Measurement:
        value, evidence = part.metrics[name], part.label_count
        if value is None:
            obstacle = "" if part.result.run.scored else "AP needs scores, and the run has none."
            return Measurement(None, None, evidence, "target", obstacle=obstacle)
        ci = ap_intervals(part, self.bootstrap, self.progress)[name == "AP50"]
        obstacle = "" if ci else "All its targets lie in one image or clip: more are needed."
        measured = Measurement(value, ci, evidence, "target", obstacle=obstacle)
        return measured._replace(labels=part.misses, predictions=part.false_alarms)

    def _confirmed(self, requirement: Requirement, part: Sliced, fps: float) -> Measurement:
        if (sequences := sequences_of(part.result)) is None:
            obstacle = "The images do not form sequences: it needs consecutive frames of clips."
            return Measurement(None, None, 0, "track", obstacle=obstacle)
        confirmed = Confirmer(part, sequences, self.rule, fps).on_every_frame()
        if requirement.quantity.is_rate:
            return of_rate(confirmed.rate, int(part.images.sum()), confirmed.events)
        in_time = confirmed.seconds <= (requirement.within_seconds or np.finfo(float).max)
        share = self._share(*confirmed.per_image(in_time), "track")
        return share._replace(labels=confirmed.first_labels[~in_time])


def of_rate(rate: AlarmRate, frames: int, rows: Ints) -> Measurement:
    return Measurement(
        rate.per_hour, rate.bounds, frames, "frame", rate.count, rate=rate, predictions=rows
    )
