import base64
import json

import numpy as np
import pytest

from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import ANY_CLASS, LabelKind
from detaudit.exceptions import InputError
from detaudit.formats import pieces
from detaudit.formats.columns import UndecidedColumns
from tests.formats import samples
from tests.formats.samples import (
    EXPECTED,
    LABELS,
    OTHERS,
    PICTURES,
    RUNS,
    coco,
    codes,
    entry,
    read,
    results,
    rows,
    write,
)

OBJECT, IGNORED, REGION = LabelKind


def labels_of(folder, files, **options):
    dataset = read(write(folder, files), entry(files), **options)
    return dataset, dataset.label_set().labels


@pytest.mark.parametrize("sample", LABELS)
def test_every_label_format_gives_the_scene(tmp_path, sample):
    dataset, labels = labels_of(tmp_path, LABELS[sample] | PICTURES)
    assert dataset.label_set().source["format"] == sample.split()[0]
    assert rows(dataset, labels) == EXPECTED
    assert dataset.images.frame.tolist() == [[200, 100]] * 2
    assert all(dataset.images.picture)
    assert dataset.label_set().covered.all()
    json.dumps([dataset.label_set().source, *labels.attributes, *labels.extra], allow_nan=False)


@pytest.mark.parametrize("sample", RUNS)
def test_every_run_format_gives_the_scene(tmp_path, sample):
    dataset = read(write(tmp_path, LABELS["coco"] | RUNS[sample]), "gt.json", entry(RUNS[sample]))
    run = dataset.run()
    assert run.source["format"] == sample.split()[0]
    assert rows(dataset, run.predictions) == EXPECTED
    assert sorted(run.predictions.score) == [0.7, 0.8, 0.9]
    assert (len(dataset.images), len(dataset.classes)) == (2, 2)


def test_coco_kinds_areas_and_fields(tmp_path):
    document = coco()
    document["annotations"][0] |= {"ignore": 1, "area": 7.5, "occlusion": 2, "keypoints": [1, 2]}
    document["annotations"][1] |= {"iscrowd": 1, "category_id": 2.0, "attributes": {"wet": True}}
    document["annotations"][2] |= {"bbox": [], "segmentation": [[10, 20, 40, 20, 40, 70]]}
    dataset, labels = labels_of(tmp_path, {"gt.json": document})
    assert rows(dataset, labels) == EXPECTED
    assert labels.kind.tolist() == [IGNORED, REGION, OBJECT]
    assert labels.area.tolist() == [7.5, 2100, 1500]
    assert labels.attributes.tolist() == [{"occlusion": 2}, {"wet": True}, None]
    assert labels.extra[0] == {"ignore": 1, "keypoints": [1, 2]}


def test_kaist_ignore_is_a_region_and_folders_are_clips(tmp_path):
    document = coco(images=[{"id": id, "im_name": f"set06/V00{id}/I00019"} for id in (1, 2)])
    document["annotations"][0]["ignore"] = 1
    write(tmp_path, {"gt.json": document, "run.txt": "1,20,10,40,30,0.9\n2,10,20,30,50,0.5\n"})
    dataset = read(tmp_path, "gt.json", "run.txt")
    assert dataset.label_set().labels.kind[0] == REGION
    assert dataset.images.attributes["clip"].tolist() == ["set06/V001", "set06/V002"]
    assert dataset.images.attributes["frame"].tolist() == [19, 19]
    assert dataset.run().predictions.image.tolist() == [0, 1]


def test_lvis_says_which_classes_were_looked_for(tmp_path):
    document = coco()
    for image, absent in zip(document["images"], ([], [2]), strict=True):
        image |= {"neg_category_ids": absent, "not_exhaustive_category_ids": [1]}
    federation = labels_of(tmp_path, {"gt.json": document})[0].label_set().federation
    assert federation.absent.tolist() == [[1, 1]]
    assert federation.incomplete.tolist() == [[0, 0], [1, 0]]


def test_odd_boxes_are_kept_as_written(tmp_path):
    document = coco()
    document["annotations"][0]["bbox"] = [50, 50, -20, 0]
    document["annotations"][1]["bbox"] = [float("nan"), 1, 2, 3]
    _, labels = labels_of(tmp_path, {"gt.json": document})
    np.testing.assert_equal(labels.box[:2], [[50, 50, -20, 0], [np.nan, 1, 2, 3]])


def test_boxes_on_unlisted_images_are_kept_and_named(tmp_path):
    dataset, labels = labels_of(tmp_path, {"gt.json": coco(images=coco()["images"][:1])})
    assert len(labels) == 3
    assert codes(dataset.label_set()) == ["unlisted_image"]


