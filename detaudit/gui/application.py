"""The Qt application around the window, and its safety nets."""

import logging
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from detaudit.atomic import atomic_path
from detaudit.exceptions import InputError
from detaudit.folders import user_folder
from detaudit.gui.garbage import collector
from detaudit.gui.jobs import activity
from detaudit.gui.shell.opener import Opener
from detaudit.gui.shell.window import MainWindow

_QUIET_SECONDS = 1.0
_TITLE_BAR = 40


def run(begin: Callable[[Opener], object] | None, screenshot: Path | None) -> None:
    application = QApplication(["detaudit"])
    application.setDesktopFileName("detaudit")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # safe, since every action is already on disk
    prepare_process(application)
    window = MainWindow()
    sys.excepthook = partial(report_exception, window)
    if window.height() + _TITLE_BAR > window.screen().availableSize().height() and not screenshot:
        window.showMaximized()
    else:
        window.show()
    if begin:
        QTimer.singleShot(0, lambda: begin(window.opener))
    if screenshot is None:
        application.exec()
    else:
        _save_when_loaded(window, screenshot)
    window.close()
    wait_until_idle(0)


def prepare_process(application: QApplication) -> None:
    sys.setswitchinterval(0.001)  # so that a busy worker holds up the UI thread only briefly
    collector().take_over(application)


def report_exception(
    window: MainWindow,
    kind: type[BaseException],
    error: BaseException,
    traceback: TracebackType | None,
) -> None:
    """Log it and show it; the window carries on."""
    if isinstance(error, InputError):
        window.notice.show_problem(str(error))
        return
    log = user_folder() / "errors.log"
    logging.basicConfig(
        format="%(asctime)s %(message)s",
        handlers=[logging.FileHandler(log, encoding="utf-8", delay=True), logging.StreamHandler()],
        force=True,
    )
    logging.error("Unexpected error", exc_info=(kind, error, traceback))
    window.notice.show_problem(
        f"Something went wrong ({kind.__name__}: {error}). Your work is saved. Details are in {log}"
    )


def wait_until_idle(quiet_seconds: float = _QUIET_SECONDS) -> None:
    """Handle events until no job has run for a while."""
    busy_at = time.monotonic()
    while True:
        was_busy = bool(activity().running)
        QApplication.processEvents()
        if was_busy or activity().running:
            busy_at = time.monotonic()
        elif time.monotonic() - busy_at >= quiet_seconds:
            return
        time.sleep(0.002)


def _save_when_loaded(window: MainWindow, path: Path) -> None:
    problems: list[str] = []
    window.opener.failed.connect(problems.append)
    if QApplication.platformName() == "offscreen":
        window.resize(1366, 768)
    wait_until_idle()
    if problems or window.page is None:
        raise InputError(problems[0] if problems else "Nothing could be opened")
    with atomic_path(path) as scratch:
        if not window.grab().save(str(scratch)):
            raise InputError(
                "The screenshot cannot be written", file=path, remedy="Use a .png name."
            )
