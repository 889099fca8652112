import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

import detaudit
from detaudit.editing.snapshot import Decision
from detaudit.evaluation.outcomes import Outcome
from detaudit.gui.metrics.errors_tab import ErrorsTab
from detaudit.review.query import Query, Show
from detaudit.review.styles import GREEN
from tests.files import write_small_set
from tests.gui.driver import LEFT, PLAIN


@pytest.fixture
def review(app, tmp_path):
    workspace = app.open(detaudit.load(*write_small_set(tmp_path)))
    app.state.change_settings(score=0.5)
    app.settle()
    return workspace


def status(app):
    return [int(widget.text().split()[0]) for widget in app.window.status.figures.counts.values()]


def decisions(app):
    return [verdict.decision for verdict in app.state.project.snapshot.verdicts.values()]


def pixels_of(widget, colour):
    image = widget.grab().toImage()
    return int((np.frombuffer(image.constBits(), np.uint32) == QColor(colour).rgba()).sum())


def choose(app, choice, title):
    choice.setFocus()
    for _ in range(choice.findText(title) - choice.currentIndex()):
        app.press("Down", settle=False)
    app.settle()


def test_counts_follow_a_slider_while_it_is_held(app, review):
    assert status(app) == [3, 3, 4]
    slider = app.window.page.top_bar.match_iou.slider
    QTest.mousePress(slider, LEFT, PLAIN, QPoint(slider.x_of(slider.value()), 9))
    QTest.mouseMove(slider, QPoint(slider.x_of(19), 9))
    app.settle()
    assert slider.isSliderDown()
    assert status(app) == [4, 2, 3]
    assert review.curve.plot.series[1].x == pytest.approx([4 / 7])
    QTest.mouseRelease(slider, LEFT)


def test_score_and_nms_can_be_typed(app, review):
    bar = app.window.page.top_bar
    for control, typed, expected in ((bar.score, "0,1", [4, 4, 3]), (bar.nms_iou, ".5", [4, 3, 3])):
        app.click(control.field)
        app.press("Ctrl+A")
        app.type(typed)
        app.press("Return")
        assert status(app) == expected
    assert review.legend.chips[Outcome.SUPPRESSED].text() == "Suppressed 1"


def test_outcomes_can_be_switched_off(app, review):
    assert pixels_of(review.editor.canvas, GREEN) > 100
    app.click(review.legend.chips[Outcome.HIT])
    assert pixels_of(review.editor.canvas, GREEN) == 0


def test_clicking_a_box_explains_it(app, review):
    app.click_image(review.editor.canvas, 350, 100)
    assert review.inspector.outcome.text() == "Miss (FN) · low score"
    assert review.inspector.reason.text() == "Found at score 0.200, below your 0.500."


def test_images_are_walked_in_the_lists_order(app, review):
    choose(app, review.images.filter, "With false alarms")
    review.setFocus()
    app.press("D", "D")
    assert app.state.image == 3
    app.press("A")
    assert app.state.image == review.images.table.current_row == 1


def test_next_error_zooms_and_a_verdict_advances(app, review):
    whole = review.editor.canvas.view.scale
    app.press("N", "M", "L", "U", "M", "M")
    assert decisions(app)[:3] == [Decision.MODEL_WRONG, Decision.LABEL_WRONG, Decision.AMBIGUOUS]
    assert review.queue.progress.text() == "5 of 7 reviewed"
    assert review.editor.selected_box.tolist() == [50, 300, 12, 10]
    assert review.editor.canvas.view.scale > 4 * whole


def test_a_note_with_tags_goes_with_the_verdict(app, review):
    app.press("N", "T")
    app.type("#night glare on the lens")
    app.press("Return", "M")
    (verdict,) = app.state.project.snapshot.verdicts.values()
    assert (verdict.tags, verdict.note) == (("night",), "glare on the lens")


def test_a_fix_clears_both_errors_of_one_object_and_moves_on(app, review):
    app.press("N", "F")
    assert status(app) == [4, 2, 3]
    assert review.inspector.outcome.text() == "Miss (FN) · low score"
    assert "1 label from this run" in app.window.status.figures.overall.text()
    app.press("Ctrl+Z")
    assert (status(app), decisions(app)) == ([3, 3, 4], [])


def test_a_verdict_for_many(app, review):
    app.press("N")
    grid = review.queue.grid
    app.click(grid.viewport(), grid.cell_rect(3).center(), Qt.KeyboardModifier.ShiftModifier)
    app.press("M")
    assert decisions(app) == [Decision.MODEL_WRONG] * 4
    choose(app, review.queue.choices["verdict"], "No verdict yet")
    assert grid.count == 3


