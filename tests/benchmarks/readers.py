"""Every reader, on `coco`'s 5,000 images written in its format, and on the first 100."""

import json
import shutil

import numpy as np

import detaudit
from detaudit.boxes.conventions import corners
from tests.benchmarks.timing import duration, line, median_seconds, process, table
from tests.benchmarks.workloads import DETAUDIT

EXPORTED = ("coco", "yolo", "voc", "cvat", "labelme", "csv")


def by_image(dataset, table_):
    """For each image: its number from 1, its name, and its rows of class, x, y, w, h, score."""
    score = getattr(table_, "score", np.ones(len(table_)))
    rows = np.column_stack([table_.class_, table_.box, score])[
        np.argsort(table_.image, kind="stable")
    ]
    ends = np.bincount(table_.image, minlength=len(dataset.images)).cumsum()
    for number, (name, own) in enumerate(
        zip(dataset.images.path, np.split(rows, ends[:-1]), strict=True), 1
    ):
        yield number, name, [(int(row[0]), *row[1:]) for row in own.tolist()]


def label_studio(number, name, rows):
    result = [
        {
            "id": str(place),
            "type": "rectanglelabels",
            "original_width": 640,
            "original_height": 480,
            "value": {
                "x": x / 6.4,
                "y": y / 4.8,
                "width": w / 6.4,
                "height": h / 4.8,
                "rectanglelabels": [f"c{c}"],
            },
        }
        for place, (c, x, y, w, h, _) in enumerate(rows)
    ]
    return {
        "id": number,
        "data": {"image": name},
        "annotations": [{"completed_by": 1, "result": result}],
    }


def createml(_, name, rows):
    boxes = [
        {"label": f"c{c}", "coordinates": {"x": x + w / 2, "y": y + h / 2, "width": w, "height": h}}
        for c, x, y, w, h, _ in rows
    ]
    return {"image": name, "annotations": boxes}


def via(_, name, rows):
    regions = [
        {
            "shape_attributes": {"name": "rect", "x": x, "y": y, "width": w, "height": h},
            "region_attributes": {"kind": f"c{c}"},
        }
        for c, x, y, w, h, _ in rows
    ]
    return name, {"filename": name, "size": 1, "regions": regions}


def crowdhuman(_, name, rows):
    return json.dumps(
        {"ID": name[:-4], "gtboxes": [{"tag": "person", "fbox": row[1:5]} for row in rows]}
    )


def json_lines(_, name, rows):
    boxes = corners(np.array([row[1:5] for row in rows])).round(3).tolist()
    return json.dumps({"img": name, "hw": [480, 640], "b": boxes, "c": [row[5] for row in rows]})


LINE_PER_BOX = {
    "KITTI": (
        "gt",
        lambda c, x, y, w, h, _: (
            f"c{c} 0 0 -1 {x} {y} {x + w:.2f} {y + h:.2f} -1 -1 -1 -1 -1 -1 -1"
        ),
    ),
    "VisDrone": (
        "gt",
        lambda c, x, y, w, h, _: f"{x:.0f},{y:.0f},{w:.0f},{h:.0f},1,{c % 10 + 1},0,0",
    ),
    "Text per image": (
        "pred",
        lambda c, x, y, w, h, s: f"class{c + 1} {s} {x} {y} {x + w:.3f} {y + h:.3f}",
    ),
    "Ultralytics save_txt": (
        "pred",
        lambda c, x, y, w, h, s: (
            f"{c} {(x + w / 2) / 640:g} {(y + h / 2) / 480:g} {w / 640:g} {h / 480:g} {s}"
        ),
    ),
}


def written(workloads, scale, out):
    """Yields each format's name and the options that read it."""
    dataset, (gt, pred) = workloads.dataset("coco", scale), workloads.files("coco", scale)
    labels, run = (
        list(by_image(dataset, each))
        for each in (dataset.label_set().labels, dataset.run().predictions)
    )
    for name in EXPORTED:
        (out / name).mkdir()
        detaudit.Project(dataset).export(name, out / name)
        yield name, {"gt": out / name}

    def file(name, text):
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text(text)
        return out / name

    yield (
        "Label Studio",
        {"gt": file("studio.json", json.dumps([label_studio(*image) for image in labels]))},
    )
    yield (
        "Create ML",
        {"gt": file("createml.json", json.dumps([createml(*image) for image in labels]))},
    )
    yield "VIA", {"gt": file("via.json", json.dumps(dict(via(*image) for image in labels)))}
    yield (
        "CrowdHuman",
        {"gt": file("crowd.odgt", "\n".join(crowdhuman(*image) for image in labels))},
    )
    tracks = (
        f"{number},{c + 1},{x},{y},{w},{h},1,1,1"
        for number, _, rows in labels
        for c, x, y, w, h, _ in rows
    )
    yield "MOT", {"gt": file("mot/gt.txt", "\n".join(tracks))}
    yield "COCO results", {"gt": gt, "pred": pred}
    single = file(
        "single.json",
        json.dumps(
            [createml(n, name, [(0, *row[1:]) for row in rows]) for n, name, rows in labels]
        ),
    )
    yield (
        "JSON Lines",
        {"gt": single, "pred": file("run.jsonl", "\n".join(json_lines(*image) for image in run))},
    )
    per_class = {}
    for _, name, rows in run:
        for c, x, y, w, h, s in rows:
            per_class.setdefault(c, []).append(f"{name[:-4]} {s} {x} {y} {x + w:.3f} {y + h:.3f}")
    for c, lines in per_class.items():
        file(f"comp4/comp4_det_test_class{c + 1}.txt", "\n".join(lines))
    yield "VOC results", {"gt": gt, "pred": out / "comp4"}
    for title, (role, format_box) in LINE_PER_BOX.items():
        for _, name, rows in labels if role == "gt" else run:
            file(f"{title}/{name[:-4]}.txt", "\n".join(format_box(*row) for row in rows))
        yield title, {"gt": gt, role: out / title}


def run(workloads):
    table("Readers", "Format", "Boxes", "Python, 100 images", "Python, 5,000", "`import`, 5,000")
    out, rows = workloads.folder / "out", {}
    for scale in (0.02, 1):
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        for number, (name, sources) in enumerate(written(workloads, scale, out)):
            dataset = detaudit.load(**sources).dataset
            rows.setdefault(name, []).extend(
                median_seconds(lambda _, given=sources: detaudit.load(**given), repeats=3)
            )
            if scale == 1:
                boxes = len(
                    dataset.run().predictions if dataset.runs else dataset.label_set().labels
                )
                options = [f"--{role}={path}" for role, path in sources.items()]
                imported = process(*DETAUDIT, "import", out / f"{number}.detaudit", *options)
                line(name, f"{boxes:,}", *map(duration, [*rows[name], imported.seconds]))
    shutil.rmtree(out)
