"""Named horizontal bars, each of which opens what it counts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QFrame, QToolTip

from detaudit.gui.theme import colours
from detaudit.gui.widgets.basics import icon_button, styled, tooltip
from detaudit.gui.widgets.figure_export import ask_and_save_figure

_MARGIN, _HEADING, _TALLEST, _SHORTEST = 12, 32, 30, 17


class Bar(NamedTuple):
    name: str
    length: float
    figure: str
    tip: str
    open: Callable[[], object]


class BarList(QFrame):
    def __init__(self, title: str, colour: str) -> None:
        """`colour` is `#rrggbb` or a field of `theme.Colours`."""
        super().__init__()
        self.title, self._colour = title, colour
        self.bars: Sequence[Bar] = ()
        self._current: int | None = None
        self._export = icon_button("export", "Save as PNG or SVG", self._save)
        self._export.setParent(styled(self, "card"))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.setMinimumSize(300, _HEADING + len(bars) * _SHORTEST + _MARGIN // 2)
        self.update()

    def bar_rect(self, index: int) -> QRect:
        height = min((self.height() - _HEADING - _MARGIN // 2) // len(self.bars), _TALLEST)
        return QRect(_MARGIN, _HEADING + index * height, self.width() - 2 * _MARGIN, height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._export.adjustSize()
        self._export.move(self.width() - self._export.width() - 4, 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            if self._current is not None and self._current < len(self.bars):
                painter.fillRect(
                    self.bar_rect(self._current).adjusted(-6, 0, 6, 0), QColor(colours().raised)
                )
            self._draw(painter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            index = self._index_at(event.pos())
            QToolTip.showText(
                event.globalPos(), "" if index is None else tooltip(self.bars[index].tip), self
            )
            return True
        if event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self._point_at(None)
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._index_at(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._index_at(event.position().toPoint())) is not None:
            self.bars[index].open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self.bars:
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self._point_at(0 if self._current is None else (self._current + step) % len(self.bars))
        elif event.key() == Qt.Key.Key_Return and self._current is not None:
            self.bars[self._current].open()
        else:
            super().keyPressEvent(event)

    def _point_at(self, index: int | None) -> None:
        self._current = index
        self.update()

    def _index_at(self, point: QPoint) -> int | None:
        return next((i for i in range(len(self.bars)) if self.bar_rect(i).contains(point)), None)

    def _save(self) -> None:
        ask_and_save_figure(self, self.title, self.size(), self._draw)

    def _draw(self, painter: QPainter) -> None:
        middle, font = Qt.AlignmentFlag.AlignVCenter, self.font()
        painter.setPen(QColor(colours().text))
        font.setBold(True)
        painter.setFont(font)
        painter.drawText(QRect(_MARGIN, 2, self.width(), _HEADING), middle, self.title)
        painter.setFont(self.font())
        names = self.fontMetrics().horizontalAdvance("Class and location") + 12
        longest = max((bar.length for bar in self.bars), default=0) or 1
        for index, bar in enumerate(self.bars):
            rect = self.bar_rect(index)
            length = round((rect.width() - names - 64) * bar.length / longest)
            filled = QRect(rect.left() + names, rect.center().y() - 5, length, 12)
            painter.fillRect(filled, QColor(getattr(colours(), self._colour, self._colour)))
            painter.setPen(QColor(colours().text if bar.length else colours().muted))
            painter.drawText(rect, middle, bar.name)
            painter.drawText(rect.adjusted(names + length + 6, 0, 0, 0), middle, bar.figure)
