"""Numbers as users read them. Rounding happens here and nowhere earlier."""

import math
import re
from collections.abc import Sequence

UNDEFINED = "n/a"
_NUMBER = re.compile(r"\d+")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 label`, `2,400 labels`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def figure(value: float | None, digits: int = 3) -> str:
    return UNDEFINED if value is None or math.isnan(value) else f"{value:.{digits}f}"


def signed(change: float | None, digits: int = 3) -> str:
    return UNDEFINED if change is None else f"{change:+z.{digits}f}"


def percent(value: float | None, digits: int = 0) -> str:
    return UNDEFINED if value is None or math.isnan(value) else f"{value:.{digits}%}"


def interval(bounds: Sequence[float] | None, digits: int = 3) -> str:
    return UNDEFINED if bounds is None else " to ".join(figure(end, digits) for end in bounds)


def score_text(score: float) -> str:
    """Three significant digits, since much happens near 0.0001 and some scales reach 127."""
    if score == 0 or not math.isfinite(score):
        return f"{score:g}"
    return f"{score:.{max(0, 2 - math.floor(math.log10(abs(score))))}f}"


def listed(items: Sequence[object], shown: int = 5, total: int | None = None) -> str:
    """`a, b and 12 more`. Give the `total` when `items` are only the first of them."""
    first = [str(item)[:200] for item in items[:shown]]
    more = (len(items) if total is None else total) - len(first)
    return ", ".join(first) + (f" and {more:,} more" if more > 0 else "")


def natural_key(text: str) -> str:
    """Sorts `frame9` before `frame10`."""
    return _NUMBER.sub(lambda digits: digits[0].zfill(20), text)
