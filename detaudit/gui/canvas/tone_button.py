"""Brightness and contrast for a canvas."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QSlider, QToolButton, QWidgetAction

from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.icons import icon
from detaudit.gui.widgets.basics import button, column, frame, styled, text
from detaudit.images.views import Tone

_STEPS = 100


class ToneButton(QToolButton):
    changed = Signal(object)

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._brightness, self._contrast = self._slider(), self._slider()
        parts = text("Brightness"), self._brightness, text("Contrast"), self._contrast
        menu = QMenu(self)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(frame(column(*parts, button("Reset", self._reset), margin=8)))
        menu.addAction(holder)
        styled(self, "flat").setIcon(icon("tone"))
        self.setToolTip("Brightness and contrast")
        self.setMenu(menu)
        self.setPopupMode(self.ToolButtonPopupMode.InstantPopup)

    def handlers(self) -> Handlers:
        slider = self._brightness
        return {
            "view.brighter": lambda: slider.setValue(slider.value() + 20),
            "view.darker": lambda: slider.setValue(slider.value() - 20),
        }

    def _slider(self) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(-_STEPS, _STEPS)
        slider.setMinimumWidth(180)
        slider.valueChanged.connect(self._apply)
        return slider

    def _reset(self) -> None:
        self._brightness.setValue(0)
        self._contrast.setValue(0)

    def _apply(self) -> None:
        tone = Tone(self._brightness.value() / _STEPS, self._contrast.value() / _STEPS)
        self._canvas.set_tone(tone)
        self.changed.emit(tone)