def test_the_queue_is_filtered_and_sorted(app, review):
    app.click(app.window.status.figures.counts["fn"])
    assert review.queue.grid.count == 4
    choose(app, review.queue.choices["order"], "By size")
    assert review.review.queue.items.box[[0, -1], 2].tolist() == [120, 12]
    app.click(review.queue.slice)
    app.type("size<16")
    app.press("Return")
    assert review.queue.grid.count == 1


def test_the_top_bars_slice_narrows_everything(app, review):
    app.press("/")
    app.type("class=bus")
    app.press("Return")
    assert (status(app), len(review.review.queue)) == ([1, 1, 1], 2)


def test_a_sample_keeps_the_errors_that_were_mended(app, review):
    app.state.open_boxes(Query(Show.FALSE_ALARMS))
    app.settle()
    app.click(review.queue.sample)
    app.press("F", "M")
    assert review.queue.title.text() == (
        "Label errors: 50% of all 3 (95% interval 9% to 91%), from 2 judged."
    )


def test_the_queue_is_saved_as_csv_and_crops(app, review, tmp_path, monkeypatch):
    panel = "detaudit.gui.review.queue_panel"
    monkeypatch.setattr(f"{panel}.ask_where_to_save", lambda *_: tmp_path / "errors.csv")
    monkeypatch.setattr(f"{panel}.ask_for_folder", lambda *_: tmp_path / "crops")
    app.press("N", "T")
    app.type("=1+1")
    app.press("Return", "U")
    for action in review.queue.exports.actions():
        action.trigger()
    app.settle()
    rows = list(csv.DictReader((tmp_path / "errors.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["verdict"], rows[0]["note"]) == (7, "ambiguous", "'=1+1")
    assert len(list((tmp_path / "crops").glob("*/*.jpg"))) == 7


def test_brightness_lifts_a_dark_picture(app, review):
    def grey():
        canvas = review.editor.canvas
        return canvas.grab().toImage().pixelColor(canvas.to_widget(600, 440).toPoint()).red()

    before = grey()
    app.press("Ctrl+]", "Ctrl+]")
    assert grey() > before + 20


def test_history_shows_the_figures_before_and_after(app, review):
    app.press("N", "F")
    review.tabs.setCurrentWidget(review.history)
    app.settle()
    _, before, after = review.history.figures.model().columns
    assert (before.values[:3], after.values[:3]) == (["3", "3", "4"], ["4", "2", "3"])
    app.click(review.history.restore)
    assert status(app) == [3, 3, 4]


def test_bars_and_cells_open_their_boxes(app, review):
    metrics = app.workspace("metrics")
    app.press("Ctrl+Tab", "Ctrl+Tab")
    tab = metrics.findChild(ErrorsTab)
    app.click(tab.matrix.viewport(), tab.matrix.cell_rect(1, 0).center())
    assert (review.queue.title.text(), review.queue.grid.count) == ("bus found as car", 1)
    app.workspace("metrics")
    app.click(tab.misses, tab.misses.bar_rect(0).center())
    assert review.inspector.outcome.text() == "Miss (FN) · low score"


def test_a_suspect_is_fixed_with_one_key(app, tmp_path):
    from detaudit.demo.generate import generate_demo

    review = app.open(generate_demo(tmp_path, frames=32))
    review.tabs.setCurrentWidget(review.suspects)
    app.settle()
    before = app.state.label_set
    app.press("N", "F", "M")
    assert app.state.label_set is not before
    assert review.suspects.current == 2
    assert sorted(app.state.project.snapshot.documents.values()) == ["dismissed", "fixed"]


def test_undo_returns_to_the_box_so_that_a_slip_can_be_mended(app, review):
    app.press("N")
    first = review.review.selected
    app.press("M", "Ctrl+Z", "L")
    ((key, verdict),) = app.state.project.snapshot.verdicts.items()
    assert (key[2:], verdict.decision) == (first, Decision.LABEL_WRONG)


def test_a_bulk_verdict_keeps_each_errors_note(app, review):
    app.press("N", "T")
    app.type("glare")
    app.press("Return", "U", "Ctrl+A", "M")
    notes = [verdict.note for verdict in app.state.project.snapshot.verdicts.values()]
    assert (decisions(app), notes) == ([Decision.MODEL_WRONG] * 7, ["glare", *[""] * 6])


def test_next_error_starts_from_the_image_on_show(app, review):
    app.press("D", "D", "N")
    assert (app.state.image, review.editor.selected_box.tolist()) == (2, [50, 300, 12, 10])


def test_verdicts_given_out_of_turn_do_not_sway_a_sample(app, review):
    app.click(review.queue.sample)
    app.press("N", "L")
    assert review.queue.title.text().startswith("Judge these in order")
