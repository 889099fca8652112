"""Collecting garbage on the UI thread only: a widget that is freed from a worker crashes Qt."""

import gc
from functools import cache

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from detaudit.gui.jobs import activity

_MOST_YOUNG, _BURST = 2000, 50_000
_MOST_ROUNDS = 300


class Collector:
    def __init__(self) -> None:
        self.is_full_round_due = False
        """A full round stalls the window, so it waits until no job is running."""

    def take_over(self, application: QApplication) -> None:
        gc.disable()
        timer = QTimer(application, interval=500)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        young, _, rounds = gc.get_count()
        if (self.is_full_round_due or rounds > _MOST_ROUNDS) and not activity().running:
            self.is_full_round_due = False
            gc.collect()
        elif young > _BURST:  # modules or a project, here to stay: made old without a look
            gc.freeze()
            gc.unfreeze()
        elif young > _MOST_YOUNG:
            gc.collect(1)


@cache
def collector() -> Collector:
    return Collector()
