"""A column of attribute values, compared through its distinct values."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Self

import numpy as np

from detaudit.analysis.expressions import number_in
from detaudit.boxes.arrays import Floats, Ints, Mask

MISSING = ""
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


@dataclass(frozen=True, eq=False)
class Categories:
    values: Sequence[str]
    """Distinct, as text. `MISSING` stands for no value."""
    code: Ints
    """Per row, an index into `values`."""

    @classmethod
    def of(cls, cells: Iterable[object]) -> Self:
        code_of: dict[str, int] = {}
        codes = [code_of.setdefault(_as_text(cell), len(code_of)) for cell in cells]
        return cls(tuple(code_of), np.array(codes, np.intp))

    @cached_property
    def numbers(self) -> Floats:
        """Per distinct value; NaN for text."""
        return np.array([_as_number(value) for value in self.values], np.float64)

    @cached_property
    def present(self) -> Mask:
        """Per distinct value."""
        return np.array([value != MISSING for value in self.values], bool)

    @property
    def is_numeric(self) -> bool:
        return bool(self.present.any() and not np.isnan(self.numbers[self.present]).any())

    @property
    def is_set(self) -> Mask:
        """Per distinct value: neither missing, false nor 0."""
        mask: Mask = self.present & (self.numbers != 0)
        return mask

    def equal_to(self, wanted: str) -> Mask:
        """Per distinct value. Case, and how a number is written, matter only if both are there."""
        if wanted in self.values:
            return np.isin(np.arange(len(self.values)), self.values.index(wanted))
        alike = np.array([value.casefold() == wanted.casefold() for value in self.values], bool)
        mask: Mask = alike | (self.numbers == _as_number(wanted))
        return mask

    def matching(self, pattern: str) -> Mask:
        """Per distinct value. A pattern without * or ? may stand anywhere in the value."""
        pattern = pattern.casefold().replace("[", "[[]")
        pattern = pattern if "*" in pattern or "?" in pattern else f"*{pattern}*"
        return np.array([fnmatchcase(value.casefold(), pattern) for value in self.values], bool)


def _as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return MISSING if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return MISSING if cell is None else str(cell)


def _as_number(text: str) -> float:
    number = number_in(text)
    return _FLAGS.get(text.lower(), math.nan) if number is None else number
