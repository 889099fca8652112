from dataclasses import replace

import numpy as np
import pytest

from detaudit.boxes.dataset import Federation, Run
from detaudit.boxes.overlap import iou
from detaudit.boxes.tables import ANY_CLASS, LabelKind, Labels, Predictions
from detaudit.checks.suspects import KINDS, find_suspects
from detaudit.checks.suspects_rates import calibrate
from detaudit.demo.mistakes import jitter, plant_faults
from detaudit.exceptions import InputError
from tests.scenes import dataset_of, one_image, random_scene

COUNT = 400
EMPTY_SPOT = [500.0, 380, 50, 50]


def truth():
    """Four objects along the top of each of 100 images."""
    row = np.arange(COUNT)
    box = np.column_stack([20 + row % 4 * 150, 30 + row % 7, 40 + row % 30, 50 + row % 11])
    return Labels.of(image=row // 4, class_=row % 3, box=box, id=1000 + row)


def detect(objects, seed=0):
    rng = np.random.default_rng(seed)
    box = jitter(objects.box, 0.5, 0.02, rng)
    return Predictions(objects.image, objects.class_, box, rng.uniform(0.6, 0.99, len(objects)))


def with_sighting(predictions, image=7, class_=1, score=0.95):
    extra = Predictions.of(image=image, class_=class_, box=EMPTY_SPOT, score=score)
    return Predictions.concatenate([predictions, extra])


def with_label_set(dataset, **changes):
    return replace(dataset, label_sets=(replace(dataset.label_set(), **changes),))


@pytest.fixture
def planted():
    frames = np.tile([640.0, 480.0], (COUNT // 4, 1))
    labels, faults = plant_faults(truth(), frames, 3, np.random.default_rng(1))
    return dataset_of(labels, detect(truth())), faults


def test_good_labels_raise_no_suspicion():
    assert len(find_suspects(dataset_of(truth(), detect(truth())))) == 0


def test_each_planted_fault_is_named_once_with_its_fix(planted):
    dataset, faults = planted
    suspects = find_suspects(dataset)
    assert len(suspects) == len(faults)
    assert (np.diff(suspects.suspicion) <= 0).all()
    assert ((suspects.suspicion > 0) & (suspects.suspicion < 1)).all()
    for row in range(len(faults)):
        fits = (suspects.image == faults.image[row]) & (
            iou(suspects.fix_box, faults.box[row]) > 0.8
        )
        (found,) = np.flatnonzero(fits)
        assert suspects.kind[found] == faults.kind[row]
        assert suspects.label_id[found] == faults.label_id[row]
        assert suspects.fix_class[found] == faults.class_[row]
        assert suspects.run[found] == (None if faults.kind[row] == "spurious" else "run")


def test_each_kind_explains_itself(planted):
    dataset, _ = planted
    suspects = find_suspects(dataset)
    expected = {
        "missing": "Nothing is labelled where run sees “{seen}”.",
        "class": "It is labelled “{labelled}”, but run sees “{seen}”.",
        "location": "It is off the box in which run sees “{seen}”: their IoU is 0.",
        "spurious": "It is labelled “{labelled}”, but no run clearly sees an object for it.",
    }
    assert set(suspects.kind) == set(expected) == set(KINDS)
    for row, kind in enumerate(suspects.kind):
        names = {
            "labelled": f"class{suspects.class_[row]}",
            "seen": f"class{suspects.fix_class[row]}",
        }
        assert suspects.explain(row, dataset.classes).startswith(expected[kind].format(**names))


@pytest.mark.parametrize("rescale", [lambda s: 130 * s - 80, lambda s: s**9 / 1000])
def test_the_score_scale_makes_no_difference(planted, rescale):
    dataset, _ = planted
    predictions = dataset.run().predictions
    rescaled = Run("run", replace(predictions, score=rescale(predictions.score)))
    after = find_suspects(replace(dataset, runs=(rescaled,)))
    assert np.array_equal(after.suspicion, find_suspects(dataset).suspicion)


@pytest.mark.parametrize("form", ["raw", "unscored"])
def test_raw_and_unscored_runs_find_the_same_faults(planted, form):
    dataset, faults = planted
    if form == "raw":
        run = Run("run", Predictions.concatenate([detect(truth(), seed) for seed in range(5)]))
    else:
        run = Run("run", replace(dataset.run().predictions, score=np.ones(COUNT)), scored=False)
    suspects = find_suspects(replace(dataset, runs=(run,)))
    assert sorted(zip(suspects.image, suspects.kind, strict=True)) == sorted(
        zip(faults.image, faults.kind, strict=True)
    )


def test_what_runs_agree_on_comes_before_what_one_sees():
    first = with_sighting(with_sighting(detect(truth(), 1), score=0.7), image=9, score=0.999)
    second = with_sighting(detect(truth(), 2), score=0.7)
    runs = Run("first", first), Run("second", replace(second, score=100 * second.score))
    dataset = replace(dataset_of(truth(), first), runs=runs)
    suspects = find_suspects(dataset)
    assert (suspects.image[0], suspects.agreeing[0]) == (7, 2)
    assert "and 1 other run see" in suspects.explain(0, dataset.classes)
    assert find_suspects(dataset, runs=["first"]).image.tolist() == [9, 7]
    assert find_suspects(dataset, runs=["second"]).run.tolist() == ["second"]


def test_an_object_seen_as_two_classes_is_missing_once():
    predictions = with_sighting(with_sighting(detect(truth())), class_=2, score=0.7)
    assert find_suspects(dataset_of(truth(), predictions)).fix_class.tolist() == [1]


def test_a_class_that_the_run_never_finds_is_not_spurious():
    assert len(find_suspects(dataset_of(truth(), detect(truth()[truth().class_ != 2])))) == 0


def test_labels_that_lack_half_the_objects_are_still_completed():
    kept = np.random.default_rng(0).random(COUNT) < 0.5
    suspects = find_suspects(dataset_of(truth()[kept], detect(truth())))
    assert set(suspects.kind) == {"missing"}
    assert len(suspects) == (~kept).sum()


@pytest.mark.parametrize(
    ("kind", "class_", "box"),
    [(LabelKind.REGION, ANY_CLASS, [400, 300, 200, 170]), (LabelKind.IGNORED, 1, EMPTY_SPOT)],
)
def test_what_the_labels_ignore_is_not_suspect(kind, class_, box):
    predictions = with_sighting(detect(truth()))
    assert len(find_suspects(dataset_of(truth(), predictions))) == 1
    ignored = Labels.of(image=[7, 8], class_=class_, box=[box, box], kind=kind, id=[1, 2])
    assert len(find_suspects(dataset_of(Labels.concatenate([ignored, truth()]), predictions))) == 0


def test_images_that_were_not_labelled_are_not_suspect():
    dataset = dataset_of(truth()[truth().image != 7], detect(truth()))
    assert find_suspects(dataset).image.tolist() == [7] * 4
    assert len(find_suspects(with_label_set(dataset, covered=np.arange(100) != 7))) == 0


def test_federated_labels_miss_only_what_they_looked_for():
    predictions = with_sighting(with_sighting(detect(truth()), class_=3), image=9, class_=3)
    federation = Federation(absent=np.array([[9, 3]]), incomplete=np.empty((0, 2), int))
    dataset = with_label_set(dataset_of(truth(), predictions), federation=federation)
    assert find_suspects(dataset).image.tolist() == [9]


def test_another_label_set_can_be_audited(planted):
    dataset, faults = planted
    good = replace(dataset.label_set(), name="good", labels=truth())
    dataset = replace(dataset, label_sets=(good, dataset.label_set()), reference="good")
    assert len(find_suspects(dataset)) == 0
    assert len(find_suspects(dataset, label_set="labels")) == len(faults)


A, B, C = [10, 10, 50, 50], [100, 10, 50, 50], [200, 10, 50, 50]


@pytest.mark.parametrize(
    ("labels", "predictions", "label_class", "kinds"),
    [
        ([A, B], [C, A, B], 0, ["missing"]),
        ([A, B, C], [A, B], 0, ["spurious"]),
        ([A, B, [222, 10, 50, 50]], [C, A, B], 0, ["location"]),
        ([A, B, C], [C, A, B], [0, 0, 1], ["class"]),
        ([A, B, B], [A, B], 0, ["spurious"]),
        ([A, [0, 0, 0, 0], [np.nan] * 4], [A, [5, 5, -3, 9], [np.inf] * 4], 0, []),
        ([A, B], [], 0, []),
        ([], [], 0, []),
    ],
)
def test_a_handful_of_boxes(labels, predictions, label_class, kinds):
    dataset = one_image(labels, predictions, label_class=label_class)
    assert find_suspects(dataset).kind.tolist() == kinds


@pytest.mark.parametrize("seed", range(8))
def test_tangled_scenes_list_no_label_twice(seed):
    dataset = random_scene(seed)
    other = replace(random_scene(seed + 100).run(), name="other")
    suspects = find_suspects(replace(dataset, runs=(dataset.run(), other)))
    ids = suspects.label_id[suspects.kind != "missing"]
    assert len(set(ids)) == len(ids)
    assert dataset.label_set().labels.is_object[ids].all()
    assert np.isfinite(suspects.suspicion).all()


def test_runs_must_exist():
    dataset = one_image([A], [A])
    with pytest.raises(InputError, match="no run named 'other'"):
        find_suspects(dataset, runs=["other"])
    with pytest.raises(InputError, match="--pred"):
        find_suspects(replace(dataset, runs=()))


def test_calibration_recovers_the_hit_rate():
    chance = np.linspace(0.95, 0.05, 20_000)
    hit = np.random.default_rng(0).random(len(chance)) < chance
    confidence = calibrate(np.exp(9 * chance), hit, telling=chance > 0, labels=hit.sum())
    assert np.abs(confidence - chance).mean() < 0.02
    assert (np.diff(confidence) < 0).all()
