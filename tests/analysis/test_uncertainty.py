from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.dependence import dependence_of
from detaudit.analysis.intervals import grouped_wilson, student, wilson
from detaudit.analysis.pr_curves import pr_band, pr_curve
from detaudit.analysis.resampled_ap import resampled_ap
from detaudit.analysis.slices import sliced
from detaudit.api.project import Project
from detaudit.boxes.dataset import Images, Run
from detaudit.boxes.tables import Labels, Predictions, objects
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import Cancelled, InputError
from tests.analysis.coverage import Footage, coverage
from tests.analysis.samples import attributed_scene, lone_objects, with_attributes, with_labels
from tests.scenes import dataset_of


@pytest.mark.parametrize(
    ("hits", "trials", "expected"),
    [(45, 50, (0.7864, 0.9565)), (90, 100, (0.8256, 0.9448)), (900, 1000, (0.8798, 0.9171))],
)
def test_recall_has_wilsons_interval_when_nothing_shows_dependence(hits, trials, expected):
    (row,) = Project(lone_objects(np.arange(trials) < hits)).slices("all").slices
    assert row["recall_ci"] == pytest.approx(expected, abs=5e-5)
    assert (row["effective_labels"], row["thin"], row["AP_ci"]) == (trials, False, None)


def test_students_t_is_close_enough():
    for units in (2, 2.3, 3, 4, 5, 8, 20, 100):
        assert student(units) == pytest.approx(stats.t.ppf(0.975, units - 1), rel=0.02)


@pytest.mark.parametrize("rate", [0, 1])
def test_clips_that_all_agree_count_as_one_trial_each(rate):
    trials = np.full(12, 50)
    assert grouped_wilson(trials * rate, trials) == pytest.approx(wilson(12 * rate, 12))


def test_intervals_of_a_perfect_run_are_not_points():
    (row,) = Project(lone_objects([True] * 20)).slices("all", bootstrap=100).slices
    for name in ("recall_ci", "precision_ci", "AP_ci"):
        assert row[name] == pytest.approx(wilson(20, 20))


def repeated(dataset, weights):
    """The dataset with each image copied as often as its weight says."""
    source = np.repeat(np.arange(len(weights)), weights.astype(int))

    def copied(table):
        parts = [table[table.image == image] for image in source]
        copies = [replace(one, image=one.image * 0 + key) for key, one in enumerate(parts)]
        return type(table).concatenate(copies)

    labels, run = copied(dataset.label_set().labels), copied(dataset.run().predictions)
    larger = dataset_of(labels, run, images=len(source), classes=len(dataset.classes))
    return with_attributes(larger, weather=dataset.images.attributes["weather"][source])


@pytest.mark.parametrize("protocol", ["full", "voc", "voc07", "ultralytics", "ultralytics-old"])
@pytest.mark.parametrize("text", ["all", "size>40", "weather!=day & !occluded"])
@pytest.mark.parametrize("resample", ["image", "weather"])
def test_a_resample_equals_scoring_the_copied_images(protocol, text, resample):
    dataset = attributed_scene(len(protocol + text), images=9)
    run = dataset.run().predictions
    untied = replace(run, score=run.score + np.arange(len(run)) * 1e-6)
    dataset = replace(dataset, runs=(Run("run", untied),))
    settings = Settings(protocol, match_iou=0.3, nms_iou=0.8, score=0.3)
    part = sliced(evaluate(dataset, settings), text)
    bootstrap = Bootstrap(dependence_of(dataset, resample=resample), resamples=6, seed=1)
    fast = np.c_[
        resampled_ap(part, bootstrap).mean(axis=1),
        resampled_ap(part, bootstrap, at_match_iou=True),
        bootstrap.rates(part.counts_per_image[:, 0], part.required_per_image),
    ]
    unit = bootstrap.dependence.unit
    image_weights = bootstrap.map(lambda drawn: drawn[unit].T.astype(float)) * (unit >= 0)
    for figures, weights in zip(fast, image_weights, strict=True):
        slow = sliced(evaluate(repeated(dataset, weights), settings), text)
        expected = np.array([slow.metrics["AP"], slow.ap_at_match_iou, slow.rates["recall"]], float)
        assert figures == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_the_seed_decides_the_interval():
    project = Project(Footage(60).film(0))
    first, again, other = (project.slices("all", bootstrap=200, seed=s).slices for s in (1, 1, 2))
    assert first == again
    assert first[0]["AP_ci"] != other[0]["AP_ci"]