@pytest.mark.parametrize("awkward", [{}, {"note": '"}, {"'}, {"parts": [{"a": 1}, {"b": 2}]}])
def test_files_read_in_pieces_are_whole(tmp_path, monkeypatch, awkward):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 7)
    document = coco(annotations=[awkward | each for each in coco()["annotations"]])
    write(tmp_path, {"gt.json": document, "run.json": [awkward | each for each in results()]})
    dataset = read(tmp_path, "gt.json", "run.json")
    assert rows(dataset, dataset.label_set().labels) == EXPECTED
    assert rows(dataset, dataset.run().predictions) == EXPECTED


def test_an_empty_results_list_is_an_empty_run(tmp_path):
    dataset = read(write(tmp_path, LABELS["coco"] | {"run.json": []}), "gt.json", "run.json")
    assert len(dataset.run().predictions) == 0
    assert dataset.run().scored


def test_predictions_without_scores(tmp_path):
    dataset = read(write(tmp_path, LABELS["coco"] | samples.YOLO), "gt.json", "labels")
    assert not dataset.run().scored
    assert dataset.run().predictions.score.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("row", "yaml", "extra"),
    [
        ("0 0.1 0.1 0.3 0.1 0.3 0.4", "", "segmentation"),
        ("0 0.2 0.1 0.3 0.25 0.2 0.4 0.1 0.25", "", "segmentation"),
        ("0 0.2 0.25 0.2 0.3 0.9 0.9 0.8 0.8", "kpt_shape: [2, 2]", "shape"),
        ("0 0.2 0.25 0.2 0.3 0.9 0.9 2 0 0 0", "", "shape"),
    ],
)
def test_yolo_polygons_and_poses_give_their_box(tmp_path, row, yaml, extra):
    files = {"data.yaml": f"val: images\nnames: [cat]\n{yaml}", "labels/a.txt": row} | PICTURES
    dataset, labels = labels_of(tmp_path, files)
    assert rows(dataset, labels) == [("a.jpg", "cat", (20, 10, 40, 30))]
    assert extra in labels.extra[0]
    assert len(dataset.label_set().source["notes"]) == 1


@pytest.mark.parametrize(
    ("row", "score"),
    [
        ("0 0.2 0.25 0.2 0.3 0.75 4", 0.75),
        ("0 0.1 0.1 0.3 0.1 0.3 0.4 0.75", 0.75),
        ("0 0.1 0.1 0.3 0.1 0.3 0.4 0.75 4", 0.75),
        ("0 0.2 0.25 0.2 0.3 4", 1),
    ],
)
def test_yolo_predictions_end_with_score_and_track(tmp_path, row, score):
    write(tmp_path, LABELS["coco"] | {"run/a.txt": f"{row}\n{row}"})
    predictions = read(tmp_path, "gt.json", "run").run().predictions
    assert predictions.box[0] == pytest.approx([20, 10, 40, 30])
    assert predictions.score[0] == score


def test_a_yolo_value_out_of_range_is_kept_and_placed(tmp_path):
    files = LABELS["yolo"] | PICTURES | {"labels/b.txt": "\n0 0.5 0.5 0.1 0.1\n0 1.037 0.5 0.1 0.1"}
    dataset, labels = labels_of(tmp_path, files)
    assert len(labels) == 4
    assert "b.txt line 3" in dataset.label_set().source["findings"][0]["message"]


def test_voc_reads_only_objects_and_keeps_corners(tmp_path):
    part = "<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part>"
    more = f"<difficult>1</difficult><truncated>1</truncated>{part}"
    files = {
        "renamed.xml": samples.voc_file(
            "stale", [samples.voc_object("cat", (1, 1, 9, 9), more=more)]
        )
    }
    dataset, labels = labels_of(tmp_path, files)
    assert rows(dataset, labels) == [("renamed", "cat", (1, 1, 9, 9))]
    assert (labels.kind[0], labels.attributes[0]) == (IGNORED, {"truncated": 1})


def test_cvat_turns_about_the_centre_and_label_studio_about_the_corner(tmp_path):
    text = samples.cvat_file(lambda *box: samples.cvat_box(*box).replace("/>", ' rotation="90"/>'))
    assert labels_of(tmp_path, {"cvat.xml": text})[1].box[0] == pytest.approx([25, 5, 30, 40])
    tasks = json.loads(json.dumps(LABELS["label-studio"]["tasks.json"]))
    tasks[0]["annotations"][0]["result"][0]["value"]["rotation"] = 90
    labels = labels_of(tmp_path, {"tasks.json": tasks})[1]
    assert labels.box[0] == pytest.approx([-10, 10, 30, 40])
    assert labels.extra[0]["segmentation"][0][:4] == pytest.approx([20, 10, 20, 50])


