from dataclasses import replace

import numpy as np
import pytest

import detaudit
from detaudit.analysis.score_curves import log_average_miss_rate
from detaudit.api.project import Project
from detaudit.boxes.dataset import Federation
from detaudit.boxes.tables import LabelKind, Labels, Predictions
from detaudit.evaluation.protocols import PROTOCOLS
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from tests.analysis.samples import lone_objects
from tests.scenes import dataset_of, one_image, random_scene

BOX = [0, 0, 10, 10]


def counts(dataset, protocol):
    result = evaluate(dataset, Settings(protocol, score=0))
    return tuple(result.counts[name] for name in ("tp", "fp", "fn"))


@pytest.mark.parametrize(
    ("found", "old", "current", "coco"),
    [(10, 0.995, 0.995, 1.0), (5, 0.75, 0.495, 0.505), (1, 0.55, 0.095, 0.109)],
)
def test_precision_one_up_to_some_recall(found, old, current, coco):
    figures = {
        one.name: one.AP50 for one in Project(lone_objects(np.arange(10) < found)).protocols()
    }
    names = "ultralytics-old", "ultralytics", "coco"
    assert [figures[name] for name in names] == pytest.approx([old, current, coco], abs=5e-4)


@pytest.mark.parametrize(
    ("protocol", "hits"), [("coco", 2), ("ultralytics", 2), ("voc", 1), ("ultralytics-old", 1)]
)
def test_only_some_protocols_try_the_second_best_label(protocol, hits):
    dataset = one_image([[0, 0, 100, 100], [20, 0, 100, 100]], [[0, 0, 100, 100], [5, 0, 100, 100]])
    assert counts(dataset, protocol)[0] == hits


@pytest.mark.parametrize(("protocol", "alarms"), [("voc", 0), ("lvis", 2), ("ultralytics", 3)])
def test_what_an_ignored_label_absorbs(protocol, alarms):
    assert counts(one_image([BOX], [BOX] * 3, kind=LabelKind.IGNORED), protocol) == (0, alarms, 0)


def test_lvis_scores_only_what_was_looked_for():
    labels = Labels.of(image=[0, 3], class_=0, box=[BOX, BOX])
    run = Predictions.of(image=[0, 0, 1, 2], class_=0, box=[BOX, [50, 0, 9, 9], BOX, BOX])
    dataset = dataset_of(labels, run)
    federation = Federation(absent=np.array([[1, 0]]), incomplete=np.array([[0, 0]]))
    dataset = replace(dataset, label_sets=(replace(dataset.label_set(), federation=federation),))
    assert counts(dataset, "lvis") == (1, 1, 1)
    assert counts(dataset, "coco") == (1, 3, 1)


def test_lvis_keeps_300_predictions_of_all_classes_and_drops_empty_boxes():
    boxes, classes = [[step * 20, 0, 10, 10] for step in range(320)], np.arange(320) % 4
    dataset = one_image(boxes, boxes, label_class=classes, predicted_class=classes)
    assert (counts(dataset, "lvis"), counts(dataset, "coco")) == ((300, 0, 20), (320, 0, 0))
    flat = [50, 0, 10, 0]
    assert counts(one_image([BOX, flat], [BOX, flat]), "lvis") == (1, 0, 0)


@pytest.mark.parametrize("target", PROTOCOLS)
def test_the_steps_end_at_the_other_protocols_figure(target):
    project = Project(random_scene(5, images=3, predictions=900))
    start, *steps = project.protocol_gap(target)
    gap = project.evaluate(protocol=target).metrics["AP"] - start.figures.AP
    assert project.evaluate().metrics["AP"] == start.figures.AP
    assert sum(step.changes[0] for step in steps) == pytest.approx(gap, abs=1e-12)


def test_padillas_published_figures(shared_data):
    folder = shared_data / "sets" / "padilla-7-images"
    paths = {"gt": folder / "groundtruths", "pred": folder / "detections"}
    project = detaudit.load(**paths, gt_box="xywh", pred_box="xywh")
    figures = {one.name: one.AP_at_match_iou for one in project.protocols(match_iou=0.3)}
    assert (figures["voc"], figures["voc07"]) == pytest.approx((0.245687, 0.268398), abs=1e-6)
    steps = {step.figures.name: step.figures for step in project.protocol_gap("voc", match_iou=0.3)}
    assert steps["Matching rule"].AP_at_match_iou == pytest.approx(0.225397, abs=1e-6)


def test_the_figure_that_ultralytics_published_for_txl_pbc(shared_data):
    folder = shared_data / "sets" / "txl-pbc-test"
    project = detaudit.load(gt=folder / "data.yaml", pred=folder / "predictions.json")
    per_class = project.evaluate(protocol="ultralytics-old").match.average_precision
    assert per_class.tolist() == pytest.approx([0.962, 0.991, 0.966], abs=5e-4)
    steps = project.protocol_gap("ultralytics-old")
    assert pytest.approx(0.973, abs=5e-4) == steps[-1].figures.AP50
    telling = {step.figures.name for step in steps[1:] if step.changes[1] > 0.005}
    assert telling == {"Interpolation", "Repeated labels"}


@pytest.mark.parametrize(
    ("model", "published"),
    [
        ("MLPD", [7.58, 7.95, 6.95]),
        ("MBNet", [8.13, 8.28, 7.86]),
        ("MSDS-RCNN", [11.34, 10.53, 12.94]),
    ],
)
def test_kaists_published_miss_rates(shared_data, model, published):
    folder = shared_data / "sets" / "kaist-pedestrian-3-models"
    run = folder / "predictions" / f"{model}_result.txt"
    project = detaudit.load(gt=folder / "KAIST_annotation.json", pred=run)
    reasonable = project.ignoring("height<55 | occlusion=2 | edge<5")
    slices = "all", "image~set06,set07,set08", "image~set09,set10,set11"
    rates = [100 * log_average_miss_rate(reasonable.slice(text)) for text in slices]
    assert rates == pytest.approx(published, abs=0.005)
