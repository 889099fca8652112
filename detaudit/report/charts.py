"""A chart as SVG, which the HTML inlines and the PDF draws as vectors."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.report.document import Chart, Series
from detaudit.report.templating import fill

HEIGHT = 305
_LEFT, _TOP, _BOTTOM = 48, 28, 222
# Okabe-Ito, each with its own dashes so that the lines differ on a grey printout too.
_PENS = (
    ("#0072b2", ""),
    ("#d55e00", "7 3"),
    ("#009e73", "2 2"),
    ("#cc79a7", "9 3 2 3"),
    ("#e69f00", "4 4"),
    ("#333333", "12 3"),
)
MOST_SERIES = len(_PENS)
_LONGEST_NAME = 30
Scale = Callable[[Floats], Floats]


class _Line(NamedTuple):
    name: str
    colour: str
    dashes: str
    points: str
    band: str
    dots: list[list[float]]


def width_of(wide: bool) -> int:
    return 870 if wide else 420


def chart_svg(
    chart: Chart, wide: bool, font_for: Callable[[str], str] = lambda text: "inherit"
) -> str:
    right = width_of(wide) - 16
    low, high = chart.x_limits or _span(chart)
    ticks = _log_ticks(low, high) if chart.log_x else _even_ticks(low, high)
    warp: Scale = np.log if chart.log_x else np.positive
    start, stop = warp(np.array([low, high], float))

    def across(x: Floats) -> Floats:
        share: Floats = (warp(x.clip(low, high)) - start) / (stop - start)
        return _LEFT + (right - _LEFT) * share

    style = ".0%" if chart.x_limits == (0, 1) else ",.10g"
    shares = np.linspace(0, 1, 6)
    drawn = zip(chart.series, _PENS, strict=False)
    return fill(
        "chart.svg.j2",
        chart=chart,
        font_for=font_for,
        size=(width_of(wide), HEIGHT),
        frame=(_LEFT, right, _TOP, _BOTTOM),
        x_ticks=list(
            zip(across(ticks).round(1), (format(tick, style) for tick in ticks), strict=True)
        ),
        y_ticks=list(zip(_down(shares).round(1), (f"{y:.0%}" for y in shares), strict=True)),
        lines=[_line(series, *pen, across) for series, pen in drawn],
        level=chart.level and float(_down(np.array(chart.level.y))),
    )


def _down(share: Floats) -> Floats:
    return _BOTTOM - (_BOTTOM - _TOP) * share


def _line(series: Series, colour: str, dashes: str, across: Scale) -> _Line:
    known = np.isfinite(series.x) & np.isfinite(series.y)
    x = across(series.x[known])
    points = np.column_stack([x, _down(series.y[known])]).round(1)
    band = ""
    if series.band:
        low, high = (_down(edge[known]) for edge in series.band)
        band = _path(np.column_stack([np.r_[x, x[::-1]], np.r_[low, high[::-1]]]))
    name = series.name
    name = name if len(name) <= _LONGEST_NAME else f"{name[:14]}…{name[15 - _LONGEST_NAME :]}"
    return _Line(name, colour, dashes, _path(points), band, points.tolist() if series.dots else [])


def _path(points: Floats) -> str:
    """Points that share a pixel with the one before add nothing but bytes."""
    if len(points) < 2:
        return ""
    moved = np.r_[True, np.diff(points.round(), axis=0).any(axis=1)]
    moved[-1] = True
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points[moved].tolist())


def _span(chart: Chart) -> tuple[float, float]:
    x = np.concatenate([series.x for series in chart.series])
    x = x[np.isfinite(x) & (x > 0)]
    low, high = (float(x.min()), float(x.max())) if len(x) else (1.0, 1.0)
    return (low / 1.2, high * 1.2) if chart.log_x else (0.0, high * 1.05)


def _even_ticks(low: float, high: float) -> Floats:
    rough = (high - low) / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return np.arange(math.ceil(low / step), math.floor(high / step + 1e-9) + 1, dtype=float) * step


def _log_ticks(low: float, high: float) -> Floats:
    powers = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = np.outer(powers, (1, 2, 5) if high / low < 300 else (1,)).ravel()
    ticks = ticks[(ticks >= low) & (ticks <= high)]
    return ticks[:: 1 + len(ticks) // 9] if len(ticks) > 1 else _even_ticks(low, high)
