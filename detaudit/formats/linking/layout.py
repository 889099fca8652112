"""Which of a table's readings is meant, when its format leaves that open."""

from collections.abc import Callable, Sequence

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import Convention
from detaudit.exceptions import InputError
from detaudit.formats.linking.evidence import is_clearly_better
from detaudit.formats.table import Reading, Table

_ENOUGH_BOXES = 8  # for a regularity to be more than chance
_TOLERATED = 0.02
_HOPELESS = 0.2
"""Shares of boxes that are inverted or leave their image."""


def as_stated(
    readings: Sequence[Reading], convention: Convention | None, score_column: str | None
) -> list[Reading]:
    """The readings that the user's options leave."""
    readings = [each for each in readings if str(each.score_column) == score_column] or readings
    if convention is None:
        return list(readings)
    by_score = {each.score_column: each for each in readings}
    return [each._replace(convention=convention, usual=True) for each in by_score.values()]


def choose_reading(
    table: Table, frame: Floats, overlaps_under: Callable[[Reading], Floats], option: str
) -> Reading:
    """Decide by overlap with the labels, then by the values, or else ask. `frame` is per box."""
    readings = table.readings
    if len(readings) == 1 or not len(table):
        return readings[0]
    overlaps = [overlaps_under(reading) for reading in readings]
    best = int(np.argmax([each.sum() for each in overlaps]))
    others = overlaps[:best] + overlaps[best + 1 :]
    if np.mean(overlaps[best] > 0) >= 0.1 and all(
        is_clearly_better(overlaps[best], other) for other in others
    ):
        return readings[best]
    readings = _with_the_score(table, frame)
    faults = [_faulty(reading, frame) for reading in readings]
    plausible = _least_faulty(readings, faults)
    for reading, share in zip(readings, faults, strict=True):
        is_disproved = share > _HOPELESS and share * len(table) >= 5 and min(faults) <= _TOLERATED
        if reading.usual and not is_disproved:
            return reading
    as_corners = [each for each in plausible if each.convention.layout is Convention.XYXY]
    if len(plausible) == 1 or (as_corners and len(table) >= _ENOUGH_BOXES):
        # Widths and heights do not keep exceeding x and y by chance.
        return (as_corners or plausible)[0]
    choices = " or ".join(f"{option} {reading.convention}" for reading in plausible)
    raise InputError(
        "The four numbers of a box can be read in more than one way, and nothing tells which",
        file=table.source.get("path"),
        remedy=f"State it with {choices}.",
    )


def _with_the_score(table: Table, frame: Floats) -> list[Reading]:
    """The readings that have the score in the right column."""
    columns = list(dict.fromkeys(reading.score_column for reading in table.readings))
    if len(columns) == 1:
        return table.readings
    rivals = [reading for reading in table.readings if reading.usual] or table.readings
    faults = [_faulty(reading, frame) for reading in rivals]
    is_hopeless = min(faults) > _HOPELESS  # a fault of convention, for the diagnosis to name
    plausible = rivals[:1] if is_hopeless else _least_faulty(rivals, faults)
    plausible = [each for each in plausible if _is_ranked(each, table.image)] or plausible
    if len({reading.score_column for reading in plausible}) > 1:
        choices = " or ".join(f"--column score={column}" for column in sorted(map(str, columns)))
        raise InputError(
            "The score could be the second or the last value of a line",
            file=table.source.get("path"),
            remedy=f"State its place with {choices}.",
        )
    return [each for each in table.readings if each.score_column == plausible[0].score_column]


@np.errstate(all="ignore")  # boxes may not be finite
def _faulty(reading: Reading, frame: Floats) -> float:
    boxes = reading.convention.layout.to_boxes(reading.numbers)
    if reading.convention.normalised:
        low, high = -0.01, np.full_like(frame, 1.01)
    else:
        low, high = -2.0, np.where(frame > 0, frame * 1.01 + 2, np.inf)
    corner, size = boxes[:, :2], boxes[:, 2:]
    return float(((size < 0) | (corner < low) | (corner + size > high)).any(axis=1).mean())


def _least_faulty(readings: Sequence[Reading], faults: Sequence[float]) -> list[Reading]:
    limit = min(faults) + (_TOLERATED if min(faults) else _TOLERATED / 4)
    return [reading for reading, share in zip(readings, faults, strict=True) if share <= limit]


def _is_ranked(reading: Reading, image: Ints) -> bool:
    """Detectors write an image's boxes in order of score."""
    if reading.score is None:
        return False
    steps = np.diff(reading.score)[image[1:] == image[:-1]]
    return len(steps) >= _ENOUGH_BOXES and bool((steps <= 0).all() or (steps >= 0).all())
