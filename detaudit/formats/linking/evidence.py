"""Choosing among rival interpretations of a source by how its boxes lie on the labels."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.tables import BoxTable
from detaudit.formats.table import Table

Value = TypeVar("Value", bound=Hashable)
_SAMPLE = 4000
_MARGIN = 0.05  # of IoU


class Partners(NamedTuple):
    """For each box, the label that it overlaps most. Both are 0 and -1 below IoU 0.5."""

    iou: Floats
    class_: Ints


@dataclass(frozen=True, eq=False)
class Candidate(Generic[Value]):
    words: str
    """Completes a sentence for the user."""
    value: Value
    fit: int
    """How many boxes it finds a place for."""
    trusted: bool = False
    """Whether it is what the files say, rather than a guess at what they mean."""


def sample(table: Table, labels: int) -> Ints:
    """The rows most likely to lie on a label: the best scored, or else an even spread."""
    size = min(len(table), max(labels, 20), _SAMPLE)
    rankings = {each.score_column: each.score for each in table.readings if each.score is not None}
    if not rankings or size == len(table):
        return np.arange(0, len(table), max(1, len(table) // _SAMPLE))
    return np.unique([np.argpartition(-score, size)[:size] for score in rankings.values()])


def partners(image: Ints, box: Floats, labels: BoxTable) -> Partners:
    """Classes are disregarded. A box whose image is -1 has no partner."""
    found = Partners(np.zeros(len(image)), np.full(len(image), -1))
    nearby = np.flatnonzero(np.isin(labels.image, image))
    if len(nearby):
        from detaudit.boxes.overlap import find_overlaps  # Numba is slow to import

        boxes = BoxTable(np.maximum(image, 0), np.zeros(len(image), np.int32), box)
        rows = np.flatnonzero(image >= 0)
        overlaps = find_overlaps(boxes, labels, rows=rows, other_rows=nearby, at_least=0.5)
        best = overlaps.start[:-1]
        found.iou[overlaps.rows] = overlaps.iou[best]
        found.class_[overlaps.rows] = labels.class_[overlaps.other[best]]
    return found


def is_clearly_better(rival: Floats, other: Floats, *, strictly: bool = False) -> bool:
    """Compare two interpretations' overlaps, box by box. A few boxes suffice unless `strictly`."""
    gained, lost = int((rival > other + _MARGIN).sum()), int((other > rival + _MARGIN).sum())
    if strictly:
        return gained >= 10 + 5 * lost
    return gained > 3 * lost and gained >= min(5, np.count_nonzero(rival) / 2)


def choose(
    candidates: Sequence[Candidate[Value]],
    boxes: int,
    overlaps_under: Callable[[Value], Floats],
    *,
    proof: float = 0.0,
) -> Candidate[Value] | None:
    """The trusted candidate that fits most, unless the overlaps speak for another.

    Earlier candidates win ties. A guess is taken only when it puts the share `proof` of the
    sampled boxes on labels. Overlaps are not computed when the values alone decide.
    """
    distinct: dict[Value, Candidate[Value]] = {}
    for candidate in sorted(candidates, key=lambda each: not each.trusted):
        if candidate.fit:
            distinct.setdefault(candidate.value, candidate)
    complete = [each for each in distinct.values() if each.fit == boxes]
    if len(complete) == 1 and complete[0].trusted:
        return complete[0]

    @cache
    def overlaps(candidate: Candidate[Value]) -> Floats:
        return overlaps_under(candidate.value)

    def is_proven(candidate: Candidate[Value]) -> bool:
        return candidate.trusted or bool(np.mean(overlaps(candidate) > 0) >= proof)

    def beats(rival: Candidate[Value], base: Candidate[Value]) -> bool:
        ours, theirs = overlaps(rival), overlaps(base)
        if rival.fit > base.fit and ours.sum() >= theirs.sum():
            return True
        strictly = base.trusted and (not rival.trusted or rival.fit < base.fit)
        return is_clearly_better(ours, theirs, strictly=strictly)

    rivals = list(filter(is_proven, distinct.values()))
    if not rivals:
        return None
    base = max(rivals, key=lambda each: (each.trusted, each.fit, overlaps(each).sum()))
    winners = [each for each in rivals if each is not base and beats(each, base)]
    return max(winners, key=lambda each: (overlaps(each).sum(), each.fit), default=base)