def test_resampling_can_be_cancelled():
    def cancel(step, share):
        if share:
            raise Cancelled

    with pytest.raises(Cancelled):
        Project(Footage(60).film(0)).slices("all", bootstrap=5000, progress=cancel)


@pytest.mark.parametrize(
    "options",
    [{"bootstrap": 1}, {"bootstrap": 10**9}, {"bootstrap": 9, "seed": -1}, {"resample": "x"}],
)
def test_impossible_resampling_is_refused(options):
    with pytest.raises(InputError):
        Project(lone_objects([True])).slices("all", **options)


def test_the_band_holds_the_curve_and_narrows_with_more_images():
    widths = []
    for scenes in (50, 800):
        dataset = Footage(scenes).film(0)
        part = sliced(evaluate(dataset))
        band, curve = pr_band(part, Bootstrap(dependence_of(dataset), 200)), pr_curve(part)
        at = np.searchsorted(band.recall, 0.8)
        assert band.low[at] <= curve.envelope[np.searchsorted(curve.recall, 0.8)] <= band.high[at]
        widths.append(band.high[at] - band.low[at])
    assert widths[1] < widths[0] / 2


def test_a_few_overlapping_neighbours_are_independent():
    x = np.arange(2200) % 3 * 200
    x[40::88] = x[39::88]
    dependence = dependence_of(lone_objects([True] * 2200, x=x))
    assert (dependence.linked, dependence.pairs) == (25, 2199)
    assert dependence.mean_run == pytest.approx(1.01, abs=0.005)
    assert not dependence.dependent


def test_unrelated_photos_of_centred_objects_are_independent():
    rng = np.random.default_rng(0)
    side = rng.uniform(100, 400, (300, 2))
    labels = Labels.of(image=np.arange(300), class_=0, box=np.c_[240 - side / 2, side])
    dependence = dependence_of(dataset_of(labels, Predictions.empty()))
    assert dependence.share > 0.3
    assert not dependence.dependent


def test_clips_are_found_from_an_attribute_from_names_or_from_the_labels():
    unnamed, named = Footage(30, 12).film(0), Footage(30, 12, clips_named=True).film(0)
    paths = [f"cam{key // 12}_{key % 12}.jpg" for key in range(360)]
    for dataset, name in (
        (named, "clip"),
        (replace(unnamed, images=Images.of(paths)), "clip"),
        (unnamed, "block"),
    ):
        dependence = dependence_of(dataset)
        assert (dependence.unit_name, dependence.mean_run) == (name, 12)
        assert not np.ptp(dependence.unit.reshape(30, 12), axis=1).any()
        assert dependence.units == 30 or (name == "block" and dependence.units >= 10)
    assert not dependence_of(named, resample="image").dependent


def test_too_few_clips_are_cut_into_blocks_even_if_their_targets_move():
    dataset = with_attributes(lone_objects([True] * 90), clip=[key // 30 for key in range(90)])
    dependence = dependence_of(dataset)
    assert (dependence.linked, dependence.unit_name) == (0, "block")
    clips_of_each = [set(np.flatnonzero(dependence.unit == unit) // 30) for unit in range(12)]
    assert [len(clips) for clips in clips_of_each] == [1] * dependence.units


def test_a_track_links_frames_whose_boxes_do_not_overlap():
    tracks = objects([{"track": key // 10} for key in range(200)], 200)
    dependence = dependence_of(with_labels(lone_objects([True] * 200), attributes=tracks))
    assert (dependence.mean_run, dependence.dependent) == (10, True)


def test_one_long_shot_is_cut_into_blocks_and_says_so():
    dependence = dependence_of(Footage(1, 200).film(0))
    assert (dependence.units, dependence.effective_frames) == (10, 1)
    assert "not for other scenes" in dependence.describe()


@pytest.mark.parametrize(
    "footage", [Footage(80, classes=2), Footage(30, 5, clips_named=True)], ids=["images", "clips"]
)
def test_intervals_hold_the_truth_92_to_98_times_in_100(footage):
    shares = coverage(footage, sets=400, resamples=128, population=30_000)
    for name in ("recall", "precision", "AP", "AP difference", "recall difference"):
        assert 0.92 <= shares[name] <= 0.98, name
    if footage.frames > 1:
        assert 0.92 <= shares["recall, no bootstrap"] <= 0.98
        assert shares["recall, as if independent"] < 0.8
