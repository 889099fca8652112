import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import detaudit
from detaudit.agreement.comparisons import Disagreement
from detaudit.agreement.focus import Focus
from detaudit.agreement.notes import notes_on
from detaudit.agreement.summary import agreement_summary
from detaudit.boxes.overlap import iou
from detaudit.boxes.tables import LabelKind, Labels
from detaudit.exceptions import InputError
from tests.agreement.rounds import WORKED, squares, study, worked
from tests.agreement.simulation import Scenario, simulate
from tests.scenes import grid_boxes

REAL_SETS = ("lvis-double-200", "pedestrians-crowd", "waterfowl-experts")


def tied_study(seed, raters=4, images=5):
    """Boxes on a coarse grid: equal overlaps, duplicates, no areas, and unassigned images."""
    rng = np.random.default_rng(seed)
    labels = {
        f"r{rater}": Labels.of(
            image=rng.integers(0, images, 60),
            class_=rng.integers(0, 2, 60),
            box=grid_boxes(rng, 60) // 32 * 32,
        )
        for rater in range(raters)
    }
    return study(labels, {name: rng.random(images) < 0.85 for name in labels}, images=images)


def figures(agreement):
    pairwise, ceiling = agreement.pairwise, agreement.ceiling
    return [
        *(agreement.f1, agreement.alpha, agreement.alpha_kalos_mean, *agreement.f1_ci),
        *(
            pairwise.existence,
            pairwise.class_agreement,
            pairwise.median_iou,
            pairwise.overall.loose,
        ),
        *(ceiling.unranked, ceiling.size_ranked, ceiling.refined, *ceiling.unranked_ci),
    ]


def shuffled(dataset, rng):
    """The same work under other names, with raters and boxes in another order."""
    label_sets = []
    for number, rater in enumerate(rng.permutation(len(dataset.label_sets))):
        one = dataset.label_sets[rater]
        labels = replace(one.labels[rng.permutation(len(one.labels))], id=one.labels.id)
        label_sets.append(replace(one, name=f"name{number}", labels=labels))
    return detaudit.Project(replace(dataset, label_sets=tuple(label_sets), reference=None))


def test_the_worked_example():
    agreement = worked().agree()
    assert agreement.alpha == agreement.alpha_kalos_mean == pytest.approx(4 / 15)
    assert agreement.f1 == pytest.approx(5 / 9)
    assert agreement.pairwise.existence == pytest.approx(7 / 9)
    assert agreement.pairwise.class_agreement == pytest.approx(5 / 7)
    assert {(pair.a, pair.b): pair.f1 for pair in agreement.pairs} == pytest.approx(
        {("A", "B"): 4 / 5, ("A", "C"): 4 / 7, ("B", "C"): 2 / 6}
    )
    assert [(one.a, one.b, one.pairs) for one in agreement.pairwise.confusions] == [("c1", "c2", 2)]
    lost = agreement.pairwise.overall
    assert (lost.other_class, lost.loose, lost.unpaired) == pytest.approx((4 / 18, 0, 4 / 18))


