"""The part of a match that counts in a slice, ranked and ready for AP."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detaudit.analysis.memo import kept
from detaudit.boxes.arrays import Ints, Mask
from detaudit.boxes.grouping import Groups
from detaudit.boxes.kernel import kernel
from detaudit.evaluation.ladder import LADDER, Ladder
from detaudit.evaluation.match import Match
from detaudit.evaluation.outcomes import FALSE_ALARM

Bits = NDArray[np.uint64]
_EVERY_STEP = np.uint64((1 << len(LADDER)) - 1)


class RankedLanes(NamedTuple):
    """The columns are parallel to `by_class.rows`, with one bit for each Match IoU."""

    by_class: Groups
    steps: int
    hit: Bits
    matched: Bits
    blamed: Mask
    """Whether the prediction is a false alarm of the slice wherever it is unmatched."""


class _Pairs(NamedTuple):
    """Who hit whom, and at which steps of the ladder."""

    row: Ints
    label: Ints
    steps: Bits


def ladder_lanes(ladder: Ladder, own: Mask, labels: Mask | None) -> RankedLanes:
    """`own` marks the predictions that meet the slice themselves.

    `labels` is None when a hit is in the slice exactly if its label is, as in a slice of images.
    """
    hit, members = ladder.assignment.hit, own
    if labels is not None:
        pairs = kept(ladder, "pairs", lambda: _pairs_of(ladder))
        inside = np.flatnonzero(labels.take(pairs.label))
        rows = pairs.row[inside]
        hit, members = np.zeros(len(own), np.uint16), own.copy()
        np.add.at(hit, rows, pairs.steps[inside].astype(np.uint16))
        members[rows] = True
    by_class = narrowed(ladder.selection.ranking.by_class, members)
    rows = by_class.rows.astype(np.intp)
    return RankedLanes(
        by_class,
        len(LADDER),
        hit.take(rows) & _EVERY_STEP,
        ladder.assignment.matched.take(rows) & _EVERY_STEP,
        (own & (ladder.selection.unmatched == FALSE_ALARM)).take(rows),
    )


def match_lanes(match: Match, members: Mask) -> RankedLanes:
    """`members` marks the predictions that count in the slice."""
    by_class = narrowed(match.selection.ranking.by_class, members)
    hit = match.assignment.hit.take(by_class.rows).astype(np.uint64)
    return RankedLanes(by_class, 1, hit, hit, match.outcome.take(by_class.rows) == FALSE_ALARM)


def narrowed(groups: Groups, keep: Mask) -> Groups:
    """The same groups with only the rows that `keep` marks."""
    rows, start = np.empty(np.count_nonzero(keep) + 1, np.int32), np.zeros_like(groups.start)
    _narrow(*groups, keep, rows, start)
    return Groups(rows[: start[-1]], start)


def _pairs_of(ladder: Ladder) -> _Pairs:
    """A ladder remembers partners at its first step only, so each step is matched once more."""
    hit = ladder.assignment.hit
    rows = np.flatnonzero(hit & _EVERY_STEP != 0)
    steps = hit[rows] & _EVERY_STEP
    usual = ladder.assignment.partner[rows]
    others = []
    for step in range(1, len(LADDER)):
        bit = np.uint64(1 << step)
        partner = Match.of(ladder.matcher, ladder.selection, LADDER[step]).partner[rows]
        moved = np.flatnonzero((steps & bit != 0) & (partner != usual))
        steps[moved] ^= bit
        others.append((rows[moved], partner[moved], np.full(len(moved), bit)))
    return _Pairs(*map(np.concatenate, zip((rows, usual, steps), *others, strict=True)))


@kernel
def _narrow(rows: Ints, start: Ints, keep: Mask, kept_rows: Ints, kept_start: Ints) -> None:
    count = np.uint64(0)
    for group in range(len(start) - 1):
        for row in rows[start[group] : start[group + 1]]:
            kept_rows[count] = row
            count += np.uint64(keep[np.uint32(row)])
        kept_start[group + 1] = count
