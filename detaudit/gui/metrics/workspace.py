"""Metrics: how good the run is, where it is weak, and how it compares."""

from PySide6.QtWidgets import QTabWidget

from detaudit.gui.metrics.compare_tab import CompareTab
from detaudit.gui.metrics.errors_tab import ErrorsTab
from detaudit.gui.metrics.nms_tab import NmsTab
from detaudit.gui.metrics.overview_tab import OverviewTab
from detaudit.gui.metrics.protocols_tab import ProtocolsTab
from detaudit.gui.metrics.score_tab import ScoreTab
from detaudit.gui.metrics.slices_tab import SlicesTab
from detaudit.gui.metrics.tab import ScoredTab
from detaudit.gui.state import AppState
from detaudit.gui.views import Workspace
from detaudit.gui.widgets.basics import column, frame, tooltip

_TABS: dict[str, tuple[type[ScoredTab], str]] = {
    "Overview": (OverviewTab, "How good is this run?"),
    "Slices": (SlicesTab, "Where is it weak?"),
    "Errors": (ErrorsTab, "What kind of mistakes does it make?"),
    "Compare": (CompareTab, "Which run is better?"),
    "Score": (ScoreTab, "Which score threshold should I use?"),
    "NMS": (NmsTab, "Which NMS IoU should I use?"),
    "Protocols": (ProtocolsTab, "Why does my other tool say something else?"),
}


class MetricsWorkspace(Workspace):
    """A tab is built when it is first shown, since plots are slow to make."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.tabs = QTabWidget()
        self._built: dict[str, ScoredTab] = {}
        self._holders = {title: column() for title in _TABS}
        for index, (title, (_, question)) in enumerate(_TABS.items()):
            self.tabs.addTab(frame(self._holders[title]), title)
            self.tabs.setTabToolTip(index, tooltip(question))
        self.setLayout(column(self.tabs))
        self.setFocusProxy(self.tabs)
        last = state.places.get("metrics tab")
        self.show_tab(last if last in tuple(_TABS) else "Overview")
        self.tabs.currentChanged.connect(self._change_tab)

    def show_tab(self, title: str) -> ScoredTab:
        if title not in self._built:
            self._built[title] = _TABS[title][0](self.state)
            self._holders[title].addWidget(self._built[title])
        self.tabs.setCurrentIndex(list(_TABS).index(title))
        return self._built[title]

    def _change_tab(self, index: int) -> None:
        title = list(_TABS)[index]
        self.show_tab(title)
        self.state.keep_place("metrics tab", title)
