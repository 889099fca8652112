"""The base of the tabs that show a study."""

from functools import partial

from PySide6.QtWidgets import QWidget

from detaudit.agreement.study import Agreement
from detaudit.gui.agreement.study_state import Study, StudyState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import button, column
from detaudit.gui.widgets.tiles import OrEmpty

NO_ANNOTATORS = (
    "No annotators to compare yet",
    "Run a blind session, or bring in existing work with File ▸ Add labels:\none file per "
    "annotator, a Label Studio export, COCO with rater_id, or a CSV with an annotator column.",
)


class StudyView(View):
    def __init__(self, study: StudyState, content: QWidget) -> None:
        super().__init__(study.app)
        self.plan = button(
            "Plan a session", partial(study.tab_requested.emit, "sessions"), "primary"
        )
        self.study, self.body = study, OrEmpty(content, self.plan)
        self._drawn: Study | None = None
        self.setLayout(column(self.body))
        self.follow(study.changed)

    @property
    def agreement(self) -> Agreement:
        """The one on show."""
        assert self._drawn is not None
        return self._drawn.agreement

    def refresh(self) -> None:
        self.plan.setVisible(not self.study.raters())
        if not self.study.raters():
            self._show_empty(*NO_ANNOTATORS)
            return
        self.study.request()
        study, problem = self.study.study, self.study.problem
        if problem is not None:
            self._show_empty(problem.cause, problem.remedy or "")
        elif study is None:
            self._show_empty("Comparing annotators…")
        elif study is not self._drawn:
            self._drawn = study
            self.body.show_content()
            self.show_study(study)

    def show_study(self, study: Study) -> None:
        raise NotImplementedError

    def _show_empty(self, title: str, advice: str = "") -> None:
        self._drawn = None
        self.body.show_empty(title, advice)
