"""CSV that is safe to open in a spreadsheet."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from detaudit.atomic import atomic_path

# Leading apostrophes are part of the pattern so that guarding can always be undone.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write atomically. None and NaN are empty cells; numbers keep their full precision."""
    # The byte-order mark is what makes Excel read UTF-8.
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_guarded, header))
        writer.writerows(map(_guarded, row) for row in rows)


def unguarded(cell: str) -> str:
    """The text that `write_csv` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _guarded(cell: object) -> object:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) else cell
    if isinstance(cell, float):
        return None if math.isnan(cell) else float(cell)
    return cell
