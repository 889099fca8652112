"""Other people's files, as they were published."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from detaudit.formats.dropped import sort_dropped
from detaudit.formats.export import EXPORT_FORMATS, export_labels
from detaudit.formats.reading import read_sources
from tests.formats.samples import read, rows

# Where a sample's own count of images, boxes and classes takes in something else.
RECOUNTED = {
    "crowdhuman/one-record": (1, 7, 1),  # `mask` is an ignore region, not a class
    "cvat-images/2label": (4, 23, 5),  # with polygons and ellipses, as in its COCO export
    "cvat-video/datumaro": (4, 1, 1),  # with the empty frame, without boxes marked outside
    "cvat-video/traffic": (221, 1740, 2),  # without boxes marked outside
    "exif/landscape": (9, 0, 0),
    "labelme/all-shape-types": (1, 5, 4),  # with a circle, a polygon and a mask
    "mot/mot16-11": (900, 10076, 2),  # distractors are ignored pedestrians
    "mot/x-anylabeling": (249, 3408, 1),  # the detections' -1 is not a class
    "openimages-csv/six-columns": (3520, 36191, 497),  # the last row has no box
    "via/via2": (4, 40, 6),  # with polygons, a circle and an ellipse
}
VOC = "voc2012-100-many-formats"
ORIGINALS = [
    ("txl-pbc-test", "data.yaml", "predictions.json", 0),
    ("coco128-yolov5s", "config.yaml", "yolov5s_predictions.json", 0),
    (
        "coco-val2014-100-fakebbox",
        "instances_val2014_100.json",
        "instances_val2014_fakebbox100_results.json",
        0,
    ),
    ("bccd-two-labelers", "labels_bccd_voc labels_txlpbc_yolo", "predictions_yolov8n.json", 0),
    ("bccd-two-labelers", "labels_txlpbc_yolo", "predictions_yolov8n.json", 1),
    ("cartucho-indoor-85", "ground-truth", "detection-results", 0),
    ("padilla-toy-cats", "gts_vocpascal_format", "dets_classid_abs_xyx2y2", 0),
    ("padilla-toy-cats", "gts_coco_format", "dets_classname_abs_xywh", 0),
    (VOC, "gts/coco_format_v1", "dets/abs_xywh", 0),
    (VOC, "gts/cvat_format", "dets/abs_xyx2y2", 0),
    *(
        ("kaist-pedestrian-3-models", "KAIST_annotation.json", f"predictions/{name}", at)
        for at, name in enumerate(
            ["MLPD_result.txt", "MBNet_result.txt", "MSDS-RCNN_result.txt", "MLPD_result.json"]
        )
    ),
    *(
        ("mot15-adl-rundle-6", "gt/gt.txt", f"det/{name}/det.txt", at)
        for at, name in enumerate(
            ["Yolov5l", "Yolov5s", "yolo11x", "faster-rcnn", "public-dataset"]
        )
    ),
]


def test_every_sample_has_its_stated_counts(shared_data):
    found, stated = {}, {}
    for source in (shared_data / "formats").glob("*/*/SOURCE.md"):
        name = source.parent.relative_to(shared_data / "formats").as_posix()
        counts = re.search(
            r"(\d+) images or frames described, (\d+) boxes, (\d+)", source.read_text()
        )
        stated[name] = RECOUNTED.get(name) or tuple(map(int, counts.groups()))
        dataset = read_sources(replace(sort_dropped([source.parent]), split="all"))
        tables = [each.labels for each in dataset.label_sets]
        tables += [run.predictions for run in dataset.runs if not name.startswith("yolo/")]
        class_ = np.concatenate([table.class_ for table in tables])
        found[name] = len(dataset.images), len(class_), len(set(class_))
    assert found == stated
    assert len(found) > len(RECOUNTED)


@pytest.mark.parametrize(("name", "gt", "pred", "result"), ORIGINALS)
def test_original_files_give_the_expected_figures(shared_data, name, gt, pred, result):
    folder = shared_data / "sets" / name
    expected = json.loads((folder / "expected.json").read_text())["results"][result]["stats"]
    expected = {re.sub(r"_(.).*", r"\1", key): value for key, value in expected.items()}
    metrics = evaluate(read(folder, gt, pred), Settings(protocol="coco")).metrics
    found = {key: -1 if metrics[key] is None else metrics[key] for key in expected}
    assert found == pytest.approx(expected, abs=1e-12)


def test_seven_encodings_of_one_set_agree(shared_data):
    folder = shared_data / "sets" / VOC
    dataset = read(
        folder, " ".join(f"gts/{path.name}" for path in sorted((folder / "gts").iterdir()))
    )
    assert (len(dataset.label_sets), len(dataset.images), len(dataset.classes)) == (7, 100, 20)
    encodings = [
        sorted(
            (image, name, np.round(box, 2).tolist())
            for image, name, box in rows(dataset, each.labels)
        )
        for each in dataset.label_sets
    ]
    assert all(each == encodings[0] for each in encodings)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("lvis-double-200", (200, 2, 3521)),
        ("pedestrians-crowd", (1448, 43, 11765)),
        ("waterfowl-experts", (13, 15, 19336)),
    ],
)
def test_raters_are_kept_apart(shared_data, name, counts):
    dataset = read(shared_data / "annotators" / name, "annotations.json")
    boxes = sum(len(each.labels) for each in dataset.label_sets)
    assert (len(dataset.images), len(dataset.label_sets), boxes) == counts


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_real_labels_survive_every_export(shared_data, tmp_path, format):
    before = read(shared_data / "sets" / "coco128-yolov5s", "config.yaml")
    name = f"out{EXPORT_FORMATS[format].suffix or ''}"
    export_labels(before, format, tmp_path / name)
    after = read(tmp_path, name)
    assert after.images.path == before.images.path
    np.testing.assert_allclose(
        after.label_set().labels.box, before.label_set().labels.box, atol=1e-9, rtol=0
    )


@pytest.mark.parametrize(
    "name",
    [
        "sets/coco-val2014-100-fakebbox/instances_val2014_100.json",
        "formats/coco/cvat-2label/annotations/instances_default.json",
    ],
)
def test_real_coco_comes_back_unchanged(shared_data, tmp_path, name):
    assert export_labels(read(shared_data, name), "coco", tmp_path / "out.json") == []
    assert json.loads((tmp_path / "out.json").read_bytes()) == json.loads(
        (shared_data / name).read_bytes()
    )
