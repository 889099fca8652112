"""Why each miss and false alarm happened, with the box that shows it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.grouping import as_keys
from detaudit.boxes.kernel import kernel
from detaudit.boxes.overlap import find_overlaps
from detaudit.evaluation.cause_names import Cause
from detaudit.evaluation.match import Match
from detaudit.evaluation.outcomes import CAPPED, FALSE_ALARM, HIT, SUPPRESSED
from detaudit.evaluation.result import Result

BACKGROUND_IOU = 0.1
"""A prediction that overlaps no label by this much is on the background."""


class Causes(NamedTuple):
    """Parallel to the rows that were asked about."""

    cause: NDArray[np.uint8]
    evidence: Ints
    """A label row for a false alarm, a prediction row for a miss; -1 when there is none."""
    overlap: Floats
    """With the evidence; NaN when there is none."""


class Neighbours(NamedTuple):
    """Overlapping pairs of a prediction and a required label, of any classes."""

    prediction: Ints
    label: Ints
    iou: Floats
    same_class: Mask
    close: Mask
    """The overlap reaches the Match IoU."""


def neighbours(match: Match, predictions: Ints | None, labels: Ints | None) -> Neighbours:
    """Among the given rows. None, on one side, means all that share an image with the other."""
    matcher, table = match.matcher, match.selection.ranking.predictions
    wanted = np.zeros(len(matcher.ranking.images), bool)
    if predictions is None:
        wanted[matcher.labels.image[labels]] = True
        predictions = np.flatnonzero(wanted.take(table.image))
    if labels is None:
        wanted[table.image.take(predictions)] = True
        labels = np.flatnonzero(matcher.required & wanted.take(matcher.labels.image))
    pairs = find_overlaps(
        table,
        matcher.labels,
        rows=predictions,
        other_rows=labels,
        at_least=min(BACKGROUND_IOU, match.threshold),
        extra_pixel=matcher.protocol.extra_pixel,
        later_first=matcher.protocol.later_label_wins_tie,
    )
    same_class = table.class_[pairs.row] == matcher.labels.class_[pairs.other]
    return Neighbours(pairs.row, pairs.other, pairs.iou, same_class, pairs.iou >= match.threshold)


def false_alarm_causes(match: Match, rows: Ints) -> Causes:
    """The first that fits, in TIDE's order, so that these are the errors whose cost it gives."""
    near = neighbours(match, rows, None)
    size = len(match.outcome)
    has_own_label = np.zeros(size, bool)
    has_own_label[near.prediction[near.same_class & near.close]] = True
    tests = [
        (Cause.POOR_LOCATION, near.same_class & ~has_own_label[near.prediction]),
        (Cause.WRONG_CLASS, ~near.same_class & near.close),
        (Cause.DUPLICATE, near.same_class & near.close),
        (Cause.CLASS_AND_LOCATION, near.iou > BACKGROUND_IOU),
    ]
    return _first_fitting(
        tests, rows, size, near.prediction, near.label, near.iou, Cause.BACKGROUND
    )


def miss_causes(result: Result, rows: Ints) -> Causes:
    """Predictions that reach the score threshold are the better evidence, so they come first."""
    match = result.match
    near = neighbours(match, None, rows)
    outcome, counts = match.outcome[near.prediction], result.above_score[near.prediction]
    would_do = near.same_class & near.close
    is_alarm = (outcome == FALSE_ALARM) & counts
    lost = [
        (Cause.SUPPRESSED, would_do & (outcome == SUPPRESSED)),
        (Cause.CAPPED, would_do & (outcome == CAPPED)),
        (Cause.TAKEN, would_do & (outcome == HIT)),
    ]
    tests = [
        (Cause.LOW_SCORE, match.found_by[near.label] == near.prediction),
        *((cause, fits & counts) for cause, fits in lost),
        (Cause.TAKEN, would_do & is_alarm),  # under VOC's rule it tried only a label that was taken
        (Cause.WRONG_CLASS, is_alarm & ~near.same_class & near.close),
        (Cause.POOR_LOCATION, is_alarm & near.same_class),
        *lost,
    ]
    size = len(result.labels)
    return _first_fitting(
        tests, rows, size, near.label, near.prediction, near.iou, Cause.UNDETECTED
    )


def _first_fitting(
    tests: list[tuple[Cause, Mask]],
    rows: Ints,
    size: int,
    subject: Ints,
    evidence: Ints,
    iou: Floats,
    otherwise: Cause,
) -> Causes:
    """For each row, the first test that one of its pairs passes, and the best such pair."""
    passed = np.select([fits for _, fits in tests], range(len(tests)), len(tests))
    merit = np.where(passed < len(tests), 2 * (len(tests) - passed) + iou, 0)
    pair = _best_pairs(as_keys(subject), merit, size)[rows]
    causes = np.array([*(cause for cause, _ in tests), otherwise], np.uint8)
    return Causes(
        causes[np.append(passed, len(tests))[pair]],
        np.append(evidence, -1)[pair],
        np.append(iou, np.nan)[pair],
    )


@kernel
def _best_pairs(subject: Ints, merit: Floats, size: int) -> Ints:
    """For each subject, the first of its pairs with the most merit; without any, one past all."""
    pair, best = np.full(size, len(merit), np.int32), np.zeros(size)
    for index in range(len(merit)):
        if merit[index] > best[subject[index]]:
            pair[subject[index]], best[subject[index]] = index, merit[index]
    return pair
