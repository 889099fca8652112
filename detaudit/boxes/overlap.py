"""Intersection over union: of given pairs, and the sparse list of all pairs that overlap."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.grouping import as_keys, group_by, stable_order
from detaudit.boxes.kernel import kernel
from detaudit.boxes.tables import ANY_CLASS, BoxTable
from detaudit.exceptions import InputError
from detaudit.threads import CORES, in_threads

MOST_PAIRS = 100_000_000
_ROWS_WORTH_A_THREAD = 50_000
_SWEEP_FROM = 24  # in an image with fewer boxes, searching costs more than trying them all


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Row `rows[i]` of one table overlaps rows `other[start[i]:start[i + 1]]` of another.

    Only rows that overlap something are listed. A row's partners go from the highest IoU down.
    """

    rows: Ints
    start: Ints
    other: Ints
    iou: Floats

    @cached_property
    def row(self) -> Ints:
        """The first table's row for each pair, parallel to `other` and `iou`."""
        return np.repeat(self.rows, np.diff(self.start))


def iou(first: Floats, second: Floats) -> Floats:
    """The IoU of boxes taken pair by pair. Leading dimensions broadcast."""
    first, second = np.broadcast_arrays(np.asarray(first, float), np.asarray(second, float))
    result = np.empty(first.shape[:-1])
    _pairwise(first.reshape(-1, 4).copy(), second.reshape(-1, 4).copy(), result.reshape(-1))
    return result


