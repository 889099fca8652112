from pathlib import Path

import numpy as np
import pytest

from detaudit.acceptance import phrases
from detaudit.acceptance.alarms import AlarmRate
from detaudit.acceptance.operating_point import burst_of
from detaudit.analysis.dependence import dependence_of
from detaudit.analysis.intervals import wilson
from detaudit.api.project import Project
from detaudit.demo.generate import generate_demo
from detaudit.editing.label_edits import delete_labels
from detaudit.exceptions import InputError
from tests.acceptance.scenes import clips, requiring, stills

HOURLY = {"alarms_per_hour": 1, "fps": 5}


def judged(project, **keys):
    return project.accept(requiring(**keys)).requirements[0]


@pytest.mark.parametrize(
    ("found", "targets", "ci", "limit", "verdict"),
    [
        (45, 50, (0.7864, 0.9565), 0.8, "inconclusive"),
        (90, 100, (0.8256, 0.9448), 0.8, "pass"),
        (90, 100, (0.8256, 0.9448), 0.94, "inconclusive"),
        (90, 100, (0.8256, 0.9448), 0.95, "fail"),
        (900, 1000, (0.8798, 0.9171), 0.879, "pass"),
    ],
)
def test_recall_is_judged_by_wilsons_bounds(found, targets, ci, limit, verdict):
    acceptance = stills(found, targets).accept(requiring(recall=limit))
    (one,) = acceptance.requirements
    assert (one.value, one.verdict, acceptance.verdict) == (0.9, verdict, verdict)
    assert one.ci == pytest.approx(ci, abs=5e-5)
    assert acceptance.passed == (verdict == "pass")


def test_the_targets_asked_for_are_just_enough():
    total = 50 + judged(stills(45, 50), recall=0.8).more_evidence
    assert wilson(0.9 * total, total)[0] >= 0.8 > wilson(0.9 * (total - 1), total - 1)[0]


def test_an_estimate_under_the_limit_is_not_promised_a_pass():
    assert "would show that it fails" in phrases.advice(judged(stills(45, 50), recall=0.93))


@pytest.mark.parametrize("judge", ["bound", "estimate"])
@pytest.mark.parametrize("quantity", ["recall", "precision", "ap", "ap50"])
def test_an_empty_slice_never_passes(quantity, judge):
    one = judged(stills(50, 50), slice="size>99", judge=judge, **{quantity: 0.8})
    assert (one.verdict, one.value, one.ci, one.more_evidence) == ("inconclusive", None, None, 16)


def test_perfection_cannot_be_proved():
    one = judged(stills(500, 500), recall=1)
    assert (one.verdict, one.more_evidence) == ("inconclusive", None)
    assert "100%" in phrases.advice(one)


def test_three_faultless_targets_do_not_prove_an_ap():
    assert judged(stills(3, 3), ap=0.9).verdict == "inconclusive"
    assert judged(stills(390, 400), ap=0.9).verdict == "pass"
    assert judged(stills(100, 200), ap50=0.9).verdict == "fail"


def test_judging_by_the_estimate():
    assert judged(stills(4, 5), recall=0.8, judge="estimate").verdict == "pass"
    assert judged(stills(4, 5), recall=0.81, judge="estimate").verdict == "fail"


def test_the_worst_requirement_decides():
    def verdict(*limits):
        return stills(90, 100).accept({"require": [{"recall": one} for one in limits]}).verdict

    assert [verdict(0.5, 0.6), verdict(0.5, 0.9), verdict(0.9, 0.99, 0.5), verdict()] == [
        *("pass", "inconclusive", "fail", "inconclusive")
    ]


def test_the_budget_sets_the_threshold_and_keeps_ties_together():
    project = stills(4, 4, alarms=[0.85, 0.65, 0.65, 0.1], hit_scores=[0.9, 0.8, 0.6, 0.5])
    recalls = [judged(project, recall=0.5, budget={"false_alarms": n}).value for n in range(4)]
    assert recalls == [0.25, 0.5, 0.5, 1]


