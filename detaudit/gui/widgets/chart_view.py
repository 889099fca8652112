"""Drawing a `Chart` with pyqtgraph, in the theme's colours."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
import PySide6  # noqa: F401 - pyqtgraph uses whichever Qt binding is already loaded
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QCursor, QPainter
from PySide6.QtWidgets import QToolTip

from detaudit.boxes.arrays import Floats, Ints
from detaudit.gui.theme import colours
from detaudit.gui.widgets.basics import tooltip
from detaudit.gui.widgets.series import Band, Bars, Chart, Line, Points, Rule, Series

_MOST_POINTS = 300  # more cannot be seen, and smooth lines are slow to draw
_REACH = 18
_SIDES = ("bottom", "left")


class _Axis(pg.AxisItem):  # type: ignore[misc]
    def boundingRect(self) -> QRectF:
        """With a grid, pyqtgraph leaves no room for the first and last numbers, and drops them."""
        bounds: QRectF = super().boundingRect()
        return bounds.adjusted(-14, -8, 14, 8)


class ChartView(pg.PlotWidget):  # type: ignore[misc]
    picked = Signal(int, int)

    def __init__(self, chart: Chart) -> None:
        axes = {side: _Axis(side) for side in _SIDES}
        super().__init__(enableMenu=False, axisItems=axes)
        self._chart, self._items = Chart(log=chart.log), list[Any]()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._plot = self.getPlotItem()
        self._plot.hideButtons()
        self._plot.setMouseEnabled(False, False)
        self._plot.showGrid(True, True, 0.13)
        self._plot.layout.setContentsMargins(0, 4, 14, 4)
        for axis, is_log in zip(axes.values(), chart.log, strict=True):
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=0, tickLength=0)
            axis.setLogMode(is_log)
        self._legend = pg.LabelItem(justify="center")
        self._plot.layout.addItem(self._legend, 4, 0, 1, 3)
        self._looks: object = None
        self._width = 0
        self.scene().sigMouseMoved.connect(self._hover)
        self.scene().sigMouseClicked.connect(self._click)

    def show_chart(self, chart: Chart, width: int) -> None:
        """Redrawing the same kinds of series is cheap."""
        earlier, self._chart, self._width = self._chart, chart, width
        looks = colours(), width, chart.titles, list(map(_look, chart.series))
        if looks != self._looks:
            self._looks = looks
            self._restyle()
        if chart.ranges != earlier.ranges:
            self._set_ranges()
        if chart.x_ticks != earlier.x_ticks:
            placed = [(float(self._scaled(x, 0)), name) for x, name in chart.x_ticks]
            self._plot.getAxis("bottom").setTicks([placed] if placed else None)
        for item, each in zip(self._items, chart.series, strict=True):
            self._place(item, each)

    def draw(self, painter: QPainter) -> None:
        area = QRectF(self.rect())
        self.scene().render(painter, area, area)

    def _set_ranges(self) -> None:
        for axis, (name, limits) in enumerate(zip("xy", self._chart.ranges, strict=True)):
            if limits is None:
                self._plot.enableAutoRange(name)
            else:
                self._plot.setRange(**{f"{name}Range": self._scaled(limits, axis)}, padding=0.025)

    def _restyle(self) -> None:
        self.setBackground(colours().panel)
        for side in _SIDES:
            self._plot.getAxis(side).setPen(colours().muted)
            self._plot.getAxis(side).setTextPen(colours().muted)
        self._write_titles()
        self._rebuild(self._chart.series)

    def _write_titles(self) -> None:
        room = max(self._width - 130, 60)  # a longer title would push the plot out of its frame
        title = self.fontMetrics().elidedText(
            self._chart.titles[0], Qt.TextElideMode.ElideRight, room
        )
        style = {"color": colours().text, "size": f"{self.font().pointSizeF()}pt", "bold": True}
        self._plot.setTitle(html.escape(title) or None, **style)
        for side, name in zip(_SIDES, self._chart.titles[1:], strict=True):
            self._plot.setLabel(side, html.escape(name), color=colours().muted)

    def _write_legend(self, series: Sequence[Series | Rule]) -> None:
        metrics, room = self.fontMetrics(), self._width - 30
        lines, used = [""], 0
        for each in (each for each in series if each.name):
            name = metrics.elidedText(each.name, Qt.TextElideMode.ElideMiddle, max(room - 40, 40))
            width = metrics.horizontalAdvance(name) + 34
            if used and used + width > room:
                lines, used = [*lines, ""], 0
            sample = f'<span style="color:{_colour(each).name()}">{_sample(each)}</span>'
            lines[-1] += f"{sample}&nbsp;{html.escape(name)}&nbsp;&nbsp; "
            used += width
        size = f"{self.font().pointSizeF()}pt"
        self._legend.setText("<br>".join(lines), color=colours().text, size=size)
        self._legend.setMaximumHeight(len(lines) * metrics.lineSpacing() + 8 if lines[0] else 0)
        self._legend.setMinimumHeight(self._legend.maximumHeight())

    def _rebuild(self, series: Sequence[Series | Rule]) -> None:
        for item in self._items:
            self._plot.vb.removeItem(item)
        self._items = [_new_item(each, self.devicePixelRatioF()) for each in series]
        for depth, item in enumerate(self._items):
            item.setZValue(depth)
            self._plot.vb.addItem(item)
        self._write_legend(series)

    def _place(self, item: Any, each: Series | Rule) -> None:
        if isinstance(each, Rule):
            axis = int(each.x is None)
            item.setValue(float(self._scaled((each.x, each.y)[axis], axis)))
            return
        x, y = self._scaled(each.x, 0), self._scaled(each.y, 1)
        if isinstance(each, Bars):
            item.setOpts(x=x, height=np.nan_to_num(y), width=each.width)
            item.setVisible(len(x) > 0)
        elif isinstance(each, Band):
            high = self._scaled(each.high, 1)
            kept = _thinned(np.flatnonzero(np.isfinite(x + y + high)))
            item.setData(np.r_[x[kept], x[kept][::-1]], np.r_[y[kept], high[kept][::-1]])
        elif isinstance(each, Line):
            kept = _thinned(np.arange(len(x)))
            item.setData(x[kept], y[kept], connect="finite")
        else:
            item.setData(x[np.isfinite(x + y)], y[np.isfinite(x + y)])

    def _scaled(self, values: Any, axis: int) -> Floats:
        numbers = np.asarray(values, float)
        return (
            np.log10(np.where(numbers > 0, numbers, np.nan)) if self._chart.log[axis] else numbers
        )

    def _point_at(self, position: QPointF) -> tuple[int, int] | None:
        box = self._plot.vb
        if not box.sceneBoundingRect().contains(position):
            return None
        at, (pixel_x, pixel_y) = box.mapSceneToView(position), box.viewPixelSize()
        nearest, found = float(_REACH), None
        for number, each in enumerate(self._chart.series):
            if isinstance(each, Rule | Band) or not np.size(each.x):
                continue
            across, up = self._scaled(each.x, 0) - at.x(), self._scaled(each.y, 1) - at.y()
            distance = np.nan_to_num(np.hypot(across / pixel_x, up / pixel_y), nan=np.inf)
            if isinstance(each, Bars):
                distance = np.where(np.abs(across) <= np.divide(each.width, 2), _REACH - 1, np.inf)
            if distance.min() <= nearest:
                nearest, found = distance.min(), (number, int(distance.argmin()))
        return found

    def _hover(self, position: QPointF) -> None:
        found = self._point_at(position)
        each = self._chart.series[found[0]] if found else None
        if found is None or not isinstance(each, Series):
            QToolTip.hideText()
            return
        x, y = (np.asarray(values)[found[1]] for values in (each.x, each.y))
        where = f"{self._chart.titles[1] or 'x'} {x:.4g}\n{self._chart.titles[2] or 'y'} {y:.4g}"
        words = each.describe(found[1]) if each.describe else f"{each.name}\n{where}".strip()
        QToolTip.showText(QCursor.pos(), tooltip(words), self)

    def _click(self, event: Any) -> None:
        if found := self._point_at(event.scenePos()):
            self.picked.emit(*found)


def _look(each: Series | Rule) -> tuple[object, ...]:
    upright = isinstance(each, Rule) and each.x is not None
    stroke = (each.dashed, each.width) if isinstance(each, Line) else None
    return type(each), each.name, each.colour, upright, stroke


def _colour(each: Series | Rule, opacity: float = 1) -> QColor:
    colour = QColor(getattr(colours(), each.colour, each.colour))
    colour.setAlphaF(opacity)
    return colour


def _sample(each: Series | Rule) -> str:
    if isinstance(each, Rule) or (isinstance(each, Line) and each.dashed):
        return "╍"
    return "━" if isinstance(each, Line) else "●" if isinstance(each, Points) else "■"


def _new_item(each: Series | Rule, pixel_ratio: float) -> Any:
    """pyqtgraph's pens are in device pixels."""
    colour, dashes = _colour(each), Qt.PenStyle.DashLine
    if isinstance(each, Rule):
        return pg.InfiniteLine(
            angle=0 if each.x is None else 90, pen=pg.mkPen(colour, width=pixel_ratio, style=dashes)
        )
    if isinstance(each, Bars):
        return pg.BarGraphItem(x=[0], height=[0], width=1, brush=colour, pen=pg.mkPen(None))
    if isinstance(each, Band):
        return pg.PlotCurveItem(pen=None, fillLevel="enclosed", brush=_colour(each, 0.18))
    if isinstance(each, Line):
        pen = pg.mkPen(
            colour, width=each.width * pixel_ratio, style=dashes if each.dashed else None
        )
        return pg.PlotCurveItem(pen=pen, antialias=True)
    size = each.size if isinstance(each, Points) else 9
    outline = pg.mkPen(colours().panel if size > 5 else None)
    return pg.ScatterPlotItem(size=size, brush=colour, pen=outline, antialias=True)


def _thinned(points: Ints) -> Ints:
    kept = np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS))
    return points.take(kept.round().astype(int))
