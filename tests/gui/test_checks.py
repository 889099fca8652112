from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import detaudit
from detaudit.boxes.dataset import Dataset, Images, LabelSet
from detaudit.boxes.tables import Labels
from detaudit.gui.jobs import activity
from tests.checks.misreadings import miswritten, table_of, with_columns
from tests.checks.sound_sets import sound_set

SOUND, PICTURED = sound_set(), sound_set(6, pictures=True)


def open_checks(app, dataset, tab=None):
    app.open(dataset)
    checks = app.workspace("checks")
    if tab:
        checks.show_tab(tab)
        app.settle()
    return checks


def choose(app, choice, words):
    choice.setCurrentIndex(choice.findText(words, Qt.MatchFlag.MatchContains))
    choice.activated.emit(choice.currentIndex())
    app.settle()


def boxes(app, side):
    return table_of(app.state.dataset, side).box


def test_a_misread_run_is_shown_under_each_reading_and_mended_with_one_click(app):
    wrong = miswritten(SOUND, "run", "xyxy")
    checks = open_checks(app, wrong)
    as_read, best, *_ = checks.readings.cards.cards
    assert checks.tabs.currentWidget() is checks.readings
    assert best.badge.text() == "Recommended" and "xyxy" in best.title.text()
    assert as_read.shown.metrics["AP"] < 0.05 < 0.5 < best.shown.metrics["AP"]
    assert (as_read.canvases[0].layers[0].box == best.canvases[0].layers[0].box).all()

    app.click(best.button)
    np.testing.assert_allclose(boxes(app, "run"), table_of(SOUND, "run").box)
    assert "Nothing suggests" in checks.readings.verdict.text()
    app.press("Ctrl+Z")
    assert (boxes(app, "run") == table_of(wrong, "run").box).all()
    assert best.badge.text() == "Recommended"


def test_a_misreading_is_listed_with_its_best_boxes_and_no_command_line_option(app):
    wrong = miswritten(sound_set(4, per_image=30), "run", "xyxy")
    panel = open_checks(app, wrong, "Findings").findings.panel
    assert "two corners" in panel.message.text() and "--" not in panel.message.text()
    assert len(panel.before.layers[-1].box) == 20


def test_readings_are_scored_with_the_nms_in_force(app):
    checks = open_checks(app, SOUND, "Readings")
    app.state.change_settings(nms_iou=0.01, nms_agnostic=True)
    app.settle()
    shown = checks.readings.cards.cards[0].shown.metrics["AP"]
    assert (
        shown == app.state.result.metrics["AP"] < detaudit.Project(SOUND).evaluate().metrics["AP"]
    )


def test_a_suggestion_that_is_turned_down_stays_so(app):
    checks = open_checks(app, miswritten(SOUND, "run", "cxcywh"))
    app.click(checks.readings.cards.cards[0].button)
    assert "box_convention" not in [finding.code for finding in checks.audit.findings]
    assert app.state.project.screen() == []


def test_the_orientation_can_be_overridden_by_hand(app):
    checks = open_checks(app, replace(SOUND, runs=()), "Readings")
    choose(app, checks.readings.form.orientation, "y measured from the bottom")
    own = next(card for card in checks.readings.cards.cards if card.badge.text() == "Your own")
    app.click(own.button)
    flipped = miswritten(SOUND, "labels", "y flipped")
    np.testing.assert_allclose(boxes(app, "labels"), table_of(flipped, "labels").box)


def test_a_repair_is_previewed_applied_and_its_boxes_opened(app):
    box = table_of(SOUND, "labels").box.copy()
    box[4] = [200, 100, -50, 60]
    checks = open_checks(app, with_columns(SOUND, "labels", box=box))
    panel, asked = checks.findings.panel, []
    assert panel.title.text() == "Inverted boxes" and "AP" in panel.effect.text()
    assert panel.after.layers[-1].box.tolist() == [[150, 100, 50, 60]]
    assert boxes(app, "labels")[4, 2] == -50

    app.state.review_requested.connect(asked.append)
    app.click(panel.review)
    assert asked[0].pick.label_ids.tolist() == [4] and not checks.isVisible()
    app.workspace("checks")
    choose(app, panel.repairs, "Delete")
    app.click(panel.apply)
    assert len(boxes(app, "labels")) == 119
    assert checks.findings.summary.text() == "0 errors, 0 warnings"


def test_a_bar_opens_its_labels(app):
    checks, asked = open_checks(app, SOUND, "Distributions"), []
    app.state.review_requested.connect(asked.append)
    checks.distributions.classes.picked.emit(0, 0)
    assert len(asked[0].pick.label_ids) == np.bincount(table_of(SOUND, "labels").class_).max()


def test_duplicates_are_shown_side_by_side_even_after_a_cancelled_look(app):
    pictures = (*PICTURED.images.picture[:4], *PICTURED.images.picture[:2])
    checks = open_checks(app, replace(PICTURED, images=replace(PICTURED.images, picture=pictures)))
    checks.show_tab("Duplicates")
    checks.audit.look_at_pictures()
    activity().cancel_all()
    app.settle()
    assert checks.audit.was_cancelled and not checks.audit.is_looking
    app.click(checks.duplicates.resume)
    assert not checks.audit.was_cancelled
    QTest.keyClick(checks.duplicates.table, Qt.Key.Key_Down)
    assert [caption.text() for caption in checks.duplicates.captions] == ["001.jpg", "005.jpg"]


def test_export_writes_the_chosen_format_or_says_why_not(app, tmp_path, monkeypatch):
    checks = open_checks(app, SOUND, "Export")
    monkeypatch.setattr(
        "detaudit.gui.checks.export_tab.ask_where_to_save", lambda *_: tmp_path / "out"
    )
    checks.export.formats["voc"].click()
    app.click(checks.export.button)
    assert len(detaudit.load(gt=tmp_path / "out").dataset.label_set().labels) == 120
    app.click(checks.export.button)
    assert "exists already" in checks.export.outcome.text()


def test_every_tab_copes_with_a_project_that_has_no_boxes(app):
    empty = LabelSet("labels", Labels.empty(), np.ones(1, bool))
    checks = open_checks(app, Dataset(Images.of(["<b>a</b>.jpg"]), label_sets=(empty,)))
    for index in range(checks.tabs.count()):
        checks.tabs.setCurrentIndex(index)
        app.settle()
    assert [finding.code for finding in checks.audit.findings] == ["no_pictures"]
