import pytest
from PySide6.QtCore import QPoint

import detaudit
from detaudit.agreement.comparisons import Disagreement
from detaudit.api.agreement import ASSUMED_NOISE
from detaudit.boxes.tables import Labels
from detaudit.gui.agreement import sessions_tab
from detaudit.gui.agreement.ceiling_source import ceiling_source
from tests.agreement.rounds import lead_project, squares, study, worked

DRONE = (20, 30), (62, 63)
SPECK = (100, 20), (130, 50)


def open_tab(app, project, name):
    app.window.show_project(project)
    workspace = app.workspace("agreement")
    workspace.tabs.setCurrentWidget(getattr(workspace, name))
    app.settle()
    return workspace, getattr(workspace, name)


def click_cell(app, table, row, title):
    model = table.model()
    column = [each.title for each in model.columns].index(title)
    app.click(table.viewport(), table.visualRect(model.index(row, column)).center())


def drawn(canvas, *, bold):
    return sum(len(layer.box) for layer in canvas.layers if layer.style.prominent == bold)


def test_from_a_new_session_to_a_new_reference(app, tmp_path, monkeypatch):
    path, folder = tmp_path / "lead.detaudit", tmp_path / "packs"
    monkeypatch.setattr(sessions_tab, "ask_for_folder", lambda *_: folder)
    monkeypatch.setattr(sessions_tab, "ask_for_files", lambda *_: sorted(folder.glob("*.detaudit")))
    project = lead_project(tmp_path)
    project.save_as(path)
    workspace, overview = open_tab(app, project, "overview")
    app.click(overview.plan)
    sessions = workspace.tabs.currentWidget()
    app.click(sessions.form.annotators)
    app.type("annotator-1, annotator-2")
    sessions.form.images.setValue(2)
    app.click(sessions.form.submit)
    app.click(sessions.write)
    assignments = project.session().assignments

    for (name, images), pack in zip(assignments.items(), sorted(folder.iterdir()), strict=True):
        view = app.open(detaudit.open(pack))
        assert not app.window.page.top_bar.isVisible()
        for image in images:
            app.drag_image(view.editor.canvas, *DRONE)
            if name == "annotator-2" and image == min(images):
                app.press("2", settle=False)
                app.drag_image(view.editor.canvas, *SPECK)
                app.press("Esc", "Esc", "1", "W", settle=False)
            app.press("Space")
        assert view.progress.text() == "2 of 2 images finished"
        assert view.advice.isVisible()

    workspace, sessions = open_tab(app, detaudit.open(path), "sessions")
    app.click(sessions.merge)
    assert sessions.log.toPlainText().count("2 of 2 are finished") == 2
    app.click(sessions.results)
    assert workspace.overview.tiles["Pairwise F1"].figure.text() == "0.40"

    disputes = workspace.disputes
    workspace.tabs.setCurrentWidget(disputes)
    app.click(disputes.build)
    assert disputes.offers.question.text() == "They differ on its class."
    app.press("1")
    assert disputes.offers.question.text() == "Only 1 of 2 annotators drew it."
    app.press("Backspace")
    app.click(disputes.make_reference)
    assert app.state.result.label_set.name == "consensus"
    assert [app.state.result.counts[name] for name in ("tp", "fp", "fn")] == [2, 0, 0]
    app.window.close_project()
    with detaudit.open(path) as kept:
        assert kept.dataset.reference == "consensus"
        assert [len(one.labels) for one in kept.dataset.label_sets] == [8, 2, 3, 2]


def test_annotators_take_turns_blind(app, tmp_path):
    project = lead_project(tmp_path)
    project.create_session(["a", "b"], images=3)
    project.make_reference("secret-reference")
    workspace, sessions = open_tab(app, project, "sessions")
    app.click(sessions.label_here)
    view = workspace.turns.view
    assert not (app.window.page.top_bar.isVisible() or app.window.status.figures.isVisible())
    app.press("Ctrl+Z", "Alt+1", "Ctrl+E", "Space")
    assert view.isVisible()
    assert (drawn(view.editor.canvas, bold=True), project.next_redo) == (0, None)
    assert view.progress.text() == "0 of 3 images finished"

    app.drag_image(view.editor.canvas, *DRONE)
    app.press("X", "Space", "Ctrl+Space", settle=False)
    app.click(view.end_turn)
    assert app.window.page.top_bar.isVisible()
    status = project.session_status()[0]
    assert (status.finished, status.skipped, status.boxes) == (1, 1, 1)
    assert status.median_seconds > 0

    app.click(sessions.label_here)
    assert workspace.turns.view.position.text() == "Image 3 of 3"
    app.press("Shift+Space", settle=False)
    app.click(workspace.turns.view.end_turn)
    assert "a later version, with 1 image" in sessions.log.toPlainText()