def test_cvat_video_fills_in_tracks_and_lists_empty_frames(tmp_path):
    dataset, labels = labels_of(tmp_path, OTHERS["cvat video"])
    assert labels.box[:, 0].tolist() == [0, 10, 20]
    assert labels.attributes[0] == {"track": 7}
    assert dataset.images.attributes["frame"].tolist() == list(range(6))
    assert set(dataset.images.attributes["clip"]) == {"road"}


def test_labelme_circles_lines_and_embedded_pictures(tmp_path):
    shapes = [
        {"label": "ball", "shape_type": "circle", "points": [[50, 50], [53, 54]]},
        {"label": "wire", "shape_type": "line", "points": [[0, 0], [9, 9]]},
    ]
    data = base64.b64encode(samples.picture(64, 32)).decode()
    dataset, labels = labels_of(tmp_path, {"a.json": {"shapes": shapes, "imageData": data}})
    assert rows(dataset, labels) == [("a", "ball", (45, 45, 10, 10))]
    assert codes(dataset.label_set()) == ["skipped_shapes"]
    assert dataset.images.frame.tolist() == [[64, 32]]


def test_mot_distractors_absorb_pedestrians(tmp_path):
    dataset, labels = labels_of(tmp_path, OTHERS["mot"])
    assert [dataset.classes.name[key] for key in labels.class_] == [
        "pedestrian",
        "pedestrian",
        "car",
    ]
    assert labels.kind.tolist() == [OBJECT, IGNORED, IGNORED]
    assert labels.attributes[0] == {"track": 1, "visibility": 0.5, "mot_class": 1}
    assert dataset.images.attributes["frame"].tolist() == [1, 2, 3, 4]
    assert dataset.label_set().source["fps"] == 25


def test_mot_sequences_stay_apart(tmp_path):
    files = {f"all/{clip}/gt/gt.txt": "1,1,20,10,40,30,1,1,1\n" for clip in ("one", "two")}
    write(tmp_path, files | {"tracker/two.txt": "1,5,20,10,40,30,0.9,-1,-1,-1\n"})
    dataset = read(tmp_path, "all", "tracker/two.txt")
    assert rows(dataset, dataset.run().predictions) == [
        ("two/000001", "pedestrian", (20, 10, 40, 30))
    ]


def test_regions_of_visdrone_kitti_and_crowdhuman(tmp_path):
    dataset, labels = labels_of(tmp_path / "1", OTHERS["visdrone"])
    assert labels.kind.tolist() == [OBJECT, REGION, IGNORED]
    assert [dataset.classes.name_of(key) for key in labels.class_] == ["car", "any class", "others"]
    _, labels = labels_of(
        tmp_path / "2", {"a.txt": "DontCare -1 -1 -10 1 2 30 40 -1 -1 -1 -1 -1 -1 -1"}
    )
    assert (labels.kind[0], labels.class_[0], labels.attributes[0]) == (REGION, ANY_CLASS, None)
    assert labels_of(tmp_path / "3", OTHERS["crowdhuman"])[1].kind.tolist() == [OBJECT, REGION]


def test_via_version_3(tmp_path):
    assert rows(*labels_of(tmp_path, OTHERS["via 3"])) == EXPECTED[:1]


def test_text_classes_may_have_spaces_and_be_difficult(tmp_path):
    files = {"a.txt": "traffic light 20 10 60 40 difficult\ncat 1 2 30 40"}
    dataset, labels = labels_of(tmp_path, files, gt_box=Convention.XYXY)
    assert dataset.classes.name == ("cat", "traffic light")
    assert labels.kind.tolist() == [IGNORED, OBJECT]


def test_open_images_names_and_groups(tmp_path):
    sheet = (
        "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf,IsOccluded\n007,/m/01,0,0.5,0,0.5,1,1\n"
    )
    dataset, labels = labels_of(
        tmp_path, {"boxes.csv": sheet, "class-descriptions.csv": "/m/01,Cat"}
    )
    assert rows(dataset, labels) == [("007", "Cat", (0, 0, 500, 500))]
    assert (labels.kind[0], labels.attributes[0]) == (REGION, {"occluded": 1})


def test_a_csv_row_without_a_box_is_a_background_image(tmp_path):
    dataset, labels = labels_of(tmp_path, {"boxes.csv": "a.jpg,1,2,30,40,cat\nb.jpg,,,,,\n"})
    assert (len(labels), dataset.classes.name) == (1, ("cat",))
    assert dataset.label_set().covered.tolist() == [True, True]


