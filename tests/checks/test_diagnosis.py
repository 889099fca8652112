from dataclasses import replace

import numpy as np
import pytest

from detaudit import InputError, Project, load
from detaudit.boxes.dataset import Classes, Run
from detaudit.boxes.tables import Labels, Predictions
from tests.benchmarks.diagnosis import real_sets
from tests.checks import misreadings
from tests.checks.misreadings import BOX_MISTAKES, miswritten, table_of, with_columns
from tests.checks.sound_sets import clipped, sound_set
from tests.scenes import dataset_of, one_image, random_scene

SOUND, PICTURED = sound_set(), sound_set(16, pictures=True)
SIDES = ("labels", "run")


def suggestion(dataset, *, pictures=False):
    return Project(dataset).diagnose(pictures=pictures, ap=False)[0].suggestion


def repaired(dataset):
    project = Project(dataset)
    project.screen(repair=True)
    return project.dataset


def assert_same_boxes(found, true):
    for side in SIDES[: 1 + len(true.runs)]:
        ours, theirs = table_of(found, side), table_of(true, side)
        np.testing.assert_allclose(ours.box, theirs.box, atol=0.81)  # 0..1000 is rounded
        assert (ours.image == theirs.image).all() and (ours.class_ == theirs.class_).all()


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("mistake", BOX_MISTAKES)
def test_each_mistake_is_undone_on_the_side_that_made_it(mistake, side):
    # Only the pictures tell which of two mirror images is the right way up.
    true = PICTURED if mistake == "y flipped" else sound_set(80)
    assert_same_boxes(repaired(miswritten(true, side, mistake)), true)


@pytest.mark.parametrize("mistake", ["xyxy", "cxcywh", "xyxy in 0..1", "letterboxed to 640"])
def test_a_mistake_in_some_files_is_undone_in_those_only(mistake):
    some = np.arange(1, 40, 3)
    wrong = miswritten(SOUND, "run", mistake, some)
    assert suggestion(wrong).images.tolist() == some.tolist()
    assert suggestion(wrong).options is None
    assert_same_boxes(repaired(wrong), SOUND)


def test_three_bad_files_among_ten_are_at_least_a_doubt():
    true, some = sound_set(10, per_image=1, noise=0.06), [2, 5, 8]
    wrong = miswritten(true, "run", "percent", some)
    assert_same_boxes(suggestion(wrong).applied_to(wrong), true)


def test_a_few_bad_files_among_many_are_found():
    true = sound_set(2000)
    wrong = miswritten(true, "labels", "xyxy in 0..1", [7, 800, 801, 1500, 1999])
    assert_same_boxes(repaired(wrong), true)


@pytest.mark.parametrize("mistake", ["xyxy", "cxcywh", "xywh in 0..1", "cxcywh in 0..1"])
def test_two_sets_that_are_wrong_alike_are_betrayed_by_the_frame(mistake):
    wrong = miswritten(miswritten(SOUND, "labels", mistake), "run", mistake)
    assert [subject.name for subject in suggestion(wrong).subjects] == ["labels", "run"]
    assert_same_boxes(repaired(wrong), SOUND)


def test_several_different_faults_are_undone_in_turn():
    wrong = miswritten(miswritten(SOUND, "labels", "xyxy"), "run", "cxcywh in 0..1")
    assert_same_boxes(repaired(misreadings.with_classes(wrong, "run", [1, 0, 3, 2])), SOUND)


@pytest.mark.parametrize("mistake", ["xyxy", "cxcywh", "xyxy in 0..1", "x and y swapped"])
def test_labels_alone_are_judged_by_their_frames(mistake):
    alone = replace(SOUND, runs=())
    assert_same_boxes(repaired(miswritten(alone, "labels", mistake)), alone)


def test_a_scale_needs_pictures_or_a_second_set_to_be_more_than_a_doubt():
    doubt = suggestion(miswritten(replace(SOUND, runs=()), "labels", "percent"))
    assert "percent" in doubt.title and not doubt.is_sure
    assert suggestion(miswritten(replace(PICTURED, runs=()), "labels", "percent")).is_sure