def test_the_budget_is_taken_on_background_frames():
    project = stills(2, 2, background=1, alarms=[0.7], hit_scores=[0.9, 0.6])
    project.add_run(
        "cluttered",
        image=["0000.jpg", "0000.jpg", "0002.jpg"],
        class_=["class0"] * 3,
        box=[project.dataset.label_set().labels.box[0], [1, 1, 9, 9], [1, 1, 9, 9]],
        score=[0.5, 0.8, 0.3],
    )

    def outcome(**keys):
        spec = requiring(recall=0.5, budget={"false_alarms": 0, **keys})
        acceptance = project.accept(spec, run="cluttered")
        return acceptance.requirements[0].value, acceptance.point.watch.frame_count

    assert (outcome(), outcome(on="all")) == ((0.5, 1), (0, 3))


def test_a_stray_empty_image_is_not_a_background():
    def watched(background, **keys):
        spec = requiring(recall=0.5, budget={"false_alarms": 9, **keys})
        return stills(95, 95, background=background).accept(spec)

    assert [watched(frames).point.watch.frame_count for frames in (1, 5)] == [96, 5]
    assert watched(1, on="background").point.watch.frame_count == 1
    assert not watched(0, on="background").passed


def test_the_file_overrules_the_settings_and_a_requirement_the_file():
    spec = {
        "match_iou": 0.3,
        "budget": {"score": 0.95},
        "require": [{"recall": 0.5}, {"recall": 0.5, "match_iou": 0.7, "budget": {"score": 0.5}}],
    }
    first, second = stills(9, 10).accept(spec, match_iou=0.9, nms_iou=0.6, score=0.1).requirements
    assert (first.value, second.value) == (0, 0.9)
    settings = [one.point.result.settings for one in (first, second)]
    assert [(one.match_iou, one.nms_iou) for one in settings] == [(0.3, 0.6), (0.7, 0.6)]


def test_an_hourly_budget_needs_hours_of_background():
    acceptance = stills(100, 100, background=2200).accept(requiring(recall=0.8, budget=HOURLY))
    (budget,) = acceptance.budgets
    assert (acceptance.requirements[0].verdict, acceptance.verdict) == ("pass", "inconclusive")
    assert budget.ci == pytest.approx((0, 24.5), abs=0.05)
    assert budget.more_hours == pytest.approx(-np.log(0.05) - 2200 / 5 / 3600)
    assert "2.87 hours more of background" in phrases.advice(budget)


def test_an_hourly_budget_is_set_so_that_its_bound_holds():
    project = stills(100, 100, background=3600, alarms=np.linspace(0.1, 0.8, 200))
    acceptance = project.accept(requiring(recall=0.8, budget={"alarms_per_hour": 100, "fps": 1}))
    assert (acceptance.budgets[0].measured.tally, acceptance.verdict) == (83, "pass")


@pytest.mark.parametrize(("limit", "verdict"), [(20, "pass"), (12, "inconclusive"), (5, "fail")])
def test_alarms_an_hour_as_a_requirement(limit, verdict):
    spec = requiring(alarms_per_hour=limit, budget={"score": 0.5, "fps": 1})
    (one,) = stills(5, 5, background=3600, alarms=[0.8] * 10).accept(spec).requirements
    assert (one.value, one.verdict) == (10, verdict)


def test_a_run_without_scores_cannot_pass_over_its_budget():
    project = stills(100, 100, background=5, alarms=[1] * 5, scored=False)
    assert project.accept(requiring(recall=0.8, budget={"false_alarms": 5})).passed
    over = project.accept(requiring(recall=0.8, budget={"false_alarms": 4}))
    assert not over.passed
    assert "exceed the budget of 4" in over.headline
    assert "scores" in phrases.advice(judged(project, ap=0.5))


