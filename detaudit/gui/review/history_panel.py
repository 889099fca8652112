"""The edit log, with the figures before and after."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING

import numpy as np

from detaudit.editing.changes import Edit
from detaudit.editing.journal import Entry, EntryState
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import ElidedText, button, column, frame, row
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.progress import Progress
from detaudit.wording import UNDEFINED, figure

if TYPE_CHECKING:
    from detaudit.evaluation.result import Result

_FIGURES = ("Hits", "False alarms", "Misses", "AP at Match IoU", "AP")


class HistoryPanel(View):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._chosen: int | None = None
        self._comparing, self._restoring = (
            Job(self, "Scoring the earlier labels"),
            Job(self, "Restoring"),
        )
        self.heading, self.by = ElidedText("", "heading"), ElidedText("", "muted")
        self._all = button("All edits", self._choose_all, "link")
        self.figures = Table("before-and-after", sortable=False)
        self.entries = Table("history", sortable=False)
        self.restore = button(
            "Restore the imported labels", self._restore, tip="This too can be undone"
        )
        body = column(
            column(row((self.heading, 1), self._all), self.by, spacing=2, margin=(8, 6)),
            self.figures,
            (self.entries, 1),
            row((self.restore, 1), self.entries.export_button(), margin=6),
            spacing=0,
        )
        self._content = OrEmpty(frame(body))
        self.setLayout(column(self._content))
        self.entries.row_chosen.connect(self._choose)
        self.follow(state.records_changed, state.result_changed)

    def refresh(self) -> None:
        history = self.state.project.history
        if not history:
            self._content.show_empty(
                "No edits yet", "Every verdict and edit is listed here, and can be undone."
            )
            return
        self._content.show_content()

        def faded(row: int) -> str | None:
            return None if history[row].state is EntryState.DONE else "muted"

        titles = [
            entry.description + ("" if entry.state is EntryState.DONE else " (undone)")
            for entry in history
        ]
        columns = [
            Column("Edit", titles, colour=faded),
            Column("Author", [entry.author for entry in history], colour=faded),
            Column("Time", [entry.time.isoformat() for entry in history], _clock, colour=faded),
        ]
        self.entries.show_columns(columns, np.arange(len(history))[::-1])
        self._compare()

    def _choose(self, row: int) -> None:
        self._chosen, entry = row, self.state.project.history[row]
        if entry.image is not None:
            self.state.show_image(entry.image)
        self._compare()

    def _choose_all(self) -> None:
        self._chosen = None
        self.entries.set_current_row(None)
        self._compare()

    def _compare(self) -> None:
        state, result = self.state, self.state.result
        entry: Entry | None = None if self._chosen is None else state.project.history[self._chosen]
        self.heading.setText(entry.description if entry else "Since the import")
        self.by.setText(
            f"{entry.author}, {entry.time.astimezone():%Y-%m-%d %H:%M:%S}"
            if entry
            else "At the current thresholds"
        )
        self._all.setVisible(entry is not None)
        self.figures.setVisible(result is not None)
        if result is None:
            return
        project = state.project
        numbers = (entry.number, entry.number + 1) if entry else (1, len(project.history) + 1)
        names = {"run": result.run.name, "label_set": result.label_set.name}

        def work(progress: Progress) -> list[Sequence[str]]:
            return [
                _figures_of(
                    project.evaluate_before(
                        number,
                        result.settings,
                        score=result.score,
                        fp_budget=None,
                        progress=progress,
                        **names,
                    )
                )
                for number in numbers
            ]

        self._comparing.start(
            work,
            self._show_figures,
            lambda _: self._show_figures([[UNDEFINED] * len(_FIGURES)] * 2),
        )

    def _show_figures(self, sides: list[Sequence[str]]) -> None:
        before, after = sides
        changed = Column(
            "After", after, colour=lambda row: "accent" if before[row] != after[row] else None
        )
        self.figures.show_columns([Column("", _FIGURES), Column("Before", before), changed])
        self.figures.fit_height()

    def _restore(self) -> None:
        state, label_set = self.state, self.state.label_set

        def apply(edit: Edit) -> None:
            if state.label_set is not label_set:
                self._restore()  # it was edited meanwhile
            elif state.apply(edit):
                classes = state.dataset.classes
                merged = ", but merged classes stay merged" * (len(classes.in_use) < len(classes))
                state.notify(f"The imported labels are back{merged}. Undo returns to your edits.")

        self._restoring.start(
            lambda progress: state.project.restoring_edit(label_set.name, progress), apply
        )


def _figures_of(result: "Result") -> Sequence[str]:
    counts = (f"{result.counts[name]:,}" for name in ("tp", "fp", "fn"))
    return [*counts, figure(result.ap_at_match_iou, 4), figure(result.metrics["AP"], 4)]


def _clock(stamp: str) -> str:
    time = datetime.fromisoformat(stamp).astimezone()
    return f"{time:%H:%M}" if time.date() == date.today() else f"{time:%d %b}"