def find_overlaps(
    first: BoxTable,
    second: BoxTable,
    *,
    rows: Ints | None = None,
    other_rows: Ints | None = None,
    same_class: bool = False,
    at_least: float = 0.0,
    is_region: Mask | None = None,
    extra_pixel: bool = False,
    later_first: bool = False,
) -> Overlaps:
    """List the overlapping boxes of two tables, image by image.

    `rows` and `other_rows` limit each side; the result keeps the order of `rows`. A table may be
    paired with itself, and no box then pairs with itself. Against a box that `is_region`, the
    overlap is the share of the first box inside it. `extra_pixel` counts both end pixels, as
    Pascal VOC does. Among equal overlaps the earlier row comes first, unless `later_first`.
    """
    rows = as_keys(np.arange(len(first)) if rows is None else rows)
    images = 1 + max(first.image.max(initial=0), second.image.max(initial=0))
    padding = float(extra_pixel)
    columns = as_keys(first.image), as_keys(first.class_), np.ascontiguousarray(first.box)
    candidates = _index(second, other_rows, images, same_class, is_region, padding)
    rules = _Rules(float(at_least), padding, first is second, later_first)
    shares = np.array_split(rows, min(CORES, 1 + len(rows) // _ROWS_WORTH_A_THREAD))
    most = MOST_PAIRS // len(shares)
    parts = in_threads(
        lambda share: _search(_Queries(share, *columns), candidates, rules, most), shares
    )
    return _joined(parts) if len(parts) > 1 else parts[0]


class _Queries(NamedTuple):
    rows: Ints
    image: Ints
    class_: Ints
    box: Floats


class _Candidates(NamedTuple):
    """Each image's boxes from left to right."""

    image_start: Ints
    row: Ints
    class_: Ints
    box: Floats
    is_region: Mask
    reach: Floats
    """The rightmost edge so far in the image: it only rises, so it can be searched."""


class _Rules(NamedTuple):
    at_least: float
    padding: float
    same_table: bool
    later_first: bool


def _search(queries: _Queries, candidates: _Candidates, rules: _Rules, most: int) -> Overlaps:
    rows, spare = len(queries.rows), len(candidates.row)
    listed, start = np.empty(rows, np.int32), np.zeros(rows + 1, np.int64)
    other, overlap = np.empty(3 * rows + spare, np.int32), np.empty(3 * rows + spare)
    done = count = 0
    while True:
        done, count = _sweep(queries, candidates, rules, done, count, listed, start, other, overlap)
        pairs = start[count]
        if done == rows:
            return Overlaps(listed[:count], start[: count + 1], other[:pairs], overlap[:pairs])
        if pairs > most:
            raise InputError(
                f"Too many pairs of boxes overlap; the limit is about {MOST_PAIRS:,}",
                remedy="Save the predictions with a higher score floor, or after NMS.",
            )
        room = min(2 * len(other), most + 2 * spare)
        other, overlap = np.resize(other, room), np.resize(overlap, room)


def _joined(parts: list[Overlaps]) -> Overlaps:
    offsets = np.cumsum([0, *(len(part.other) for part in parts)])
    starts = [part.start[:-1] + offset for part, offset in zip(parts, offsets, strict=False)]
    return Overlaps(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([*starts, offsets[-1:]]),
        np.concatenate([part.other for part in parts]),
        np.concatenate([part.iou for part in parts]),
    )


def _index(
    table: BoxTable,
    rows: Ints | None,
    images: int,
    same_class: bool,
    is_region: Mask | None,
    padding: float,
) -> _Candidates:
    rows = np.arange(len(table)) if rows is None else rows
    x, y, w, h = table.box.take(rows, axis=0).T
    usable = np.isfinite(x + y + w + h)
    rows, image_start = group_by(table.image, images, rows[usable][stable_order(x[usable])])
    box = table.box.take(rows, axis=0)
    if padding:
        box[:, 2:] += padding
    return _Candidates(
        image_start,
        rows,
        as_keys(table.class_.take(rows) if same_class else np.full(len(rows), ANY_CLASS)),
        box,
        np.zeros(len(rows), bool) if is_region is None else is_region.take(rows),
        _rightmost_so_far(box, image_start),
    )


@kernel
def _overlap(
    x: float, y: float, w: float, h: float, boxes: Floats, row: int, is_region: bool
) -> float:
    """The operations are in pycocotools' order, so that the last bit agrees."""
    height = min(y + h, boxes[row, 1] + boxes[row, 3]) - max(y, boxes[row, 1])
    width = min(x + w, boxes[row, 0] + boxes[row, 2]) - max(x, boxes[row, 0])
    if not min(width, height) > 0:
        return 0.0
    shared = width * height
    overlap: float = shared / (
        w * h if is_region else w * h + boxes[row, 2] * boxes[row, 3] - shared
    )
    return overlap if overlap > 0 else 0.0  # not a number, when a box is not finite


@kernel
def _pairwise(first: Floats, second: Floats, result: Floats) -> None:
    for row in range(len(result)):
        x, y, w, h = first[row, 0], first[row, 1], first[row, 2], first[row, 3]
        result[row] = _overlap(x, y, w, h, second, row, False)


@kernel
def _rightmost_so_far(boxes: Floats, image_start: Ints) -> Floats:
    reach = np.empty(len(boxes))
    for image in range(len(image_start) - 1):
        rightmost = -np.inf
        for row in range(image_start[image], image_start[image + 1]):
            rightmost = max(rightmost, boxes[row, 0] + boxes[row, 2])
            reach[row] = rightmost
    return reach


@kernel
def _sweep(
    queries: _Queries,
    candidates: _Candidates,
    rules: _Rules,
    done: int,
    count: int,
    listed: Ints,
    start: Ints,
    other: Ints,
    overlap: Floats,
) -> tuple[int, int]:
    """Carry on from `rows[done]`, stopping early when the output could overflow."""
    rows, image, class_, box = queries
    image_start, candidate_row, candidate_class, candidate_box, is_region, reach = candidates
    at_least, padding, same_table, later_first = rules
    pairs = start[count]
    for position in range(done, len(rows)):
        row = rows[position]
        low, stop = image_start[image[row]], image_start[image[row] + 1]
        if pairs + stop - low > len(other):
            return position, count
        x, y, w, h = box[row, 0], box[row, 1], box[row, 2] + padding, box[row, 3] + padding
        span = stop - low
        if span >= _SWEEP_FROM:
            while span > 1:
                half = span // 2
                low += half * (reach[low + half - 1] <= x)
                span -= half
        for candidate in range(low, stop):
            if candidate_box[candidate, 0] >= x + w:
                break
            if (candidate_class[candidate] != class_[row]) & (
                candidate_class[candidate] != ANY_CLASS
            ):
                continue
            value = _overlap(x, y, w, h, candidate_box, candidate, is_region[candidate])
            partner = candidate_row[candidate]
            if value == 0 or value < at_least or (same_table and partner == row):
                continue
            place = pairs
            while place > start[count] and (
                overlap[place - 1] < value
                or (overlap[place - 1] == value and (other[place - 1] < partner) == later_first)
            ):
                other[place], overlap[place] = other[place - 1], overlap[place - 1]
                place -= 1
            other[place], overlap[place] = partner, value
            pairs += 1
        if pairs > start[count]:
            listed[count] = row
            count += 1
            start[count] = pairs
    return len(rows), count
