from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog

from detaudit.acceptance.spec_file import read_spec
from detaudit.editing.changes import Edit, LabelChange
from tests.acceptance.scenes import clips, requiring, stills, with_pictures


def opened(app, project, spec=None):
    if spec:
        project.set_requirements(spec)
    app.open(project)
    return app.workspace("accept")


def fill(app, field, words):
    field.setFocus()
    field.selectAll()
    app.type(words)
    app.press("Return")


@pytest.fixture
def answer(monkeypatch):
    def answer(path):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))

    return answer


def test_writing_a_requirement_in_the_form(app):
    workspace = opened(app, stills(90, 100))
    form = workspace.requirements.form
    assert workspace.verdict.text() == "No verdict"
    app.click(form.add)
    assert workspace.verdict.text() == "Inconclusive"
    fill(app, form.editors[0].limit, "80%")
    assert workspace.verdict.text() == "Pass"
    assert workspace.requirements.cards[0].detail.text() == "82.6% to 94.5% · 90 of 100 targets"

    fill(app, form.editors[0].limit, "99")
    assert "write 99% as 0.99" in workspace.problem.text()
    assert app.state.project.requirements().requirements[0].limit == 0.8
    fill(app, form.editors[0].limit, "0.99")
    assert (workspace.verdict.text(), workspace.problem.isVisible()) == ("Fail", False)

    fill(app, form.editors[0].slice, "sise<3")
    assert "sise" in workspace.requirements.results.advice.text()
    app.click(form.editors[0].remove)
    assert form.editors == []
    for _ in range(2):
        app.state.undo()
    app.settle()
    assert (form.editors[0].limit.text(), workspace.verdict.text()) == ("0.99", "Fail")


def test_half_typed_text_does_not_move_to_the_next_requirement(app):
    spec = {"require": [{"recall": 0.5}, {"recall": 0.6}]}
    first, _ = opened(app, stills(9, 10), spec).requirements.form.editors
    first.slice.setFocus()
    app.type("size<5")
    app.click(first.remove)
    first.slice.clearFocus()
    assert [(one.slice, one.limit) for one in app.state.project.requirements().require] == [
        ("", 0.6)
    ]


def test_changing_the_quantity_and_the_budget(app):
    form = opened(app, stills(9, 10), requiring(recall=0.7)).requirements.form
    for choice in (form.editors[0].quantity, form.budget.kind):
        choice.setFocus()
        app.press("Down")
    fill(app, form.fps, "5")
    spec = app.state.project.requirements()
    assert (spec.require[0].precision, spec.require[0].recall) == (0.7, None)
    assert (spec.budget.alarms_per_hour, spec.budget.false_alarms) == (1, None)


def test_a_verdict_opens_its_misses_under_its_own_conditions(app, qtbot):
    workspace = opened(app, stills(7, 10), requiring(recall=0.5) | {"match_iou": 0.3})
    with qtbot.waitSignal(app.state.review_requested) as request:
        app.click(workspace.requirements.cards[0].door)
    assert request.args[0].pick.label_ids.tolist() == [7, 8, 9]
    assert app.state.result.settings.match_iou == 0.3


def test_every_run_is_listed_and_can_be_chosen(app):
    project = stills(100, 100)
    project.add_run("blind", image=["0000.jpg"], class_=["class0"], box=[[1, 1, 5, 5]], score=[0.5])
    workspace = opened(app, project, requiring(recall=0.8))
    table = workspace.requirements.runs.table
    assert [table.model().index(row, 2).data().strip() for row in range(2)] == ["Pass", "Fail"]
    app.click(table.viewport(), table.visualRect(table.model().index(1, 0)).center())
    assert (app.state.run_name, workspace.verdict.text()) == ("blind", "Fail")


def test_a_camera_is_applied_once_it_is_complete(app):
    workspace = opened(app, stills(90, 100))
    tab = workspace.range
    workspace.tabs.setCurrentWidget(tab)
    fill(app, tab.target, "0.35")
    fill(app, tab.focal, "25")
    assert "pixel_um" in workspace.problem.text()
    fill(app, tab.pitch, "2.9")
    assert "is seen from 300 m out to 310 m" in tab.sentence.text()
    fill(app, tab.metres, "300")
    assert tab.pixels.text() == "10.06"


def test_the_alarm_rule_changes_the_measured_figures(app):
    workspace = opened(app, clips(["xx....", *["xxxxxx"] * 4]))
    tab = workspace.alarms
    workspace.tabs.setCurrentWidget(tab)
    fill(app, tab.fps, "2")
    assert (tab.tracks.figure.text(), tab.delay.figure.text()) == ("100.0%", "0.50 s")
    fill(app, tab.n, "3")
    assert (tab.tracks.figure.text(), tab.delay.figure.text()) == ("80.0%", "1.00 s")


def test_an_edit_or_a_changed_picture_breaks_the_seal(app, tmp_path):
    workspace = opened(app, with_pictures(stills(20, 20), tmp_path), requiring(recall=0.5))
    tab = workspace.seal
    workspace.tabs.setCurrentWidget(tab)
    app.click(tab.make)
    assert (tab.status.text(), workspace.verdict.text()) == ("The seal is intact", "Pass")

    labels = app.state.label_set.labels
    app.state.apply(
        Edit("Delete", [LabelChange(label_set="labels", before=labels[:1], after=labels[:0])])
    )
    app.settle()
    assert (tab.status.text(), workspace.verdict.text()) == (
        "The seal is broken: 1 change",
        "Inconclusive",
    )
    app.state.undo()
    app.settle()
    assert workspace.verdict.text() == "Pass"
    assert len(tab.uses.table.rows) == 1

    Path(tmp_path / "0003.jpg").write_bytes(b"other")
    app.click(tab.verify)
    assert tab.changes.table.model().index(0, 1).data().strip() == "0003.jpg"


def test_files_are_opened_and_saved(app, answer, tmp_path):
    workspace = opened(app, stills(90, 100))
    (tmp_path / "in.toml").write_text("[[require]]\nrecall = 0.8")
    answer(tmp_path / "in.toml")
    workspace.requirements.form.open_file()
    answer(tmp_path / "out.toml")
    workspace.requirements.form.save_file()
    answer(tmp_path / "report.html")
    app.settle()
    app.click(workspace.html)
    assert read_spec(tmp_path / "out.toml") == read_spec(tmp_path / "in.toml")
    assert "“run” meets the requirement." in (tmp_path / "report.html").read_text("utf-8")
