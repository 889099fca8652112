"""Lines of cells from plain text files, and whole columns of them as numbers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from typing import Self

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.exceptions import InputError
from detaudit.formats.files import decode
from detaudit.formats.pieces import gathered

_SPACED_NUMBERS = re.compile(r"(?:[ \t]+[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?){4}(?:\s|$)")


def is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def split_lines(text: str) -> list[list[str]]:
    """Each line's cells, parted by spaces, commas or semicolons. A comment has none."""
    if "#" in text or "`" in text:
        text = re.sub(r"(?m)(?:^|(?<=\r))[ \t]*(?:#|```)[^\r\n]*", "", text)
    if "," in text or ";" in text:
        has_decimal_commas = ";" in text or _SPACED_NUMBERS.search(text, 0, 2000)
        text = text.replace(",", "." if has_decimal_commas else " ").replace(";", " ")
    return [line.split() for line in text.replace('"', "").replace("−", "-").splitlines()]


@dataclass(eq=False)
class Rows:
    """The lines that hold something, from any number of files."""

    paths: list[str] = field(default_factory=list)
    cells: list[list[str]] = field(default_factory=list)
    file: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    line: Ints = field(default_factory=lambda: np.empty(0, np.int32))

    @classmethod
    def read(cls, contents: Iterable[tuple[str, bytes]]) -> Self:
        paths, lengths, lines = [], [], []
        for path, data in contents:
            own = split_lines(decode(data, path))
            paths.append(path)
            lengths.append(len(own))
            lines += own
        filled = np.flatnonzero(np.fromiter(map(len, lines), np.int32, len(lines)))
        file = np.repeat(np.arange(len(paths), dtype=np.int32), lengths)[filled]
        first_line = np.cumsum([0, *lengths])[file]
        return cls(paths, list(filter(None, lines)), file, filled - first_line + 1)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Ints) -> "Rows":
        cells = [self.cells[row] for row in rows.tolist()]
        return Rows(self.paths, cells, self.file[rows], self.line[rows])

    def widths(self) -> Ints:
        return np.fromiter(map(len, self.cells), np.int32, len(self))

    def column(self, column: int) -> list[str]:
        return list(map(itemgetter(column), self.cells))

    def numbers(self, columns: Sequence[int]) -> Floats:
        """(rows, columns). A row that is too short, or a cell that is no number, is refused."""
        try:
            picked = map(itemgetter(*columns), self.cells)
            cells = chain.from_iterable(picked) if len(columns) > 1 else picked
            return gathered(map(float, cells), float).reshape(-1, len(columns))
        except (ValueError, IndexError):
            self.require(self.widths() > max(columns), f"at least {max(columns) + 1} values")
            row, cell = next(
                (row, cells[column])
                for row, cells in enumerate(self.cells)
                for column in columns
                if not is_number(cells[column])
            )
            raise self.fault(row, f"{cell!r:.40} is not a number") from None

    def whole_numbers(self, column: int, meaning: str) -> Ints:
        values = self.numbers([column])[:, 0]
        for row in np.flatnonzero(~(np.abs(values) < 1e15) | (values != np.round(values)))[:1]:
            raise self.fault(row, f"The {meaning} {self.cells[row][column]!r:.40} is not whole")
        return values.astype(np.int64)

    def require(self, is_right: Iterable[bool], expected: str) -> None:
        """Refuse the first row whose number of cells is wrong."""
        for row in np.flatnonzero(~np.asarray(is_right, dtype=bool))[:1]:
            raise self.fault(row, f"Expected {expected}, but found {len(self.cells[row])}")

    def place(self, row: int) -> str:
        return f"{self.paths[self.file[row]].rpartition('/')[2]} line {self.line[row]}"

    def fault(
        self, row: int, cause: str, remedy: str = "Correct or remove the line."
    ) -> InputError:
        file, place = self.paths[self.file[row]], f"line {self.line[row]}"
        return InputError(cause, file=file, place=place, remedy=remedy)
