"""Text, buttons and layouts. Text is always plain: names come from other people's files."""

import html
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from detaudit.gui.icons import icon

Widget = TypeVar("Widget", bound=QWidget)
STRETCH = None
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or layout, alone or with its share of the spare room, or `STRETCH`."""


def styled(widget: Widget, role: str) -> Widget:
    """Roles are defined in `resources/style.qss`."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().polish(widget)
    return widget


def tooltip(plain: str) -> str:
    return f"<qt>{html.escape(plain)}</qt>".replace("\n", "<br>") if plain else ""


def literal(plain: str) -> str:
    """For buttons, tabs and menus, which would take `&` for a mnemonic."""
    return plain.replace("&", "&&")


def text(content: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    label = styled(QLabel(), role)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(content)
    label.setWordWrap(wrap)
    return label


class ElidedText(QLabel):
    """One line that gives way when there is no room."""

    def __init__(self, content: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        styled(self, role).setText(content)

    def setText(self, content: str) -> None:
        super().setText(content)
        self.setToolTip(tooltip(content))

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


def button(
    title: str, clicked: Callable[[], object] | None = None, role: str = "", tip: str = ""
) -> QPushButton:
    widget = styled(QPushButton(literal(title)), role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the canvas
    widget.setToolTip(tooltip(tip))
    if role == "link":
        widget.setCursor(Qt.CursorShape.PointingHandCursor)
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def icon_button(name: str, tip: str, clicked: Callable[[], object] | QMenu) -> QToolButton:
    widget = styled(QToolButton(), "flat")
    widget.setIcon(icon(name))
    widget.setIconSize(QSize(17, 17))
    widget.setToolTip(tooltip(tip))
    widget.setAccessibleName(tip)
    if isinstance(clicked, QMenu):
        widget.setMenu(clicked)
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    else:
        widget.clicked.connect(lambda: clicked())
    return widget


class Choice(QComboBox):
    """A drop-down of (title, value) pairs. `chosen` is called for the user's choices only."""

    def __init__(
        self,
        options: Iterable[tuple[str, Any]] = (),
        chosen: Callable[[Any], object] | None = None,
        tip: str = "",
    ) -> None:
        super().__init__()
        self._options: list[tuple[str, Any]] = []
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setMaxVisibleItems(20)
        self.setToolTip(tooltip(tip))
        self.set_options(options)
        if chosen:
            self.activated.connect(lambda: chosen(self.value))

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        values = [each for _, each in self._options]
        with QSignalBlocker(self):
            self.setCurrentIndex(values.index(value) if value in values else 0)

    def set_options(self, options: Iterable[tuple[str, Any]]) -> None:
        """The current value stays, if it is still offered."""
        options, value = list(options), self.value
        if options != self._options:
            self._options = options
            with QSignalBlocker(self):
                self.clear()
                self.addItems([title for title, _ in options])
            self.set_value(value)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 600))
        super().showPopup()


def row(*parts: Part, spacing: int = 8, margin: int | tuple[int, int] = 0) -> QHBoxLayout:
    """`margin` is one width, or a horizontal and a vertical one."""
    layout = QHBoxLayout()
    _fill(layout, parts, spacing, margin)
    return layout


def column(*parts: Part, spacing: int = 8, margin: int | tuple[int, int] = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts, spacing, margin)
    return layout


def frame(layout: QLayout, role: str = "") -> QFrame:
    widget = styled(QFrame(), role)
    widget.setLayout(layout)
    return widget


def card(*parts: Part, title: str = "") -> QFrame:
    heading = [text(title, "heading")] if title else []
    return frame(column(*heading, *parts, margin=10), "card")


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


def _fill(
    layout: QBoxLayout, parts: Iterable[Part], spacing: int, margin: int | tuple[int, int]
) -> None:
    across, down = (margin, margin) if isinstance(margin, int) else margin
    layout.setContentsMargins(across, down, across, down)
    layout.setSpacing(spacing)
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, share)
        else:
            layout.addWidget(item, share)