@pytest.mark.parametrize("side", [100, 640, 1000])
@pytest.mark.parametrize("step", [(10, 0), (10, 10), (50, 0), (100, 0), (100, 100), (0, 60)])
def test_boxes_laid_out_by_hand_are_taken_as_they_are(step, side):
    box = np.hstack([np.outer(np.arange(1, 8), step) + 0.0, np.full((7, 2), 20)])
    box = box[(box[:, :2] + 20 <= side).all(axis=1)]
    columns = {"image": np.repeat(range(30), len(box)), "class_": 0, "box": np.tile(box, (30, 1))}
    dataset = dataset_of(Labels.of(**columns), Predictions.of(**columns), images=30)
    dataset = replace(dataset, images=replace(dataset.images, frame=np.full((30, 2), 1.0 * side)))
    assert Project(dataset).screen() == Project(replace(dataset, runs=())).screen() == []


def test_pictures_expose_what_the_boxes_cannot():
    alone = replace(PICTURED, runs=())
    flipped = miswritten(alone, "labels", "y flipped")
    assert suggestion(flipped) is None
    assert_same_boxes(suggestion(flipped, pictures=True).applied_to(flipped), alone)
    assert suggestion(alone, pictures=True) is None


def test_a_side_that_cannot_be_told_is_said_to_be_open():
    rival = suggestion(miswritten(SOUND, "labels", "y flipped"))
    assert rival.subjects[0].name == "run" and rival.other_side.name == "labels"
    assert "would look the same" in rival.claim


def test_the_input_size_is_recovered():
    table = table_of(SOUND, "run")
    box = misreadings.fractions(table.box, SOUND.images.frame[table.image]) * [960, 544, 960, 544]
    assert "stretched to 960 × 544" in suggestion(with_columns(SOUND, "run", box=box)).title


@pytest.mark.parametrize("orientation", [3, 6, 8])
@pytest.mark.parametrize("side", SIDES)
def test_boxes_drawn_before_exif_turned_the_picture(side, orientation):
    turned = np.arange(0, 16, 4)
    true = misreadings.stored_turned(PICTURED, turned, orientation)
    assert suggestion(true, pictures=True) is None
    wrong = misreadings.drawn_as_stored(true, side, turned, orientation)
    assert "EXIF" in suggestion(wrong).title
    assert_same_boxes(repaired(wrong), true)


def test_a_size_declared_before_turning_is_corrected_with_the_boxes():
    turned = np.arange(0, 16, 2)
    true = replace(misreadings.stored_turned(PICTURED, turned), runs=())
    wrong, frame = misreadings.drawn_as_stored(true, "labels", turned), true.images.frame.copy()
    frame[turned] = frame[turned, ::-1]
    wrong = replace(wrong, images=replace(wrong.images, frame=frame))
    mended = suggestion(wrong, pictures=True).applied_to(wrong)
    assert_same_boxes(mended, true)
    assert (mended.images.frame == true.images.frame).all()


@pytest.mark.parametrize(
    ("written_as", "shown"), [([1, 2, 3, 0], "rotated by one"), ([0, 3, 2, 1], "fox → cat")]
)
def test_class_ids_are_found_from_boxes_that_coincide(written_as, shown):
    wrong = misreadings.with_classes(SOUND, "run", written_as)
    assert shown in suggestion(wrong).title
    assert_same_boxes(repaired(wrong), SOUND)


def test_class_ids_counted_from_another_start():
    true = replace(SOUND, classes=Classes.of([*SOUND.classes.name, "5"], source_id=range(1, 6)))
    assert "one too high" in suggestion(misreadings.with_classes(true, "run", [1, 2, 3, 4])).title


def slow_video(lag=0.0, frames=120):
    """Objects drift by two pixels a frame. The model sees them where they were `lag` frames ago."""
    image, start = np.repeat(np.arange(frames), 3), np.tile([20, 90, 170], frames)
    box = np.column_stack([start + 2.0 * image, 1.7 * start, np.tile([60, 110], (len(image), 1))])
    found = box + np.random.default_rng(0).normal(0, 2, box.shape) - [2 * lag, 0, 0, 0]
    labels = Labels.of(image=image, class_=0, box=box)
    return dataset_of(labels, Predictions.of(image=image, class_=0, box=found), images=frames)


