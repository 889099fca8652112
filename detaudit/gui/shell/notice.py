"""A strip for what the user must not miss. It stays until it is dismissed or outdated."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from detaudit.gui.widgets.basics import button, column, frame, icon_button, row, styled, text

_LONGEST = 900


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.text = text(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._accept: Callable[[], object] = self.hide
        self.offered = button("", lambda: self._accept(), "link")
        self._strip = frame(
            row(
                (self.text, 1),
                self.offered,
                icon_button("close", "Dismiss", self.hide),
                margin=(10, 5),
            )
        )
        styled(self, "panel").setLayout(column(self._strip, margin=(8, 4)))
        self.hide()

    def show_problem(self, message: str) -> None:
        self._present(message, "problem")

    def show_news(self, message: str) -> None:
        self._present(message, "banner")

    def offer(self, title: str, accept: Callable[[], object]) -> None:
        """A button beside the message that is showing."""
        self._accept = accept
        self.offered.setText(title)
        self.offered.show()

    def _present(self, message: str, role: str) -> None:
        self.offered.hide()
        self.text.setText(message if len(message) <= _LONGEST else f"{message[:_LONGEST]}…")
        styled(self._strip, role)
        self.show()
