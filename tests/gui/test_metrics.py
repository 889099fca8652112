import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from detaudit.analysis.operating_point import Aim
from detaudit.api.project import Project
from detaudit.boxes.dataset import Classes, Run
from detaudit.boxes.tables import Labels, Predictions
from detaudit.gui.widgets import table as table_module
from detaudit.gui.widgets.series import Points
from detaudit.review.query import Show
from detaudit.wording import figure
from tests.analysis.coverage import Footage
from tests.analysis.samples import attributed_scene, lone_objects, with_attributes
from tests.scenes import dataset_of, one_image

TABS = ("Overview", "Slices", "Errors", "Compare", "Score", "NMS", "Protocols")


def open_tab(app, data, title):
    app.window.show_project(Project(data))
    return show(app, title)


def show(app, title):
    tab = app.window.page.show_workspace("metrics").show_tab(title)
    app.settle()
    return tab


def cells(table):
    """Column title → its texts. Of two columns with one title, the first."""
    columns = reversed(table.model().columns)
    return {one.title: [one.text_at(row) for row in table.rows] for one in columns}


def click_cell(app, table, row, title):
    section = [one.title for one in table.model().columns].index(title)
    index = table.model().index(row, section)
    table.scrollTo(index)
    app.click(table.viewport(), table.visualRect(index).center())


def click_point(app, plot, x, y):
    view = plot.drawn()
    app.click(view.viewport(), view.mapFromScene(view.getViewBox().mapViewToScene(QPointF(x, y))))


def choose(app, choice, value):
    choice.set_value(value)
    assert choice.value == value
    choice.activated.emit(choice.currentIndex())
    app.settle()


def queries(app):
    asked = []
    app.state.review_requested.connect(asked.append)
    return asked


@pytest.fixture
def footage():
    return with_attributes(Footage(60, classes=2).film(0), weather=["day", "night"] * 30)


def test_the_overview_shows_what_the_api_gives(app, footage):
    tab, asked = open_tab(app, footage, "Overview"), queries(app)
    (whole,) = Project(footage).slices("all", bootstrap=1000).slices
    assert tab.tiles["AP"].figure.text() == figure(whole["AP"])
    assert figure(whole["AP_ci"][0]) in tab.tiles["AP"].detail.text()
    assert figure(whole["recall_ci"][0]) in tab.tiles["Recall"].detail.text()
    assert cells(tab.coco)["AR100"] == [figure(app.state.result.metrics["AR100"])]

    click_cell(app, tab.classes, 1, "Class")
    envelope = next(one for one in tab.curve.series if one.name == "envelope")
    assert np.array_equal(envelope.y[1:], app.state.result.match.curves.curve(1).envelope)
    click_point(app, tab.curve, envelope.x[20], envelope.y[20])
    assert app.state.result.counts_per_class[1, 0] in range(19, 22)

    click_cell(app, tab.classes, 0, "FN")
    assert (asked[-1].show, asked[-1].class_) == (Show.MISSES, 0)


def test_the_capped_figure_stands_beside_when_it_differs(app):
    boxes = [[step * 20, 0, 10, 10] for step in range(150)]
    tab = open_tab(app, one_image(boxes, boxes), "Overview")
    assert cells(tab.coco)["AP"] == ["1.000", "0.663"]
    assert "cap of 100" in tab.notes.text.text()


def test_the_ceiling_stands_beside_the_score(app, footage):
    from detaudit.api.agreement import ASSUMED_NOISE

    tab = open_tab(app, footage, "Overview")
    assert tab.tiles["Ceiling"].figure.text() == "not known"
    app.state.remember(ASSUMED_NOISE, 3.0)
    app.settle()
    expected = figure(app.state.project.ceiling(3.0).size_ranked, 2)
    assert tab.tiles["Ceiling"].figure.text() == f"about {expected}"
    assert "Ceiling" in cells(show(app, "Slices").table)


def test_slices_by_pointing_then_saved_and_exported(app, footage, tmp_path, monkeypatch):
    tab, asked = open_tab(app, footage, "Slices"), queries(app)
    choose(app, tab.bar.by, "weather")
    rows = Project(footage).slices(by="weather").slices
    assert cells(tab.table)["Recall"] == [figure(row["recall"]) for row in rows]

    monkeypatch.setattr(table_module, "ask_where_to_save", lambda *_: tmp_path / "slices.csv")
    tab.table.export()
    app.settle()
    saved = list(csv.DictReader((tmp_path / "slices.csv").read_text("utf-8-sig").splitlines()))
    assert [float(line["AP"]) for line in saved] == [row["AP"] for row in rows]

    click_cell(app, tab.table, 1, "Slice")
    app.click(tab.narrow)
    assert app.state.slice == "weather=night"
    app.click(tab.name)
    app.type("dark")
    app.press("Return")
    assert app.state.project.saved_slices == {"dark": "weather=night"}

    choose(app, tab.bar.and_by, "class")
    heat_map = tab.plots.heat_map
    app.click(heat_map.viewport(), heat_map.cell_rect(0, 1).center())
    assert asked[-1].slice == "weather=night & class=class1"