def test_the_ends_of_a_slow_video_show_that_it_is_one_frame_off():
    true = slow_video(lag=-0.5)
    wrong = misreadings.with_images(true, "run", np.roll(np.arange(120), -1))
    doubt = suggestion(wrong)
    assert doubt.title == "1 place too high" and not doubt.is_sure
    assert_same_boxes(doubt.applied_to(wrong), true)


def test_a_tracker_that_misses_the_first_frame_is_not_a_frame_off():
    true = slow_video(lag=0.5)
    late = replace(true.run(), predictions=table_of(true, "run")[3:])
    assert suggestion(replace(true, runs=(late,))) is None


def test_edges_that_stop_two_pixels_short_are_a_doubt():
    alone = replace(sound_set(80), runs=())
    labels = table_of(alone, "labels")
    frame, corners = alone.images.frame[labels.image], misreadings.corners(labels.box)
    low = corners[:, :2].clip(1)
    high = np.minimum(corners[:, 2:], frame - (np.arange(len(low)) % 3 > 0)[:, None])
    from_one = with_columns(alone, "labels", box=np.hstack([low, high - low]))
    assert suggestion(from_one) is None
    doubt = suggestion(miswritten(from_one, "labels", "one pixel off"))
    assert doubt.reading.origin == 1 and not doubt.is_sure


def test_a_run_that_starts_at_one_is_a_doubt_only_beside_labels_that_start_at_zero():
    def inside_last_pixel(dataset, side):
        table = table_of(dataset, side)
        frame = dataset.images.frame[table.image]
        return with_columns(dataset, side, box=clipped(table.box, frame - 1))

    sound = inside_last_pixel(inside_last_pixel(sound_set(80, noise=0.08), "run"), "labels")
    wrong = miswritten(sound, "run", "one pixel off")
    doubt = suggestion(wrong)
    assert doubt.reading.origin == 1 and doubt.subjects[0].is_run and not doubt.is_sure
    assert suggestion(miswritten(wrong, "labels", "one pixel off")) is None


def test_a_shifted_model_in_a_real_crowd_is_not_misread_in_some_files(shared_data):
    folder = shared_data / "sets" / "txl-pbc-test"
    crowded = load(folder / "data.yaml", folder / "predictions.json").dataset
    box = table_of(crowded, "run").box
    for shift in ([0.3, -0.3], [-0.25, 0.25], [0.28, -0.2], [-0.2, 0.3]):
        moved = box + np.hstack([shift * box[:, 2:], np.zeros((len(box), 2))])
        doubt = suggestion(with_columns(crowded, "run", box=moved))
        assert doubt is None or not doubt.is_sure


@pytest.mark.parametrize("step", [1, -1, 13])
def test_image_ids_counted_from_another_start(step):
    wrong = misreadings.with_images(SOUND, "run", np.roll(np.arange(40), -step))
    assert suggestion(wrong).code == "image_ids"
    assert_same_boxes(repaired(wrong), SOUND)


def test_pictures_tell_that_it_is_the_labels_that_are_on_the_wrong_images():
    wrong = misreadings.with_images(PICTURED, "labels", np.roll(np.arange(16), 4))
    assert_same_boxes(repaired(wrong), PICTURED)


