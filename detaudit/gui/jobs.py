"""Work off the UI thread. The latest request wins, and answers arrive on the UI thread."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from detaudit.exceptions import Cancelled, InputError
from detaudit.progress import Progress

Answer = TypeVar("Answer")


@dataclass(eq=False)
class Request:
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[InputError], object] | None
    started: float = 0.0
    step: str = ""
    share: float | None = None
    cancelled: bool = False

    def report(self, step: str, share: float | None) -> None:
        if self.cancelled:
            raise Cancelled
        self.step, self.share = step, share


class Activity(QObject):
    """All running jobs. The status line shows the slow ones."""

    refused = Signal(str)
    """The message of an `InputError` that its job had no handler for."""
    told = Signal(str)
    """Good news for the status line, from a widget that has no state to tell."""
    _arrived = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.running: dict[Job, Request] = {}
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def on_ui_thread(self, call: Callable[[], object]) -> None:
        self._arrived.emit(call)

    def cancel_all(self) -> None:
        for job in list(self.running):
            if not job.outlives_project:
                job.cancel()

    def _call(self, call: Callable[[], object]) -> None:
        call()


@cache
def activity() -> Activity:
    return Activity()


class Job(QObject):
    """One kind of work, one request at a time. `work` must use only immutable input.

    A new request cancels the one that is running. With `keeps_up`, the running one finishes and
    is delivered first, so that a dragged slider gives a stream of answers. Jobs without a `title`
    never appear in the status line. One that `outlives_project`, such as saving a file, is left to
    finish when the project or the window closes.
    """

    finished = Signal()
    """A request has ended, in whatever way."""

    def __init__(
        self,
        parent: QObject,
        title: str = "",
        *,
        keeps_up: bool = False,
        outlives_project: bool = False,
    ) -> None:
        super().__init__(activity() if outlives_project else parent)
        self.outlives_project = outlives_project
        self.title, self.keeps_up = title, keeps_up
        self._waiting: Request | None = None
        self._activity = activity()

    @property
    def busy(self) -> bool:
        return self in self._activity.running

    def start(
        self,
        work: Callable[[Progress], Answer],
        done: Callable[[Answer], object],
        failed: Callable[[InputError], object] | None = None,
    ) -> None:
        if not self.keeps_up:
            self.cancel()
        self._waiting = Request(work, done, failed)
        if not self.busy:
            self._start_waiting()

    def cancel(self) -> None:
        self._waiting = None
        if request := self._activity.running.get(self):
            request.cancelled = True

    def _start_waiting(self) -> None:
        request, self._waiting = self._waiting, None
        if request is not None:
            request.started = time.monotonic()
            self._activity.running[self] = request
            threading.Thread(target=self._run, args=(request,), daemon=True).start()

    def _run(self, request: Request) -> None:
        try:
            answer, error = request.work(request.report), None
        except Exception as raised:
            answer, error = None, raised
        self._activity.on_ui_thread(partial(self._deliver, request, answer, error))

    def _deliver(self, request: Request, answer: object, error: Exception | None) -> None:
        del self._activity.running[self]
        if not shiboken6.isValid(self):
            return
        self._start_waiting()
        self.finished.emit()
        if request.cancelled:
            return
        if error is None:
            request.done(answer)
        elif isinstance(error, InputError) and request.failed:
            request.failed(error)
        elif isinstance(error, InputError | OSError):
            self._activity.refused.emit(str(error))
        else:
            raise error
