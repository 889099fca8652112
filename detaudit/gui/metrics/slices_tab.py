"""Where the run is weak: a table of slices, their curves, and the weak spots."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtWidgets import QLineEdit

from detaudit.analysis.intervals import Interval
from detaudit.analysis.slice_figures import THIN_BELOW, SliceFigures, ap_intervals, figures_of
from detaudit.analysis.slices import Slice, Sliced
from detaudit.gui.agreement.ceiling_source import ceiling_source
from detaudit.gui.jobs import Job
from detaudit.gui.metrics.breakdown_bar import SAVED, Breakdown, BreakdownBar
from detaudit.gui.metrics.columns import CEILING_TIP, count_columns
from detaudit.gui.metrics.notes import Notes
from detaudit.gui.metrics.slice_plots import SlicePlots
from detaudit.gui.metrics.tab import Later, ScoredTab, ap_conditions, bootstrap_in, dependence_in
from detaudit.gui.metrics.weak_spots_card import WeakSpotsCard
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import STRETCH, button, card, column, row, text
from detaudit.gui.widgets.table import Column, Table
from detaudit.progress import Progress, step_of, tracked
from detaudit.wording import interval

if TYPE_CHECKING:
    from detaudit.agreement.ceiling import Ceiling

_MOST_WITH_CEILINGS = 100
_THIN_TIP = f"“few” marks a slice with fewer than {THIN_BELOW} independent labels"
_INDEPENDENT_TIP = (
    "Neighbouring frames show the same objects, so the labels tell only as much as so many "
    "independent ones would. The intervals allow for that."
)


class _Figures(NamedTuple):
    slices: list[Slice]
    rows: list[SliceFigures]
    notes: list[str]


class SlicesTab(ScoredTab):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.bar = BreakdownBar(state, "slices by", second=True)
        self.table, self.notes = Table("slices"), Notes()
        self.weak_spots, self.plots = WeakSpotsCard(self), SlicePlots(self)
        self.narrow = button("Narrow to it", self._narrow, "link", "Make it the top bar's slice")
        self.forget = button("Forget it", self._forget, "link")
        self.name = QLineEdit(placeholderText="A name for the top bar's slice")
        self.save = button("Save", self._save)
        self._shown = _Figures([], [], [])
        self._titles: list[str] = []
        self._job = Job(self, "Scoring slices", keeps_up=True)
        self._intervals: Later[dict[str, Interval | None]] = Later(self, "Resampling", self._draw)
        self._ceilings: Later[dict[str, float | None]] = Later(self, "", self._draw)
        self._lay_out()
        self.bar.changed.connect(self._job.cancel)
        self.name.returnPressed.connect(self._save)
        self.table.opened.connect(self._open)
        self.table.row_chosen.connect(self._draw)
        self.follow(self.bar.changed, ceiling_source(state).changed)

    def show_part(self, part: Sliced) -> None:
        self.bar.offer(part)
        for widget in (self.name, self.save):
            widget.setVisible(not part.slice.is_everything)
        by = self.bar.first
        self._job.start(
            lambda progress: _work_out(part, by, progress), partial(self._take, part, by)
        )

    def _take(self, part: Sliced, by: Breakdown, figures: _Figures) -> None:
        """The rest starts only now, so that nothing keeps the table waiting."""
        self._shown = figures
        self._intervals.ask(
            (ap_conditions(part), by), lambda progress: _ap_intervals(part, by, progress)
        )
        if ceiling := ceiling_source(self.state).ceiling_for(part.result.label_set):
            key = ceiling, part.slice, by
            self._ceilings.ask(key, lambda progress: _ceilings(ceiling, part, by, progress))
        else:
            self._ceilings.forget()
        self.plots.show_part(part, by, self.bar.second, ceiling)
        self.weak_spots.show_part(part, self.bar.size_edges)
        self._draw()

    def _lay_out(self) -> None:
        self.name.setFixedWidth(220)
        heading = text("Slices", "heading")
        table = card(
            row(heading, STRETCH, self.narrow, self.forget, self.table.export_button()), self.table
        )
        self.set_content(
            column(
                row(self.bar, STRETCH, self.name, self.save),
                (row((table, 5), (self.weak_spots, 2)), 4),
                (self.plots, 5),
                self.notes,
            )
        )

    def _draw(self) -> None:
        columns = _columns(self._shown, self._intervals.answer, self._ceilings.answer)
        self._titles = [one.title for one in columns]
        self.table.show_columns(columns)
        self.notes.show_notes(self._shown.notes)
        self.narrow.setVisible(self._current is not None)
        self.forget.setVisible(self._current is not None and self.bar.by.value == SAVED)

    @property
    def _current(self) -> Slice | None:
        place = self.table.current_row
        return (
            None if place is None or place >= len(self._shown.slices) else self._shown.slices[place]
        )

    def _open(self, place: int, section: int) -> None:
        if section:
            self.open_behind(self._titles[section], self._shown.slices[place].text)

    def _narrow(self) -> None:
        if chosen := self._current:
            self.narrow_to(chosen)

    def _save(self) -> None:
        state, name = self.state, self.name.text()
        if state.attempt(lambda: state.project.save_slice(name, state.slice)):
            self.name.clear()
            state.notify(f"Saved. Type “{name}” as a slice, or divide by the saved slices.")
            self.invalidate()

    def _forget(self) -> None:
        state, chosen = self.state, self._current
        if chosen and state.attempt(lambda: state.project.save_slice(chosen.name, None)):
            self.invalidate()


def _work_out(part: Sliced, by: Breakdown, progress: Progress) -> _Figures:
    dependence, figures = dependence_in(part), _Figures([], [], [])
    for slice_ in tracked(by.slices(part, progress), "Scoring slices", progress):
        narrow = part.narrower(slice_)
        if narrow.label_count or narrow.counts["fp"] or by.name == SAVED:
            figures.slices.append(slice_)
            figures.rows.append(
                figures_of(narrow, dependence, bootstrap_in(part), resample_ap=False)
            )
            figures.notes.extend(note for note in narrow.notes if note not in figures.notes)
    figures.notes.extend([dependence.describe()] * dependence.dependent)
    return figures


def _ap_intervals(part: Sliced, by: Breakdown, progress: Progress) -> dict[str, Interval | None]:
    bootstrap, slices = bootstrap_in(part), by.slices(part, progress)
    return {
        slice_.name: ap_intervals(
            part.narrower(slice_), bootstrap, step_of(progress, "Resampling", done, len(slices))
        )[0]
        for done, slice_ in enumerate(slices)
    }


def _ceilings(
    ceiling: "Ceiling", part: Sliced, by: Breakdown, progress: Progress
) -> dict[str, float | None]:
    slices = by.slices(part, progress)
    return {
        slice_.name: ceiling.limits(part.narrower(slice_).required).size_ranked
        for slice_ in tracked(slices if len(slices) <= _MOST_WITH_CEILINGS else [], "", progress)
    }


def _columns(
    figures: _Figures,
    ap_ci: dict[str, Interval | None] | None,
    ceilings: dict[str, float | None] | None,
) -> list[Column]:
    slices, rows, _ = figures

    def thin(place: int) -> str | None:
        return "muted" if rows[place]["thin"] else None

    names = [one["name"] for one in rows]
    counts = ([one[key] for one in rows] for key in ("labels", "tp", "fp", "fn"))
    titles = [one.title + " (few)" * entry["thin"] for one, entry in zip(slices, rows, strict=True)]
    columns = [
        Column("Slice", titles, tip=_THIN_TIP, colour=thin),
        *(one for one in count_columns(*counts) if one.title != "TP"),
        Column("Precision", [one["precision"] for one in rows], colour=thin),
        Column("Recall", [one["recall"] for one in rows], colour=thin),
        Column("Recall 95% CI", [one["recall_ci"] for one in rows], _short, colour=_muted),
        Column("AP50", [one["AP50"] for one in rows], colour=thin),
        Column("AP", [one["AP"] for one in rows], colour=thin),
        Column("AP 95% CI", [ap_ci.get(name) for name in names], _short, colour=_muted)
        if ap_ci is not None
        else Column("AP 95% CI", [0] * len(rows), lambda _: "…", colour=_muted),
    ]
    if any(round(one["effective_labels"]) != one["labels"] for one in rows):
        independent = [round(one["effective_labels"]) for one in rows]
        columns.insert(2, Column("Independent", independent, tip=_INDEPENDENT_TIP))
    if ceilings:
        columns.append(Column("Ceiling", list(map(ceilings.get, names)), tip=CEILING_TIP))
    return columns


def _short(bounds: Interval) -> str:
    return interval(bounds, 2).replace(" to ", "–")


def _muted(_: int) -> str:
    return "muted"
