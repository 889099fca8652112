import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO

from detaudit.atomic import write_atomically
from detaudit.exceptions import Cancelled, InputError
from detaudit.formats.export import EXPORT_FORMATS, export_labels
from detaudit.formats.spreadsheet import unguarded, write_csv
from tests.formats import samples
from tests.formats.samples import (
    EXPECTED,
    LABELS,
    OTHERS,
    PICTURES,
    YOLO,
    coco,
    entry,
    read,
    results,
    rows,
    write,
)

RICH = {
    "info": {"year": 2024},
    "licenses": [{"id": 1}],
    "images": [
        {"id": 7, "file_name": "день/a.b.jpg", "width": 200, "height": 100, "weather": "fog"},
        {"id": 3, "file_name": "night/a.png", "width": 200, "height": 100, "license": 1},
        {"id": 0, "file_name": "empty.jpg", "width": 200, "height": 100},
    ],
    "annotations": [
        {
            "id": 9,
            "image_id": 3,
            "category_id": 0,
            "bbox": [0.1, 0.2, 10.123456789, 20],
            "area": 5,
            "iscrowd": 0,
            "segmentation": [[1, 2, 3, 4, 5, 6]],
            "height": 20,
            "attributes": {"occluded": True, "note": "=1+1"},
        },
        {"id": 4, "image_id": 7, "category_id": 5, "bbox": [5, 5, 9, 9], "area": 81, "iscrowd": 1},
        {
            "id": 5,
            "image_id": 7,
            "category_id": 0,
            "bbox": [6, 6, 9, 9],
            "area": 81,
            "iscrowd": 0,
            "ignore": 1,
        },
    ],
    "categories": [
        {"id": 5, "name": "zebra <&> 얼룩말", "supercategory": "animal"},
        {"id": 2, "name": "unused"},
        {"id": 0, "name": "-ant, small"},
    ],
}


def round_trip(folder, dataset, format):
    name = f"out{EXPORT_FORMATS[format].suffix or ''}"
    lost = export_labels(dataset, format, folder / name)
    return read(folder, name, split="all"), " ".join(lost)


def described(dataset):
    labels = dataset.label_set().labels
    return sorted(
        (rows(dataset, labels[[row]]), int(labels.kind[row]), labels.attributes[row] or {})
        for row in range(len(labels))
    )


def test_coco_comes_back_unchanged(tmp_path):
    dataset = read(write(tmp_path, {"gt.json": RICH}), "gt.json")
    assert export_labels(dataset, "coco", tmp_path / "out.json") == []
    assert json.loads((tmp_path / "out.json").read_bytes()) == RICH


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_a_round_trip_keeps_or_reports_everything(tmp_path, format):
    before = read(write(tmp_path, {"in/gt.json": RICH}), "in/gt.json")
    after, lost = round_trip(tmp_path, before, format)
    assert sorted(after.images.path) == sorted(before.images.path)
    assert after.images.frame.tolist() == [[200, 100]] * 3
    assert ("polygons" in lost) == (format != "coco")
    if format == "csv":
        assert "unused classes (unused)" in lost
    else:
        assert after.classes.name == before.classes.name
    if format == "yolo":
        assert "ignored objects and regions, which were left out (2)" in lost
        assert "label attributes (height, note, occluded)" in lost
    else:
        for old, new in zip(described(before), described(after), strict=True):
            assert new[:2] == old[:2]
            assert old[2].items() <= new[2].items()
    labels = after.label_set().labels
    np.testing.assert_allclose(
        labels.box[labels.is_object], [[0.1, 0.2, 10.123456789, 20]], atol=1e-10, rtol=0
    )


@pytest.mark.parametrize("format", sorted(set(EXPORT_FORMATS) - {"yolo"}))
def test_regions_of_any_class_survive(tmp_path, format):
    before = read(write(tmp_path, OTHERS["visdrone"]), "drone")
    after, _ = round_trip(tmp_path, before, format)
    assert described(after) == described(before)


@pytest.mark.parametrize(
    ("format", "files", "mark"),
    [
        (
            "yolo",
            LABELS["yolo"] | {"labels/a.txt": "1 0.1 0.1 0.3 0.1 0.3 0.4123456789\n"},
            "0.3 0.4123456789",
        ),
        (
            "cvat",
            {
                "in.xml": samples.cvat_file(
                    lambda *_: '<polygon label="cat" points="1,2;30,4;5,60"/>'
                )
            },
            "1,2;30,4",
        ),
        (
            "labelme",
            {
                "in/a.json": samples.labelme_file(
                    "a", [{"label": "cat", "shape_type": "circle", "points": [[9, 9], [9, 12]]}]
                )
            },
            "circle",
        ),
    ],
)
def test_a_format_gets_its_own_shapes_back_until_the_box_moves(tmp_path, format, files, mark):
    def exported_text(folder):
        return "".join(path.read_text("utf-8") for path in folder.rglob("*") if path.is_file())

    before = read(write(tmp_path, files | PICTURES), entry(files))
    after, lost = round_trip(tmp_path / "same", before, format)
    assert mark in exported_text(tmp_path / "same")
    assert "polygons" not in lost
    assert after.label_set().labels.extra[0] == before.label_set().labels.extra[0]
    labels = before.label_set().labels
    moved = replace(before.label_set(), labels=replace(labels, box=labels.box + 1))
    round_trip(tmp_path / "moved", replace(before, label_sets=(moved,)), format)
    assert mark not in exported_text(tmp_path / "moved")