def weak_models(dataset, rng):
    labels = dataset.label_set().labels
    box, count = labels.box, len(labels)
    size, frame = np.tile(box[:, 2:], 2), dataset.images.frame[labels.image]
    random_size = rng.random((count, 2)) * frame / 2
    boxes = {
        "jittery": np.abs(box + rng.normal(0, 0.4, box.shape) * size),
        "shifted by a fifth": box + size * [0.2, 0.2, 0, 0],
        "shifted off": box + size * [1.2, 1.2, 0, 0],
        "shifted by pixels": box + np.array([8, 8, 0, 0]),
        "too large": box * [1, 1, 1.6, 1.6],
        "too small": box + size * [0.25, 0.25, -0.5, -0.5],
        "random": np.hstack([rng.random((count, 2)) * (frame - random_size), random_size]),
        "random and overhanging": np.hstack([rng.random((count, 2)) * frame, random_size]),
        "constant": np.tile([10, 10, 50, 50], (count, 1)),
        "right half the time": np.where(labels.image[:, None] % 2, box, rng.permutation(box)),
    }
    classes = {
        "random classes": rng.integers(0, 4, count),
        "one class": 0,
        "two classes confused": np.maximum(labels.class_, 1),
        "other classes": labels.class_ + 4,
    }
    columns = {"image": labels.image, "class_": labels.class_, "box": box}
    changes = {name: {"box": each} for name, each in boxes.items()}
    changes |= {name: {"class_": each} for name, each in classes.items()}
    known = Classes.of([*dataset.classes.name, "car", "bus", "van", "tram"])
    for name, change in changes.items():
        run = Run(name, Predictions.of(**columns | change, score=rng.random(count)))
        yield replace(dataset, classes=known, runs=(run,))


@pytest.mark.parametrize("images", [1, 4, 60])
def test_a_weak_model_is_never_refused_or_repaired(images):
    for dataset in weak_models(sound_set(images, seed=images), np.random.default_rng(images)):
        project = Project(dataset)
        project.screen()
        project.screen(repair=True)
        assert not project.history, dataset.run().name


@pytest.mark.parametrize("grown", [1.4, 1.5, 1.7])
def test_large_boxes_that_are_too_large_are_not_corners(grown):
    rng = np.random.default_rng(1)
    box = np.hstack([rng.uniform(70, 150, (8, 2)), rng.uniform(280, 330, (8, 2))])
    labels = Labels.of(image=np.arange(8), class_=0, box=box)
    found = Predictions.of(image=np.arange(8), class_=0, box=box * [1, 1, grown, grown])
    project = Project(dataset_of(labels, found))
    project.screen(repair=True)
    assert not project.history


