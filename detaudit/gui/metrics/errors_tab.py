"""Errors by cause, what mending each would gain, and the confusion matrix."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit

from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Ints
from detaudit.evaluation.cause_names import Cause
from detaudit.gui.jobs import Job
from detaudit.gui.metrics.tab import ScoredTab
from detaudit.gui.state import AppState
from detaudit.gui.widgets.bar_list import Bar, BarList
from detaudit.gui.widgets.basics import STRETCH, card, column, row, text
from detaudit.gui.widgets.heat_map import HeatMap, Matrix
from detaudit.review.breakdown import Breakdown
from detaudit.review.query import Query, Show
from detaudit.review.styles import VERMILION
from detaudit.wording import counted, figure, percent


class ErrorsTab(ScoredTab):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.breakdown: Breakdown | None = None
        self._classes: Ints = np.empty(0, int)
        self._job = Job(self, "Finding causes", keeps_up=True)
        self.misses = BarList("Why labels are missed", "miss")
        self.false_alarms = BarList("Why false alarms happen", VERMILION)
        self.costs = BarList("", "accent")
        self.matrix, self.search = HeatMap("confusion"), QLineEdit()
        self.search.setPlaceholderText("Find a class")
        self.search.setMaximumWidth(180)
        heading = row(
            text("Confusion", "heading"), STRETCH, self.search, self.matrix.export_button()
        )
        causes = column((self.misses, 8), (self.false_alarms, 6), (self.costs, 7))
        self.set_content(row((causes, 2), (card(heading, (self.matrix, 1)), 3)))
        self.search.textChanged.connect(self._show_matrix)
        self.matrix.opened.connect(self._open_cell)

    def show_part(self, part: Sliced) -> None:
        within = self.state.sliced
        self._job.start(lambda _: Breakdown.of(part.result, within), self._show)

    def _show(self, breakdown: Breakdown) -> None:
        self.breakdown = breakdown
        self.misses.show_bars(self._count_bars(breakdown.misses, Show.MISSES))
        self.false_alarms.show_bars(self._count_bars(breakdown.false_alarms, Show.FALSE_ALARMS))
        scope = ", in the whole set" if self.state.sliced else ""
        self.costs.title = f"AP{breakdown.result.match.iou * 100:g} gained by mending each{scope}"
        self.costs.setVisible(bool(breakdown.costs))
        self.costs.show_bars(
            [
                Bar(
                    "Missed labels" if cause is Cause.UNDETECTED else cause.title,
                    cost.gain or 0,
                    figure(None) if cost.gain is None else f"+{figure(cost.gain)}",
                    f"{counted(cost.errors, 'error')} at any score. Each type is mended alone "
                    "(TIDE's method), so the gains do not add up.",
                    partial(self._open_cost, breakdown, cause),
                )
                for cause, cost in breakdown.costs.items()
            ]
        )
        self._show_matrix()

    def _count_bars(self, counts: Mapping[Cause, int], show: Show) -> Sequence[Bar]:
        total = sum(counts.values())
        return [
            Bar(
                cause.title,
                count,
                f"{count:,}",
                f"{percent(count / total if total else None)} of the {show}",
                partial(self.state.open_boxes, Query(show, cause)),
            )
            for cause, count in counts.items()
        ]

    def _open_cost(self, breakdown: Breakdown, cause: Cause) -> None:
        self.state.open_boxes(breakdown.pick_cost(cause))

    def _show_matrix(self) -> None:
        if (breakdown := self.breakdown) is None:
            return
        classes, typed = breakdown.classes, self.search.text().strip().casefold()
        if typed:
            named = [key for key in classes.tolist() if typed in breakdown.name_of(key).casefold()]
            classes = breakdown.classes_around(np.array(named, int))
        self._classes, counts = classes, breakdown.matrix(classes)
        names = [breakdown.name_of(key) for key in classes.tolist()]
        shade = -np.sqrt(counts / np.maximum(np.nansum(counts, axis=1, keepdims=True), 1)) * 0.85
        np.fill_diagonal(shade, -shade.diagonal())

        def describe(row: int, column: int) -> str:
            cell = breakdown.describe_cell(classes[row], classes[column])
            return f"{cell}: {counts[row, column]:,.0f}"

        shown = Matrix(
            names, names, counts, shade, "{:,.0f}".format, describe, "Labelled as", "Predicted as"
        )
        self.matrix.show_matrix(shown)

    def _open_cell(self, row: int, column: int) -> None:
        if self.breakdown:
            self.state.open_boxes(
                self.breakdown.pick_cell(self._classes[row], self._classes[column])
            )
