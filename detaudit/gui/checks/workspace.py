"""Checks: whether the files are read rightly, what is amiss in them, and exporting the labels."""

from PySide6.QtWidgets import QTabWidget

from detaudit.api.checks import DISMISSED
from detaudit.checks.findings import Severity
from detaudit.gui.actions import Handlers
from detaudit.gui.checks.audit import Audit
from detaudit.gui.checks.distributions_tab import DistributionsTab
from detaudit.gui.checks.duplicates_tab import DuplicatesTab
from detaudit.gui.checks.export_tab import ExportTab
from detaudit.gui.checks.findings_tab import FindingsTab
from detaudit.gui.checks.readings_tab import ReadingsTab
from detaudit.gui.state import AppState
from detaudit.gui.views import View, Workspace
from detaudit.gui.widgets.basics import column, tooltip

_QUESTIONS = {
    "Findings": "What is amiss in these files?",
    "Readings": "Are the boxes read as they were meant?",
    "Distributions": "What are the labels like?",
    "Duplicates": "Do pictures repeat, or leak between splits?",
    "Export": "Write the labels for another tool",
}


class ChecksWorkspace(Workspace):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.audit = audit = Audit(state, self)
        self.findings, self.readings = FindingsTab(state, audit), ReadingsTab(state, audit)
        self.distributions, self.duplicates = DistributionsTab(state), DuplicatesTab(state, audit)
        self.export, self.tabs = ExportTab(state, audit), QTabWidget()
        views = self.findings, self.readings, self.distributions, self.duplicates, self.export
        self._views: dict[str, View] = dict(zip(_QUESTIONS, views, strict=True))
        for title, view in self._views.items():
            self.tabs.setTabToolTip(self.tabs.addTab(view, title), tooltip(_QUESTIONS[title]))
        self.setLayout(column(self.tabs))
        self.setFocusProxy(self.tabs)
        self._checked: object = None
        self._doubts: set[str] = set()
        audit.changed.connect(self._take_outcome)
        audit.tab_requested.connect(self.show_tab)
        self.follow(state.records_changed)

    def refresh(self) -> None:
        checked = self.state.dataset, self.state.project.recall(DISMISSED)
        if checked != self._checked:
            self._checked = checked
            self.audit.update()

    def handlers(self) -> Handlers:
        return {"file.export": lambda: self.show_tab("Export")}

    def show_tab(self, title: str) -> None:
        if title == "Readings":
            self.readings.show_doubt()
        self.tabs.setCurrentWidget(self._views[title])

    def _take_outcome(self) -> None:
        """A doubt about a reading comes first, once: nothing else can be trusted until then."""
        audit = self.audit
        doubts = {each.suggestion.key for each in audit.diagnoses if each.suggestion}
        if doubts - self._doubts and self.tabs.currentWidget() is not self.export:
            self.show_tab("Readings")
        self._doubts |= doubts
        counts = {
            "Findings": sum(each.severity is not Severity.INFO for each in audit.findings),
            "Readings": len(doubts),
            "Duplicates": len(audit.duplicates.groups) if audit.duplicates else 0,
        }
        for title, count in counts.items():
            self.tabs.setTabText(
                self.tabs.indexOf(self._views[title]), f"{title} ({count:,})" if count else title
            )
