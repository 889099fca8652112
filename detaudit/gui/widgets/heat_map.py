"""A labelled matrix of any size. Only the cells in view are painted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QMenu, QToolButton, QToolTip

from detaudit.boxes.arrays import Floats
from detaudit.formats.spreadsheet import write_csv
from detaudit.gui.theme import colours
from detaudit.gui.widgets.basics import icon_button, tooltip
from detaudit.gui.widgets.figure_export import ask_and_save_figure
from detaudit.gui.widgets.files import ask_where_to_save, save_in_background

_SMALLEST_CELL, _LARGEST_CELL = QSize(38, 22), QSize(110, 48)
_LONGEST_NAME, _TITLE = 120, 20
_MOST_EXPORTED = 100
_CENTRE = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True, eq=False)
class Matrix:
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """NaN is an empty cell."""
    shade: Floats | None = None
    """Up to 1 in the accent colour, down to -1 in the colour of trouble. Default: `values`."""
    format: Callable[[float], str] = "{:.2f}".format
    describe: Callable[[int, int], str] | None = None
    row_title: str = ""
    column_title: str = ""


class HeatMap(QAbstractScrollArea):
    opened = Signal(int, int)

    def __init__(self, name: str = "matrix") -> None:
        super().__init__()
        self._name, self.matrix = name, Matrix()
        self._corner, self._cell, self._slanted = QPoint(), _SMALLEST_CELL, False
        self.setFrameShape(self.Shape.NoFrame)
        self.setMinimumSize(180, 140)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._menu = QMenu(self)
        self._menu.addAction("Save as PNG or SVG…", self._export_figure)
        self._menu.addAction("Save as CSV…", self._export_table)

    def show_matrix(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self._arrange()

    def export_button(self) -> QToolButton:
        return icon_button("export", "Save", self._menu)

    def cell_rect(self, row: int, column: int) -> QRect:
        return self._rect(row, column, self._first())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(colours().panel))
            self._draw(painter, self.viewport().size(), self._first())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell = self._cell_at(event.position().toPoint())
        if cell and event.button() == Qt.MouseButton.LeftButton:
            self.opened.emit(*cell)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._menu.popup(event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            cell, matrix = self._cell_at(event.pos()), self.matrix
            words = ""
            if cell:
                plain = f"{matrix.rows[cell[0]]}, {matrix.columns[cell[1]]}"
                words = matrix.describe(*cell) if matrix.describe else plain
            QToolTip.showText(event.globalPos(), tooltip(words), self)
            return True
        return super().viewportEvent(event)

    def _first(self) -> tuple[int, int]:
        return self.verticalScrollBar().value(), self.horizontalScrollBar().value()

    def _rect(self, row: int, column: int, first: tuple[int, int]) -> QRect:
        across, down = (
            (column - first[1]) * self._cell.width(),
            (row - first[0]) * self._cell.height(),
        )
        return QRect(self._corner + QPoint(across, down), self._cell)

    def _cell_at(self, point: QPoint) -> tuple[int, int] | None:
        inside, first = point - self._corner, self._first()
        row = first[0] + inside.y() // self._cell.height()
        column = first[1] + inside.x() // self._cell.width()
        rows, columns = self.matrix.values.shape
        if min(inside.x(), inside.y()) < 0 or row >= rows or column >= columns:
            return None
        return None if np.isnan(self.matrix.values[row, column]) else (row, column)

    def _arrange(self) -> None:
        matrix, room = self.matrix, self.viewport().size()

        def width_of(names: Sequence[str]) -> int:
            longest = max(names, key=len, default="")
            return min(self.fontMetrics().horizontalAdvance(longest), _LONGEST_NAME) + 12

        left = width_of(matrix.rows) + _TITLE * bool(matrix.row_title)
        across = (room.width() - left) // max(len(matrix.columns), 1)
        self._slanted = width_of(matrix.columns) > min(across, _LARGEST_CELL.width())
        top = (width_of(matrix.columns) if self._slanted else 22) + _TITLE * bool(
            matrix.column_title
        )
        down = (room.height() - top) // max(len(matrix.rows), 1)
        self._corner = QPoint(left, top)
        self._cell = QSize(across, down).expandedTo(_SMALLEST_CELL).boundedTo(_LARGEST_CELL)
        for bar, count, fitting in (
            (
                self.verticalScrollBar(),
                len(matrix.rows),
                (room.height() - top) // self._cell.height(),
            ),
            (
                self.horizontalScrollBar(),
                len(matrix.columns),
                (room.width() - left) // self._cell.width(),
            ),
        ):
            bar.setRange(0, max(count - max(fitting, 1), 0))
            bar.setPageStep(max(fitting, 1))
        self.viewport().update()

    def _draw(self, painter: QPainter, size: QSize, first: tuple[int, int]) -> None:
        matrix = self.matrix
        rows = range(first[0], len(matrix.rows))[: size.height() // self._cell.height() + 1]
        columns = range(first[1], len(matrix.columns))[: size.width() // self._cell.width() + 1]
        if not rows or not columns:
            return
        self._draw_names(painter, size, rows, columns, first)
        shades = matrix.values if matrix.shade is None else matrix.shade
        for row in rows:
            for column in columns:
                rect, value = self._rect(row, column, first), matrix.values[row, column]
                rect.adjust(1, 1, -1, -1)
                painter.fillRect(rect, QColor(colours().window))
                if not np.isnan(value):
                    shade = float(np.nan_to_num(shades[row, column]))
                    fill = QColor(colours().accent if shade >= 0 else colours().bad)
                    fill.setAlphaF(0.08 + 0.87 * min(abs(shade), 1))
                    painter.fillRect(rect, fill)
                    painter.setPen(
                        QColor(colours().on_accent if abs(shade) > 0.62 else colours().text)
                    )
                    painter.drawText(rect, _CENTRE, matrix.format(value))

    def _draw_names(
        self, painter: QPainter, size: QSize, rows: range, columns: range, first: tuple[int, int]
    ) -> None:
        matrix, corner = self.matrix, self._corner

        def short(name: str) -> str:
            return self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _LONGEST_NAME)

        def upright(rect: QRect, alignment: Qt.AlignmentFlag, words: str) -> None:
            painter.save()
            painter.translate(rect.left(), rect.bottom())
            painter.rotate(-90)
            painter.drawText(QRectF(0, 0, rect.height(), rect.width()), alignment, words)
            painter.restore()

        painter.setPen(QColor(colours().text))
        middle = Qt.AlignmentFlag.AlignVCenter
        for row in rows:
            rect = QRect(0, self._rect(row, 0, first).top(), corner.x() - 6, self._cell.height())
            painter.drawText(rect, middle | Qt.AlignmentFlag.AlignRight, short(matrix.rows[row]))
        for column in columns:
            rect = QRect(self._rect(0, column, first).left(), 0, self._cell.width(), corner.y() - 4)
            if self._slanted:
                upright(rect, middle, short(matrix.columns[column]))
            else:
                foot = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter
                painter.drawText(rect, foot, short(matrix.columns[column]))
        painter.setPen(QColor(colours().muted))
        cells = QRect(corner, self._rect(rows[-1], columns[-1], first).bottomRight())
        cells &= QRect(QPoint(), size)
        painter.drawText(
            QRect(cells.left(), 0, cells.width(), _TITLE), _CENTRE, matrix.column_title
        )
        upright(QRect(0, cells.top(), _TITLE, cells.height()), _CENTRE, matrix.row_title)

    def _export_figure(self) -> None:
        rows, columns = (min(count, _MOST_EXPORTED) for count in self.matrix.values.shape)
        far = self._rect(rows, columns, (0, 0)).topLeft()
        size = QSize(far.x(), far.y())
        ask_and_save_figure(
            self, self._name, size, lambda painter: self._draw(painter, size, (0, 0))
        )

    def _export_table(self) -> None:
        matrix = self.matrix
        cells = [
            [None if np.isnan(value) else value for value in line]
            for line in matrix.values.tolist()
        ]
        rows = ([name, *values] for name, values in zip(matrix.rows, cells, strict=True))
        header = [matrix.row_title, *matrix.columns]
        path = ask_where_to_save(self, f"{self._name}.csv", "CSV (*.csv)")
        save_in_background(self, path, lambda path, _: write_csv(path, header, rows))
