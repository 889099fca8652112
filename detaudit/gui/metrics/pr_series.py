"""Precision-recall curves as plot series, and the plot on which a click sets the score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from detaudit.analysis.pr_curves import Band as PrBand
from detaudit.analysis.pr_curves import PrCurve, pr_curve
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats, Ints
from detaudit.gui.state import AppState
from detaudit.gui.widgets.plot import UNIT, Plot
from detaudit.gui.widgets.series import Band, Line, Points, Rule, Series
from detaudit.wording import figure, score_text

MOST_CURVES = 8


@dataclass(frozen=True, eq=False)
class NamedCurve:
    name: str
    colour: str
    curve: PrCurve
    operating_point: tuple[float | None, float | None]
    """Recall and precision."""

    @classmethod
    def of(cls, part: Sliced, name: str, colour: str) -> "NamedCurve":
        return cls(
            name, colour, pr_curve(part, 300), (part.rates["recall"], part.rates["precision"])
        )

    def describe(self, point: int) -> str:
        curve = self.curve
        return (
            f"{self.name}\nScore {score_text(curve.score[point])}\n"
            f"Precision {figure(curve.precision[point])}\nRecall {figure(curve.recall[point])}\n"
            "Click to use this score"
        )


class PrPlot(Plot):
    def __init__(self, state: AppState, title: str) -> None:
        super().__init__(title, "Recall", "Precision", x_range=UNIT, y_range=UNIT)
        self._state = state
        self._scores: dict[int, Floats] = {}
        self.picked.connect(self._set_score)

    def show_curves(
        self,
        curves: Sequence[NamedCurve],
        *,
        raw: bool = False,
        bands: Sequence[PrBand | None] = (),
        rules: Sequence[Rule] = (),
    ) -> None:
        """Each envelope with its operating point; with `raw`, the saw-tooth under it too."""
        series: list[Series | Rule] = [
            Band(band.recall, band.low, colour=one.colour, high=band.high)
            for one, band in zip(curves, bands, strict=False)
            if band
        ]
        self._scores = {}

        def add(one: NamedCurve, hits: Ints, line: Line) -> None:
            """`hits` says which of the curve's hits each point of the line stands for."""
            self._scores[len(series)] = one.curve.score[hits]
            series.append(replace(line, describe=lambda point: one.describe(hits[point])))

        for one in curves:
            recall, precision, envelope, before, _ = one.curve
            if not len(recall):
                continue
            from_zero, hits = np.r_[0, recall], np.arange(len(recall))
            if raw:
                x, y = np.c_[from_zero[:-1], recall].ravel(), np.c_[before, precision].ravel()
                add(one, hits.repeat(2), Line(x, y, "raw", "muted", width=1))
            hits, name = np.r_[hits[:1], hits], "envelope" if raw else one.name
            add(one, hits, Line(from_zero[: len(hits)], envelope[hits], name, one.colour))
        series += rules
        for one in curves:
            x, y = np.array(one.operating_point, float)[:, None]
            name, colour = ("operating point", "text") if raw else ("", one.colour)
            name = name or one.name * (not len(one.curve.recall))  # no line stands in the legend
            series.append(Points(x, y, name, colour))
        self.show_series(series)

    def _set_score(self, series: int, point: int) -> None:
        if series in self._scores:
            self._state.change_settings(score=float(self._scores[series][point]))
