"""How often the diagnosis names the right fault: real sets times the mistakes that people make.

python -m tests.benchmarks.diagnosis [--data ../shared/data/sets] [--seed N] [--failures]
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import detaudit
from detaudit.api.importing import sources_from
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.overlap import iou
from detaudit.checks.diagnosis.diagnose import diagnose
from detaudit.checks.diagnosis.rivals import Confidence
from detaudit.cli.output import print_table
from detaudit.formats.reading import read_sources
from tests.checks import misreadings
from tests.checks.misreadings import table_of

MOT = ("Yolov5l", "Yolov5s", "yolo11x", "faster-rcnn", "public-dataset")
KAIST = ("MLPD", "MBNet", "MSDS-RCNN")
# Folder, labels, run, pictures.
SETS = [
    ("bccd-two-labelers", "labels_bccd_voc", "predictions_yolov8n.json", "images"),
    ("bccd-two-labelers", "labels_txlpbc_yolo", "predictions_yolov8n.json", "images"),
    ("cartucho-indoor-85", "ground-truth", "detection-results", "images-optional"),
    (
        "coco-val2014-100-fakebbox",
        "instances_val2014_100.json",
        "instances_val2014_fakebbox100_results.json",
        None,
    ),
    ("coco128-yolov5s", "labels", "yolov5s_predictions.json", "images"),
    *[
        (
            "kaist-pedestrian-3-models",
            "KAIST_annotation.json",
            f"predictions/{run}_result.txt",
            None,
        )
        for run in KAIST
    ],
    *[("mot15-adl-rundle-6", "gt/gt.txt", f"det/{run}/det.txt", "img1") for run in MOT],
    ("padilla-7-images", "groundtruths", "detections", None),
    ("padilla-toy-cats", "gts_vocpascal_format", "dets_classname_abs_xywh", "images"),
    ("txl-pbc-test", "labels", "predictions.json", "images"),
    ("voc2012-100-many-formats", "gts/pascalvoc_format", "dets/abs_xywh", "images"),
]
SIDES = ("labels", "run")


def real_sets(data):
    for folder, labels, run, pictures in SETS:
        root = data / folder
        sources = sources_from(root / labels, root / run, images=pictures and root / pictures)
        yield folder, read_sources(sources, Dataset())


def cases(clean, rng):
    """Each is (mistake, extent, side, the true dataset, the miswritten one)."""
    images = len(clean.images)
    some = rng.choice(images, round(0.3 * images), replace=False)
    has_frames = (clean.images.frame > 0).all()
    for side in SIDES:
        for mistake in misreadings.BOX_MISTAKES if has_frames else misreadings.NEED_NO_FRAME:
            yield mistake, "all", side, clean, misreadings.miswritten(clean, side, mistake)
            if mistake != "one pixel off":
                yield (
                    mistake,
                    "some",
                    side,
                    clean,
                    misreadings.miswritten(clean, side, mistake, some),
                )
        order = np.argsort(clean.images.tie_rank)
        shifted = np.roll(order, -1)[clean.images.tie_rank]
        yield "image ids shifted", "all", side, clean, misreadings.with_images(clean, side, shifted)
        if len(labelled := np.unique(clean.label_set().labels.class_)) > 1:
            keys = np.arange(len(clean.classes))
            permuted = keys.copy()
            cycle = rng.permutation(labelled)
            permuted[cycle] = np.roll(cycle, 1)
            for mistake, written in (("shifted", np.roll(keys, -1)), ("permuted", permuted)):
                wrong = misreadings.with_classes(clean, side, written)
                yield f"class ids {mistake}", "all", side, clean, wrong
    if pictured := [key for key in range(images) if clean.images.picture[key]][::3]:
        turned = misreadings.stored_turned(clean, pictured)
        for side in SIDES:
            wrong = misreadings.drawn_as_stored(turned, side, pictured)
            yield "EXIF disregarded", "some", side, turned, wrong


def outcome(mistake, side, true, wrong):
    """ "right", "mirrored" (the fault is right and the side admittedly open), or why not."""
    rival = next(diagnose(wrong)).suggestion
    if rival is None:
        return "no suggestion", rival
    repaired = rival.applied_to(wrong)
    if all(is_restored(true, repaired, each, exactly=mistake == "one pixel off") for each in SIDES):
        return "right", rival
    if rival.other_side and rival.other_side.is_run == (side == "run"):
        hits = [hits_of(dataset) for dataset in (true, repaired)]
        if abs(hits[1] - hits[0]) <= 0.05 * hits[0] and (rival.code == "pixel_offset") == (
            mistake == "one pixel off"
        ):
            return "mirrored", rival
    return "wrong", rival


def is_restored(true, repaired, side, *, exactly):
    """95% of the boxes are back, among those on images that have both labels and predictions."""
    before, after = table_of(true, side), table_of(repaired, side)
    rows = np.isin(before.image, np.intersect1d(*(table_of(true, each).image for each in SIDES)))
    rows &= (before.box[:, 2:] > 0).all(axis=1)
    is_back = iou(before.box, after.box) >= (0.9999 if exactly else 0.85)
    is_back &= before.image == after.image
    # A class that never coincides with a label cannot be placed, and changes no AP.
    is_back &= (before.class_ == after.class_) | ~np.isin(before.class_, found_classes(true))
    return is_back[rows].mean() >= 0.95


def found_classes(dataset):
    result = detaudit.Project(dataset).evaluate()
    return np.flatnonzero(result.counts_per_class[:, 0])


def hits_of(dataset):
    return detaudit.Project(dataset).evaluate(score=-1e9).counts["tp"]


def is_noticeable(true, wrong):
    """Letterboxing a square picture to its own size, say, changes nothing."""
    return any(
        not np.allclose(column, table_of(wrong, side).columns()[name], atol=0.01)
        for side in SIDES
        for name, column in table_of(true, side).columns().items()
        if name in ("image", "class_", "box")
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=Path("../shared/data/sets"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--failures", action="store_true", help="list the cases that went wrong")
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    by_mistake, by_set, on_clean = defaultdict(Counter), defaultdict(Counter), Counter()
    for name, clean in real_sets(arguments.data):
        for dataset in (clean, replace(clean, runs=())):
            rival = detaudit.Project(dataset).diagnose(ap=False)[0].suggestion
            on_clean[rival.confidence if rival else Confidence.UNLIKELY] += 1
            if rival and arguments.failures:
                print(f"{name}, clean: {rival.claim}")
        for mistake, extent, side, true, wrong in cases(clean, rng):
            if not is_noticeable(true, wrong):
                continue
            verdict, rival = outcome(mistake, side, true, wrong)
            is_right = verdict in ("right", "mirrored")
            is_sure = rival is not None and rival.confidence is Confidence.SURE
            tally = Counter(cases=1, right=is_right, mirrored=verdict == "mirrored")
            tally.update(sure=is_sure and is_right, misrepaired=is_sure and not is_right)
            for counter in (
                by_mistake[mistake],
                by_set[name],
                by_mistake[f"~ in {extent} files"],
                by_mistake["~~ all"],
            ):
                counter.update(tally)
            if arguments.failures and not is_right:
                print(
                    f"{name} {clean.run().name}, {side}, {mistake} in {extent}: {verdict}: {rival and rival.claim}"
                )
    for title, tallies in (("mistake", by_mistake), ("set", by_set)):
        report(title, tallies)
    print(
        f"Clean: {on_clean.total()} cases, {on_clean[Confidence.SURE]} repaired, {on_clean[Confidence.POSSIBLE]} doubted"
    )


def report(title, tallies):
    names = sorted(tallies, key=lambda name: name.count("~"))
    rows = [
        [
            name.lstrip("~ "),
            each["cases"],
            each["right"],
            f"{each['right'] / each['cases']:.1%}",
            each["mirrored"],
            each["sure"],
            each["misrepaired"],
        ]
        for name in names
        for each in [tallies[name]]
    ]
    print_table([title, "cases", "right", "share", "side open", "sure", "sure but wrong"], rows)
    print()


if __name__ == "__main__":
    main()
