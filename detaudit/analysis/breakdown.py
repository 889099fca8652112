"""Slices that divide a data set by one quantity, without gaps or overlaps."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from detaudit.analysis.categories import Categories
from detaudit.analysis.dependence import CLIP_ATTRIBUTES
from detaudit.analysis.expressions import conditions_in, number_in, quoted
from detaudit.analysis.membership import Slice, parse_slice
from detaudit.analysis.memo import kept
from detaudit.analysis.quantities import Quantities, Scope
from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import sizes
from detaudit.boxes.tables import Labels
from detaudit.exceptions import InputError
from detaudit.wording import listed, natural_key

SIZE_EDGES = (16.0, 32.0, 64.0)
MOST_SLICES = 5000
_USUAL_EDGES = {
    "aspect": (0.5, 0.8, 1.25, 2.0),
    "x": (0.33, 0.67),
    "y": (0.33, 0.67),
    "edge": (2.0, 32.0),
    "overlap": (0.1, 0.3, 0.5),
}
_MOST_DISTINCT_NUMBERS = 12


def slices_by(
    quantities: Quantities, name: str, size_edges: Sequence[float] = SIZE_EDGES
) -> list[Slice]:
    """One slice for each value or, for numbers, each range: usual ones, or else quartiles."""
    quantity = quantities.find(name)
    if quantity is None:
        remedy = f"Choose from {listed(quantities.names, 60)}."
        raise InputError(f"There is nothing called “{name}” to divide by", remedy=remedy)
    column, word = quantities.column(quantity), quoted(name)
    if quantity.scope is Scope.CLASS:
        texts = [f"{word}={quoted(class_)}" for class_ in _classes_present(quantities)]
    elif isinstance(column, Categories) and not _is_continuous(name, column):
        rows = quantities.label_set.covered if quantity.scope is Scope.IMAGE else slice(None)
        values = [column.values[code] for code in np.unique(column.code[rows])]
        texts = [f"{word}={quoted(value)}" for value in sorted(values, key=_missing_last)]
    else:
        numbers = column.numbers[column.code] if isinstance(column, Categories) else column
        usual = None if name in quantities.attributes else _USUAL_EDGES.get(name.lower())
        edges = size_edges if name.lower().partition("@")[0] == "size" else usual
        texts = ranges(word, _quartiles(numbers) if edges is None else edges)
        texts += [f'{word}=""'] if np.isnan(numbers).any() else []
    if len(texts) > MOST_SLICES:
        raise InputError(
            f"“{name}” has {len(texts):,} values, and at most {MOST_SLICES:,} slices are made",
            remedy="Divide by something coarser.",
        )
    return [parse_slice(text) for text in texts]


def fitting_size_edges(labels: Labels) -> tuple[float, ...]:
    """The usual edges, unless nearly all labels lie beyond them: then octaves about the median."""

    def fit() -> tuple[float, ...]:
        size = sizes(labels.box[labels.is_object])
        size = size[np.isfinite(size) & (size > 0)]
        if (
            not len(size)
            or max(np.mean(size < SIZE_EDGES[0]), np.mean(size >= SIZE_EDGES[-1])) < 0.9
        ):
            return SIZE_EDGES
        middle = 2.0 ** round(math.log2(np.median(size)))
        return middle / 2, middle, middle * 2

    return kept(labels, "size edges", fit)


def ranges(word: str, edges: Sequence[float]) -> list[str]:
    """`size<16`, `16<=size<32`, `size>=32`."""
    marks = [f"{edge:.12g}" for edge in sorted(set(edges))]
    if not marks:
        return []
    between = [f"{low}<={word}<{high}" for low, high in pairwise(marks)]
    return [f"{word}<{marks[0]}", *between, f"{word}>={marks[-1]}"]


def short_name(slice_: Slice) -> str:
    """For a slice of a breakdown, whose quantity is known: `night`, `< 16`, `16–32`."""
    conditions = conditions_in(slice_.root)
    if slice_.name != slice_.text or not conditions:
        return slice_.name
    values = "–".join(one.values[0] or "not given" for one in conditions)
    sign = {"<": "< ", ">=": "≥ "}.get(conditions[0].operator, "")
    return values if len(conditions) > 1 else sign + values


def parse_edges(text: str) -> tuple[float, ...]:
    """Sizes in pixels, as in `16,32,64`."""
    pieces = text.replace(",", " ").split()
    edges = [number for piece in pieces if (number := number_in(piece)) and 0 < number < math.inf]
    if not edges or len(edges) < len(pieces):
        raise InputError(
            f"Size edges must be numbers above 0, not “{text}”", remedy="Write them like 16,32,64."
        )
    return tuple(sorted(set(edges)))


def _classes_present(quantities: Quantities) -> list[str]:
    dataset = quantities.dataset
    seen = np.zeros(len(dataset.classes) + 1, bool)  # the last place takes "any class"
    for table in (quantities.label_set.labels, *(run.predictions for run in dataset.runs)):
        seen[table.class_] = True
    return [name for name, key in dataset.classes.key_of.items() if seen[key]]


def _is_continuous(name: str, column: Categories) -> bool:
    is_identifier = name in (*CLIP_ATTRIBUTES, "track", "image", "folder") or name.endswith("_id")
    return column.is_numeric and len(column.values) > _MOST_DISTINCT_NUMBERS and not is_identifier


def _missing_last(value: str) -> tuple[bool, float, str]:
    number = number_in(value)
    return not value, math.inf if number is None else number, natural_key(value)


def _quartiles(numbers: Floats) -> list[float]:
    finite = numbers[np.isfinite(numbers)]
    if not len(finite):
        return []
    marks = np.quantile(finite, [0.25, 0.5, 0.75], method="higher")
    spread = float(marks[-1] - marks[0]) or float(np.ptp(finite)) or 1.0
    rounded = {round(mark, 1 - math.floor(math.log10(spread))) for mark in marks.tolist()}
    above_least = finite[finite > finite.min()]
    fallback = float(above_least.min() if len(above_least) else finite.min())
    return [mark for mark in rounded if mark > finite.min()] or [fallback]
