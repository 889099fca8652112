"""AP under resampling: one walk down the ranking serves a whole batch of resamples."""

import numpy as np
from numpy.typing import NDArray

from detaudit.analysis.bootstrap import BATCH, Bootstrap, Weights
from detaudit.analysis.lanes import match_lanes
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.grouping import group_by
from detaudit.boxes.kernel import kernel
from detaudit.evaluation.area import area_under
from detaudit.progress import Progress, silent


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
    every_step = (1 << steps) - 1
    most_events = most_hits = 1
    for class_ in range(len(start) - 1):
        events = 0
        for place in range(start[class_], start[class_ + 1]):
            events += alarm[place] != every_step
        most_events = max(most_events, events)
        most_hits = max(most_hits, label_start[class_ + 1] - label_start[class_])
    places = np.empty(most_events, np.int64)
    plain_before = np.empty((most_events + 1, BATCH), np.int32)
    corner_hits, corner_alarms = np.empty((2, most_hits + 1, BATCH), np.int32)
    labels, plain, found, wrong = np.empty((4, BATCH), np.int32)
    hits, false_alarms = np.empty(most_hits + 1), np.empty(most_hits + 1)
    total, classes = np.zeros((BATCH, steps)), np.zeros((BATCH, 1))

    for class_ in range(len(start) - 1):
        if label_start[class_] == label_start[class_ + 1]:
            continue
        labels[:], plain[:] = 0, 0
        for drawn in label_unit[label_start[class_] : label_start[class_ + 1]]:
            _add(labels, weights, drawn)

        # Most predictions are false alarms at every threshold. They are summed once, for all.
        events = 0
        for place in range(start[class_], start[class_ + 1]):
            if alarm[place] == every_step:
                _add(plain, weights, unit[place])
                continue
            places[events] = place
            for resample in range(BATCH):
                plain_before[events, resample] = plain[resample]
            events += 1

        for step in range(steps):
            found[:], wrong[:] = 0, 0
            corners, last_hit = 0, -2
            for event in range(events):
                place = places[event]
                if alarm[place] >> step & 1:
                    _add(wrong, weights, unit[place])
                elif hit[place] >> step & 1:
                    _add(found, weights, unit[place])
                    # Precision only rises along a run of hits, so its last one stands for all.
                    corners += place != last_hit + 1
                    last_hit = place
                    for resample in range(BATCH):
                        corner_hits[corners - 1, resample] = found[resample]
                        corner_alarms[corners - 1, resample] = (
                            plain_before[event, resample] + wrong[resample]
                        )
                elif place == last_hit + 1:
                    last_hit = place

            for resample in range(BATCH):
                if labels[resample] == 0:
                    continue
                count = reached = 0
                for corner in range(corners):
                    hits[count] = corner_hits[corner, resample]
                    false_alarms[count] = corner_alarms[corner, resample]
                    count += corner_hits[corner, resample] > reached
                    reached = corner_hits[corner, resample]
                total[resample, step] += area_under(
                    hits[:count],
                    false_alarms[:count],
                    float(plain[resample] + wrong[resample]),
                    float(labels[resample]),
                    rule,
                )
                classes[resample, 0] += step == 0
    return total / classes


@kernel
def _add(sums: Ints, weights: Weights, unit: int) -> None:
    for resample in range(BATCH):
        sums[resample] += weights[unit, resample]
