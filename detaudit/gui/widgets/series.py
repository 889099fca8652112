"""What a plot can show. A series with a name appears in the legend.

A colour is `#rrggbb`, or the name of a field of `theme.Colours`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Series:
    x: ArrayLike
    y: ArrayLike
    name: str = ""
    colour: str = "accent"
    describe: Callable[[int], str] | None = None
    """The hover read-out for a point. By default, its coordinates."""


@dataclass(frozen=True, eq=False)
class Line(Series):
    dashed: bool = False
    width: float = 2


@dataclass(frozen=True, eq=False)
class Points(Series):
    size: float = 9


@dataclass(frozen=True, eq=False)
class Band(Series):
    """Filled from `y` up to `high`."""

    high: ArrayLike = ()


@dataclass(frozen=True, eq=False)
class Bars(Series):
    """Centred on `x`, of height `y`."""

    width: ArrayLike = 0.8


@dataclass(frozen=True, eq=False)
class Rule:
    """A dashed line across the plot, at `x` or at `y`."""

    x: float | None = None
    y: float | None = None
    name: str = ""
    colour: str = "muted"


Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Chart:
    titles: tuple[str, str, str] = ("", "", "")
    """Of the whole, the x axis and the y axis."""
    ranges: tuple[Range | None, Range | None] = (None, None)
    log: tuple[bool, bool] = (False, False)
    x_ticks: Sequence[tuple[float, str]] = ()
    series: Sequence[Series | Rule] = ()
