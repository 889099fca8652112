"""AP and recall for many lanes of a match in one walk down the ranking."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.grouping import Groups, as_keys
from detaudit.boxes.kernel import kernel
from detaudit.evaluation.area import area_under
from detaudit.evaluation.matcher import Lanes
from detaudit.evaluation.protocols import AreaRule

_MATCHED = np.uint8(0x80)


class LaneFigures(NamedTuple):
    """Each is (classes, groups, steps), NaN where the class has no label in the group."""

    average_precision: Floats
    recall: Floats


def accumulate(
    by_class: Groups,
    hit: Lanes,
    matched: Lanes,
    blamed: NDArray[np.uint8],
    labels: Ints,
    steps: int,
    rule: AreaRule,
    classes: Ints | None = None,
) -> LaneFigures:
    """Score up to 7 groups of `steps` lanes each, for some classes or all.

    `hit` and `matched` are per prediction, as in an `Assignment`. `blamed` has a bit for each
    group in which the prediction, if unmatched, is a false alarm. `labels` is (classes, groups).
    """
    classes = np.arange(len(labels)) if classes is None else classes
    figures = LaneFigures(*np.full((2, len(classes), labels.shape[1], steps), np.nan))
    code = blamed | (matched != 0) * _MATCHED
    counts = np.ascontiguousarray(labels, np.float64)
    _accumulate(*by_class, as_keys(classes), code, hit, matched, counts, rule.value, *figures)
    return figures


@kernel
def _accumulate(
    rows: Ints,
    start: Ints,
    classes: Ints,
    code: NDArray[np.uint8],
    hit: Lanes,
    matched: Lanes,
    labels: Floats,
    rule: int,
    average_precision: Floats,
    recall: Floats,
) -> None:
    groups, steps = average_precision.shape[1], average_precision.shape[2]
    one = np.uint64(1)
    longest = 1
    for class_ in classes:
        longest = max(longest, start[class_ + 1] - start[class_] + 1)
    codes, places = np.empty(longest, np.uint8), np.empty(longest, np.int32)
    hit_lanes, matched_lanes = np.empty(longest, np.uint64), np.empty(longest, np.uint64)
    blamed_before = np.empty(longest, np.int32)
    found, false_alarms = np.empty(longest), np.empty(longest)
    group_hits, group_excuses = np.empty(longest, np.uint16), np.empty(longest, np.uint16)

    for slot, class_ in enumerate(classes):
        # Few predictions match in any lane. The lanes visit only those, and count the rest.
        ranked = rows[start[class_] : start[class_ + 1]]
        events = 0
        for place, row in enumerate(ranked):
            codes[place], places[events] = code[row], place
            events += code[row] >= _MATCHED
        for event in range(events):
            row = ranked[places[event]]
            hit_lanes[event], matched_lanes[event], found[event] = hit[row], matched[row], event + 1

        for group in range(groups):
            if labels[class_, group] == 0:
                continue
            shift, group_lanes = np.uint64(group * steps), (one << np.uint64(steps)) - one
            blamed = place = relevant = 0
            for event in range(events):
                while place <= places[event]:
                    blamed += codes[place] >> group & 1
                    place += 1
                hits = hit_lanes[event] >> shift & group_lanes
                excuses = matched_lanes[event] >> shift & group_lanes
                excuses *= np.uint64(codes[place - 1] >> group & 1)
                blamed_before[relevant] = blamed
                group_hits[relevant], group_excuses[relevant] = hits, excuses
                relevant += (hits | excuses) != 0
            for rest in range(place, len(ranked)):
                blamed += codes[rest] >> group & 1

            for step in range(steps):
                count = excused = 0
                for event in range(relevant):
                    excused += group_excuses[event] >> step & 1
                    false_alarms[count] = blamed_before[event] - excused
                    count += group_hits[event] >> step & 1
                required = labels[class_, group]
                recall[slot, group, step] = count / required
                average_precision[slot, group, step] = area_under(
                    found[:count], false_alarms[:count], float(blamed - excused), required, rule
                )
