import json
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QLabel

import detaudit
from detaudit.formats.sources import Sources
from detaudit.gui import preflight
from detaudit.gui.actions import ACTIONS
from detaudit.gui.application import report_exception
from detaudit.gui.keymap import bind, keys_of
from detaudit.gui.preferences import recent_projects, set_preference
from tests.files import write_small_set
from tests.gui.driver import LEFT, PLAIN

REVIEW_AND_DIE = """
import os, signal, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from detaudit.formats.sources import Sources
from tests.gui.driver import Driver

application = QApplication([])
app = Driver()
app.window.opener.open_sources(Sources(gt=(Path(sys.argv[1]),), pred=(Path(sys.argv[2]),)))
app.settle()
app.state.change_settings(score=0.5)
app.settle()
app.press("N", "F", "M", "Del", "Ctrl+Z")
app.settle(1.7)
app.press("U", settle=False)
os.kill(os.getpid(), signal.SIGKILL)
"""


def drop(app, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    app.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    app.settle()


def reopen(app, gt, pred):
    app.window.close_project()
    app.window.opener.open_sources(Sources(gt=(gt,), pred=(pred,)))
    app.settle()


def test_a_dropped_folder_opens_and_is_remembered(app, tmp_path):
    write_small_set(tmp_path)
    drop(app, tmp_path)
    assert (len(app.state.result.labels), len(app.state.result.predictions)) == (7, 8)
    assert recent_projects() == [app.state.project.path]


def test_dropped_predictions_join_the_open_project(app, tmp_path):
    gt, pred = write_small_set(tmp_path)
    drop(app, gt)
    assert app.state.result is None
    drop(app, pred)
    assert len(app.state.result.predictions) == 8


def test_a_csv_with_unknown_titles_asks_for_its_columns(app, tmp_path):
    rows = [f"{image}.jpg,cat,{10 * image},20,{10 * image + 30},60" for image in range(1, 6)]
    (tmp_path / "boxes.csv").write_text("\n".join(["a,b,c,d,e,f", *rows]))
    app.window.opener.open_sources(Sources(gt=(tmp_path / "boxes.csv",)))
    app.settle()
    step = app.window.opener.column_step
    assert step.choices["a"].value == "image"
    app.click(step.confirm)
    assert (len(app.state.label_set.labels), step.isVisible()) == (5, False)


def test_unusable_files_leave_the_open_project_in_place(app, tmp_path):
    drop(app, *write_small_set(tmp_path))
    project = app.state.project
    (tmp_path / "broken.json").write_text('{"images": [')
    drop(app, tmp_path / "broken.json")
    assert "broken.json" in app.window.notice.text.text()
    assert app.state.project is project
    assert app.window.page.isEnabled()


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_work_resumes_after_the_process_is_killed(app, tmp_path, pytestconfig):
    gt, pred = write_small_set(tmp_path)
    child = subprocess.run(
        [sys.executable, "-c", REVIEW_AND_DIE, gt, pred], cwd=pytestconfig.rootpath
    )
    assert child.returncode == -signal.SIGKILL

    reopen(app, gt, pred)
    review = app.workspace("review")
    assert (app.state.settings.score, app.state.result.counts["tp"]) == (0.5, 4)
    assert review.queue.progress.text() == "3 of 6 reviewed"
    app.press("N")
    assert review.review.index == 2
    app.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (app.state.result.counts["tp"], app.state.project.snapshot.verdicts) == (3, {})


def test_changed_sources_are_noticed_and_no_edit_is_lost(app, tmp_path):
    gt, pred = write_small_set(tmp_path)
    reopen(app, gt, pred)
    app.press("N", "M")
    first = app.state.project.path

    pred.write_text(json.dumps(json.loads(pred.read_text())[:3]))
    reopen(app, gt, pred)
    assert (len(app.state.result.predictions), len(app.state.project.history)) == (3, 1)

    gt.write_text(gt.read_text().replace("bus", "coach"))
    reopen(app, gt, pred)
    assert "coach" in app.state.dataset.classes.name
    app.click(app.window.notice.offered)
    assert (app.state.project.path, len(app.state.project.history)) == (first, 1)


def test_copied_files_and_new_pictures_reopen_the_same_project(app, tmp_path):
    gt, pred = write_small_set(tmp_path)
    reopen(app, gt, pred)
    app.press("N", "F")
    for path in (gt, pred):
        os.utime(path, (0, 0))
    reopen(app, gt, pred)
    assert (len(app.state.project.history), len(app.state.dataset.runs)) == (1, 1)

    pictures = tmp_path / "images"
    drop(app, pictures)
    app.press("Space")
    shutil.copy(pictures / "street1.jpg", pictures / "street0.jpg")
    drop(app, pictures)
    assert (len(app.state.project.history), app.state.label_set.covered.sum()) == (1, 5)


def test_the_files_lead_to_wherever_their_project_was_saved(app, tmp_path):
    gt, pred = write_small_set(tmp_path)
    reopen(app, gt, pred)
    app.window.opener.save_as(tmp_path / "mine.detaudit")
    app.settle()
    reopen(app, gt, pred)
    assert app.state.project.path == tmp_path / "mine.detaudit"


def test_moved_pictures_are_noticed_and_can_be_found(app, tmp_path, monkeypatch):
    with detaudit.load(*write_small_set(tmp_path)) as project:
        project.save_as(tmp_path / "site.detaudit")
    (tmp_path / "images").rename(tmp_path / "moved")
    monkeypatch.setattr("detaudit.gui.shell.opener.ask_for_folder", lambda *_: tmp_path)
    drop(app, tmp_path / "site.detaudit")
    app.click(app.window.notice.offered)
    assert app.window.notice.text.text() == "Found 4 pictures."


def test_a_project_being_edited_elsewhere_opens_read_only(app, tmp_path):
    with detaudit.load(*write_small_set(tmp_path)) as other:
        other.save_as(tmp_path / "site.detaudit")
        other.claim()
        drop(app, other.path)
        assert "read-only here" in app.window.notice.text.text()
        app.press("N", "M")
        assert not app.state.project.history


def test_an_unexpected_exception_is_shown_and_logged(app, tmp_path):
    review = app.open(detaudit.load(*write_small_set(tmp_path)))
    report_exception(app.window, ZeroDivisionError, ZeroDivisionError("by zero"), None)
    assert "ZeroDivisionError: by zero" in app.window.notice.text.text()
    assert "by zero" in open(f"{os.environ['DETAUDIT_HOME']}/errors.log").read()  # noqa: SIM115
    app.press("N")
    assert review.review.selected is not None


def test_names_are_never_taken_for_markup(app, tmp_path):
    app.open(detaudit.load(*write_small_set(tmp_path, names=("<b>car</b>", "<h1>bus"))))
    app.press("N")
    for name in ("metrics", "checks", "agreement", "accept"):
        app.workspace(name)
    showing = [label for label in app.window.findChildren(QLabel) if "<h1>bus" in label.text()]
    assert showing
    assert {label.textFormat() for label in showing} == {Qt.TextFormat.PlainText}


@pytest.mark.parametrize("preset", ["default", "cvat"])
def test_no_two_actions_share_a_key(qapp, preset):
    set_preference("keys/preset", preset)
    keys = Counter(key for id_ in ACTIONS if not id_.startswith("dispute.") for key in keys_of(id_))
    assert [key for key, uses in keys.items() if uses > 1] == []


def test_keys_can_be_changed(app, tmp_path):
    app.open(detaudit.load(*write_small_set(tmp_path)))
    with pytest.raises(detaudit.InputError, match="taken by “Next error”"):
        bind("image.next", "N")
    bind("image.next", "j")
    app.window.menus.rebuild()
    app.press("D", "J")
    assert app.state.image == 1


def test_a_plot_is_the_same_picture_as_png_and_as_svg(app, tmp_path):
    import numpy as np
    from PySide6.QtGui import QPainter

    plot = app.open(detaudit.load(*write_small_set(tmp_path))).curve.plot
    for name in ("plot.png", "plot.svg"):
        plot.save(tmp_path / name)
    png = QImage(tmp_path / "plot.png").convertToFormat(QImage.Format.Format_RGB32)
    svg = QImage(png.size(), QImage.Format.Format_RGB32)
    with QPainter(svg) as painter:
        QSvgRenderer(str(tmp_path / "plot.svg")).render(painter)

    def curve_extent(image):
        blue, _, red, _ = (
            np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4).T
        )
        points = np.argwhere(blue.astype(int) - red > 100)
        return [*points.min(axis=0), *points.max(axis=0)]

    assert curve_extent(svg) == pytest.approx(curve_extent(png), abs=3)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks these")
def test_the_real_cause_is_named_when_no_window_can_open(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(detaudit.InputError, match="no display"):
        preflight.check_desktop()
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setitem(preflight.X11_LIBRARIES, "libabsent.so.1", "libabsent1")
    with pytest.raises(detaudit.InputError, match=r"apt-get install .*libabsent1"):
        preflight.check_desktop()
