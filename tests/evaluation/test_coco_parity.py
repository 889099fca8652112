import contextlib
import io
from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from detaudit.boxes.tables import LabelKind
from detaudit.evaluation.result import METRIC_NAMES, evaluate
from detaudit.evaluation.settings import Settings
from tests.scenes import random_scene


def run_pycocotools(dataset, **parameters):
    labels, predictions = dataset.label_set().labels, dataset.run().predictions
    ids = [source_id or key + 1 for key, source_id in enumerate(dataset.images.source_id)]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": id_} for id_ in ids],
        "categories": [{"id": key} for key in range(len(dataset.classes))],
        "annotations": [
            {
                "id": row + 1,
                "image_id": ids[labels.image[row]],
                "category_id": int(labels.class_[row]),
                "bbox": labels.box[row].tolist(),
                "area": labels.area[row],
                "iscrowd": int(labels.kind[row] == LabelKind.REGION),
            }
            for row in range(len(labels))
        ],
    }
    results = [
        {"image_id": ids[image], "category_id": int(class_), "bbox": box.tolist(), "score": score}
        for image, class_, box, score in zip(*predictions.columns().values(), strict=True)
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        peer = COCOeval(truth, truth.loadRes(results), "bbox")
        vars(peer.params).update(parameters)
        peer.evaluate()
        peer.accumulate()
        peer.summarize()
    return peer


def assert_same_figures(dataset):
    ours = evaluate(dataset, Settings(protocol="coco")).metrics
    for name, theirs in zip(METRIC_NAMES, run_pycocotools(dataset).stats, strict=False):
        assert ours[name] == (None if theirs == -1 else pytest.approx(theirs, abs=1e-12)), name


@pytest.mark.parametrize("seed", range(60))
def test_all_twelve_figures(seed):
    assert_same_figures(random_scene(seed, labels=3 + seed))


@pytest.mark.parametrize("seed", range(4))
def test_beyond_the_cap(seed):
    assert_same_figures(random_scene(seed, images=3, classes=2, labels=120, predictions=400))


@pytest.mark.parametrize("seed", range(5))
def test_ties_go_by_the_sources_image_id(seed):
    dataset = random_scene(seed)
    ids = tuple((1 + np.random.default_rng(seed).permutation(len(dataset.images))).tolist())
    assert_same_figures(replace(dataset, images=replace(dataset.images, source_id=ids)))


@pytest.mark.parametrize("seed", range(5))
def test_inverted_boxes(seed):
    dataset = random_scene(seed)
    dataset.run().predictions.box[::7, 2] *= -1
    assert_same_figures(dataset)


@pytest.mark.parametrize("match_iou", [0.01, 0.1, 1 / 3, 0.5, 0.62, 1.0])
@pytest.mark.parametrize("seed", range(4))
def test_any_match_iou(seed, match_iou):
    dataset = random_scene(seed)
    precision = run_pycocotools(dataset, iouThrs=np.array([match_iou])).eval["precision"]
    theirs = precision[0, :, :, 0, -1]
    ours = evaluate(dataset, Settings(protocol="coco", match_iou=match_iou)).ap_at_match_iou
    assert ours == pytest.approx(theirs[theirs > -1].mean(), abs=1e-12)
