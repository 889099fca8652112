"""A grid of crops, of any length: only the cells in view exist."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Images
from detaudit.boxes.tables import BoxTable
from detaudit.gui.canvas.painting import paint_boxes
from detaudit.gui.review.crop_cache import CropCache, CropKey
from detaudit.gui.theme import colours
from detaudit.gui.widgets.basics import tooltip
from detaudit.images.views import Tone, window_around
from detaudit.recent import Recent
from detaudit.review.styles import Style

_SMALLEST_SIDE, _GAP, _CAPTION = 88, 6, 16
_KEYS_KEPT = 400


class Cell(NamedTuple):
    style: Style
    caption: str
    badge: str = ""
    """A cell with a badge has been dealt with, and is dimmed."""


@dataclass(frozen=True, eq=False)
class Crops:
    images: Images
    boxes: BoxTable
    cell: Callable[[int], Cell]
    describe: Callable[[int], str]
    tone: Tone


class CropGrid(QAbstractScrollArea):
    chosen = Signal(int)
    marked = Signal(object)
    """The places of several cells, selected with Shift or Ctrl."""

    def __init__(self) -> None:
        super().__init__()
        self._crops: Crops | None = None
        self._current: int | None = None
        self._marked: Ints = np.empty(0, int)
        self._anchor = 0
        self._columns, self._side = 1, _SMALLEST_SIDE
        self._keys: Recent[tuple[int, int], tuple[CropKey, QRectF]] = Recent(_KEYS_KEPT)
        self._cache = CropCache(self)
        self._cache.ready.connect(self.viewport().update)
        self.setFrameShape(self.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def count(self) -> int:
        return len(self._crops.boxes) if self._crops else 0

    def show_crops(self, crops: Crops) -> None:
        earlier, self._crops = self._crops, crops
        if earlier is None or (earlier.boxes, earlier.images, earlier.tone) != (
            crops.boxes,
            crops.images,
            crops.tone,
        ):
            self._keys = Recent(_KEYS_KEPT)
        self._arrange()

    def show_selection(self, current: int | None, marked: Ints | None = None) -> None:
        if current is not None and current != self._current:
            self._anchor = current
            self._reveal(current)
        self._current, self._marked = current, self._marked[:0] if marked is None else marked
        self.viewport().update()

    def cell_rect(self, index: int) -> QRect:
        line, place = divmod(index, self._columns)
        top = _GAP + line * self._pitch - self.verticalScrollBar().value()
        return QRect(_GAP + place * (self._side + _GAP), top, self._side, self._side)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        lines = self.viewport().height() // self._pitch + 2
        first = self.verticalScrollBar().value() // self._pitch * self._columns
        in_view = range(first, min(first + lines * self._columns, self.count))
        marked = set(self._marked[(self._marked >= first) & (self._marked < in_view.stop)].tolist())
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(colours().panel))
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            for index in in_view:
                self._paint_cell(painter, index, index == self._current or index in marked)
        ahead = range(first, min(in_view.stop + 2 * self._columns, self.count))
        self._cache.want(self._key(index)[0] for index in ahead)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._index_at(event.position().toPoint())) is not None:
            self._reach(index, event.modifiers())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, columns = Qt.Key, self._columns
        steps = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Up: -columns, key.Key_Down: columns}
        if event.key() in steps and self.count:
            ends = [self._marked.min(), self._marked.max()] if len(self._marked) else [self._anchor]
            start = max(ends, key=lambda end: abs(end - self._anchor))
            self._reach(
                int(np.clip(start + steps[key(event.key())], 0, self.count - 1)), event.modifiers()
            )
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._crops:
            index = self._index_at(event.pos())
            words = "" if index is None else self._crops.describe(index)
            QToolTip.showText(event.globalPos(), tooltip(words), self)
            return True
        return super().viewportEvent(event)

    @property
    def _pitch(self) -> int:
        return self._side + _CAPTION + _GAP

    def _arrange(self) -> None:
        width, height = self.viewport().width() - _GAP, self.viewport().height()
        self._columns = max(1, width // (_SMALLEST_SIDE + _GAP))
        self._side = max(16, width // self._columns - _GAP)
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, -(-self.count // self._columns) * self._pitch + _GAP - height))
        bar.setPageStep(height)
        bar.setSingleStep(self._pitch // 3)
        self.viewport().update()

    def _index_at(self, point: QPoint) -> int | None:
        line = (point.y() + self.verticalScrollBar().value()) // self._pitch
        index = line * self._columns + min(point.x() // (self._side + _GAP), self._columns - 1)
        return index if 0 <= index < self.count else None

    def _reach(self, index: int, modifiers: Qt.KeyboardModifier) -> None:
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            anchor = min(self._anchor, self.count - 1)
            self._reveal(index)
            self.marked.emit(np.arange(min(anchor, index), max(anchor, index) + 1))
        elif modifiers & Qt.KeyboardModifier.ControlModifier and self._current is not None:
            self.marked.emit(np.setxor1d(np.union1d(self._marked, [self._current]), [index]))
        else:
            self.chosen.emit(index)

    def _reveal(self, index: int) -> None:
        bar, top = self.verticalScrollBar(), index // self._columns * self._pitch
        lowest = top + 2 * self._pitch - self.viewport().height()  # the next line shows too
        bar.setValue(min(max(bar.value(), lowest), top))

    def _key(self, index: int) -> tuple[CropKey, QRectF]:
        """What to cut, and where the box lies in it, as shares of its side."""

        def compute() -> tuple[CropKey, QRectF]:
            assert self._crops is not None
            images, boxes = self._crops.images, self._crops.boxes
            image, side = boxes.image[index], round(self._side * self.devicePixelRatioF())
            window = window_around(boxes.box[index], images.frame[image], side)
            placed = np.nan_to_num(window.place(boxes.box[index]) / side).clip(-1, 1)
            return CropKey(images.picture[image], window, side, self._crops.tone), QRectF(*placed)

        return self._keys.get((index, self._side), compute)

    def _paint_cell(self, painter: QPainter, index: int, selected: bool) -> None:
        assert self._crops is not None
        rect, cell, (key, box) = self.cell_rect(index), self._crops.cell(index), self._key(index)
        if image := self._cache.peek(key):
            painter.drawImage(rect, image)
        else:
            painter.fillRect(rect, QColor(colours().raised))
        side, centre = self._side, Qt.AlignmentFlag.AlignCenter
        outline = QRectF(
            rect.x() + box.x() * side,
            rect.y() + box.y() * side,
            box.width() * side,
            box.height() * side,
        )
        paint_boxes(
            painter,
            [QRectF(outline.normalized().toAlignedRect().adjusted(-1, -1, 1, 1))],
            cell.style,
        )
        if cell.badge:
            painter.fillRect(rect, QColor(0, 0, 0, 110))
            strip = QRect(rect.left(), rect.bottom() - 16, side, 17)
            painter.fillRect(strip, QColor(0, 0, 0, 170))
            painter.setPen(Qt.GlobalColor.white)
            painter.drawText(strip, centre, cell.badge)
        painter.setPen(QColor(colours().text if selected else colours().muted))
        caption = painter.fontMetrics().elidedText(
            cell.caption, Qt.TextElideMode.ElideRight, side + 4
        )
        painter.drawText(
            QRect(rect.left() - 2, rect.bottom() + 2, side + 4, _CAPTION), centre, caption
        )
        if selected:
            painter.setPen(QPen(QColor(colours().accent), 3, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(rect.adjusted(-1, -1, 0, 0))