def test_a_deleted_session_comes_back_by_undo(app, tmp_path):
    project = lead_project(tmp_path)
    project.create_session(["a", "b"], images=3)
    _, sessions = open_tab(app, project, "sessions")
    app.click(sessions.delete)
    assert not sessions.table.isVisible()
    app.press("Ctrl+Z")
    assert sessions.table.isVisible()


def test_numbers_open_their_boxes(app):
    workspace, overview = open_tab(app, worked(), "overview")
    images = workspace.images
    app.click(overview.tiles["Class"])
    assert images.isVisible()
    assert (drawn(images.canvas, bold=True), drawn(images.canvas, bold=False)) == (3, 6)
    assert len({layer.style.colour for layer in images.canvas.layers}) == 3
    fitted = images.canvas.view.scale
    app.press("N")
    assert images.canvas.view.scale > fitted

    workspace.tabs.setCurrentWidget(overview)
    app.click(overview.pairs.viewport(), overview.pairs.cell_rect(0, 1).center())
    assert (images.raters.count(), drawn(images.canvas, bold=True)) == (2, 1)

    workspace.tabs.setCurrentWidget(overview)
    click_cell(app, overview.habits, 1, "Missed")
    assert (workspace.study.focus.disagreement, workspace.study.focus.other) == (
        Disagreement.EXISTENCE,
        "B",
    )
    assert images.title.text() == "Missed by B · 1 image"

    workspace.tabs.setCurrentWidget(overview)
    app.click(overview.tiles["Location"])
    app.press("N", "D")
    assert images.image is None


def test_the_study_follows_match_iou_and_takes_in_a_run(app):
    project = worked("AB")
    project.add_run("model", image=["0000.jpg"], class_=["c1"], box=[(10, 10, 20, 20)])
    workspace, overview = open_tab(app, project, "overview")
    assert overview.tiles["Pairwise F1"].figure.text() == "0.80"
    app.state.change_settings(match_iou=0.85)
    app.click(workspace.with_run, QPoint(6, workspace.with_run.height() // 2))
    assert overview.tiles["Pairwise F1"].figure.text() == "0.40"
    assert overview.pairs.matrix.values[0, 2] == pytest.approx(0.5)
    app.state.set_slice("class=c1")
    app.settle()
    assert overview.tiles["Pairwise F1"].figure.text() == "0.67"


def test_disputes_are_redrawn_left_for_later_and_undone(app):
    project = worked()
    project.build_consensus()
    _, disputes = open_tab(app, project, "disputes")
    first, second = project.disputes()
    app.press("N", "1", "R")
    assert disputes.dispute == second  # the first annotator has no box there
    app.drag_image(disputes.canvas, (198, 198), (216, 214))
    assert disputes.dispute == first
    redrawn = project.dataset.label_set("consensus").labels[[3]]
    assert redrawn.box[0] == pytest.approx([198, 198, 18, 16], abs=1)
    app.press("M")
    assert disputes.body.title.text() == "No dispute is open"
    app.press("Ctrl+Z", "Ctrl+Z")
    assert disputes.dispute == second
    app.click(disputes.majority)
    assert project.disputes() == []


def test_the_noise_control_moves_the_ceiling_that_other_views_draw(app, tmp_path):
    _, tab = open_tab(app, lead_project(tmp_path), "ceiling")
    source, reference = ceiling_source(app.state), app.state.label_set
    source.changed.connect(lambda: source.ceiling_for(reference))
    source.ceiling_for(reference)
    before = tab.figures.ceiling.size_ranked
    assert "“secret-run” scores AP" in tab.headline.text()

    tab.noise.slider.setValue(40)
    app.settle()
    assert app.state.project.recall(ASSUMED_NOISE) == 4
    assert source.ceiling_for(reference).size_ranked == tab.figures.ceiling.size_ranked < before
    app.click(tab.keep)
    assert source.ceiling_for(reference) is None
    click_cell(app, tab.by_class, 0, "Labels")
    assert not tab.isVisible()


@pytest.mark.parametrize(
    "project",
    [
        study({"a": Labels.empty()}),
        study(dict.fromkeys("ab", Labels.empty())),
        study(dict.fromkeys("ab", squares([(0, 0, 0)])), {"a": [1, 0], "b": [0, 1]}, images=2),
    ],
)
def test_every_tab_copes_with_nothing_to_show(app, project):
    workspace, _ = open_tab(app, project, "overview")
    for _ in range(4):
        app.press("N", "D", "M", "Ctrl+Tab")
    assert workspace.sessions.body.title.text() == "No session yet"
    assert not workspace.sessions.form.submit.isEnabled()