def test_size_edges_are_typed_and_bad_ones_refused(app):
    tab = open_tab(app, attributed_scene(1), "Slices")
    for typed in ("40", "forty"):
        app.click(tab.bar.edges)
        tab.bar.edges.selectAll()
        app.type(typed)
        app.press("Return")
        assert [name.split()[0] for name in cells(tab.table)["Slice"]] == ["size<40", "size>=40"]


def test_runs_are_compared_at_one_budget_and_side_by_side(app, footage):
    tab, asked = open_tab(app, footage, "Compare"), queries(app)
    tab.budget.setValue(5)
    choose(app, tab.pair.b, "b")
    (pair,) = Project(footage).compare(fp_budget=5).pairs
    assert cells(tab.runs)["FP"] == ["5", "5"]
    assert cells(tab.pair.table)["AP"][0] == f"{pair['AP']['delta']:+.3f}"
    assert cells(tab.pair.table)[""][0] == pair["AP"]["verdict"]

    pictures = tab.side_by_side
    assert pictures.finder.currentText() == f"{pair['only_b']} found only by b"
    app.press("N", "+")
    assert pictures.place.text() == "2"
    assert pictures.canvases[0].view.scale == pytest.approx(
        pictures.canvases[1].view.scale, rel=0.02
    )
    app.click(pictures.review)
    assert len(asked[-1].pick.label_ids) == pair["only_b"]
    assert np.isin(asked[-1].pick.label_ids, app.state.result.misses).all()


def test_a_goal_sets_the_score_and_nms_and_protocol_are_a_click_away(app, footage):
    tab = open_tab(app, footage, "Score")
    choose(app, tab.aim, Aim.PRECISION)
    tab.value.setValue(0.99)
    tab.per_class.setChecked(True)
    app.click(tab.apply)
    hits, false_alarms, _ = app.state.result.counts_per_class.T
    assert (hits > 0).all()
    assert (hits / (hits + false_alarms) >= 0.99).all()

    tab = show(app, "NMS")
    click_cell(app, tab.table, 2, "NMS IoU")
    assert app.state.settings.nms_iou == 0.3
    assert cells(tab.table)["AP"][2] == figure(app.state.result.metrics["AP"])

    tab = show(app, "Protocols")
    click_cell(app, tab.protocols, 3, "Protocol")
    promised = cells(tab.steps)["AP"][-1]
    app.click(tab.use)
    assert app.state.settings.protocol == "voc07"
    assert promised == figure(app.state.result.metrics["AP"], 4)


def _awkward():
    plain = lone_objects([True, False, True])
    broken = [[0, 0, np.nan, 5], [9, 9, -4, 4], [0, 0, 0, 0]]
    odd = replace(one_image(broken, broken, [127, 0, -1]), classes=Classes.of(['<b>a & "b"</b>']))
    return {
        "no boxes": dataset_of(Labels.empty(), Predictions.empty()),
        "no scores": replace(plain, runs=(replace(plain.run(), scored=False),)),
        "broken boxes": odd,
    }


@pytest.mark.parametrize("name", _awkward())
def test_every_tab_copes_with_awkward_data(app, name):
    dataset, problems = _awkward()[name], []
    app.open(replace(dataset, runs=(*dataset.runs, Run("silent", Predictions.empty()))))
    app.state.message.connect(lambda text, _: problems.append(text))
    for title in TABS:
        tab = show(app, title)
        assert (tab.page.currentIndex() == 1) == (tab.needs_scores and name == "no scores")
    assert not problems


def test_without_a_run_the_tab_says_what_to_do(app):
    tab = open_tab(app, replace(lone_objects([True]), runs=()), "Overview")
    assert "Add predictions" in tab.page.advice.text()


def test_a_run_without_scores_has_a_point_but_no_curve(app):
    data = attributed_scene(0)
    data = replace(data, runs=(replace(data.run(), scored=False),))
    plots = open_tab(app, data, "Slices").plots
    drawn = [one for one in plots.curves.series if len(one.x)]
    assert drawn
    assert all(isinstance(one, Points) for one in drawn)
    assert not plots.by_iou.isVisible()
