"""Tables of text as spreadsheets save them: any separator, title rows, empty rows."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Self

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.exceptions import InputError
from detaudit.formats import limits
from detaudit.formats.filenames import is_picture
from detaudit.formats.pieces import gathered
from detaudit.formats.rows import is_number
from detaudit.formats.spreadsheet import unguarded
from detaudit.formats.table import tidy_name, typed

_SEPARATORS = "\t;|,"
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_GROUPED = re.compile(r"-?\d{1,3}(?:([ '])\d{3}(?:[.,]\d+)?|([.,])\d{3}(?!\2)[.,]\d+)")
_SAMPLED_ROWS = 50
_NO_VALUE = {"", "nan", "n/a", "na", "null", "none", "#n/a"}
csv.field_size_limit(limits.MOST_CELL_CHARACTERS)


@dataclass(eq=False)
class Sheet:
    path: str
    header: list[str]
    """Empty when the table has none."""
    rows: list[list[str]]
    """All of one width."""
    lines: list[int]

    @classmethod
    def parse(
        cls, text: str, path: str, *, has_header: bool = False, lenient: bool = False
    ) -> Self:
        """A first row without numbers is the header, and so is any if it `has_header`.

        `lenient` is for the start of a file, and lets rows be too long.
        """
        separator = _separator(text[:65_536])
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        rows, lines = [], []
        try:
            for row in reader:
                if "".join(row).strip() and not row[0].startswith("```"):
                    rows.append(row)
                    lines.append(reader.line_num)
        except csv.Error as error:
            place, remedy = f"line {reader.line_num}", "Check its quotation marks."
            raise InputError(
                f"It is not CSV: {error}", file=path, place=place, remedy=remedy
            ) from error
        start = _first_row(rows[:_SAMPLED_ROWS])
        sheet = cls(path, [], rows[start:], lines[start:])
        if sheet.rows and (has_header or not any(map(is_decimal, sheet.rows[0]))):
            sheet.header = [unguarded(cell.strip()) for cell in sheet.rows[0]]
            sheet._drop_rows_like(sheet.rows[0])
        if has_header and not sheet.rows:
            raise InputError("It has no rows below a header", file=path, remedy="Check the file.")
        sheet._square(lenient)
        return sheet

    def __getitem__(self, rows: Ints) -> "Sheet":
        chosen = rows.tolist()
        lines = [self.lines[row] for row in chosen]
        return Sheet(self.path, self.header, [self.rows[row] for row in chosen], lines)

    @property
    def width(self) -> int:
        return len(self.header or (self.rows[0] if self.rows else ()))

    def column(self, column: int) -> list[str]:
        cells = map(str.strip, map(itemgetter(column), self.rows))
        return [unguarded(cell) if cell[:1] == "'" else cell for cell in cells]

    def is_numeric(self, column: int) -> bool:
        """Judged by most of the first cells, so that a faulty one is reported as such."""
        cells = list(
            islice(filter(None, (row[column].strip() for row in self.rows)), _SAMPLED_ROWS)
        )
        return 2 * sum(map(is_decimal, cells)) >= len(cells)

    def numbers(self, column: int) -> Floats:
        """An empty cell is NaN."""
        cells = self.column(column)
        try:
            return gathered(map(float, cells), float)
        except ValueError:
            pass
        cell = next(filter(_THOUSANDS_OR_DECIMALS.fullmatch, cells), None)
        if cell and not _shows_decimal_commas(chain.from_iterable(self.rows)):
            cause = f"The comma in {cell!r} could mark decimals or thousands"
            raise self.fault(cells.index(cell), cause, "Save numbers in the form 1234.5.")
        return np.array([self._number(row, column, cell) for row, cell in enumerate(cells)])

    def fault(self, row: int, cause: str, remedy: str = "Correct or remove the row.") -> InputError:
        return InputError(cause, file=self.path, place=f"line {self.lines[row]}", remedy=remedy)

    def _number(self, row: int, column: int, cell: str) -> float:
        if cell.lower() in _NO_VALUE:
            return np.nan
        text = _plain_number(cell)
        if text.endswith("%") and is_number(text[:-1]):
            return float(text[:-1]) / 100
        if not is_number(text):
            title = repr(self.header[column]) if self.header else column + 1
            raise self.fault(row, f"{cell!r:.40} in column {title} is not a number")
        return float(text)

    def _drop_rows_like(self, header: list[str]) -> None:
        """The header, wherever joined files repeat it, and comment lines."""
        keep = [row != header and not (row[0][:1] == "#" and len(row) == 1) for row in self.rows]
        self.rows, self.lines = list(compress(self.rows, keep)), list(compress(self.lines, keep))

    def _square(self, lenient: bool) -> None:
        width = self.width
        while (
            not self.header
            and width
            and not any("".join(row[width - 1 :]).strip() for row in self.rows)
        ):
            width -= 1  # separators at the end of every row
        for position, row in enumerate(self.rows):
            if len(row) != width:
                if not lenient and "".join(row[width:]).strip():
                    cause = f"The row has {len(row)} cells where the first has {width}"
                    raise self.fault(position, cause, "Quote the cells that hold a separator.")
                self.rows[position] = [*row, *[""] * width][:width]


def _separator(text: str) -> str:
    """The one that parts the most lines into the same number of cells."""

    def regularity(separator: str) -> tuple[int, bool]:
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        widths = Counter(len(row) for row in islice(reader, _SAMPLED_ROWS) if len(row) > 1)
        return max(widths.values(), default=0), separator != ","

    best = max(_SEPARATORS, key=regularity)
    return best if regularity(best)[0] else " "


def _first_row(rows: list[list[str]]) -> int:
    """Where the table starts: title rows fill fewer cells than its first row does."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = sorted(filled)[len(filled) // 2] if filled else 0
    for position, row in enumerate(rows):
        is_data = len(row) >= usual and is_picture(row[0].strip())
        is_comment = row[0].startswith("# ") and len(row) != len(rows[-1])
        if (filled[position] >= min(usual, max(2, 0.7 * usual)) or is_data) and not is_comment:
            return position
    return 0


def is_decimal(cell: str) -> bool:
    return is_number(_plain_number(cell)) and any(map(str.isdigit, cell))


def typed_column(cells: Sequence[str], name: str) -> list[str | float | None]:
    """Numbers or truth values if the whole column is, otherwise text. An empty cell is None."""
    filled = {cell for cell in cells if cell.lower() not in _NO_VALUE}
    if name == "frame":
        values = {cell: typed(cell.lstrip("0") or "0") for cell in filled}
    elif any(map(_THOUSANDS_OR_DECIMALS.fullmatch, filled)) and not _shows_decimal_commas(filled):
        values = {cell: cell for cell in filled}
    else:
        values = {cell: typed(_plain_number(cell)) for cell in filled}
    if not values or any(isinstance(value, str) for value in values.values()):
        return list(map(tidy_name, cells))
    return [values.get(cell) for cell in cells]


def _shows_decimal_commas(cells: Iterable[str]) -> bool:
    """`1,234` could be either kind of number, unless a cell such as `1,5` shows which."""
    return any(
        _DECIMAL_COMMA.fullmatch(cell) and not _THOUSANDS_OR_DECIMALS.fullmatch(cell)
        for cell in map(str.strip, cells)
    )


def _plain_number(cell: str) -> str:
    """A number in a spreadsheet's local spelling, as Python spells it."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    return text.replace(",", ".")
