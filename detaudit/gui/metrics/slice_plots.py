"""The pictures of a breakdown: PR curves, recall against size, and AP or a two-way map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtWidgets import QFrame, QStackedWidget

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.breakdown import short_name
from detaudit.analysis.pr_curves import Band as PrBand
from detaudit.analysis.pr_curves import ap_by_match_iou, pr_band
from detaudit.analysis.recall_maps import RecallGrid, SizeStep, recall_by_size, recall_grid
from detaudit.analysis.slices import Slice, Sliced
from detaudit.boxes.arrays import Floats
from detaudit.evaluation.ladder import LADDER
from detaudit.gui.jobs import Job
from detaudit.gui.metrics.breakdown_bar import Breakdown
from detaudit.gui.metrics.pr_series import MOST_CURVES, NamedCurve, PrPlot
from detaudit.gui.metrics.tab import (
    Later,
    ScoredTab,
    ap_conditions,
    bootstrap_in,
    dependence_in,
    quietly,
)
from detaudit.gui.widgets.basics import STRETCH, card, row, text
from detaudit.gui.widgets.heat_map import HeatMap, Matrix
from detaudit.gui.widgets.plot import UNIT, Plot
from detaudit.gui.widgets.series import Band, Line, Points, Series
from detaudit.progress import Progress, tracked
from detaudit.review.styles import series_colour
from detaudit.wording import counted, figure, interval

if TYPE_CHECKING:
    from detaudit.agreement.ceiling import Ceiling

_BAND_RESAMPLES = 320


class _Crossing(NamedTuple):
    rows: list[Slice]
    columns: list[Slice]
    grid: RecallGrid
    titles: tuple[str, str]


class _Pictures(NamedTuple):
    slices: int
    curves: list[NamedCurve]
    ap: list[Floats]
    by_size: list[SizeStep]
    crossing: _Crossing | None
    scored: bool = True


class _Limits(NamedTuple):
    recall_by_size: list[float | None]
    ap: list[float | None]


class SlicePlots(QFrame):
    def __init__(self, tab: ScoredTab) -> None:
        super().__init__()
        self._tab, self._shown = tab, _Pictures(0, [], [], [], None)
        self.curves = PrPlot(tab.state, "PR curves")
        self.by_size = Plot("Recall against size", "Size (px)", "Recall", y_range=UNIT, log_x=True)
        self.by_iou = Plot("AP against Match IoU", "Match IoU", "AP", y_range=UNIT)
        self.heat_map = HeatMap("recall")
        self._third = QStackedWidget()
        self._third.addWidget(self.by_iou)
        heading = row(text("Recall", "heading"), STRETCH, self.heat_map.export_button())
        self._third.addWidget(card(heading, self.heat_map))
        self.setLayout(row((self.curves, 1), (self.by_size, 1), (self._third, 1)))
        self._job = Job(self, keeps_up=True)
        self._bands: Later[dict[str, PrBand | None]] = Later(self, "", self._draw)
        self._limits: Later[_Limits] = Later(self, "", self._draw)
        self.by_size.picked.connect(self._open_size)
        self.by_iou.picked.connect(self._set_match_iou)
        self.heat_map.opened.connect(self._open_cell)

    def show_part(
        self, part: Sliced, by: Breakdown, and_by: Breakdown | None, ceiling: "Ceiling | None"
    ) -> None:
        match_iou = part.result.settings.match_iou
        self._job.start(lambda progress: _work_out(part, by, and_by, progress), self._take, quietly)
        self._bands.ask(
            (ap_conditions(part), match_iou, by), lambda progress: _bands(part, by, progress)
        )
        if ceiling:
            self._limits.ask((ceiling, part.slice, match_iou), lambda _: _limits(ceiling, part))
        else:
            self._limits.forget()

    def _take(self, pictures: _Pictures) -> None:
        self._shown = pictures
        self._draw()

    def _draw(self) -> None:
        shown, bands, limits = self._shown, self._bands.answer or {}, self._limits.answer
        some = f"of the {MOST_CURVES} largest slices" if shown.slices > MOST_CURVES else ""
        title = f"PR curves {some or 'with 95% bands'}"
        self.curves.set_titles(title if shown.scored else "Precision and recall")
        self.curves.show_curves(shown.curves, bands=[bands.get(one.name) for one in shown.curves])
        self._draw_by_size(shown.by_size, limits.recall_by_size if limits else [])
        lines = [
            Line(LADDER, ap, one.name, one.colour)
            for one, ap in zip(shown.curves, shown.ap, strict=True)
        ]
        if limits:
            lines.append(Line(LADDER, np.array(limits.ap, float), "ceiling", "text", dashed=True))
        self.by_iou.show_series(lines)
        self._third.setVisible(shown.scored or shown.crossing is not None)
        self._third.setCurrentIndex(shown.crossing is not None)
        if shown.crossing:
            self.heat_map.show_matrix(_matrix(shown.crossing))

    def _draw_by_size(self, steps: Sequence[SizeStep], ceiling: Sequence[float | None]) -> None:
        def describe(point: int) -> str:
            step = steps[point]
            return (
                f"{step.slice.name}: {counted(step.labels, 'label')}\n"
                f"Recall {figure(step.recall)} ({interval(step.recall_ci)})\nClick for its misses"
            )

        size, recall = [step.size for step in steps], [step.recall for step in steps]
        low, high = np.reshape([step.recall_ci or UNIT for step in steps], (-1, 2)).T
        series: list[Series] = [
            Band(size, low, "95%", high=high),
            Line(size, recall, "recall", describe=describe),
            Points(size, recall, describe=describe, size=7),
        ]
        if len(ceiling) == len(steps) > 0:
            series.append(Line(size, np.array(ceiling, float), "ceiling", "text", dashed=True))
        least, most = min(size, default=8.0) / 1.15, max(size, default=128.0) * 1.15
        self.by_size.set_ranges((max(least, 0.5), max(most, 1)), UNIT)
        marks = 2 ** np.arange(14) * np.array([[1], [1.5]] if most < 6 * least else [[1]])
        self.by_size.set_x_ticks([(mark, f"{mark:g}") for mark in marks.ravel().tolist()])
        self.by_size.show_series(series)

    def _open_size(self, _: int, point: int) -> None:
        self._tab.open_behind("Recall", self._shown.by_size[point].slice.text)

    def _set_match_iou(self, _: int, point: int) -> None:
        self._tab.state.change_settings(match_iou=round(float(LADDER[point]), 2))

    def _open_cell(self, place: int, section: int) -> None:
        if crossing := self._shown.crossing:
            complete = crossing.grid.recall[place, section] == 1
            cell = crossing.columns[section].within(crossing.rows[place])
            self._tab.open_behind("TP" if complete else "Recall", cell.text)


def _largest(part: Sliced, slices: Sequence[Slice]) -> list[Sliced]:
    """Those with the most labels, in their own order."""
    labels = np.array([part.narrower(slice_).label_count for slice_ in slices], int)
    chosen = np.sort(np.argsort(-labels, kind="stable")[:MOST_CURVES])
    return [part.narrower(slices[index]) for index in chosen]


def _work_out(
    part: Sliced, by: Breakdown, and_by: Breakdown | None, progress: Progress
) -> _Pictures:
    slices = by.labelled_slices(part, progress)
    parts, crossing = _largest(part, slices), None
    if and_by:
        columns = and_by.labelled_slices(part, progress)
        crossing = _Crossing(
            slices, columns, recall_grid(part, slices, columns), (by.name, and_by.name)
        )
    return _Pictures(
        len(slices),
        [
            NamedCurve.of(one, one.slice.title, series_colour(index))
            for index, one in enumerate(parts)
        ],
        [ap_by_match_iou(one) for one in parts],
        recall_by_size(part, bootstrap_in(part)),
        crossing,
        part.result.run.scored,
    )


def _bands(part: Sliced, by: Breakdown, progress: Progress) -> dict[str, PrBand | None]:
    bootstrap = Bootstrap(dependence_in(part), _BAND_RESAMPLES)
    parts = _largest(part, by.labelled_slices(part, progress))
    return {one.slice.title: pr_band(one, bootstrap) for one in tracked(parts, "", progress)}


def _limits(ceiling: "Ceiling", part: Sliced) -> _Limits:
    steps, match_iou = recall_by_size(part, dependence_in(part)), part.result.settings.match_iou
    return _Limits(
        [ceiling.recall(match_iou, part.narrower(step.slice).required) for step in steps],
        [ceiling.limits(part.required, iou).size_ranked for iou in LADDER.tolist()],
    )


def _matrix(crossing: _Crossing) -> Matrix:
    rows, columns, grid, (row_title, column_title) = crossing

    def describe(place: int, section: int) -> str:
        hits, labels = grid.hits[place, section], int(grid.labels[place, section])
        name = columns[section].within(rows[place]).text
        return f"{name}\n{hits:,} of {counted(labels, 'label')} found"

    overall = grid.hits.sum() / max(grid.labels.sum(), 1)
    # Cells are coloured by their distance from the overall recall, faintly if they are thin.
    shade = (grid.recall - overall) * 2 * np.minimum(np.sqrt(grid.labels / 30), 1)
    down, across = (list(map(short_name, side)) for side in (rows, columns))
    return Matrix(
        down,
        across,
        grid.recall,
        shade,
        describe=describe,
        row_title=row_title,
        column_title=column_title,
    )