@pytest.mark.parametrize("seed", range(6))
def test_a_shift_of_half_a_typical_box_is_told_from_centres(seed):
    rng = np.random.default_rng(seed)
    box = np.hstack([rng.uniform(0, 400, (30, 2)), rng.uniform(20, 40, (30, 2))])
    columns = {"image": np.arange(30) // 3, "class_": 0, "box": box}
    true = dataset_of(Labels.of(**columns), Predictions.of(**columns))
    Project(with_columns(true, "run", box=box + np.array([15, 15, 0, 0]))).screen()
    with pytest.raises(InputError, match="cxcywh"):
        Project(miswritten(true, "run", "cxcywh")).screen()


@pytest.mark.parametrize(
    "dataset",
    [
        one_image([[10, 10, 20, 20]], [[20, 20, 20, 20]]),
        one_image([[0, 0, 100, 100]], [[0, 0, 50, 50]]),
        one_image([[0, 0, 1, 1]], [[0, 0, 1, 1]]),
        one_image([[10, 10, 20, 20]], []),
        one_image([], [[10, 10, 20, 20]]),
        one_image([[np.nan, 0, 5, 5], [1e308, 0, 1e150, 5]], [[0, -np.inf, 5, np.inf]]),
        dataset_of(Labels.empty(), Predictions.empty()),
        random_scene(3),
    ],
)
def test_a_handful_of_boxes_is_taken_as_it_is(dataset):
    project = Project(dataset)
    project.screen()
    project.screen(repair=True)
    assert not project.history
    assert not any(each.suggestion and each.suggestion.is_sure for each in project.diagnose())
    assert all(finding.count for finding in project.check())


@pytest.mark.parametrize("mistake", ["xyxy", "cxcywh", "xywh in 0..1"])
@pytest.mark.parametrize("boxes", [1, 2, 5])
def test_even_a_tiny_misread_run_is_never_a_quiet_zero(mistake, boxes):
    true = sound_set(1, per_image=boxes, noise=0.02, seed=5)
    assert suggestion(miswritten(true, "run", mistake)).options.startswith("--pred-box")


@pytest.mark.parametrize("images", [1, 12])
def test_some_inverted_corners_are_no_sign_of_another_convention(images):
    box = np.tile([[20, 30, 40, 50], [90, 80, -40, -50], [15, 60, 30, 30.0]], (images, 1))
    labels = Labels.of(image=np.arange(len(box)), class_=0, box=box)
    project = Project(with_columns(dataset_of(labels, Predictions.empty()), "labels", "xyxy"))
    note = project.screen(repair=True)[-1]
    assert "inverted" in note and not project.history


def test_sizes_where_corners_belong():
    alone = replace(SOUND, runs=())
    x, y, w, h = table_of(alone, "labels").box.T
    wrong = with_columns(alone, "labels", "xyxy", box=np.column_stack([x, y, w - x, h - y]))
    assert_same_boxes(repaired(wrong), alone)


def test_fractions_without_picture_sizes_ask_for_the_pictures():
    wrong = miswritten(SOUND, "run", "xywh in 0..1")
    wrong = replace(wrong, images=replace(wrong.images, frame=0 * wrong.images.frame))
    for repair in (False, True):
        with pytest.raises(InputError, match="--images"):
            Project(wrong).screen(repair=repair)


def test_only_what_is_new_is_screened():
    wrong = miswritten(SOUND, "run", "xyxy")
    both = replace(wrong, runs=(*wrong.runs, replace(SOUND.run(), name="new")))
    assert Project(both).screen(since=wrong) == []
    with pytest.raises(InputError, match="--pred-box xyxy"):
        Project(both).screen(since=replace(wrong, runs=()))


def test_a_harmless_fault_in_the_labels_hides_no_fault_in_a_later_run():
    wrong = miswritten(sound_set(80), "labels", "one pixel off")
    second = replace(miswritten(wrong, "run", "xyxy").run(), name="second")
    assert len(Project(wrong).screen()) == 1
    with pytest.raises(InputError, match="second"):
        Project(replace(wrong, runs=(*wrong.runs, second))).screen()


def test_a_second_label_set_is_diagnosed_against_the_reference():
    second = replace(miswritten(SOUND, "labels", "cxcywh").label_set(), name="second")
    with pytest.raises(InputError, match=r"second.*--gt-box cxcywh"):
        Project(replace(SOUND, label_sets=(*SOUND.label_sets, second), runs=())).screen()


def test_a_clean_set_has_no_picture_decoded(monkeypatch):
    monkeypatch.setattr("detaudit.images.pixels.read_pixels", pytest.fail)
    assert Project(PICTURED).screen() == []


def test_each_rival_comes_with_its_evidence_and_ap():
    diagnosis = Project(miswritten(SOUND, "run", "xyxy")).diagnose()[0]
    best, *others = diagnosis.rivals
    assert best.metrics["AP"] == pytest.approx(Project(SOUND).evaluate().metrics["AP"])
    assert others and all(each.metrics["AP"] < 0.1 for each in (diagnosis, *others))
    assert "lie on a label" in best.evidence[0]


def test_a_repair_is_stored_and_can_be_undone_after_reopening(tmp_path):
    wrong = miswritten(miswritten(SOUND, "labels", "xyxy"), "run", "percent")
    with Project(wrong) as project:
        project.save_as(tmp_path / "p.detaudit")
        project.screen(repair=True)
    with Project.open(tmp_path / "p.detaudit") as project:
        assert_same_boxes(project.dataset, SOUND)
        assert (project.dataset.label_set().labels.area == SOUND.label_set().labels.area).all()
        while project.undo():
            pass
        assert (table_of(project.dataset, "run").box == table_of(wrong, "run").box).all()
        assert project.dataset.label_set().source["convention"] == "xywh"


def test_real_sets_are_left_alone_and_their_corners_are_found(shared_data):
    for name, dataset in real_sets(shared_data / "sets"):
        assert suggestion(dataset) is None, name
        assert suggestion(miswritten(dataset, "run", "xyxy")).options == "--pred-box xyxy", name
