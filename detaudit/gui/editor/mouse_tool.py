"""Drawing, moving and resizing with the mouse. A drag is one edit, made on release."""

import numpy as np
from PySide6.QtCore import QLineF, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from detaudit.boxes.arrays import Floats, Mask
from detaudit.editing.geometry import SMALLEST_SIDE, dragged, edges_near, spanned
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.canvas.painting import paint_boxes
from detaudit.review.styles import Style

_REACH, _HANDLE = 7, 3.5
_OUTLINE = Style("#FFFFFF", width=1)
_Cursor = Qt.CursorShape


class MouseTool(QObject):
    drawn = Signal(object)
    reshaped = Signal(object)

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas, canvas.tool = canvas, self
        self.drawing = False
        self._selected: Floats | None = None
        self._editable = False
        self._start: Floats | None = None
        self._edges: Mask | None = None
        self._pointer: Floats | None = None

    def show_selection(self, box: Floats | None, editable: bool) -> None:
        self._selected, self._editable = box, editable
        self._canvas.update()

    def set_drawing(self, drawing: bool) -> None:
        self.drawing = drawing
        self.abandon_drag()

    def abandon_drag(self) -> None:
        self._start = None
        self.move(self._pointer)
        self._canvas.update()

    def press(self, point: Floats) -> bool:
        self._edges = self._edges_at(point)
        self._start = point if self.drawing or self._edges is not None else None
        self._pointer = point
        return self._start is not None

    def move(self, point: Floats | None) -> None:
        self._pointer = point
        if self._start is None and point is not None:
            self._canvas.setCursor(self._cursor(self._edges_at(point)))
        if self.drawing or self._start is not None:
            self._canvas.update()

    def release(self, point: Floats, dragged: bool) -> None:
        self._pointer = point
        box, self._start = self._box_in_hand(), None
        self._canvas.update()
        if dragged and box is not None and box[2:].min() >= SMALLEST_SIDE:
            (self.drawn if self._edges is None else self.reshaped).emit(box)

    def paint(self, painter: QPainter) -> None:
        in_hand = self._box_in_hand()
        if self.drawing and self._pointer is not None:
            at, area = self._canvas.to_widget(*self._pointer), self._canvas.rect()
            lines = (
                QLineF(0, at.y(), area.width(), at.y()),
                QLineF(at.x(), 0, at.x(), area.height()),
            )
            for pen in (
                QPen(QColor(0, 0, 0, 160)),
                QPen(Qt.GlobalColor.white, 1, Qt.PenStyle.DashLine),
            ):
                painter.setPen(pen)
                painter.drawLines(lines)
        box = self._selected if in_hand is None else in_hand
        if (
            box is None
            or not np.isfinite(box).all()
            or (in_hand is None and self._canvas.boxes_hidden)
        ):
            return
        rect = QRectF(*self._canvas.view.place(box).clip(-1e5, 1e5).round()).normalized()
        if in_hand is not None:
            paint_boxes(painter, [rect], _OUTLINE)
            return
        rect.adjust(-3, -3, 3, 3)  # outside the box, so that its own colour and dashes still show
        if not self._editable:
            _paint_brackets(painter, rect.adjusted(-2, -2, 2, 2))
            return
        painter.setPen(Qt.GlobalColor.black)
        painter.setBrush(Qt.GlobalColor.white)
        middle = rect.center()
        for x in (rect.left(), middle.x(), rect.right()):
            for y in (rect.top(), middle.y(), rect.bottom()):
                midway = (x == middle.x()) + (y == middle.y())
                if not midway or (midway == 1 and min(rect.width(), rect.height()) > 30):
                    painter.drawRect(QRectF(x - _HANDLE, y - _HANDLE, 2 * _HANDLE, 2 * _HANDLE))
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _box_in_hand(self) -> Floats | None:
        if self._start is None or self._pointer is None:
            return None
        if self._edges is None or self._selected is None:
            return spanned(self._start, self._pointer, self._canvas.frame)
        step = (self._pointer - self._start).round(2)
        return dragged(self._selected, self._edges, step, self._canvas.frame)

    def _edges_at(self, point: Floats) -> Mask | None:
        if self._selected is None or not self._editable or self._canvas.boxes_hidden:
            return None
        edges = edges_near(self._selected, point, _REACH / self._canvas.view.scale)
        # While drawing, only the corners hold: the next box may begin inside or beside this one.
        return None if self.drawing and edges is not None and edges.sum() != 2 else edges

    def _cursor(self, edges: Mask | None) -> _Cursor:
        if edges is None:
            return _Cursor.CrossCursor if self.drawing else _Cursor.ArrowCursor
        left, top, right, bottom = edges.tolist()
        if edges.all():
            return _Cursor.SizeAllCursor
        if (left or right) and (top or bottom):
            return _Cursor.SizeFDiagCursor if left == top else _Cursor.SizeBDiagCursor
        return _Cursor.SizeHorCursor if left or right else _Cursor.SizeVerCursor


def _paint_brackets(painter: QPainter, rect: QRectF) -> None:
    arm = min(10, rect.width() / 3, rect.height() / 3)
    lines = [
        line
        for x, across in ((rect.left(), arm), (rect.right(), -arm))
        for y, down in ((rect.top(), arm), (rect.bottom(), -arm))
        for line in (QLineF(x, y, x + across, y), QLineF(x, y, x, y + down))
    ]
    for pen in (QPen(QColor(0, 0, 0, 160), 4), QPen(Qt.GlobalColor.white, 2)):
        painter.setPen(pen)
        painter.drawLines(lines)
