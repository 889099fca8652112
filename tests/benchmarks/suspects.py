"""Suspect labels beside cleanlab's ObjectLab, on faults planted in real label sets.

    python -m tests.benchmarks.suspects SETS_FOLDER

Needs cleanlab and matplotlib. Prints the tables of docs/suspects.md.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from cleanlab.object_detection.rank import get_label_quality_scores

from detaudit.boxes.conventions import corners
from detaudit.boxes.grouping import group_by
from detaudit.boxes.tables import Predictions
from detaudit.checks.suspects import find_suspects
from detaudit.demo.mistakes import plant_faults
from detaudit.evaluation.evaluator import Evaluator
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT, IGNORED
from detaudit.evaluation.settings import Settings
from detaudit.formats.reading import read_sources
from detaudit.formats.sources import Sources

DERIVED = "derived/gt.json", ["derived/pred.json"]
SETS = {
    # The constants were tuned on the first three, with seeds 0 to 7.
    "txl-pbc-test": DERIVED,
    "coco128-yolov5s": DERIVED,
    "kaist-pedestrian-3-models": (
        "derived/gt.json",
        [f"predictions/{name}_result.txt" for name in ("MLPD", "MBNet", "MSDS-RCNN")],
    ),
    "voc2012-100-many-formats": DERIVED,
    "cartucho-indoor-85": DERIVED,
    "mot15-adl-rundle-6": (
        "gt/gt.txt",
        [
            f"det/{name}/det.txt"
            for name in ("Yolov5l", "Yolov5s", "yolo11x", "faster-rcnn", "public-dataset")
        ],
    ),
}
FIRST_SEED = 100


def read(folder, labels, runs):
    return read_sources(Sources(gt=(folder / labels,), pred=tuple(folder / run for run in runs)))


def with_labels(dataset, labels):
    return replace(dataset, label_sets=(replace(dataset.label_set(), labels=labels),))


def image_suspicion(suspects, images):
    worst = np.zeros(images)
    np.maximum.at(worst, suspects.image, suspects.suspicion)
    return worst


def objectlab(dataset, *, stretched):
    """Suspicion per image, from the first run.

    ObjectLab has no ignore regions, so they and the predictions in them are withheld. It trusts
    only scores above 0.95, which many detectors seldom give; `stretched` raises the scores to the
    power at which half as many predictions as there are labels pass that mark.
    """
    labels = dataset.label_set().labels
    labels = labels[labels.is_object]
    run = dataset.run().predictions[Evaluator(dataset).match(Settings()).outcome != IGNORED]
    score = run.score
    if stretched:
        pivot = np.sort(score)[-min(len(labels) // 2, len(score))]
        score = score ** (np.log(0.95) / np.log(min(pivot, 0.9999)))
    rows = np.column_stack([corners(run.box), score])
    images, classes = len(dataset.images), len(dataset.classes)
    label_rows, run_rows = group_by(labels.image, images), group_by(run.image, images)
    given, predicted = [], []
    for image in range(images):
        own, seen = labels[label_rows.of(image)], run_rows.of(image)
        given.append({"bboxes": corners(own.box), "labels": own.class_})
        per_class = (rows[seen[run.class_[seen] == key]] for key in range(classes))
        predicted.append(np.fromiter(per_class, object))
    return 1 - get_label_quality_scores(given, predicted, verbose=False)


def average_precision(is_fault, faults):
    return (np.cumsum(is_fault) / np.arange(1, len(is_fault) + 1))[is_fault].sum() / faults


def judge_images(suspicion, faults_per_image, rng):
    """AP for images with a fault, and the images opened to reach 80% of the faults."""
    faults = faults_per_image[np.lexsort((rng.random(len(suspicion)), -suspicion))]
    opened = np.searchsorted(np.cumsum(faults), 0.8 * faults.sum()) + 1
    return average_precision(faults > 0, np.count_nonzero(faults)), opened


def trial(dataset, seed):
    """Rows: ObjectLab, ObjectLab stretched, detaudit on the first run, detaudit on all."""
    rng = np.random.default_rng(seed)
    images, labels = len(dataset.images), dataset.label_set().labels
    each = max(1, round(min(0.05 * images, 0.02 * len(labels))))
    labels, faults = plant_faults(labels, dataset.images.frame, each, rng)
    dataset = with_labels(dataset, labels)
    rankings = [objectlab(dataset, stretched=stretched) for stretched in (False, True)]
    for runs in ([dataset.run().name], None):
        rankings.append(image_suspicion(find_suspects(dataset, runs=runs), images))
    per_image = np.bincount(faults.image, minlength=images)
    return [judge_images(ranking, per_image, rng) for ranking in rankings]


def report_planted(folder, names, seeds):
    print("Set | Images | ObjectLab | ObjectLab, stretched | detaudit | detaudit, all runs")
    for name in names:
        dataset = read(folder / name, *SETS[name])
        trials = np.array([trial(dataset, FIRST_SEED + seed) for seed in range(seeds)])
        cells = [
            f"{ap:.2f} ± {spread:.2f}, {opened:.0f}"
            for (ap, opened), (spread, _) in zip(trials.mean(0), trials.std(0), strict=True)
        ]
        print(" | ".join([name, str(len(dataset.images)), *cells]), flush=True)


def report_two_labellers(folder):
    """Audit the first label set; the second one says which cells it really left out."""
    first, second = (
        read(folder / "bccd-two-labelers/derived", labels, ["pred_yolov8n.json"])
        for labels in ("gt_bccd.json", "gt_txlpbc.json")
    )
    assert first.images.path == second.images.path and first.classes.name == second.classes.name
    fuller = second.label_set().labels

    def outcomes(dataset, boxes, score):
        predictions = Predictions(boxes.image, boxes.class_, boxes.box, score)
        run = replace(dataset.run(), predictions=predictions)
        return Evaluator(replace(dataset, runs=(run,))).match(Settings()).outcome

    left_out = fuller[outcomes(first, fuller, np.ones(len(fuller))) == FALSE_ALARM]
    suspects = find_suspects(first)
    missing = suspects[suspects.kind == "missing"]
    right = outcomes(with_labels(second, left_out), missing, missing.suspicion) == HIT
    print(f"\nbccd-two-labelers: {len(left_out)} cells left out, {len(suspects)} suspects")
    print(f"missing: {len(missing)} listed, {right.sum()} right")
    for depth in (100, 500, len(left_out)):
        print(f"right among the first {depth}: {right[:depth].sum()}")
    print(f"AP {average_precision(right, len(left_out)):.3f}")
    per_image = np.bincount(left_out.image, minlength=len(first.images))
    print(f"images with a cell left out: {np.count_nonzero(per_image)} of {len(per_image)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="*", default=list(SETS), choices=list(SETS))
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    report_planted(arguments.folder, arguments.sets, arguments.seeds)
    report_two_labellers(arguments.folder)


if __name__ == "__main__":
    main()
