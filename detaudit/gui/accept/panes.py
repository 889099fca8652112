"""What the tabs share: their shape, and tables of text."""

from PySide6.QtWidgets import QWidget

from detaudit.acceptance.tables import Grid
from detaudit.gui.accept.judge import Judge
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import STRETCH, Part, card, column, frame, row, scrolling, text
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.tiles import OrEmpty

_SIDE_WIDTH = 360


class Tab(View):
    """Results on the left; on the right, the settings that they follow."""

    def __init__(self, state: AppState, judge: Judge) -> None:
        super().__init__(state)
        self.judge = judge
        self.follow(judge.changed)

    def lay_out(self, results: list[Part], side: QWidget) -> None:
        self.results = OrEmpty(scrolling(frame(column(*results))))
        settings = scrolling(side)
        settings.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row((self.results, 1), settings, spacing=10, margin=(0, 8)))

    def lacks_judgement(self) -> bool:
        """If it does, the results give way to the reason."""
        if self.judge.acceptance:
            self.results.show_content()
        elif self.judge.problem:
            self.results.show_empty("The requirements cannot be judged", self.judge.problem)
        elif self.state.run_name is None:
            self.results.show_empty("There is no run to judge", "Use File ▸ Add predictions.")
        else:
            self.results.show_empty("Judging…")
        return self.judge.acceptance is None


class GridCard(QWidget):
    """Hidden while it has no rows."""

    def __init__(self, title: str, note: str = "") -> None:
        super().__init__()
        self.table = Table(title.lower().replace(" ", "-"), sortable=False)
        self.note = text(note, "muted", wrap=True)
        self.note.setVisible(bool(note))
        heading = row(text(title, "heading"), STRETCH, self.table.export_button())
        self.setLayout(column(card(heading, self.table, self.note)))

    def show_grid(self, grid: Grid) -> None:
        self.setVisible(bool(grid.rows))
        columns = zip(grid.header, *grid.rows, strict=True)
        self.table.show_columns([Column(title, cells) for title, *cells in columns])
        self.table.fit_height()
