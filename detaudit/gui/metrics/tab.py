"""What the tabs share: the result in hand, work that comes later, and doors into Review."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QLayout

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.dependence import Dependence, dependence_of
from detaudit.analysis.memo import kept
from detaudit.analysis.slices import Slice, Sliced, sliced
from detaudit.exceptions import InputError
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import column, frame
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.progress import Progress
from detaudit.review.query import Query, Show

Answer = TypeVar("Answer")

_MARGIN = 10
_PAUSE_MS = 100
_BEHIND = {
    "Labels": Show.LABELS,
    "TP": Show.HITS,
    "FP": Show.FALSE_ALARMS,
    "FN": Show.MISSES,
    "Precision": Show.FALSE_ALARMS,
    "Recall": Show.MISSES,
    "Recall 95% CI": Show.MISSES,
}


class ScoredTab(View):
    """A tab that needs a run. It draws the result within the top bar's slice."""

    needs_scores = False

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.slow_work = threading.Lock()
        """Held by each `Later` in turn: all at once, they would starve the UI thread."""
        self._content = column(margin=_MARGIN)
        self.page = OrEmpty(frame(self._content))
        self.setLayout(column(self.page))
        self.follow(state.result_changed)

    def set_content(self, layout: QLayout) -> None:
        self._content.addLayout(layout)

    def refresh(self) -> None:
        state, result = self.state, self.state.result
        if state.run_name is None:
            advice = "Add a model's predictions with File ▸ Add predictions, or drop them here."
            self.page.show_empty("There is nothing to score yet", advice)
        elif result is None:
            self.page.show_empty("Scoring…")
        elif self.needs_scores and not result.run.scored:
            advice = "Save the predictions with their scores, and add them again."
            self.page.show_empty("This run has no scores", advice)
        else:
            self.page.show_content()
            self.show_part(state.sliced or sliced(result))

    def show_part(self, part: Sliced) -> None:
        """Start the work. Nothing is computed here, on the UI thread."""

    def open_behind(self, title: str, slice_: str = "", class_: int | None = None) -> None:
        """Open the boxes behind the figure with this title: by default, the errors."""
        show = _BEHIND.get(title, Show.ERRORS)
        self.state.open_boxes(Query(show=show, slice=slice_, class_=class_))

    def narrow_to(self, slice_: Slice) -> None:
        """Add a condition to the top bar's slice."""
        state = self.state
        state.attempt(lambda: state.set_slice(slice_.within(state.parse_slice(state.slice)).text))


class Later(QObject, Generic[Answer]):
    """Slow work that waits for a pause, and is redone only when its conditions change."""

    def __init__(self, parent: QObject, title: str, arrived: Callable[[], object]) -> None:
        super().__init__(parent)
        self.answer: Answer | None = None
        """For the latest conditions; None until it has arrived."""
        self.latest: Answer | None = None
        """Stays while the next is worked out, for what would flicker otherwise."""
        self._conditions: object = None
        self._work: Callable[[Progress], Answer] | None = None
        self._job, self._arrived = Job(self, title), arrived
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._start)

    def ask(self, conditions: object, work: Callable[[Progress], Answer]) -> None:
        abandoned = self.answer is None and not self._job.busy and not self._pause.isActive()
        if conditions != self._conditions or abandoned:
            self._conditions, self._work, self.answer = conditions, work, None
            self._job.cancel()
            self._pause.start()

    @property
    def is_asked(self) -> bool:
        return self._work is not None

    def forget(self) -> None:
        self._conditions = self._work = self.answer = self.latest = None
        self._job.cancel()

    def _start(self) -> None:
        if self._work:
            in_turn = partial(_in_turn, _tab_of(self).slow_work, self._work)
            self._job.start(in_turn, self._take, None if self._job.title else quietly)

    def _take(self, answer: Answer) -> None:
        self.answer = self.latest = answer
        self._arrived()


def _tab_of(part: QObject | None) -> ScoredTab:
    assert part is not None
    return part if isinstance(part, ScoredTab) else _tab_of(part.parent())


def _in_turn(
    turn: AbstractContextManager[object], work: Callable[[Progress], Answer], progress: Progress
) -> Answer:
    with turn:
        progress("", None)  # it may have been cancelled while it waited
        return work(progress)


def quietly(_: InputError) -> None:
    """For side work, whose bad input the main job meets and reports too."""


def ap_conditions(part: Sliced) -> tuple[object, ...]:
    """Everything that AP depends on, which leaves out the score and the Match IoU."""
    result = part.result
    return result.dataset, result.run, result.label_set, result.match.selection, part.slice


def bootstrap_in(part: Sliced) -> Bootstrap:
    """The resamples of `--bootstrap 1000`, drawn once for all tabs."""
    dependence = dependence_in(part)
    return kept(part.result.label_set, dependence, lambda: Bootstrap(dependence))


def dependence_in(part: Sliced) -> Dependence:
    return dependence_of(part.result.dataset, part.result.label_set.name)
