"""What the Agreement tabs share: who is compared, the figures, and the number that was opened."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from detaudit.agreement.focus import Focus
from detaudit.agreement.notes import notes_on
from detaudit.agreement.panel import choose_raters, independent_sets
from detaudit.agreement.study import Agreement
from detaudit.boxes.dataset import LabelSet
from detaudit.exceptions import InputError
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.progress import Progress

CURVE_IOUS = np.arange(2, 20) / 20


@dataclass(frozen=True, eq=False)
class Study:
    """An `Agreement` whose slow figures have all been read on the worker."""

    agreement: Agreement
    f1_by_iou: list[float | None]
    """At `CURVE_IOUS`."""
    notes: list[str]


class StudyState(QObject):
    changed = Signal()
    focus_changed = Signal()
    tab_requested = Signal(str)

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.app = state
        self.names: tuple[str, ...] = ()
        """The label sets to compare; empty means the default."""
        self.with_run = False
        self.study: Study | None = None
        """The latest that is ready. It may lag behind the choices."""
        self.problem: InputError | None = None
        self.focus = Focus()
        self._asked: object = None
        self._shown: object = None
        self._job = Job(self, "Comparing annotators", keeps_up=True)
        for signal in (state.dataset_changed, state.settings_changed):
            signal.connect(self.changed)

    def scopes(self) -> list[tuple[str, tuple[str, ...]]]:
        """The groups of label sets that are worth comparing, each with a title."""
        dataset, usual = self.app.dataset, self._names_of(self.raters(()))
        independent = self._names_of(independent_sets(dataset))
        groups = [("All annotators", usual), ("All label sets", independent)]
        groups += [
            (f"Session {session.name}", self._names_of(session.label_sets(dataset)))
            for session in self.app.project.sessions()
        ]
        titles = {names: title for title, names in reversed(groups) if len(names) > 1}
        others = [(title, names) for names, title in reversed(titles.items()) if names != usual]
        return [("All annotators", ()), *others]

    def raters(self, names: tuple[str, ...] | None = None) -> list[LabelSet]:
        """Empty if there are not two."""
        try:
            return choose_raters(self.app.dataset, self.names if names is None else names)
        except InputError:
            return []

    def choose(self, names: tuple[str, ...], with_run: bool) -> None:
        if (names, with_run) != (self.names, self.with_run):
            self.names, self.with_run, self.focus = names, with_run, Focus()
            self.changed.emit()

    def open(self, focus: Focus) -> None:
        self.focus = focus
        self.focus_changed.emit()

    def request(self) -> None:
        """Start on the study, unless it is current. Only views on show call this."""
        app, settings = self.app, self.app.settings
        run = app.run_name if self.with_run else None
        scored = (app.dataset, settings) if run else None
        project, names, within = app.project, self.names, app.slice
        sources = self.raters(), self._gold(), app.dataset.classes, app.dataset.images
        subject = sources, within, run, scored
        if self._asked == (subject, settings.match_iou):
            return
        self._asked = subject, settings.match_iou
        earlier = self.study if subject == self._shown else None

        def work(progress: Progress) -> Study:
            if earlier:
                return _read(earlier.agreement.at(settings.match_iou), earlier.f1_by_iou, progress)
            agreement = project.agree(settings, annotators=names, run=run, within=within)
            return _read(agreement, None, progress)

        self._job.start(
            work,
            lambda study: self._take(study, subject, None),
            lambda problem: self._take(None, None, problem),
        )

    def _gold(self) -> list[LabelSet]:
        trusted = {session.gold_set for session in self.app.project.sessions()}
        return [one for one in self.app.dataset.label_sets if one.name in trusted]

    def _take(self, study: Study | None, subject: object, problem: InputError | None) -> None:
        self.study, self._shown, self.problem = study, subject, problem
        self.changed.emit()

    @staticmethod
    def _names_of(label_sets: list[LabelSet]) -> tuple[str, ...]:
        return tuple(one.name for one in label_sets)


def _read(agreement: Agreement, curve: list[float | None] | None, progress: Progress) -> Study:
    pairwise = agreement.pairwise
    slow: list[tuple[object, str]] = [
        *((agreement, name) for name in ("alpha", "habits", "pairs")),
        *((pairwise, name) for name in ("existence", "by_class", "confusions", "per_image")),
        (agreement.everyone, "objects"),
        (agreement.ceiling, "per_class"),
        (agreement, "f1_ci"),
        (agreement, "alpha_ci"),
    ]
    for step, (holder, name) in enumerate(slow):
        progress("Comparing annotators", step / len(slow))
        getattr(holder, name)
    curve = curve or [agreement.f1_at(iou) for iou in CURVE_IOUS.tolist()]
    return Study(agreement, curve, notes_on(agreement))
