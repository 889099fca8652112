"""Asks which column is which, for a CSV whose header does not say."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from detaudit.gui.widgets.basics import (
    STRETCH,
    Choice,
    ElidedText,
    button,
    column,
    frame,
    row,
    styled,
    text,
)

if TYPE_CHECKING:
    from detaudit.formats.columns import UndecidedColumns

_MOST_COLUMNS, _PER_LINE, _EXAMPLES = 30, 10, 3


class ColumnStep(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.choices: dict[str, Choice] = {}
        self._retry: Callable[[Mapping[str, str]], None] | None = None
        self._grid: QWidget = QWidget()
        self.confirm = button("Read the file", self._confirm, "primary")
        heading = row(
            text("Say what each column holds", "heading"),
            STRETCH,
            button("Cancel", self.hide),
            self.confirm,
        )
        self._column = column(heading, self._grid, margin=12)
        styled(self, "top").setLayout(self._column)
        self.hide()

    def ask(self, problem: "UndecidedColumns", retry: Callable[[Mapping[str, str]], None]) -> None:
        from detaudit.formats.columns import ROLES

        grid, self._retry, self.choices = QGridLayout(), retry, {}
        for place, name in enumerate(problem.header[:_MOST_COLUMNS]):
            choice = self.choices[name] = Choice(
                [("not used", None), *((role, role) for role in ROLES)]
            )
            choice.set_value(
                next((role for role, at in problem.guessed.items() if at == name), None)
            )
            cells = [
                ElidedText(str(line[place]), "muted")
                for line in problem.rows[:_EXAMPLES]
                if place < len(line)
            ]
            grid.addLayout(
                column(choice, ElidedText(name, "heading"), *cells, spacing=2),
                *divmod(place, _PER_LINE),
            )
        earlier, self._grid = self._grid, frame(grid)
        self._column.replaceWidget(earlier, self._grid)
        earlier.deleteLater()
        self.show()

    def _confirm(self) -> None:
        from detaudit.formats.columns import NO_COLUMN

        chosen = {choice.value: name for name, choice in self.choices.items() if choice.value}
        if self._retry:
            self._retry({"class": NO_COLUMN, "score": NO_COLUMN} | chosen)
