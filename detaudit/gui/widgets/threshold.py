"""A titled slider whose value can also be typed."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRect, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QSlider, QStyle, QWidget

from detaudit.boxes.arrays import Floats
from detaudit.gui.theme import colours
from detaudit.gui.widgets.basics import column, row, styled, text, tooltip

_HANDLE = 14


class _Slider(QSlider):
    """Jumps to a click, and can hatch the part of its groove where nothing happens."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.idle_from: int | None = None
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def x_of(self, position: int) -> int:
        span = self.width() - _HANDLE
        return _HANDLE // 2 + QStyle.sliderPositionFromValue(0, self.maximum(), position, span)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = round(event.position().x())
        if abs(x - self.x_of(self.value())) > _HANDLE // 2:
            span = self.width() - _HANDLE
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x - _HANDLE // 2, span))
        super().mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.idle_from is not None:
            left, middle = self.x_of(self.idle_from), self.height() // 2
            with QPainter(self) as painter:
                painter.setClipRegion(
                    painter.clipRegion()
                    .united(self.rect())
                    .subtracted(
                        QRect(self.x_of(self.value()) - _HANDLE // 2, 0, _HANDLE, self.height())
                    )
                )
                for x in range(left + 3, self.width(), 6):
                    painter.fillRect(x, middle - 2, 3, 4, QColor(colours().panel))
                painter.fillRect(left - 1, middle - 6, 2, 12, QColor(colours().warning))


class Threshold(QWidget):
    changed = Signal(object)
    """The user's new value. None is the last stop, where `unset` names it, or an empty field."""

    def __init__(
        self, title: str, tip: str, stops: Floats, show: Callable[[float], str], *, unset: str = ""
    ) -> None:
        super().__init__()
        self._show, self._unset, self._stops, self._text = show, unset, stops, ""
        self.slider, self.field = _Slider(), styled(QLineEdit(), "value")
        self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("0.000123") + 8)
        self.field.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.heading = row(text(title, "caption"), self.field, None, spacing=4)
        self.setLayout(column(self.heading, self.slider, spacing=2))
        self.setToolTip(tooltip(tip))
        self.slider.setAccessibleName(title)
        self.set_stops(stops)
        self.slider.valueChanged.connect(self._slid)
        self.field.editingFinished.connect(self._typed)

    def set_stops(self, stops: Floats) -> None:
        """The values that the slider offers, rising."""
        self._stops = stops
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(stops) - 1 + bool(self._unset))
            self.slider.setPageStep(max(1, len(stops) // 20))

    def show_value(self, value: float | None) -> None:
        self._text = self._unset if value is None else self._show(value)
        if not self.field.isModified():
            self.field.setText(self._text)
            self.field.setCursorPosition(0)
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setValue(
                    self.slider.maximum() if value is None else self._stop_of(value)
                )

    def mark_idle_above(self, value: float | None) -> None:
        self.slider.idle_from = None if value is None else self._stop_of(value)
        self.slider.update()

    def step(self, pages: int) -> None:
        self.slider.setValue(self.slider.value() + pages * self.slider.pageStep())

    def _stop_of(self, value: float) -> int:
        return int(np.abs(self._stops - value).argmin())

    def _slid(self, position: int) -> None:
        self.changed.emit(float(self._stops[position]) if position < len(self._stops) else None)

    def _typed(self) -> None:
        typed, modified = self.field.text().strip().replace(",", "."), self.field.isModified()
        self.field.setText(self._text)
        self.field.clearFocus()
        if modified and typed.casefold() in ("", self._unset):
            self.changed.emit(None)
        elif modified:
            value, is_number = self.locale().c().toDouble(typed)
            if is_number:
                self.changed.emit(value)
