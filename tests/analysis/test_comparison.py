from dataclasses import replace

import numpy as np
import pytest

from detaudit.analysis.breakdown import slices_by
from detaudit.analysis.comparison import found_only_by
from detaudit.analysis.dependence import dependence_of
from detaudit.analysis.differences import reversed_difference
from detaudit.analysis.recall_maps import recall_by_size, recall_grid
from detaudit.api.project import Project
from detaudit.boxes.dataset import Run
from detaudit.boxes.tables import Predictions
from detaudit.exceptions import InputError
from tests.analysis.coverage import Footage
from tests.analysis.samples import attributed_scene, lone_objects, with_attributes


def rivals(size=20.0, **found):
    datasets = {name: lone_objects(mask, size=size) for name, mask in found.items()}
    runs = tuple(replace(dataset.run(), name=name) for name, dataset in datasets.items())
    return Project(replace(next(iter(datasets.values())), runs=runs))


def test_the_difference_is_b_minus_a_and_paired():
    project = Project(Footage(150).film(0))
    comparison = project.compare()
    (pair,), (a, b) = comparison.pairs, comparison.runs
    ap = [project.evaluate(run=name).metrics["AP"] for name in "ab"]
    assert (pair["a"], pair["b"]) == ("a", "b")
    assert pair["AP"]["delta"] == pytest.approx(ap[1] - ap[0], abs=1e-12)
    assert pair["AP"]["ci"][0] < pair["AP"]["delta"] < pair["AP"]["ci"][1]
    assert pair["only_b"] - pair["only_a"] == b["tp"] - a["tp"]
    swapped = project.compare(runs=["b", "a"]).pairs[0]["AP"]
    assert swapped["ci"] == pytest.approx(reversed_difference(pair["AP"])["ci"])


def test_the_scale_of_scores_does_not_matter():
    dataset = Footage(100).film(0)
    run = dataset.run().predictions
    runs = dataset.run(), Run("scaled", replace(run, score=run.score * 127 - 1))
    comparison = Project(replace(dataset, runs=runs)).compare(fp_budget=20)
    assert [run["fp"] for run in comparison.runs] == [20, 20]
    for name in ("AP", "recall"):
        assert comparison.pairs[0][name] == {"delta": 0, "ci": (0, 0), "verdict": "cannot tell"}


@pytest.mark.parametrize(("gained", "verdict"), [(3, "cannot tell"), (25, "better")])
def test_a_few_lucky_objects_decide_nothing(gained, verdict):
    (pair,) = rivals(a=np.arange(100) < 60, b=np.arange(100) < 60 + gained).compare().pairs
    assert pair["recall"]["verdict"] == verdict


def test_a_flag_when_the_best_ap_misses_the_small_ones():
    small = np.arange(200) < 50
    project = rivals(np.where(small, 10.0, 40.0), general=~small, keen=np.arange(200) < 120)
    comparison = project.compare()
    (flag,) = comparison.disagreements
    assert (flag["slice"], flag["best_by_ap"], flag["best_by_recall"]) == (
        "size<16",
        "general",
        "keen",
    )
    assert flag["beyond_chance"]
    assert found_only_by(*comparison.parts[::-1]).tolist() == list(range(50))


def test_runs_without_scores_or_boxes_can_take_part():
    dataset = lone_objects([True] * 20)
    others = replace(dataset.run(), name="plain", scored=False), Run("silent", Predictions.empty())
    comparison = Project(replace(dataset, runs=(dataset.run(), *others))).compare(by="size")
    assert [pair["AP"]["delta"] for pair in comparison.pairs] == [None, -1, None]
    assert any("without scores" in note for note in comparison.notes)


def test_one_run_cannot_be_compared():
    with pytest.raises(InputError, match="two runs"):
        Project(lone_objects([True])).compare()


def conditions(seed, chance_of):
    rng = np.random.default_rng(seed)
    size, site = rng.uniform(8, 90, 900), rng.choice(list("abcdef"), 900)
    weather = rng.choice(["day", "dusk", "fog"], 900)
    dataset = lone_objects(rng.random(900) < chance_of(size, weather), size=size)
    return Project(with_attributes(dataset, weather=weather.tolist(), site=site.tolist()))


def test_a_weak_combination_is_found_without_its_bystanders():
    project = conditions(
        0, lambda size, weather: np.where((size >= 64) & (weather == "fog"), 0.2, 0.9)
    )
    sure = [spot for spot in project.weak_spots() if spot.beyond_chance]
    assert sure[0].slice.name == "size>=64 & weather=fog"
    assert sure[0].recall == project.slice(sure[0].slice.text).rates["recall"]
    assert not any("site" in spot.slice.name for spot in sure)


def test_chance_alone_seldom_makes_a_weak_spot():
    projects = (conditions(seed, lambda *_: 0.8) for seed in range(40))
    assert sum(any(spot.beyond_chance for spot in one.weak_spots()) for one in projects) <= 2


def test_maps_of_recall_agree_with_their_slices():
    project = Project(attributed_scene(1, labels=120))
    whole = project.slice()
    rows, columns = (slices_by(whole.membership.quantities, name) for name in ("size", "weather"))
    grid = recall_grid(whole, rows, columns)
    for (row, column), hits in np.ndenumerate(grid.hits):
        cell = whole.narrower(rows[row]).narrower(columns[column])
        assert (hits, grid.labels[row, column]) == (cell.counts["tp"], cell.label_count)
    steps = recall_by_size(whole, dependence_of(project.dataset))
    assert sum(step.labels for step in steps) == whole.label_count
    assert all(step.recall == whole.narrower(step.slice).rates["recall"] for step in steps)
