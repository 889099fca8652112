"""Linear-time sorting by small integer keys."""

from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.kernel import kernel


class Groups(NamedTuple):
    """Group g is `rows[start[g]:start[g + 1]]`."""

    rows: Ints
    start: Ints

    def of(self, group: int) -> Ints:
        return self.rows[self.start[group] : self.start[group + 1]]


def group_by(key: Ints, groups: int, rows: Ints | None = None) -> Groups:
    """Group the rows (by default all) by `key[row]`, which is below `groups`, in their order."""
    rows = np.arange(len(key), dtype=np.int32) if rows is None else as_keys(rows)
    grouped = Groups(np.empty(len(rows), np.int32), np.zeros(groups + 1, np.int64))
    _counting_sort(as_keys(key)[rows], rows, *grouped)
    return grouped


def as_keys(values: Ints) -> Ints:
    """The one integer type that kernels take, so that each is compiled once."""
    return np.ascontiguousarray(values, dtype=np.int32)


def stable_order(values: Floats, *, falling: bool = False) -> Ints:
    """`np.argsort(values, kind="stable")` for finite values, or their negatives, but sooner.

    NumPy vectorises plain sorting only, so each row number rides in the low bits of its value.
    """
    row_bits = np.uint64((1 << len(values).bit_length()) - 1)
    keys = np.subtract(0.0, values) if falling else np.add(0.0, values)  # either turns -0 into 0
    packed = keys.view(np.uint64)
    _pack(packed, row_bits)
    packed.sort()
    packed &= row_bits
    order = packed.astype(np.int32)
    _gather(np.ascontiguousarray(values), order, keys)
    if (keys[1:] > keys[:-1] if falling else keys[1:] < keys[:-1]).any():
        # Some values differ only in the borrowed bits.
        order = order[np.argsort(-keys if falling else keys, kind="stable")]
    return order


@kernel
def _pack(bits: Ints, row_bits: np.uint64) -> None:
    sign = np.uint64(1) << np.uint64(63)
    for row in range(len(bits)):
        ascending = ~bits[row] if bits[row] & sign else bits[row] | sign
        bits[row] = (ascending & ~row_bits) | np.uint64(row)


@kernel
def _gather(values: Floats, rows: Ints, gathered: Floats) -> None:
    """NumPy would first widen every row number to 64 bits."""
    for position, row in enumerate(rows):
        gathered[position] = values[row]


@kernel
def _counting_sort(key: Ints, rows: Ints, grouped: Ints, start: Ints) -> None:
    for group in key:
        start[group] += 1
    for group in range(1, len(start)):
        start[group] += start[group - 1]
    for position in range(len(rows) - 1, -1, -1):
        start[key[position]] -= 1
        grouped[start[key[position]]] = rows[position]
