"""What a reader should know about the figures above, in as little room as it takes."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from detaudit.gui.widgets.basics import button, row, styled, text

_SHOWN_AT_FIRST = 2


class Notes(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.text, self._more = text(wrap=True), button("", self._toggle, "link")
        self._notes: Sequence[str] = ()
        self._all_shown = False
        styled(self, "banner").setLayout(row((self.text, 1), self._more, margin=(10, 6)))
        self.hide()

    def show_notes(self, notes: Sequence[str]) -> None:
        self._notes, hidden = notes, len(notes) - _SHOWN_AT_FIRST
        self.text.setText("\n".join(notes if self._all_shown else notes[:_SHOWN_AT_FIRST]))
        self._more.setText("Fewer" if self._all_shown else f"{hidden} more")
        self._more.setVisible(hidden > 0)
        self.setVisible(bool(notes))

    def _toggle(self) -> None:
        self._all_shown = not self._all_shown
        self.show_notes(self._notes)
