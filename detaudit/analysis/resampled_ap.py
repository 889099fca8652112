"""AP under resampling: one walk down the ranking serves a whole batch of resamples."""

import numpy as np
from numpy.typing import NDArray

from detaudit.analysis.bootstrap import Bootstrap, Weights
from detaudit.analysis.intervals import Interval, effective_units, widening, wilson
from detaudit.analysis.lanes import match_lanes
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.grouping import group_by
from detaudit.boxes.kernel import kernel
from detaudit.evaluation.area import area_under
from detaudit.progress import Progress, silent

# The envelope follows a small sample's lucky peaks, so AP runs high. Resampling shows this bias
# again, but only about 40% of it: see the simulation in tests/analysis/coverage.py.
_BIAS_SEEN = 0.4
# Resamples that lack a rare, hard class pull the mean far above the median. That is no bias.
_MOST_SKEW = 0.15


def resampled_ap(
    part: Sliced, bootstrap: Bootstrap, progress: Progress = silent, *, at_match_iou: bool = False
) -> Floats:
    """(resamples, thresholds): the mean AP over the classes that have labels in the resample.

    The thresholds are COCO's ten, or only the Match IoU. NaN where no label was drawn.
    """
    result, unit = part.result, bootstrap.dependence.unit
    lanes = match_lanes(result.match, part.predictions) if at_match_iou else part.ladder_lanes()
    if not result.run.scored:
        return np.full((bootstrap.resamples, lanes.steps), np.nan)
    every_step = np.uint64((1 << lanes.steps) - 1)
    alarm = (~lanes.matched & every_step) * lanes.blamed
    counted = np.flatnonzero((alarm | lanes.hit) != 0)
    labels = group_by(result.labels.class_, result.ranking.classes, np.flatnonzero(part.required))
    columns = (
        np.searchsorted(counted, lanes.by_class.start),
        unit.take(result.predictions.image.take(lanes.by_class.rows.take(counted))),
        lanes.hit.take(counted).astype(np.uint16),
        alarm.take(counted).astype(np.uint16),
        labels.start,
        unit.take(result.labels.image.take(labels.rows)),
    )
    rule = result.settings.rules.area_rule.value
    return bootstrap.map(lambda weights: _mean_ap(*columns, weights, lanes.steps, rule), progress)


def ap_interval(
    estimate: float | None, samples: Floats, labels: Ints, bootstrap: Bootstrap
) -> Interval | None:
    """Where AP would lie on endless footage of this kind. `labels` is their number per image.

    None if they all lie in one unit. Wilson's form keeps it honest near 0 and 1.
    """
    samples = samples[~np.isnan(samples)]
    units = effective_units(bootstrap.dependence.per_unit(labels))
    if estimate is None or len(samples) < 2 or units <= 1:
        return None
    variance, spread = float(samples.var(ddof=1)) * widening(units) ** 2, estimate * (1 - estimate)
    worth = spread / variance if min(variance, spread) > 1e-12 else units
    low, high = wilson(estimate * worth, worth) or (0.0, 1.0)
    centre = min(samples.mean(), np.median(samples) + _MOST_SKEW * samples.std())
    bias = max(float(centre) - estimate, 0) / _BIAS_SEEN
    return max(low - bias, 0.0), high


@kernel
def _mean_ap(
    start: Ints,
    unit: Ints,
    hit: NDArray[np.uint16],
    alarm: NDArray[np.uint16],
    label_start: Ints,
    label_unit: Ints,
    weights: Weights,
    steps: int,
    rule: int,
) -> Floats:
    """Every inner loop runs along the resamples, so that it compiles to vector instructions."""
    batch, every_step = weights.shape[1], (1 << steps) - 1
    most_events = most_hits = 1
    for class_ in range(len(start) - 1):
        events = 0
        for place in range(start[class_], start[class_ + 1]):
            events += alarm[place] != every_step
        most_events = max(most_events, events)
        most_hits = max(most_hits, label_start[class_ + 1] - label_start[class_])
    places, plain_before = np.empty(most_events, np.int64), np.empty((most_events, batch), np.int32)
    corners = np.empty((most_hits, 2, batch), np.int32)
    labels, plain = np.empty(batch, np.int32), np.empty(batch, np.int32)
    found, wrong = np.empty(batch, np.int32), np.empty(batch, np.int32)
    total, classes = np.zeros((batch, steps)), np.zeros(batch)

    for class_ in range(len(start) - 1):
        if label_start[class_] == label_start[class_ + 1]:
            continue
        labels[:], plain[:] = 0, 0
        for drawn in label_unit[label_start[class_] : label_start[class_ + 1]]:
            for resample in range(batch):
                labels[resample] += weights[drawn, resample]

        # Most predictions are false alarms at every threshold. They are summed once, for all.
        events = 0
        for place in range(start[class_], start[class_ + 1]):
            drawn = unit[place]
            if alarm[place] == every_step:
                for resample in range(batch):
                    plain[resample] += weights[drawn, resample]
            else:
                for resample in range(batch):
                    plain_before[events, resample] = plain[resample]
                places[events] = place
                events += 1

        for step in range(steps):
            found[:], wrong[:] = 0, 0
            count = 0
            for event in range(events):
                place = places[event]
                drawn = unit[place]
                if alarm[place] >> step & 1:
                    for resample in range(batch):
                        wrong[resample] += weights[drawn, resample]
                elif hit[place] >> step & 1:
                    for resample in range(batch):
                        found[resample] += weights[drawn, resample]
                    # Precision only rises along a run of hits, so its last one stands for all.
                    if place + 1 == start[class_ + 1] or not hit[place + 1] >> step & 1:
                        for resample in range(batch):
                            corners[count, 0, resample] = found[resample]
                        for resample in range(batch):
                            corners[count, 1, resample] = (
                                plain_before[event, resample] + wrong[resample]
                            )
                        count += 1

            _add_areas(corners[:count], plain + wrong, labels, rule, total[:, step])
        for resample in range(batch):
            classes[resample] += labels[resample] > 0

    for resample in range(batch):
        for step in range(steps):
            total[resample, step] /= classes[resample]
    return total


@kernel
def _add_areas(corners: Ints, all_alarms: Ints, labels: Ints, rule: int, total: Floats) -> None:
    """`corners` is (corners, hits and false alarms so far, resamples). It is written to."""
    count, batch = len(corners), len(labels)
    best = np.zeros(batch)
    for corner in range(count - 1, -1, -1):  # a corner under the envelope can go
        for resample in range(batch):
            found = corners[corner, 0, resample]
            precision = found / max(found + corners[corner, 1, resample], 1)
            corners[corner, 0, resample] = found * (precision >= best[resample])
            best[resample] = max(best[resample], precision)

    hits, false_alarms = np.empty(count + 1), np.empty(count + 1)
    for resample in range(batch):
        rises = reached = 0
        for corner in range(count):
            found = corners[corner, 0, resample]
            hits[rises], false_alarms[rises] = found, corners[corner, 1, resample]
            rises += found > reached
            reached = max(reached, found)
        if labels[resample]:
            alarms, required = float(all_alarms[resample]), float(labels[resample])
            total[resample] += area_under(
                hits[:rises], false_alarms[:rises], alarms, required, rule
            )