def test_a_csv_whose_titles_do_not_decide_asks(tmp_path):
    files = {"boxes.csv": "Bild,Art,L,O,R,U\na.jpg,cat,20,10,60,40\n"}
    with pytest.raises(UndecidedColumns) as asked:
        labels_of(tmp_path, files)
    assert asked.value.header == ["Bild", "Art", "L", "O", "R", "U"]
    assert asked.value.rows == [["a.jpg", "cat", "20", "10", "60", "40"]]
    answer = {"image": "bild", "class": "Art", "x1": "3", "y1": "4", "x2": "R", "y2": "U"}
    assert rows(*labels_of(tmp_path, files, columns=answer)) == EXPECTED[:1]


@pytest.mark.parametrize(
    ("row", "roles"),
    [
        ("a.jpg;0;0,9;20;10;60;40", "image class score x1 y1 x2 y2"),
        ("cat;a.jpg;30;20;10;10;0,9", "class image x y w h score"),
        ("a.jpg;0;0,5;0,5;0,2;0,1;0,9", "image class x y w h score"),
    ],
)
def test_the_question_about_columns_proposes_what_the_values_suggest(tmp_path, row, roles):
    with pytest.raises(UndecidedColumns) as asked:
        labels_of(tmp_path, {"a.csv": f"A;B;C;D;E;F;G\n{row}\n"})
    assert asked.value.guessed == dict(zip(roles.split(), "ABCDEFG", strict=True))


def test_a_decimal_comma_in_one_column_settles_the_others(tmp_path):
    files = {"a.csv": "image;class;x1;y1;x2;y2\na.jpg;cat;20,000;0,500;60,000;40,500\n"}
    assert labels_of(tmp_path, files)[1].box.tolist() == [[20, 0.5, 40, 40]]


def test_a_column_that_might_be_the_class_or_score_is_asked_about(tmp_path):
    write(
        tmp_path,
        LABELS["coco"] | {"run.csv": "image,x1,y1,x2,y2,animal,p\na.jpg,20,10,60,40,cat,0.5\n"},
    )
    with pytest.raises(UndecidedColumns, match="--column class=animal"):
        read(tmp_path, "gt.json", "run.csv")
    with pytest.raises(UndecidedColumns, match="--column score=p"):
        read(tmp_path, "gt.json", "run.csv", columns={"class": "animal"})
    assert (
        not read(tmp_path, "gt.json", "run.csv", columns={"class": "animal", "score": "none"})
        .run()
        .scored
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"gt.json": '{"images": [\n{"id": 1,}]}'}, r"gt.json, line 2: The JSON is not valid"),
        (
            {"gt.json": coco(annotations=[{"image_id": 1, "category_id": 1}])},
            r"annotations\[0\] has no `bbox`",
        ),
        ({"gt.json": coco(images=coco()["images"][:1] * 2)}, "image id 1 is listed twice"),
        (
            {"labels/a.txt": "0 0.5 0.5 0.1 0.1\n0 0.5 x 0.1 0.1"},
            r"a.txt, line 2: 'x' is not a number",
        ),
        ({"labels/a.txt": "0 0.5 0.5 0.1 0.1\n0 0.5"}, "line 2: Expected a class and four numbers"),
        (
            {"v/a.xml": "<annotation><object><name>a</name></object></annotation>"},
            "object 1: .* no `bndbox`",
        ),
        ({"v/a.xml": "<annotation>\n<object></annotation>"}, "a.xml, line 2.*not valid"),
        (
            {"a.json": {"shapes": [{"points": [[1, 2], [3, 4]]}]}},
            r"shapes\[0\]: The field 'label' is missing",
        ),
        (
            {"a.csv": "image,class,x1,y1,x2,y2\na,cat,1,2,x,4"},
            "line 2: 'x' in column 'x2' is not a number",
        ),
        (
            {"a.csv": 'image,class,x1,y1,x2,y2\na,cat,1,2,"1,234",4'},
            "could mark decimals or thousands",
        ),
        (
            {"a.csv": "image,class,x1,y1,x2,y2\na,кот,1,2,3,4".encode("cp1251")},
            "line 2: .*not encoded as UTF-8",
        ),
        ({"gt.json": json.dumps(coco()).encode("utf-16")}, "not encoded as UTF-8"),
        ({"gt.json": ""}, "is empty"),
        ({"a.jpg": samples.picture()}, "--images"),
        ({"data.yaml": "val: nowhere\nnames: [a]"}, "None of the splits"),
    ],
)
def test_unusable_labels_name_file_place_and_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message) as refusal:
        labels_of(tmp_path, files)
    assert refusal.value.file
    assert refusal.value.remedy


def test_a_score_that_is_not_finite_is_refused(tmp_path):
    write(tmp_path, LABELS["coco"] | {"run.json": json.dumps(results()).replace("0.8", "NaN")})
    with pytest.raises(InputError, match="box 2, on image 1: The score is missing or not finite"):
        read(tmp_path, "gt.json", "run.json")