def test_yolo_text_comes_back_as_it_was_written(tmp_path):
    text = "1 0.235043 0.180498 0.314303 0.218538\n"
    dataset = read(write(tmp_path, LABELS["yolo"] | PICTURES | {"labels/a.txt": text}), "data.yaml")
    assert export_labels(dataset, "yolo", tmp_path / "out") == []
    assert (tmp_path / "out/labels/val/a.txt").read_text() == text


@pytest.mark.parametrize("sample", ["yolo", "voc", "label-studio"])
def test_pycocotools_loads_the_export(tmp_path, sample):
    dataset = read(write(tmp_path, LABELS[sample] | PICTURES), entry(LABELS[sample]))
    export_labels(dataset, "coco", tmp_path / "out.json")
    loaded = COCO(str(tmp_path / "out.json"))
    assert "info" in loaded.dataset
    assert sorted(loaded.anns) == [1, 2, 3]
    assert all({"area", "iscrowd"} <= each.keys() for each in loaded.anns.values())
    found = [
        (
            loaded.imgs[each["image_id"]]["file_name"],
            loaded.cats[each["category_id"]]["name"],
            tuple(np.round(each["bbox"], 6)),
        )
        for each in loaded.anns.values()
    ]
    assert sorted(found) == EXPECTED


def test_label_id_0_is_not_exported_and_a_runs_classes_are_not_either(tmp_path):
    document = coco()
    document["annotations"][0]["id"] = 0
    write(
        tmp_path, {"gt.json": document, "run.json": [*results(), results()[0] | {"category_id": 9}]}
    )
    after, lost = round_trip(tmp_path, read(tmp_path, "gt.json", "run.json"), "coco")
    assert after.label_set().labels.source_id.tolist() == [1, 3, 4]
    assert "renumbered" in lost
    assert after.classes.name == ("cat", "dog")


@pytest.mark.parametrize("format", ["yolo", "voc", "labelme"])
def test_no_image_name_leads_out_of_the_folder_or_onto_another(tmp_path, format):
    dataset = read(write(tmp_path, LABELS["coco"]), "gt.json")
    images = replace(dataset.images, path=("../../../../x.jpg", "/X.png"))
    export_labels(replace(dataset, images=images), format, tmp_path / "a/b/c/out")
    written = [path for path in tmp_path.rglob("[xX]*") if path.is_file()]
    assert len(written) == 2
    assert all(path.is_relative_to(tmp_path / "a/b/c/out") for path in written)


@pytest.mark.parametrize(
    ("format", "target"),
    [
        ("coco", "gt.json"),
        ("csv", "meta.csv"),
        ("coco", "link.json"),
        ("voc", "Annotations"),
        ("cvat", "Annotations/a.xml"),
        ("coco", "site.detaudit"),
        ("yolo", "images"),
    ],
)
def test_an_export_never_replaces_what_matters(tmp_path, format, target):
    write(
        tmp_path,
        LABELS["coco"]
        | LABELS["voc"]
        | PICTURES
        | {"meta.csv": "image,w\na,1", "site.detaudit": "x"},
    )
    (tmp_path / "link.json").symlink_to(tmp_path / "gt.json")
    dataset = read(tmp_path, "gt.json Annotations", meta="meta.csv")
    with pytest.raises(InputError, match=r"never replaces|exists already"):
        export_labels(dataset, format, tmp_path / target)


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_a_cancelled_export_leaves_nothing(tmp_path, format):
    def cancel(step, share):
        if share:
            raise Cancelled

    dataset = read(write(tmp_path, LABELS["coco"]), "gt.json")
    with pytest.raises(Cancelled):
        export_labels(dataset, format, tmp_path / "out", progress=cancel)
    assert [path.name for path in tmp_path.iterdir()] == ["gt.json"]


def test_nominal_pixels_are_never_exported(tmp_path):
    dataset = read(write(tmp_path, YOLO), "labels")
    with pytest.raises(InputError, match="--images"):
        export_labels(dataset, "coco", tmp_path / "out.json")
    assert described(round_trip(tmp_path, dataset, "yolo")[0]) == described(dataset)


def test_cells_that_look_like_formulas_stay_text(tmp_path):
    texts = ["=1+1", "+1", "-x", "@a", " =b", "'=c", "it's"]
    write_csv(tmp_path / "a.csv", texts, [[-1.5, None, float("nan"), np.float64(0.1)]])
    header, row = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [cell[0] for cell in header] == [*"''''''", "i"]
    assert list(map(unguarded, header)) == texts
    assert row == ["-1.5", "", "", "0.1"]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    write_atomically(tmp_path / "file", "text")
    with pytest.raises(InputError, match="cannot be written"):
        write_atomically(tmp_path / "file" / "inside", "text")
    assert (tmp_path / "file").read_text() == "text"