@pytest.mark.parametrize("name", REAL_SETS)
def test_real_sets_give_the_figures_of_kalos(shared_data, name):
    folder = shared_data / "annotators" / name
    expected = json.loads((folder / "expected.json").read_text())
    project = detaudit.load(gt=folder / "annotations.json")
    agreement = project.agree()
    for case in expected["kalos"]:
        if (case["method"], case["cost_func"]) == ("greedy", "category_lenient"):
            at = agreement.at(case["similarity_threshold"])
            if case["only_with_instances"]:
                assert at.alpha == pytest.approx(case["global_alpha"], abs=1e-9)
            else:
                assert at.alpha_kalos_mean == pytest.approx(case["mean_image_alpha"], abs=1e-9)
                assert at.alpha_kalos_pooled == pytest.approx(case["global_alpha"], abs=1e-9)
    prototype = expected["specification_prototype"]
    assert [agreement.f1, agreement.ceiling.unranked, agreement.ceiling.one_sided] == pytest.approx(
        [
            prototype[key]
            for key in ("pairwise_f1", "ceiling_unranked", "ceiling_unranked_one_sided")
        ],
        abs=1e-9,
    )
    other = shuffled(project.dataset, np.random.default_rng(1)).agree()
    assert figures(other) == pytest.approx(figures(agreement), abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_no_figure_depends_on_the_order_of_raters_or_boxes(seed):
    project = tied_study(seed)
    other = shuffled(project.dataset, np.random.default_rng(seed))
    assert figures(other.agree()) == pytest.approx(figures(project.agree()), abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("match_iou", [0.25, 0.5, 1.0])
def test_f1_counts_the_largest_matching(seed, match_iou):
    project = tied_study(seed)
    matches = boxes = 0
    for pair in combinations(project.dataset.label_sets, 2):
        for image in np.flatnonzero(pair[0].covered & pair[1].covered):
            a, b = (one.labels[(one.labels.image == image) & (one.labels.area > 0)] for one in pair)
            fits = (iou(a.box[:, None], b.box) >= match_iou) & (a.class_[:, None] == b.class_)
            matches += fits[linear_sum_assignment(fits, maximize=True)].sum()
            boxes += len(a) + len(b)
    agreement = project.agree(match_iou=match_iou)
    assert agreement.f1 == agreement.f1_at(match_iou) == pytest.approx(2 * matches / boxes)


def test_one_class_leaves_alpha_at_zero_and_says_so():
    row = [(0, 30 * place, 0) for place in range(100)]
    agreement = study({"a": squares(row), "b": squares(row[:99])}).agree()
    assert agreement.alpha == pytest.approx(0)
    assert agreement.f1 == pytest.approx(198 / 199)
    assert not agreement.alpha_is_meaningful
    assert "go by F1" in " ".join(notes_on(agreement))


def test_unanimity_in_one_class_has_no_alpha():
    agreement = study({name: squares([(0, 0, 0)]) for name in "ab"}).agree()
    assert (agreement.f1, agreement.alpha, agreement.alpha_kalos_mean) == (1, None, 1)


def test_class_zero_is_not_taken_for_a_miss():
    five = squares([(0, 30 * place, 0) for place in range(5)])
    assert study({"a": five, "b": Labels.empty()}).agree().alpha == pytest.approx(-0.8)


def test_finished_and_empty_is_evidence_but_unassigned_is_not():
    labels = {"a": squares([(0, 0, 0), (0, 0, 0)], image=[0, 1]), "b": squares([(0, 0, 0)])}
    assert study(labels).agree().f1 == pytest.approx(2 / 3)
    unassigned = study(labels, {"b": [True, False]}).agree()
    assert (unassigned.f1, unassigned.panel.lone_images) == (1, 1)


def test_empty_images_raise_only_the_kalos_mean():
    padded = study({name: squares(boxes) for name, boxes in WORKED.items()}, images=2).agree()
    assert (padded.alpha, padded.alpha_kalos_mean) == pytest.approx((4 / 15, 19 / 30))


def test_no_boxes_at_all_gives_undefined_figures():
    summary = agreement_summary(study(dict.fromkeys("ab", Labels.empty()), images=3).agree())
    assert summary["f1"] is summary["alpha"] is summary["f1_ci"] is None
    assert set(summary["ceiling"].values()) == {None}


def test_boxes_that_cannot_match_are_reported():
    odd = Labels.of(
        image=0,
        class_=0,
        box=[(0, 0, 20, 20), (5, 5, 0, 9), (9, 9, -5, -5), (np.nan, 0, np.inf, 1), (0, 0, 90, 90)],
        kind=[0, 0, 0, 0, LabelKind.REGION],
    )
    summary = agreement_summary(study({"a": odd, "b": squares([(0, 0, 0)])}).agree())
    assert summary["f1"] == summary["ceiling"]["unranked"] == 1
    assert "3 boxes without an area" in summary["notes"][0]
    assert "1 crowd or ignored box" in summary["notes"][1]


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(InputError, match="at least two annotators"):
        worked("A").agree()
    with pytest.raises(InputError, match="No image was finished by two"):
        study(dict.fromkeys("ab", Labels.empty()), {"a": [1, 0], "b": [0, 1]}, images=2).agree()


def test_annotators_are_compared_rather_than_the_reference():
    project = worked("AB")
    project.add_labels("truth", image=["0000.jpg"], class_=["c1"], box=[(10, 10, 20, 20)])
    assert project.agree().annotators == ("A", "B")
    assert project.agree(annotators=["truth", "B"]).f1 == pytest.approx(2 / 3)
    gold = [habits.gold for habits in project.agree(gold="truth").habits]
    assert [(one.precision, one.recall) for one in gold] == [(1 / 3, 1), (1 / 2, 1)]


def test_habits_name_the_annotator_who_pads_shifts_and_misses():
    places = [(0, 40 * place, 0) for place in range(20)]
    padded = squares(places[:15])
    padded = replace(padded, box=padded.box + np.array([-1, -1, 4, 2]))
    habits = study({"a": squares(places), "b": squares(places), "c": padded}).agree().habits[2]
    assert (habits.wider, habits.taller, habits.right, habits.down) == (4, 2, 1, 0)
    assert (habits.missed, habits.added) == (0.25, 0)
    assert habits.remark == "draws 4.0 px wider, 2.0 px taller, 1.0 px to the right; misses 25%"


def test_a_run_stands_beside_the_annotators_without_moving_their_figures():
    project = worked("AB")
    boxes = [(10, 10, 20, 20), (300, 0, 20, 20)]
    project.add_run("model", image=["0000.jpg"] * 2, class_=["c1"] * 2, box=boxes, score=[0.9, 0.1])
    alone, beside = project.agree(), project.agree(run="model", score=0.5)
    assert (beside.f1, beside.alpha, beside.habits[:2]) == (alone.f1, alone.alpha, alone.habits)
    with_run = {pair.a: pair.f1 for pair in beside.pairs if pair.b == "model (run)"}
    assert with_run == pytest.approx({"A": 2 / 4, "B": 2 / 3})


def test_images_are_ranked_by_disputed_boxes():
    both = [(0, 0, 0), (0, 0, 0), (0, 50, 0), (0, 0, 0)]
    labels = {"a": squares(both, image=[0, 1, 1, 2]), "b": squares([(0, 0, 0)])}
    ranked = study(labels).agree().pairwise.ranked_images()
    assert (ranked.image.tolist(), ranked.disputed.tolist()) == ([1, 2, 0], [1, 0.5, 0])


@pytest.mark.parametrize(
    ("focus", "rows"),
    [
        (Focus(), 18),
        (Focus(disagreement=Disagreement.EXISTENCE, other="B"), 3),
        (Focus(rater="A", other="B", both_ways=True), 5),
        (Focus(disagreement=Disagreement.CLASS, classes=("c1", "c2")), 4),
        (Focus(classes=("c2",), size="16<=size<32"), 6),
        (Focus(size="size<16"), 0),
    ],
)
def test_a_focus_selects_the_comparisons_behind_a_number(focus, rows):
    assert focus.rows(worked().agree().pairwise).sum() == rows


def test_the_interval_of_f1_covers_the_truth():
    scenario = Scenario(pixels=2, missed=0.1)
    truth = detaudit.Project(simulate(scenario, 20_000, 999)).agree(bootstrap=0).f1
    intervals = [
        detaudit.Project(simulate(scenario, 300, seed)).agree(bootstrap=300).f1_ci
        for seed in range(60)
    ]
    assert sum(low <= truth <= high for low, high in intervals) >= 54
    assert max(high - low for low, high in intervals) < 0.14


def test_a_slice_keeps_or_drops_whole_objects():
    def table(side):
        return Labels.of(
            image=[0, 0, 1], class_=0, box=[(0, 0, side, side), *[(side * 50, 0, 40, 40)] * 2]
        )

    project = study({"a": table(15), "b": table(17)})
    project.add_run("model", image=["0000.jpg"] * 2, class_=["c0"] * 2, box=table(17).box[:2])
    small = project.agree(within="size<16", run="model")
    assert [pair.f1 for pair in small.pairs] == [1, 1, 1]
    assert project.agree().f1 == pytest.approx(1 / 3)
    second = project.agree(within="image=0001.jpg")
    assert (len(second.panel.images), second.f1) == (1, 0)
