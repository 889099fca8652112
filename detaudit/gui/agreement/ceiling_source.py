"""The ceiling in force, for any view that draws it beside a score."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from detaudit.api.agreement import ASSUMED_NOISE, SETS_ARE_INDEPENDENT
from detaudit.boxes.dataset import LabelSet
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.progress import Progress

if TYPE_CHECKING:
    from detaudit.agreement.ceiling import Ceiling


class CeilingSource(QObject):
    """Measured when annotators overlap, else from the noise that the user set, else none.

    Nothing is computed until someone asks, so a hidden view costs nothing.
    """

    changed = Signal()
    """Ask again."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._state, self._job = state, Job(self, "Working out the ceiling")
        self._asked: object = None
        self._ceiling: Ceiling | None = None
        state.records_changed.connect(self._announce_if_stale)
        state.settings_changed.connect(self._announce_if_stale)

    def ceiling_for(self, label_set: LabelSet) -> "Ceiling | None":
        """None also while it is being computed. Its masks go by the rows of `label_set`."""
        if self._asked != self._conditions():
            self._compute()
        ceiling = self._ceiling
        return ceiling if ceiling and ceiling.label_set is label_set else None

    def _conditions(self) -> object:
        state = self._state
        choices = state.project.recall(ASSUMED_NOISE), state.project.recall(SETS_ARE_INDEPENDENT)
        return state.dataset, state.label_set, state.settings.rules.area_rule, choices

    def _announce_if_stale(self) -> None:
        if self._asked not in (None, self._conditions()):
            self.changed.emit()

    def _compute(self) -> None:
        state, self._asked = self._state, self._conditions()
        project, settings, name = state.project.in_memory(), state.settings, state.label_set.name

        def work(progress: Progress) -> "Ceiling | None":
            ceiling = project.ceiling_in_force(settings, label_set=name)
            if ceiling:
                ceiling.limits()
            return ceiling

        self._job.start(work, self._take)

    def _take(self, ceiling: "Ceiling | None") -> None:
        self._ceiling = ceiling
        self.changed.emit()


def ceiling_source(state: AppState) -> CeilingSource:
    """The one that all views of a project share."""
    return state.findChild(CeilingSource) or CeilingSource(state)