def test_repeated_frames_are_not_new_evidence():
    in_clips = judged(clips(["x" * 20] * 9 + ["." * 20]), recall=0.8)
    independent = judged(stills(180, 200), recall=0.8)
    assert in_clips.value == independent.value
    assert (in_clips.verdict, independent.verdict) == ("inconclusive", "pass")
    assert "from new clips" in phrases.advice(in_clips)


def test_alarms_that_repeat_in_place_widen_the_bound():
    spec = {"fps": 1, "budget": {"score": 0.5}}
    bunched = clips(["x" * 10] * 10, ghosts=["x" * 10]).accept(spec).alarms.rate
    spread = clips(["x" * 10] * 10, ghosts=["x" + "." * 9] * 10).accept(spec).alarms.rate
    assert (bunched.count, bunched.burst, spread.count, spread.burst) == (10, 10, 10, 1)


def test_a_requirement_above_the_ceiling_is_flagged():
    spec = {
        "noise_px": 3,
        "match_iou": 0.7,
        "require": [{"recall": 0.95}, {"recall": 0.05}, {"ap": 0.9}],
    }
    high, low, ap = stills(50, 100).accept(spec).requirements
    assert (high.unreachable, low.unreachable, ap.unreachable) == (True, False, True)
    assert "Unreachable" in phrases.advice(high)


def test_a_bad_slice_names_its_requirement():
    with pytest.raises(InputError, match=r"requirement 2.*sise"):
        stills(5, 5).accept({"require": [{"recall": 0.5}, {"recall": 0.5, "slice": "sise<3"}]})


def test_a_figure_never_reads_as_the_limit_it_misses():
    one = judged(stills(1999, 2499), recall=0.8, judge="estimate")
    assert (one.verdict, phrases.value_text(one)) == ("fail", "79.99%")


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("class=drone & range>=250", "class is drone and range ≥ 250 m"),
        (
            "size<16 & (weather!=fog,rain | occluded)",
            "size < 16 px and (weather is not fog or rain or occluded)",
        ),
        ("16<=size<32", "size 16 to 32 px"),
        ("", "all"),
    ],
)
def test_slices_in_words(expression, words):
    assert phrases.slice_words(expression) == words


def test_in_the_demo_the_higher_ap_fails_at_long_range(tmp_path):
    project = Project(generate_demo(tmp_path))
    project.set_requirements(Path(__file__).parents[2] / "resources" / "requirements.toml")
    general, long_range = (project.accept(run=run.name) for run in project.dataset.runs)
    assert general.result.metrics["AP"] > long_range.result.metrics["AP"]
    assert [one.verdict for one in general.requirements] == ["fail", "pass", "pass"]
    assert long_range.passed
    assert general.range.proved[1] < long_range.range.proved[1]
    every_frame, *_ = long_range.alarms.measured
    assert 0 < every_frame.rate.count < long_range.result.counts["fp"]


def test_false_alarms_that_the_budget_leaves_out_are_named():
    project = clips(["x" * 10] * 10, ghosts=["x" * 10] * 3)
    project.apply(delete_labels(project.dataset.label_set(), np.arange(90, 100)))
    acceptance = project.accept(requiring(recall=0.5, budget={"false_alarms": 10}))
    point = acceptance.summary()["operating_point"]
    assert acceptance.passed
    assert (point["false_alarms"], point["false_alarms_elsewhere"]) == (10, 30)
    assert "10 background frames, and leaves out 30 false alarms" in acceptance.headline


@pytest.mark.parametrize("bursts", [5, 20])
def test_the_bound_covers_alarms_that_come_in_bursts(bursts):
    dataset = clips(["xxx"] * 40).dataset
    dependence, frames = dependence_of(dataset, None), np.ones(120, bool)
    rng, size, covered = np.random.default_rng(0), 20, []
    for _ in range(500):
        count = rng.poisson(bursts)
        image = rng.integers(0, 120, count).repeat(rng.geometric(1 / size, count))
        rate = AlarmRate(len(image), 1, burst_of(image, frames, dependence))
        covered.append(rate.bounds[1] >= bursts * size)
    assert np.mean(covered) > 0.92
