"""The real window, from an input event to the finished paint. It needs an X display."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTabWidget

import detaudit
from detaudit.formats.sources import Sources
from detaudit.gui.application import prepare_process
from detaudit.gui.jobs import activity
from detaudit.review.query import Query, Show
from tests.benchmarks.timing import duration, line, table, verdict
from tests.gui.driver import LEFT, PLAIN, Driver

PATIENCE = 30  # seconds after which a job is cancelled
START = """
import os, sys
from detaudit.cli.main import run
from detaudit.gui import launch

def watch(begin=None, screenshot=None, start=launch.launch):
    def begin_and_watch(opener):
        from PySide6.QtCore import QTimer
        window = opener.parent()
        def look():
            page = window.page
            scored = page and page.state.result
            if not begin or (scored and not page.show_workspace("review").editor.canvas.is_loading):
                window.repaint()
                print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], flush=True)
                os._exit(0)
        QTimer(opener, interval=5, timeout=look).start()
        if begin:
            begin(opener)
    start(begin_and_watch)

launch.launch = watch
run()
"""


class Paints(QObject):
    def __init__(self, widget):
        super().__init__(widget)
        self.count = 0
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


class Stalls(QObject):
    """The longest time for which the UI thread did not get round to a timer."""

    def __init__(self):
        super().__init__()
        self._busy_until = 0
        self._timer = QTimer(self, interval=2, timeout=self._tick)

    def during(self, app, action):
        spin(0.6)  # for what is left of the job before
        self._last, self._longest = time.perf_counter(), 0
        self._timer.start()
        started = self._last
        action()
        while activity().running or time.perf_counter() - max(self._busy_until, started) < 0.2:
            spin(0.02)
            if app.window.page and time.perf_counter() - started > PATIENCE:
                activity().cancel_all()
        self._timer.stop()
        return max(self._busy_until - started, 0), self._longest

    def _tick(self):
        now = time.perf_counter()
        self._longest, self._last = max(self._longest, now - self._last), now
        if activity().running:
            self._busy_until = now


def spin(seconds):
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.0005)


def latencies(act, is_ready, widget, *, count=60, pause=0.03):
    """Until `widget` has been painted after `is_ready(step)` came true."""
    paints, times = Paints(widget), []
    for step in range(count):
        started = time.perf_counter()
        act(step)
        painted = paints.count
        while not is_ready(step):
            painted = paints.count
            QApplication.processEvents()
            time.sleep(0.0002)
            assert time.perf_counter() - started < 20, "the window never answered"
        while paints.count == painted:
            QApplication.processEvents()
            assert time.perf_counter() - started < 20, "the window never painted"
        QApplication.processEvents()
        times.append(time.perf_counter() - started)
        spin(pause)
    paints.deleteLater()
    return times


def report(action, times, target=None):
    slow = float(np.percentile(times, 95))
    judged = (duration(target), verdict(slow <= target)) if target else ("", "")
    line(action, duration(float(np.median(times))), duration(slow), *judged)


def key(name):
    combination = QKeySequence(name)[0]
    QTest.keyClick(QApplication.focusWidget(), combination.key(), combination.keyboardModifiers())


def wheel(widget, notches):
    middle = QPointF(widget.rect().center())
    event = QWheelEvent(
        middle,
        middle,
        QPoint(),
        QPoint(0, 120 * notches),
        Qt.MouseButton.NoButton,
        PLAIN,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(widget, event)


def interactions(app, path, targets):
    review, state = app.open(detaudit.open(path)), app.state
    app.settle(1.2)
    canvas, bar = review.editor.canvas, app.window.page.top_bar
    answer, frame = (0.05, 0.017) if targets else (None, None)
    size = "" if targets else ", at ten times the size"

    def is_current(_):
        return state.result.settings == state.settings and state.result.dataset is state.dataset

    def is_shown(_):
        return not canvas.is_loading

    for name, control in (
        ("Match IoU", bar.match_iou),
        ("NMS IoU", bar.nms_iou),
        ("Score", bar.score),
    ):
        slider = control.slider

        def point(step, slider=slider):
            return QPoint(slider.x_of(slider.maximum() * (30 + 2 * (step % 30)) // 100), 9)

        QTest.mousePress(slider, LEFT, PLAIN, point(29))
        app.settle()
        report(
            f"{name} slider step{size}",
            latencies(
                lambda step, slider=slider, point=point: QTest.mouseMove(slider, point(step)),
                is_current,
                canvas,
            ),
            answer,
        )
        QTest.mouseRelease(slider, LEFT)
    state.change_settings(match_iou=0.5, nms_iou=None, score=None)
    app.settle(0.5)
    review.setFocus()
    report(f"Next image{size}", latencies(lambda _: key("D"), is_shown, canvas, pause=0.1), answer)
    report(f"Next error{size}", latencies(lambda _: key("N"), is_shown, canvas, pause=0.1), answer)
    report(
        f"Verdict, committed, and next error{size}",
        latencies(lambda _: key("M"), is_shown, canvas, pause=0.1),
        answer,
    )
    state.open_boxes(Query(Show.MISSES))
    app.settle(0.5)
    review.setFocus()
    report(
        f"Edit, committed and rescored{size}",
        latencies(lambda step: key(("Right", "Left")[step % 2]), is_current, canvas, pause=0.1),
        answer,
    )
    report(
        f"Undo, committed and rescored{size}",
        latencies(lambda _: key("Ctrl+Z"), is_current, canvas, pause=0.1),
        answer,
    )
    if targets:
        state.change_settings(score=0.005)
        state.open_boxes(Query())
        app.settle(0.5)
        grid = review.queue.grid.viewport()
        title = f"Scrolling a grid of {review.queue.grid.count:,} crops, a frame"
        report(
            title,
            latencies(lambda _: wheel(grid, -1), bool_true, grid, count=200, pause=0.016),
            frame,
        )


def bool_true(_):
    return True


def panning(app, workloads):
    dataset = workloads.enormous_image()
    label_set, run, shrink = dataset.label_set(), dataset.run(), np.array([0.235, 0.175, 0.6, 0.6])
    labels, predictions = label_set.labels[:1000], run.predictions[:3000:3]
    picture = detaudit.open(workloads.pictured(0.02)).dataset.images.picture[0]
    crowded = replace(
        dataset,
        images=replace(dataset.images, frame=np.array([[1920.0, 1080]]), picture=(picture,)),
        label_sets=(replace(label_set, labels=replace(labels, box=labels.box * shrink)),),
        runs=(replace(run, predictions=replace(predictions, box=predictions.box * shrink)),),
    )
    canvas = app.open(crowded).editor.canvas
    app.state.change_settings(score=0)
    app.settle(1.2)
    middle = canvas.rect().center()
    QTest.mousePress(canvas, LEFT, PLAIN, middle)
    moves = latencies(
        lambda step: QTest.mouseMove(canvas, middle + QPoint(10 + step % 40, step % 30)),
        bool_true,
        canvas,
        count=200,
        pause=0.005,
    )
    QTest.mouseRelease(canvas, LEFT)
    report("Pan with 2,000 boxes, a frame", moves, 0.017)
    zooms = latencies(
        lambda step: wheel(canvas, 1 if step // 10 % 2 == 0 else -1),
        bool_true,
        canvas,
        count=200,
        pause=0.005,
    )
    report("Zoom with 2,000 boxes, a frame", zooms, 0.017)


def starting(workloads):
    def start(*arguments):
        started = time.perf_counter()
        kilobytes = subprocess.check_output([sys.executable, "-c", START, *map(str, arguments)])
        return time.perf_counter() - started, int(kilobytes) / 1024

    report("Start to window", [start()[0] for _ in range(5)], 1.5)
    report(
        "Start to a reopened project, scored",
        [start("view", workloads.pictured(1))[0] for _ in range(5)],
        3,
    )
    seconds, megabytes = start("view", workloads.project("coco", 10))
    line(
        "The same at ten times the size",
        duration(seconds),
        f"{megabytes:,.0f} MB at peak",
        "1,500 MB",
        verdict(megabytes <= 1500),
    )


def stalls(app, workloads):
    table(
        "The window's slower jobs",
        "Job",
        "Done after",
        "Longest stall",
        "At ten times: done after",
        "Longest stall",
        "",
    )
    watch, rows = Stalls(), {}
    for scale in (1, 10):
        gt, pred = workloads.files("coco", scale)
        opener = app.window.opener
        app.window.close_project()
        rows.setdefault("Importing COCO files", []).extend(
            watch.during(
                app,
                lambda gt=gt, pred=pred, opener=opener: opener.open_sources(
                    Sources((gt,), (pred,))
                ),
            )
        )
        app.window.close_project()
        path = scratch_copy(workloads.pictured(scale))
        rows.setdefault("Opening a project", []).extend(
            watch.during(app, lambda path=path, opener=opener: opener.open_project(path))
        )
        for name in ("review", "metrics", "checks", "agreement", "accept"):
            page = app.window.page
            rows.setdefault(name.capitalize(), []).extend(
                watch.during(app, lambda name=name, page=page: page.show_workspace(name))
            )
            for tabs in [
                each
                for each in page.show_workspace(name).findChildren(QTabWidget)
                if each.isVisible()
            ][:1]:
                for index in range(1, tabs.count()):
                    title = f"{name.capitalize()} ▸ {tabs.tabText(index).partition(' (')[0]}"
                    rows.setdefault(title, []).extend(
                        watch.during(
                            app, lambda tabs=tabs, index=index: tabs.setCurrentIndex(index)
                        )
                    )
    for title, figures in rows.items():
        cells = [f"over {PATIENCE} s" if each > PATIENCE else duration(each) for each in figures]
        line(title, *cells, verdict(max(figures[1::2]) <= 0.1))


def scratch_copy(path):
    return Path(shutil.copy(path, path.with_name("edited.detaudit")))


def run(workloads):
    os.environ["DETAUDIT_HOME"] = str(workloads.folder / "home")
    shutil.rmtree(workloads.folder / "home", ignore_errors=True)
    paths = [workloads.pictured(scale) for scale in (1, 10)]
    application = QApplication([])
    prepare_process(application)
    table("In the window", "Action", "Median", "95th percentile", "Target", "")
    if workloads.wanted("start"):
        starting(workloads)
    app = Driver()
    if workloads.wanted("interact"):
        interactions(app, scratch_copy(paths[0]), targets=True)
        panning(app, workloads)
    if workloads.wanted("tenfold"):
        interactions(app, scratch_copy(paths[1]), targets=False)
    if workloads.wanted("stalls"):
        stalls(app, workloads)
    app.window.close()
    app.settle()
