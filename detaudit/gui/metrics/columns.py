"""Table columns that several tabs show."""

from collections.abc import Sequence

from detaudit.boxes.arrays import Ints
from detaudit.gui.widgets.table import Column

CEILING_TIP = (
    "About the AP that a perfect detector would get against labels as noisy as these. "
    "It is measured, or assumed, in Agreement."
)
_COUNTS = {
    "Labels": "Those that must be found. Figures that rest on fewer than 30 are greyed.",
    "TP": "Hits",
    "FP": "False alarms",
    "FN": "Misses",
}


def count_columns(*counts: Ints | Sequence[int]) -> list[Column]:
    """Labels, hits, false alarms and misses."""
    return [
        Column(title, values, tip=tip)
        for (title, tip), values in zip(_COUNTS.items(), counts, strict=True)
    ]
