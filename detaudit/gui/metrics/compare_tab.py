"""Which run is better: all runs at an equal false-alarm budget, and any two in detail."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from detaudit.analysis.breakdown import short_name
from detaudit.analysis.comparison import Comparison, RunFigures, compare
from detaudit.analysis.slices import Sliced
from detaudit.evaluation.result import Result
from detaudit.gui.jobs import Job
from detaudit.gui.metrics.breakdown_bar import BreakdownBar
from detaudit.gui.metrics.columns import count_columns
from detaudit.gui.metrics.notes import Notes
from detaudit.gui.metrics.pair_card import PairCard
from detaudit.gui.metrics.side_by_side import SideBySide
from detaudit.gui.metrics.tab import Later, ScoredTab, bootstrap_in, dependence_in
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import STRETCH, card, column, row, text, tooltip
from detaudit.gui.widgets.heat_map import HeatMap, Matrix
from detaudit.gui.widgets.table import Column, Table
from detaudit.progress import Progress
from detaudit.wording import counted, figure, interval, percent, score_text

_BUDGET_TIP = (
    "Each run gets the lowest score that leaves at most so many false alarms in all images. "
    "At first, the middle of the numbers that the runs have at their best F1."
)


class CompareTab(ScoredTab):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.budget = QSpinBox(maximum=2**31 - 1, suffix=" false alarms")
        self.bar, self.notes = BreakdownBar(state, "compare by"), Notes()
        self.runs, self.by_slice = Table("runs"), HeatMap("recall-by-run")
        self.pair, self.side_by_side = PairCard(), SideBySide(state)
        self._slices_title = text("", "heading")
        self._shown: Comparison | None = None
        self._conditions: object = None
        self._titles: list[str] = []
        self._job = Job(self, "Comparing")
        self._resampled: Later[Comparison] = Later(self, "Resampling", self._take_resampled)
        self._lay_out()
        self.budget.valueChanged.connect(lambda budget: state.change_settings(fp_budget=budget))
        self.runs.opened.connect(self._open_run)
        self.by_slice.opened.connect(lambda run, place: self._open(run, "Recall", place))
        self.pair.changed.connect(self._show_pair)
        self.pair.opened.connect(self.side_by_side.open_differences)
        self.follow(self.bar.changed)

    def show_part(self, part: Sliced) -> None:
        result, state = part.result, self.state
        if len(result.dataset.runs) < 2:
            advice = "Add another model's predictions with File ▸ Add predictions."
            self.page.show_empty("There is only one run", advice)
            return
        self.bar.offer(part)
        settings, by = replace(result.settings, score=None, class_scores=()), self.bar.first
        evaluators = [
            state.project.evaluator(run.name, result.label_set.name) for run in state.dataset.runs
        ]
        if state.dataset is not result.dataset:
            return  # the result of the edit is on its way

        def work(progress: Progress, *, resample: bool) -> Comparison:
            progress("Scoring the runs", None)
            results = [Result(evaluator, settings) for evaluator in evaluators]
            dependence, slices = dependence_in(part), by.labelled_slices(part, progress)
            bootstrap = bootstrap_in(part) if resample else None
            return compare(part, results, slices, dependence, bootstrap, progress=progress)

        conditions = result.dataset, result.label_set, settings, part.slice, by
        if conditions != self._conditions or not (self._shown or self._job.busy):
            self._conditions = conditions
            self._job.start(partial(work, resample=False), self._take)
        self._resampled.ask(conditions, partial(work, resample=True))

    def _lay_out(self) -> None:
        self.budget.setToolTip(tooltip(_BUDGET_TIP))
        self.budget.setKeyboardTracking(False)
        self.budget.setGroupSeparatorShown(True)
        self.budget.setFixedWidth(170)
        runs = card(row(text("Runs", "heading"), STRETCH, self.runs.export_button()), self.runs)
        by_slice = card(
            row(self._slices_title, STRETCH, self.by_slice.export_button()), self.by_slice
        )
        self.set_content(
            column(
                row(text("Every run is allowed", "muted"), self.budget, self.bar, STRETCH),
                (row((runs, 6), (by_slice, 5)), 4),
                (row((self.pair, 6), (self.side_by_side, 5)), 5),
                self.notes,
            )
        )

    def _take(self, comparison: Comparison) -> None:
        self._shown = comparison = self._resampled.answer or comparison
        with QSignalBlocker(self.budget):
            self.budget.setValue(comparison.fp_budget or 0)
        columns = _run_columns(comparison.runs)
        self._titles = [one.title for one in columns]
        self.runs.show_columns(columns)
        self.by_slice.show_matrix(_matrix(comparison))
        self._slices_title.setText(f"Recall by {self.bar.first.name or 'saved slice'}")
        self.pair.show_comparison(comparison, resampled=comparison is self._resampled.answer)
        flags = sorted(comparison.disagreements, key=lambda flag: not flag["beyond_chance"])
        judged = flags if comparison is self._resampled.answer else []
        self.notes.show_notes([*(flag["message"] for flag in judged), *comparison.notes])
        self._show_pair()

    def _take_resampled(self) -> None:
        if comparison := self._resampled.answer:
            self._take(comparison)

    def _show_pair(self) -> None:
        if shown := self._shown:
            a, b = (shown.parts[run] for run in self.pair.runs)
            self.side_by_side.show_runs(a, b, shown.fp_budget)

    def _open_run(self, run: int, section: int) -> None:
        if section:
            self._open(run, self._titles[section])

    def _open(self, run: int, title: str, place: int | None = None) -> None:
        if shown := self._shown:
            self.state.choose(run=shown.runs[run]["name"])
            self.state.change_settings(fp_budget=shown.fp_budget)
            self.open_behind(title, "" if place is None else shown.slices[place].text)


def _run_columns(runs: Sequence[RunFigures]) -> list[Column]:
    def best_marked(title: str, values: list[float | None]) -> Column:
        best = max(value or 0 for value in values)
        return Column(title, values, colour=lambda run: "good" if values[run] == best else None)

    counts = ([run[key] for run in runs] for key in ("labels", "tp", "fp", "fn"))
    miss_rate = [run["log_average_miss_rate"] for run in runs]
    return [
        Column("Run", [run["name"] for run in runs]),
        best_marked("AP", [run["AP"] for run in runs]),
        Column("AP 95% CI", [run["AP_ci"] for run in runs], lambda ends: interval(ends, 2)),
        best_marked("AP50", [run["AP50"] for run in runs]),
        best_marked("Recall", [run["recall"] for run in runs]),
        *count_columns(*counts)[2:],
        Column("Score", [run["score"] for run in runs], score_text, "The run's own threshold"),
        Column("MR", miss_rate, lambda rate: percent(rate, 1), "The log-average miss rate"),
    ]


def _matrix(comparison: Comparison) -> Matrix:
    runs = comparison.runs

    def describe(run: int, place: int) -> str:
        cell = runs[run]["slices"][place]
        thin = " (too few to rely on)" if cell["thin"] else ""
        return (
            f"{runs[run]['name']}, {cell['name']}\n"
            f"{cell['tp']:,} of {counted(cell['labels'], 'label')} found{thin}\n"
            f"Recall {figure(cell['recall'])} ({interval(cell['recall_ci'])})\n"
            f"AP {figure(cell['AP'])}"
        )

    recall = np.array([[cell["recall"] for cell in run["slices"]] for run in runs], float)
    names = list(map(short_name, comparison.slices))
    shade = (recall - recall.mean(axis=0)) * 4
    return Matrix([run["name"] for run in runs], names, recall, shade, describe=describe)
