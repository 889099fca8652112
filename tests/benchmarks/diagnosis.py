"""How often the diagnosis names the right fault: sets of boxes times the mistakes people make.

python -m tests.benchmarks.diagnosis [--seed N] [--mistake WORD...] [--set WORD...] [--no-witness]
python -m tests.benchmarks.diagnosis --demo --coco DIR...  # other sets: DIR/gt.json, model1.json
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import detaudit
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.overlap import iou
from detaudit.checks.diagnosis.rivals import Confidence
from detaudit.cli.output import print_table
from detaudit.demo.generate import generate_demo
from tests.checks import misreadings
from tests.checks.misreadings import miswritten, table_of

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
ONE_PIXEL = "one pixel off"
HARMFUL = 0.01
"""The loss of AP from which a mistake is also counted as harmful."""


class Case(NamedTuple):
    mistake: str
    where: str
    sides: tuple
    true: Dataset
    wrong: Dataset


def real_sets(data):
    for folder, labels, run, pictures in SETS:
        root = data / folder
        images = pictures and root / pictures
        yield folder, detaudit.load(root / labels, root / run, images=images, screen=False).dataset


def other_sets(arguments, scratch):
    if arguments.demo:
        demo = generate_demo(scratch, seed=arguments.seed, frames=120)
        for run in demo.runs:
            yield "demo", replace(demo, label_sets=(demo.label_set(),), runs=(run,))
    for folder in arguments.coco:
        project = detaudit.load(folder / "gt.json", folder / "model1.json", screen=False)
        yield folder.name, project.dataset


def box_mistakes(clean):
    return misreadings.BOX_MISTAKES if clean.images.frame.all() else misreadings.NEED_NO_FRAME


def on_one_side(clean, side, rng):
    def case(mistake, wrong, files="all files", true=clean):
        return Case(mistake, f"{side}, {files}", (side,), true, wrong)

    images = len(clean.images)
    some = rng.choice(images, round(0.3 * images), replace=False)
    for mistake in box_mistakes(clean):
        yield case(mistake, miswritten(clean, side, mistake))
        if mistake != ONE_PIXEL:
            yield case(mistake, miswritten(clean, side, mistake, some), "30% of files")
    following = np.roll(np.argsort(clean.images.tie_rank), -1)[clean.images.tie_rank]
    yield case("image ids shifted", misreadings.with_images(clean, side, following))
    if len(cycle := rng.permutation(np.unique(clean.label_set().labels.class_))) > 1:
        keys = np.arange(len(clean.classes))
        yield case("class ids shifted", misreadings.with_classes(clean, side, np.roll(keys, -1)))
        keys[cycle] = np.roll(cycle, 1)
        yield case("class ids permuted", misreadings.with_classes(clean, side, keys))
    if pictured := [key for key in range(images) if clean.images.picture[key]][::3]:
        turned = misreadings.stored_turned(clean, pictured)
        wrong = misreadings.drawn_as_stored(turned, side, pictured)
        yield case("EXIF disregarded", wrong, "30% of files", turned)


def without_a_witness(clean):
    """No sound set is there to compare with."""
    alone = replace(clean, runs=())
    seen = "with pictures" if any(clean.images.picture) else "no pictures"
    for mistake in box_mistakes(clean):
        wrong = miswritten(alone, "labels", mistake)
        yield Case(mistake, f"labels without a run, {seen}", ("labels",), alone, wrong)
        wrong = miswritten(miswritten(clean, "labels", mistake), "run", mistake)
        yield Case(mistake, f"labels and run alike, {seen}", SIDES, clean, wrong)


def suggestion_for(dataset, *, pictures):
    return detaudit.Project(dataset).diagnose(pictures=pictures, ap=False)[0].suggestion


def tally(case, rival):
    """A suggestion is right if it puts the boxes back.

    Without pictures, some faults look the same on either side. Then it is right too if it says
    that the side is open, and brings the two sets back together.
    """
    if rival is None:
        return Counter(cases=1)
    repaired = rival.applied_to(case.wrong)
    is_right = all(is_restored(case, repaired, side) for side in SIDES[: 1 + len(case.true.runs)])
    is_open = (
        not is_right
        and rival.other_side is not None
        and case.sides == (SIDES[rival.other_side.is_run],)
        and (rival.code == "pixel_offset") == (case.mistake == ONE_PIXEL)
        and abs(hits_of(repaired) / hits_of(case.true) - 1) <= 0.05
    )
    outcome = "sure" if is_right or is_open else "sure but wrong"
    return Counter(
        {"cases": 1, "right": is_right or is_open, "side open": is_open, outcome: rival.is_sure}
    )


def is_restored(case, repaired, side):
    """95% of the boxes are back, of those that can have a partner: same image, class found."""
    before, after = table_of(case.true, side), table_of(repaired, side)
    rows, is_placeable = (before.box[:, 2:] > 0).all(axis=1), True
    if case.true.runs:
        shared = np.intersect1d(*(table_of(case.true, each).image for each in SIDES))
        rows &= np.isin(before.image, shared)
        is_placeable = result_of(case.true).counts_per_class[before.class_, 0] > 0
    is_back = iou(before.box, after.box) >= (0.9999 if case.mistake == ONE_PIXEL else 0.85)
    if "0..1000" in case.mistake:  # whole numbers cannot bring a tiny box back any nearer
        step = case.true.images.frame.max() / 1000
        is_back |= (np.abs(before.box - after.box) <= step).all(axis=1)
    is_back &= (before.image == after.image) & ~((before.class_ != after.class_) & is_placeable)
    return bool(is_back[rows].mean() >= 0.95)


@lru_cache(4)
def result_of(dataset):
    return detaudit.Project(dataset).evaluate(score=-1e9)


def hits_of(dataset):
    return max(1, result_of(dataset).counts["tp"])


def changes_anything(case):
    """Letterboxing a square picture to its own size does not."""
    true, wrong = (table_of(each, case.sides[0]) for each in (case.true, case.wrong))
    columns = ("image", "class_", "box")
    return not all(np.allclose(getattr(true, name), getattr(wrong, name)) for name in columns)


def is_harmful(case):
    return result_of(case.true).metrics["AP"] - result_of(case.wrong).metrics["AP"] >= HARMFUL


def is_chosen(name, words):
    return not words or any(word in name for word in words)


def measure(sets, arguments):
    """Table title → row title → counts; and the confidence of each suggestion on a clean set."""
    tables, on_clean = defaultdict(lambda: defaultdict(Counter)), Counter()
    rng = np.random.default_rng(arguments.seed)
    for name, clean in sets:
        # The cases are drawn in any event, so that a part of a run has those of the whole.
        paired = [case for side in SIDES for case in on_one_side(clean, side, rng)]
        if not is_chosen(name, arguments.set):
            continue
        for dataset in (clean, replace(clean, runs=())):
            rival = suggestion_for(dataset, pictures=True)
            on_clean[rival.confidence if rival else Confidence.UNLIKELY] += 1
        unwitnessed = without_a_witness(clean) if arguments.no_witness else ()
        for has_witness, cases in ((True, paired), (False, unwitnessed)):
            chosen = (case for case in cases if is_chosen(case.mistake, arguments.mistake))
            for case in filter(changes_anything, chosen):
                rival = suggestion_for(case.wrong, pictures=not has_witness)
                counts = tally(case, rival)
                rows = [("no witness", case.where)]
                if has_witness:
                    rows = [("mistake", case.mistake), ("set", name), ("where", case.where)]
                    rows += [("total", "all")] + [("total", "harmful")] * is_harmful(case)
                for table, row in rows:
                    tables[table][row].update(counts)
                if not counts["right"]:
                    print(f"Missed: {name}, {case.mistake} ({case.where}): {rival and rival.claim}")
    return tables, on_clean


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=Path("../shared/data/sets"))
    parser.add_argument("--demo", action="store_true", help="use the demo, not the real sets")
    parser.add_argument("--coco", type=Path, nargs="*", default=[], help="use these folders")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mistake", nargs="*", help="only mistakes with these words in the name")
    parser.add_argument("--set", nargs="*", help="only sets with these words in the name")
    parser.add_argument("--no-witness", action="store_true", help="add cases with no sound set")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        sets = list(other_sets(arguments, Path(scratch))) or real_sets(arguments.data)
        tables, on_clean = measure(sets, arguments)
    counts = ("cases", "right", "side open", "sure", "sure but wrong")
    for title, table in tables.items():
        rows = [
            [name, f"{each['right'] / each['cases']:.1%}", *(int(each[count]) for count in counts)]
            for name, each in table.items()
        ]
        print()
        print_table([title, "share right", *counts], rows)
    repaired, doubted = on_clean[Confidence.SURE], on_clean[Confidence.POSSIBLE]
    print(f"\nClean: {on_clean.total()} cases, {repaired} repaired, {doubted} doubted")


if __name__ == "__main__":
    main()
