"""The verdict, above four tabs that explain it."""

from PySide6.QtWidgets import QTabWidget
from shiboken6 import isValid

from detaudit.acceptance.judging import Acceptance
from detaudit.gui.accept.alarms_tab import AlarmsTab
from detaudit.gui.accept.draft import Draft
from detaudit.gui.accept.judge import Judge
from detaudit.gui.accept.judgement_card import COLOURS
from detaudit.gui.accept.range_tab import RangeTab
from detaudit.gui.accept.seal_tab import SealTab
from detaudit.gui.accept.verdict_tab import VerdictTab
from detaudit.gui.actions import Handlers
from detaudit.gui.jobs import Job, activity
from detaudit.gui.state import AppState
from detaudit.gui.theme import colours, theme
from detaudit.gui.views import Workspace
from detaudit.gui.widgets.basics import button, column, frame, row, text
from detaudit.gui.widgets.files import ask_where_to_save

_PLACE = "accept.tab"


class AcceptWorkspace(Workspace):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.draft, self.judge = Draft(state, self), Judge(state, self)
        self.verdict, self.headline = text("", "hero"), text(wrap=True)
        self.problem = text("", "bad", wrap=True)
        self.html = button("Save the report…", lambda: self.save_report("html"), "primary")
        self.pdf = button("As PDF…", lambda: self.save_report("pdf"))
        words = column(self.headline, self.problem, spacing=0)
        banner = row(self.verdict, (words, 1), self.html, self.pdf, spacing=12, margin=(14, 8))
        self.requirements = VerdictTab(state, self.judge, self.draft)
        self.range = RangeTab(state, self.judge, self.draft)
        self.alarms = AlarmsTab(state, self.judge, self.draft)
        self.seal = SealTab(state, self.judge)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.requirements, "Requirements")
        self.tabs.addTab(self.range, "Range")
        self.tabs.addTab(self.alarms, "Alarms")
        self.tabs.addTab(self.seal, "Sealed set")
        self.tabs.setCurrentIndex(state.places.get(_PLACE, 0))
        self.tabs.currentChanged.connect(lambda index: state.keep_place(_PLACE, index))
        self.setLayout(column(frame(banner, "card"), (self.tabs, 1), spacing=2, margin=(10, 8)))
        self.follow(state.dataset_changed, state.settings_changed, state.records_changed)
        for signal in (self.judge.changed, self.draft.changed, theme().changed):
            signal.connect(self._show_verdict)
        self._show_verdict()

    def refresh(self) -> None:
        self.judge.update()

    def handlers(self) -> Handlers:
        return {"file.report": lambda: self.save_report("html")}

    def save_report(self, suffix: str) -> None:
        """The seal is verified anew, since a picture may have changed on disk."""
        path = ask_where_to_save(self, f"report.{suffix}", f"{suffix.upper()} (*.{suffix})")
        if path is None:
            return
        # Only now: the dialog has made a field that was being typed in commit its value.
        state, bench = self.state, self.state.project.in_memory()
        settings, run, label_set = state.settings, state.run_name, state.label_set.name

        def done(acceptance: Acceptance) -> None:
            activity().told.emit(f"Saved {path}")
            if isValid(self):  # the project may have been closed meanwhile
                self.judge.record(acceptance)

        Job(self, "Writing the report", outlives_project=True).start(
            lambda progress: bench.report(
                path, None, settings, run=run, label_set=label_set, record=False, progress=progress
            ),
            done,
        )

    def _show_verdict(self) -> None:
        acceptance = self.judge.acceptance
        verdict = acceptance.verdict if acceptance and acceptance.requirements else None
        self.verdict.setText(verdict.capitalize() if verdict else "No verdict")
        colour = getattr(colours(), COLOURS[verdict] if verdict else "muted")
        self.verdict.setStyleSheet(f"color: {colour}")
        self.headline.setText(acceptance.headline if acceptance else "")
        self.headline.setVisible(acceptance is not None)
        self.problem.setText(f"Not applied yet: {self.draft.problem}")
        self.problem.setVisible(bool(self.draft.problem))
        for control in (self.html, self.pdf):
            control.setEnabled(acceptance is not None)
