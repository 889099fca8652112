import pytest

import detaudit
from detaudit.editing.snapshot import ImageState
from tests.files import write_small_set


@pytest.fixture
def canvas(app, tmp_path):
    review = app.open(detaudit.load(*write_small_set(tmp_path)))
    app.state.change_settings(score=0.5)
    app.settle()
    return review.editor.canvas


def labels(app):
    return app.state.label_set.labels


def near(box):
    return pytest.approx(box, abs=1.5)  # the mouse lands on whole pixels of the screen


def test_a_folder_of_pictures_is_labelled_from_scratch(app, tmp_path):
    write_small_set(tmp_path)
    canvas = app.open(detaudit.load(images=tmp_path / "images")).editor.canvas
    app.press("W")
    app.drag_image(canvas, (100, 100), (200, 180))
    app.type("dog")
    app.press("Return")
    app.drag_image(canvas, (700, 400), (500, 300))
    app.press("C")
    app.type("cat")
    app.press("Return")
    app.press("Space", "Shift+Space")

    assert labels(app).box.tolist() == [near([100, 100, 100, 80]), near([500, 300, 140, 100])]
    assert [app.state.dataset.classes.name[key] for key in labels(app).class_] == ["dog", "cat"]
    marks = app.state.project.snapshot.marks
    assert [mark.state for mark in marks.values()] == [ImageState.CHECKED, ImageState.EMPTY]
    assert app.state.image == 2


def test_a_drag_is_one_edit(app, canvas):
    app.click_image(canvas, 350, 100)
    app.drag_image(canvas, (350, 100), (370, 130))
    assert labels(app).box[1].tolist() == near([320, 90, 100, 80])
    app.drag_image(canvas, (420, 170), (460, 200))
    assert labels(app).box[1].tolist() == near([320, 90, 140, 110])
    assert len(app.state.project.history) == 2


def test_dragging_an_unselected_box_only_pans(app, canvas):
    before = canvas.view
    app.drag_image(canvas, (350, 100), (370, 130))
    assert (canvas.view.x, app.state.project.history) == (pytest.approx(before.x - 20, abs=1.5), ())
    app.press("Ctrl+F")
    assert canvas.view == before


def test_the_keyboard_alone(app, canvas):
    app.click_image(canvas, 350, 100)
    app.press("Right", "Shift+Down", "Alt+Right", "Ctrl+Up", "2")
    assert (labels(app).box[1].tolist(), labels(app).class_[1]) == ([301, 69, 101, 81], 1)
    app.press("X")
    assert app.state.result.counts["fn"] == 3
    app.press("Ctrl+D")
    assert len(labels(app)) == 8
    app.press("Del", "Tab", "Del")
    assert labels(app).id.tolist() == [1, 2, 3, 4, 5, 6]


def test_the_box_beneath_is_reached(app, canvas):
    editor = canvas.parent()
    app.click_image(canvas, 260, 340)
    first = editor.selected
    app.press("B")
    assert {first.is_label, editor.selected.is_label} == {True, False}
    app.click_image(canvas, 260, 340)
    assert editor.selected == first


def test_accepting_and_snapping_are_marked_as_the_runs(app, canvas):
    app.press("D")
    app.click_image(canvas, 110, 140)
    app.press("S", "D", "D")
    app.click_image(canvas, 130, 130)
    app.press("E", "E")
    assert labels(app).box[[3, 7]].tolist() == [[145, 100, 80, 80], [100, 100, 60, 60]]
    assert labels(app).accepted_from[[2, 3, 7]].tolist() == [None, *[app.state.run_name] * 2]
    assert len(labels(app)) == 8


def test_undo_goes_to_the_image_of_the_edit(app, canvas):
    app.click_image(canvas, 350, 100)
    app.press("Del", "D", "D", "Ctrl+Z")
    assert (app.state.image, len(labels(app))) == (0, 7)
    app.press("Ctrl+Shift+Z")
    assert len(labels(app)) == 6


def test_classes_are_renamed_and_merged(app, canvas):
    app.window.handlers()["class.rename"]()
    app.type("vehicle")
    app.press("Return")
    app.window.handlers()["class.merge"]()
    app.press("Return")
    assert list(app.state.dataset.classes.key_of) == ["bus"]
    assert app.state.result.counts["tp"] == 4
    app.press("Ctrl+Z")
    assert list(app.state.dataset.classes.key_of) == ["vehicle", "bus"]
