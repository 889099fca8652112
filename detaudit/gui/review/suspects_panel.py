"""Likely label mistakes, worst first, each with its one-key fix."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from detaudit.checks.suspects import Suspects, find_suspects
from detaudit.gui.actions import Handlers
from detaudit.gui.jobs import Job
from detaudit.gui.keymap import hint
from detaudit.gui.review.crop_grid import Cell, CropGrid, Crops
from detaudit.gui.review.review_state import ReviewState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import Choice, button, column, row, text
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.review.overlay import BoxKey, Layer
from detaudit.review.styles import EVIDENCE, PURPLE, Line, Style
from detaudit.review.suspect_fixes import FIX_TITLES, Settlement, settle, settlement_of
from detaudit.wording import counted, percent

_KINDS = {
    "missing": "Missing",
    "class": "Wrong class",
    "location": "Badly placed",
    "spurious": "Spurious",
}
_NOTABLE = 0.03
_LABEL, _PROPOSAL = Style(PURPLE), Style(PURPLE, Line.DASHED)


class SuspectsPanel(View):
    """The list stays as it is while it is worked through; `Rank again` takes the edits in."""

    proposal_changed = Signal()

    def __init__(self, review: ReviewState) -> None:
        super().__init__(review.state)
        self._review = review
        self._all: Suspects | None = None
        self._ranked_for: object = None
        self.suspects: Suspects | None = None
        self.current: int | None = None
        self._ranking = Job(self, "Ranking suspect labels")

        kinds = [("Any kind", None), *((title, kind) for kind, title in _KINDS.items())]
        self.kind = Choice(kinds, lambda _: self._take(self._all))
        self.runs = Choice([("All runs", False), ("This run", True)], lambda _: self.refresh())
        self.reason = text("", wrap=True)
        self.reason.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.fix = button("", partial(self._settle, "fixed"), "primary")
        self.dismiss = button(
            hint("verdict.model_wrong", "Keep"),
            partial(self._settle, "dismissed"),
            tip="The label is right as it is",
        )
        self.grid = CropGrid()
        self._content = OrEmpty(self.grid)
        controls = column(
            row(
                (self.kind, 1), (self.runs, 1), button("Rank again", self._rank, "flat"), spacing=4
            ),
            self.reason,
            row((self.fix, 1), self.dismiss, spacing=4),
            spacing=6,
            margin=6,
        )
        self.setLayout(column(controls, (self._content, 1), spacing=0))
        self.grid.chosen.connect(self.go_to)
        self.follow(self.state.records_changed, self.state.settings_changed, review.display_changed)

    def commands(self) -> Handlers:
        """They take the place of the error queue's while this panel is shown."""
        return {
            "error.next": partial(self._step, 1),
            "error.previous": partial(self._step, -1),
            "verdict.fix": partial(self._settle, "fixed"),
            "verdict.model_wrong": partial(self._settle, "dismissed"),
        }

    def proposal_layers(self, image: int) -> list[Layer]:
        found, row = self.suspects, self.current
        if not self.isVisible() or found is None or row is None or found.image[row] != image:
            return []
        if found.kind[row] == "spurious" or self._settlement(row):
            return []
        name = self.state.dataset.classes.name[found.fix_class[row]]
        return [Layer(found.fix_box[[row]], EVIDENCE, lambda _: f"proposed: {name}")]

    def refresh(self) -> None:
        state = self.state
        wanted = state.label_set.name, self._run_names()
        if not state.dataset.runs:
            self.suspects = self.current = None
            self._content.show_empty(
                "No run",
                "Suspects come from a model's predictions. Add some with File ▸ Add predictions.",
            )
        elif wanted != self._ranked_for:
            self._rank()
        self._draw()

    def go_to(self, row: int) -> None:
        assert self.suspects is not None
        self.current, label_id = row, int(self.suspects.label_id[row])
        self.state.show_image(int(self.suspects.image[row]))
        self._review.select(BoxKey(True, label_id) if label_id >= 0 else None)
        self._review.zoom_requested.emit(self.suspects.box[row])
        self._draw()

    def _run_names(self) -> list[str]:
        runs = [run.name for run in self.state.dataset.runs]
        return [name for name in runs if not self.runs.value or name == self.state.run_name]

    def _rank(self) -> None:
        dataset, label_set, runs = self.state.dataset, self.state.label_set.name, self._run_names()
        self._ranked_for, self.suspects, self.current = (label_set, runs), None, None
        if runs:
            self._content.show_empty("", "Ranking…")
            self._ranking.start(
                lambda progress: find_suspects(
                    dataset, label_set=label_set, runs=runs, progress=progress
                ),
                self._take,
                lambda error: self._content.show_empty("No suspects", str(error)),
            )

    def _take(self, found: Suspects | None) -> None:
        self._all, self.current = found, None
        if found is None:
            return
        self.suspects = found if self.kind.value is None else found[found.kind == self.kind.value]
        if len(self.suspects):
            self._content.show_content()
        else:
            self._content.show_empty("No suspects", "The runs give no reason to doubt a label.")
        self._draw()

    def _draw(self) -> None:
        found, row, dataset = self.suspects, self.current, self.state.dataset
        is_open = row is not None and self._settlement(row) != "fixed"
        self.fix.setEnabled(is_open)
        self.dismiss.setEnabled(is_open)
        self.fix.setText(
            hint(
                "verdict.fix",
                "Fix" if found is None or row is None else FIX_TITLES[found.kind[row]],
            )
        )
        self.reason.setText("")
        if found is not None:
            likely = counted(int(np.count_nonzero(found.suspicion >= _NOTABLE)), "suspect")
            start = (
                f"{likely}, worst first, then a tail of faint ones. {hint('error.next', 'Begin')}"
            )
            describe = partial(found.explain, classes=dataset.classes)
            self.reason.setText(start if row is None else describe(row))
            self.grid.show_crops(
                Crops(
                    dataset.images, found, partial(self._cell, found), describe, self._review.tone
                )
            )
            self.grid.show_selection(row, np.empty(0, int))
        self.proposal_changed.emit()

    def _cell(self, found: Suspects, row: int) -> Cell:
        style = _PROPOSAL if found.kind[row] == "missing" else _LABEL
        settled = settlement_of(self.state.project.snapshot, self.state.label_set.name, found, row)
        return Cell(
            style,
            f"{percent(found.suspicion[row])} {_KINDS[found.kind[row]].lower()}",
            settled or "",
        )

    def _settlement(self, row: int) -> Settlement | None:
        assert self.suspects is not None
        return settlement_of(
            self.state.project.snapshot, self.state.label_set.name, self.suspects, row
        )

    def _step(self, step: int) -> None:
        if self.suspects and self.current is None:
            self._advance(0)
        elif self.suspects and self.current is not None:
            self.go_to((self.current + step) % len(self.suspects))

    def _advance(self, start: int) -> None:
        waiting = (
            row for row in range(start, len(self.suspects or ())) if not self._settlement(row)
        )
        if (row := next(waiting, None)) is None:
            self.state.notify("That was the last suspect.")
        else:
            self.go_to(row)

    def _settle(self, settlement: Settlement) -> None:
        state, found, row = self.state, self.suspects, self.current
        if found is None or row is None or found.image[row] != state.image:
            state.notify(f"Choose a suspect first. {hint('error.next', 'Go to the next')}")
            return
        edit = partial(settle, state.project.snapshot, state.label_set, found, row, settlement)
        if state.attempt(lambda: state.project.apply(edit())):
            self._advance(row + 1)
