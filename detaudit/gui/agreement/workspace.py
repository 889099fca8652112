"""Agreement: how annotators differ, settling it, and what that leaves for a detector to score."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabWidget

from detaudit.gui.actions import ACTIONS, Handlers
from detaudit.gui.agreement.ceiling_tab import CeilingTab
from detaudit.gui.agreement.disputes_tab import DisputesTab
from detaudit.gui.agreement.images_tab import ImagesTab
from detaudit.gui.agreement.labelling import LabellingView
from detaudit.gui.agreement.overview_tab import OverviewTab
from detaudit.gui.agreement.sessions_tab import SessionsTab
from detaudit.gui.agreement.study_state import StudyState
from detaudit.gui.agreement.turn import Turns
from detaudit.gui.state import AppState
from detaudit.gui.views import Workspace
from detaudit.gui.widgets.basics import Choice, column, frame, row, tooltip

_PLACE = "agreement tab"
_RUN_TIP = "Compare the run with each annotator, at the score threshold. The headline stays theirs."


class AgreementWorkspace(Workspace):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.study, self.turns = StudyState(state, self), Turns(state, self)
        self.overview, self.images = OverviewTab(self.study), ImagesTab(self.study)
        self.disputes, self.ceiling = DisputesTab(self.study), CeilingTab(self.study)
        self.sessions = SessionsTab(state)
        self.scope = Choice(chosen=lambda _: self._choose(), tip="Whose labels are compared")
        self.with_run = QCheckBox("Place the run beside them")
        self.tabs, self._pages = QTabWidget(), QStackedWidget()
        self._lay_out()

        self.with_run.clicked.connect(self._choose)
        self.tabs.currentChanged.connect(self._change_tab)
        self.study.focus_changed.connect(partial(self.tabs.setCurrentWidget, self.images))
        self.study.tab_requested.connect(
            lambda name: self.tabs.setCurrentWidget(getattr(self, name))
        )
        self.sessions.results_requested.connect(self._show_results)
        self.sessions.turn_requested.connect(self.turns.begin)
        self.turns.began.connect(self._begin_turn)
        self.turns.ended.connect(self._end_turn)
        self.follow(state.dataset_changed, state.records_changed)

    def handlers(self) -> Handlers:
        """During a turn, the File menu would lead an annotator to other people's labels."""
        if self.turns.view is None:
            return {}
        refuse = partial(self.state.notify, "End your turn first.")
        return {
            name: refuse for name in ACTIONS if name.startswith("file.") and name != "file.quit"
        }

    def refresh(self) -> None:
        scopes = self.study.scopes()
        self.scope.set_options(scopes)
        self.scope.setVisible(len(scopes) > 1)
        has_run = self.state.run_name is not None and bool(self.study.raters())
        self.with_run.setVisible(
            has_run and self.tabs.currentWidget() in (self.overview, self.images)
        )
        self._choose()

    def _lay_out(self) -> None:
        for title in ("Overview", "Images", "Disputes", "Ceiling", "Sessions"):
            self.tabs.addTab(getattr(self, title.lower()), title)
        first = self.overview if self.study.raters() else self.sessions
        self.tabs.setCurrentIndex(int(self.state.places.get(_PLACE, self.tabs.indexOf(first))))
        self.with_run.setToolTip(tooltip(_RUN_TIP))
        self.scope.setMinimumContentsLength(16)
        self.tabs.setCornerWidget(frame(row(self.with_run, self.scope, spacing=14, margin=(10, 2))))
        self._pages.addWidget(self.tabs)
        self.setLayout(column(self._pages))
        self.setFocusProxy(self.tabs.currentWidget())

    def _choose(self) -> None:
        self.study.choose(self.scope.value or (), self.with_run.isChecked())

    def _show_results(self, label_sets: tuple[str, ...]) -> None:
        self.scope.set_value(label_sets)
        self._choose()
        self.tabs.setCurrentWidget(self.overview)

    def _change_tab(self, index: int) -> None:
        self.state.keep_place(_PLACE, index)
        self.setFocusProxy(self.tabs.currentWidget())
        self.setFocus()
        self.invalidate()

    def _begin_turn(self, view: LabellingView) -> None:
        self.state.workspace_requested.emit("agreement")  # the lead may have gone elsewhere
        self._pages.setCurrentIndex(self._pages.addWidget(view))
        self.setFocusProxy(view)
        self.setFocus()

    def _end_turn(self, pack: Path) -> None:
        self._pages.setCurrentWidget(self.tabs)
        self.setFocusProxy(self.tabs.currentWidget())
        self.sessions.merge_packs([pack])
