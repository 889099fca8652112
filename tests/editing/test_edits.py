from dataclasses import replace

import numpy as np
import pytest

from detaudit import InputError, Project, Settings
from detaudit.editing.class_edits import create_class, merge_classes
from detaudit.editing.geometry import WHOLE_BOX, dragged, edges_near
from detaudit.editing.label_edits import add_labels, change_labels, delete_labels
from detaudit.editing.review_edits import judge
from detaudit.editing.set_edits import remove_run
from detaudit.editing.snapshot import Decision, ErrorKey, Verdict
from detaudit.evaluation.result import evaluate
from tests.editing.random_edits import contents, random_edit, random_step
from tests.scenes import one_image, random_scene


@pytest.mark.parametrize("seed", range(12))
def test_incremental_figures_equal_a_fresh_evaluation(seed):
    rng, project = np.random.default_rng(seed), Project(random_scene(seed, classes=4))
    settings = Settings(("full", "coco", "voc")[seed % 3], 0.4, nms_iou=(None, 0.6)[seed % 2])
    for _ in range(40):
        random_step(project, rng)
        if rng.random() < 0.2:
            continue  # several edits between two looks
        kept, fresh = project.evaluate(settings), evaluate(project.dataset, settings)
        assert (kept.counts, kept.score) == (fresh.counts, fresh.score)
        assert (kept.match.partner == fresh.match.partner).all()
        assert (kept.label_outcome == fresh.label_outcome).all()
        if rng.random() < 0.7:
            assert kept.metrics == fresh.metrics


def test_an_edit_rematches_only_its_image():
    project = Project(random_scene(0))
    assert project.evaluate().metrics
    project.apply(delete_labels(project.dataset.label_set(), 3))
    result = project.evaluate()
    assert result.metrics
    assert "overlaps" not in vars(result.match.matcher)


@pytest.mark.parametrize("seed", range(5))
def test_undoing_everything_gives_back_the_import(seed):
    rng, project = np.random.default_rng(seed), Project(random_scene(seed))
    states = [contents(project.snapshot)]
    for _ in range(25):
        project.apply(random_edit(project, rng))
        states.append(contents(project.snapshot))
    assert contents(project.snapshot_before()) == states[0]
    for state in states[-2::-1]:
        project.undo()
        assert contents(project.snapshot) == state
    for state in states[1:]:
        project.redo()
        assert contents(project.snapshot) == state


def test_restoring_the_imported_labels_is_an_edit_like_any_other():
    project = Project(random_scene(1))
    imported = project.evaluate().metrics
    project.apply(delete_labels(project.dataset.label_set(), range(20)))
    edited = project.evaluate().metrics
    assert project.evaluate_before().metrics == imported != edited

    project.apply(project.restoring_edit())
    assert project.evaluate().metrics == imported
    project.undo()
    assert project.evaluate().metrics == edited


def test_a_deleted_labels_id_is_not_given_out_again():
    project = Project(one_image([[0, 0, 9, 9]], []))
    project.apply(delete_labels(project.dataset.label_set(), 0))
    project.apply(add_labels(project.dataset.label_set(), image=0, class_=0, box=[1, 1, 5, 5]))
    assert project.dataset.label_set().labels.id.tolist() == [1]


def test_a_new_box_drops_the_polygon_and_area_that_described_the_old():
    label_set = one_image([[0, 0, 10, 10]], []).label_set()
    label_set.labels.area[0], label_set.labels.extra[0] = 60, {"segmentation": [[0, 0]], "by": "x"}
    after = change_labels(label_set, 0, box=[0, 0, 20, 20]).changes[0].after
    assert (after.area[0], after.extra[0]) == (400, {"by": "x"})


def test_merging_classes_moves_labels_and_predictions():
    project = Project(one_image([[0, 0, 9, 9]], [[0, 0, 9, 9]], predicted_class=1))
    assert project.evaluate().counts["tp"] == 0
    project.apply(merge_classes(project.dataset, 1, 0))
    assert (project.evaluate().counts["tp"], list(project.dataset.classes.key_of)) == (
        1,
        ["class0"],
    )


def test_ignoring_errors_takes_them_out_of_the_counts():
    project = Project(one_image([[0, 0, 9, 9]], [[50, 0, 9, 9]]))
    keys = [ErrorKey("run", "labels", is_miss, 0) for is_miss in (True, False)]
    project.apply(judge(project.snapshot, keys, Verdict(Decision.IGNORE_REGION)))
    counts = project.evaluate(score=0).counts
    assert (counts["fp"], counts["fn"], counts["ignored"]) == (0, 0, 1)
    project.apply(judge(project.snapshot, keys, Verdict(Decision.MODEL_WRONG)))
    counts = project.evaluate(score=0).counts
    assert (counts["fp"], counts["fn"], len(project.dataset.label_set().labels)) == (1, 1, 1)


@pytest.mark.parametrize(
    "bad",
    [
        lambda dataset: add_labels(dataset.label_set(), image=7, class_=0, box=[0, 0, 1, 1]),
        lambda dataset: change_labels(dataset.label_set(), 0, class_=9),
        lambda dataset: delete_labels(dataset.label_set(), 5),
        lambda dataset: create_class(dataset.classes, "class0"),
        lambda dataset: create_class(dataset.classes, "  "),
    ],
)
def test_an_impossible_edit_changes_nothing(bad):
    project = Project(one_image([[0, 0, 9, 9]], []))
    before = project.snapshot
    with pytest.raises(InputError):
        project.apply(bad(project.dataset))
    assert project.snapshot is before
    assert not project.history


def test_a_removed_runs_name_is_not_given_to_another():
    project = Project(one_image([[0, 0, 9, 9]], [[0, 0, 9, 9]]))
    run = project.dataset.run()
    project.apply(remove_run(project.dataset, "run"))
    project.extend(replace(project.dataset, runs=(run,)))
    project.undo()
    assert [run.name for run in project.dataset.runs] == ["run", "run-2"]


def test_undoing_a_class_that_an_import_has_used_keeps_it():
    project = Project(one_image([[0, 0, 9, 9]], [[0, 0, 9, 9]]))
    project.apply(create_class(project.dataset.classes, "new"))
    run = project.dataset.run()
    later = replace(
        run, name="later", predictions=replace(run.predictions, class_=np.ones(1, np.int32))
    )
    project.extend(replace(project.dataset, runs=(run, later)))
    project.undo()
    assert project.dataset.classes.name[1] == "new"


@pytest.mark.parametrize(
    ("point", "step", "expected"),
    [
        ((30, 30), (5, -100), [15, 0, 40, 40]),
        ((50, 50), (10, 500), [10, 10, 50, 90]),
        ((10, 30), (50, 9), [50, 10, 10, 40]),
    ],
)
def test_dragging_stays_in_the_frame_and_never_inverts(point, step, expected):
    box, frame = np.array([10.0, 10, 40, 40]), np.array([100.0, 100])
    edges = edges_near(box, np.array(point), 3)
    assert (edges is WHOLE_BOX) == (point == (30, 30))
    assert dragged(box, edges, np.array(step), frame).tolist() == expected
