"""A plot with axis titles, a legend, a hover read-out and export."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from detaudit.atomic import write_atomically
from detaudit.gui.theme import theme
from detaudit.gui.widgets.basics import column, icon_button, styled
from detaudit.gui.widgets.chart_view import ChartView
from detaudit.gui.widgets.figure_export import ask_and_save_figure, figure_bytes
from detaudit.gui.widgets.series import Chart, Range, Rule, Series

UNIT: Range = (0, 1)
_MS_BETWEEN_SET_UPS = 30


class Plot(QFrame):
    """It draws only while it is shown, and a moment later: pyqtgraph is slow to set up."""

    picked = Signal(int, int)
    """A click on a point or bar: the series' place in the list, and the point's in the series."""
    _last_set_up = 0.0

    def __init__(
        self,
        title: str = "",
        x_title: str = "",
        y_title: str = "",
        *,
        x_range: Range | None = None,
        y_range: Range | None = None,
        log_x: bool = False,
        log_y: bool = False,
    ) -> None:
        """An axis without a range follows the data. Ranges and data are never logarithms."""
        super().__init__()
        self._chart = Chart((title, x_title, y_title), (x_range, y_range), (log_x, log_y))
        self._view: ChartView | None = None
        self._column = column(margin=5)
        styled(self, "card").setLayout(self._column)
        self.setMinimumSize(170, 150)
        self._export = icon_button("export", "Save as PNG or SVG", self.export)
        self._export.setParent(self)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._draw_in_turn)
        theme().changed.connect(self._change)

    @property
    def series(self) -> Sequence[Series | Rule]:
        return self._chart.series

    def set_titles(
        self, title: str, x_title: str | None = None, y_title: str | None = None
    ) -> None:
        _, *axes = self._chart.titles
        self._change(titles=(title, x_title or axes[0], y_title or axes[1]))

    def set_ranges(self, x_range: Range | None, y_range: Range | None) -> None:
        self._change(ranges=(x_range, y_range))

    def set_x_ticks(self, ticks: Sequence[tuple[float, str]] | None) -> None:
        """Names in place of numbers."""
        self._change(x_ticks=list(ticks or ()))

    def show_series(self, series: Sequence[Series | Rule]) -> None:
        """Later series are drawn on top."""
        self._change(series=series)

    def drawn(self) -> ChartView:
        """The view, brought up to date now."""
        if self._view is None:
            self._view = ChartView(self._chart)
            self._view.picked.connect(self.picked)
            self._column.addWidget(self._view)
            self._view.show()
            self._export.raise_()
        self._view.show_chart(self._chart, self.width())
        return self._view

    def export(self) -> None:
        view = self.drawn()
        ask_and_save_figure(self, self._chart.titles[0], view.size(), view.draw)

    def save(self, path: Path) -> None:
        view = self.drawn()
        write_atomically(path, figure_bytes(self, path, view.size(), view.draw))

    def sizeHint(self) -> QSize:
        return QSize(600, 480)

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._export.adjustSize()
        self._export.move(self.width() - self._export.width() - 4, 4)
        self._change()

    def _draw_in_turn(self) -> None:
        """Several plots that were set up in one go would hold up the user's input."""
        if self._view is not None:
            self.drawn()
        elif 1000 * (time.monotonic() - Plot._last_set_up) < _MS_BETWEEN_SET_UPS:
            self._soon.start(_MS_BETWEEN_SET_UPS)
        else:
            self.drawn()
            Plot._last_set_up = time.monotonic()

    def _change(self, **fields: Any) -> None:
        self._chart = replace(self._chart, **fields)
        if self.isVisible():
            self._soon.start(0)
