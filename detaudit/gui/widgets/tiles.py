"""A headline figure, and what a view shows when it has nothing to show."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QStackedWidget, QWidget

from detaudit.gui.widgets.basics import (
    STRETCH,
    ElidedText,
    column,
    frame,
    row,
    styled,
    text,
    tooltip,
)


class Tile(QPushButton):
    """A name, a figure and a line of conditions. Clicking it opens what is behind the figure."""

    def __init__(
        self, name: str, clicked: Callable[[], object] | None = None, tip: str = ""
    ) -> None:
        super().__init__()
        self.name, self.figure = ElidedText(name, "muted"), text("…", "figure")
        self.detail = ElidedText("", "caption")
        self._layout = column(self.name, self.figure, self.detail, spacing=1, margin=(12, 8))
        styled(self, "tile").setLayout(self._layout)
        self.setToolTip(tooltip(tip))
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if clicked else Qt.FocusPolicy.NoFocus)
        if clicked:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.clicked.connect(lambda: clicked())

    def show_figure(self, figure: str, detail: str = "") -> None:
        self.figure.setText(figure)
        self.detail.setText(detail)

    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._layout.minimumSize()


class OrEmpty(QStackedWidget):
    """Shows its content, or in its place a title and what to do next."""

    def __init__(self, content: QWidget, action: QWidget | None = None) -> None:
        """`action`, such as a button, stands under the advice."""
        super().__init__()
        self.title, self.advice = text("", "title", wrap=True), text("", "muted", wrap=True)
        for label in (self.title, self.advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(content)
        below = [row(STRETCH, action, STRETCH, margin=6)] if action else []
        self.addWidget(frame(column(STRETCH, self.title, self.advice, *below, STRETCH, margin=24)))

    def show_content(self) -> None:
        self.setCurrentIndex(0)

    def show_empty(self, title: str, advice: str = "") -> None:
        self.title.setText(title)
        self.advice.setText(advice)
        self.setCurrentIndex(1)
