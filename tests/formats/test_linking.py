from dataclasses import replace

import numpy as np
import pytest

from detaudit.boxes.conventions import Convention
from detaudit.boxes.dataset import Dataset
from detaudit.exceptions import InputError
from detaudit.formats.arrays import with_labels, with_run
from detaudit.formats.class_names import COCO_IDS, COCO_NAMES
from detaudit.formats.reading import read_sources
from detaudit.formats.sources import Sources
from tests.formats import samples
from tests.formats.samples import (
    EXPECTED,
    LABELS,
    NAMES,
    PICTURES,
    RUNS,
    YOLO,
    coco,
    codes,
    read,
    results,
    rows,
    write,
)

IMAGES, BOXES = 30, 240


def placed(folder, files, gt="gt.json", pred="run.json", **options):
    dataset = read(write(folder, files), gt, pred, **options)
    return rows(dataset, dataset.run().predictions)


def many(class_ids, names=None, image_ids=range(1, IMAGES + 1)):
    """Random labels as a COCO document, and the index of each box's image and class."""
    rng = np.random.default_rng(0)
    image, class_ = np.arange(BOXES) % IMAGES, np.arange(BOXES) % len(class_ids)
    boxes = np.hstack([rng.uniform(0, 900, (BOXES, 2)), rng.uniform(20, 60, (BOXES, 2))]).tolist()
    document = {
        "images": [{"id": id, "file_name": f"shot{at}x.jpg"} for at, id in enumerate(image_ids)],
        "categories": [
            {"id": id, "name": names[at] if names else f"kind {id}"}
            for at, id in enumerate(class_ids)
        ],
        "annotations": [
            {"image_id": image_ids[own], "category_id": class_ids[kind], "bbox": box}
            for own, kind, box in zip(image, class_, boxes, strict=True)
        ],
    }
    return document, image.tolist(), class_.tolist()


def rewritten(document, **columns):
    return [
        each | {"score": 0.9} | {key: column[row] for key, column in columns.items()}
        for row, each in enumerate(document["annotations"])
    ]


def assert_run_equals_labels(folder, document, run):
    dataset = read(write(folder, {"gt.json": document, "run.json": run}), "gt.json", "run.json")
    assert rows(dataset, dataset.run().predictions) == rows(dataset, dataset.label_set().labels)
    return " ".join(dataset.run().source["notes"])


@pytest.mark.parametrize(
    "image_id",
    [
        lambda image: str(" ab".index(image)),
        lambda image: float(" ab".index(image)),
        lambda image: f"{image.upper()}.JPG",
        lambda image: f"C:\\data\\val\\{image}.png",
    ],
)
def test_image_ids_in_other_spellings(tmp_path, image_id):
    assert placed(tmp_path, LABELS["coco"] | {"run.json": results(image_id)}) == EXPECTED


@pytest.mark.parametrize("by_stem", [True, False])
def test_stems_that_collide_with_other_ids_are_told_apart_by_overlap(tmp_path, by_stem):
    document = coco()
    document["images"][0]["file_name"], document["images"][1]["file_name"] = "002.jpg", "001.jpg"
    run = results(" ba".index if by_stem else " ab".index)
    assert ("by file name" in assert_run_equals_labels(tmp_path, document, run)) == by_stem


@pytest.mark.parametrize("first", [0, 2])
def test_image_ids_off_by_one(tmp_path, first):
    document, image, _ = many([1, 2])
    run = rewritten(document, image_id=[each + first for each in image])
    assert "Images were matched" in assert_run_equals_labels(tmp_path, document, run)


def test_predictions_on_unknown_images_are_kept_listed_and_not_scored(tmp_path):
    run = [*results(), results()[0] | {"image_id": 99}]
    dataset = read(write(tmp_path, LABELS["coco"] | {"run.json": run}), "gt.json", "run.json")
    assert len(dataset.run().predictions) == 4
    assert dataset.label_set().covered.tolist() == [True, True, False]
    assert codes(dataset.run()) == ["unmatched_images"]
    assert "99" in dataset.run().source["notes"][0]


def test_a_run_of_other_images_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"None of its images \(ax, bx\).*a.jpg with id 1"):
        placed(tmp_path, LABELS["coco"] | {"run.json": results(lambda image: f"{image}x")})


def test_a_name_that_fits_two_images_matches_neither(tmp_path):
    document = coco()
    document["images"] += [{"id": 3, "file_name": "x/c.jpg"}, {"id": 4, "file_name": "y/c.jpg"}]
    run = [*results(str), results()[0] | {"image_id": "c"}, results()[0] | {"image_id": "y_c"}]
    assert [row[0] for row in placed(tmp_path, {"gt.json": document, "run.json": run})[3:]] == [
        "c",
        "y/c.jpg",
    ]


@pytest.mark.parametrize(
    ("label_ids", "run_ids"),
    [
        ([1, 2, 3], [0, 1, 2]),
        ([0, 1, 2], [1, 2, 3]),
        ([3, 7, 9], [0, 1, 2]),
        (COCO_IDS, range(80)),
        (COCO_IDS, range(1, 81)),
        (range(80), COCO_IDS),
    ],
)
def test_class_ids_are_found_and_the_mapping_is_shown(tmp_path, label_ids, run_ids):
    document, _, class_ = many(label_ids, COCO_NAMES)
    run = rewritten(document, category_id=[run_ids[each] for each in class_])
    assert f"{run_ids[0]} → person" in assert_run_equals_labels(tmp_path, document, run)


def test_a_roboflow_parent_class_shifts_nothing(tmp_path):
    categories = [each | {"supercategory": "cat"} for each in coco()["categories"]]
    document = coco(categories=[{"id": 0, "name": "cat", "supercategory": "none"}, *categories])
    for class_id in (NAMES.index, lambda name: NAMES.index(name) + 1):
        assert (
            placed(tmp_path, {"gt.json": document, "run.json": results(class_id=class_id)})
            == EXPECTED
        )


@pytest.mark.parametrize("first", [0, 1])
def test_ultralytics_class_ids_from_0_or_1_when_both_would_fit(tmp_path, first):
    files = YOLO | PICTURES | {"data.yaml": "val: images\nnames: [bird, cat, dog, fox]"}
    files |= {
        name: "".join(f"{int(line[0]) + 1}{line[1:]}" for line in text.splitlines(True))
        for name, text in YOLO.items()
    }
    files["run.json"] = results(str, lambda name: NAMES.index(name) + 1 + first)
    assert placed(tmp_path, files, "data.yaml") == EXPECTED


@pytest.mark.parametrize("guess", [lambda rng: rng.integers(1, 3), lambda rng: 1])
def test_a_weak_model_is_left_as_it_is(tmp_path, guess):
    document, _, _ = many([1, 2, 3])
    rng = np.random.default_rng(1)
    ids = [int(guess(rng)) for _ in range(BOXES)]
    write(tmp_path, {"gt.json": document, "run.json": rewritten(document, category_id=ids)})
    run = read(tmp_path, "gt.json", "run.json").run()
    assert (run.predictions.class_ + 1).tolist() == ids
    assert run.source["notes"] == []


def test_an_unknown_class_id_is_a_class_of_its_own(tmp_path):
    run = [*results(), results()[0] | {"category_id": 9}]
    dataset = read(write(tmp_path, LABELS["coco"] | {"run.json": run}), "gt.json", "run.json")
    assert (dataset.classes.name, dataset.classes.source_id) == (
        ("cat", "dog", "class_9"),
        (1, 2, 9),
    )


def test_indices_against_names_are_learned_or_given(tmp_path):
    files = LABELS["voc"] | {
        "run.json": results(str, {"cat": 5, "dog": 2}.get),
        "names.yaml": "{2: cat, 5: dog}",
    }
    assert placed(tmp_path, files, "Annotations") == EXPECTED
    swapped = placed(tmp_path, files, "Annotations", names="names.yaml")
    assert [row[1] for row in swapped] == ["cat", "dog", "dog"]


def test_given_names_in_another_spelling_still_mean_the_labels_classes(tmp_path):
    files = LABELS["voc"] | {"run.json": results(str), "names.txt": "Cats\ndogs\nfox"}
    assert placed(tmp_path, files, "Annotations", names="names.txt") == EXPECTED


def test_wholly_other_names_on_the_same_objects_are_the_same_classes(tmp_path):
    document, _, _ = many([1, 2], ["pedestrian", "vehicle"])
    run = many([1, 2], ["person", "car"])[0] | {"annotations": rewritten(document)}
    assert "person → pedestrian" in assert_run_equals_labels(tmp_path, document, run)


def test_classes_spelled_another_way_are_one_class(tmp_path):
    other = coco(categories=[{"id": 1, "name": "Cats"}, {"id": 2, "name": "wolf"}])
    dataset = read(write(tmp_path, LABELS["coco"] | {"other.json": other}), "gt.json other.json")
    assert dataset.classes.name == ("cat", "dog", "wolf")
    assert "Cats as cat" in dataset.label_sets[1].source["notes"][0]


def test_a_truly_ambiguous_layout_is_asked_about(tmp_path):
    write(tmp_path, {"truth/a.txt": "cat 50 50 60 60", "run/a.txt": "0 0.5 0.5 0.4 0.3 0.2"})
    with pytest.raises(InputError, match="--gt-box xyxy or --gt-box xywh"):
        read(tmp_path, "truth")
    with pytest.raises(InputError, match="--column score=2 or --column score=6"):
        read(tmp_path, pred="run")
    assert read(tmp_path, pred="run", columns={"score": "2"}).run().predictions.score == [0.5]
    stated = read(tmp_path, "truth", gt_box=Convention.XYXY).label_set()
    assert stated.labels.box.tolist() == [[50, 50, 10, 10]]
    assert (stated.source["convention"], stated.source["convention_stated"]) == ("xyxy", True)


def test_a_file_that_breaks_its_format_is_read_as_the_format_says(tmp_path):
    run = [each | {"bbox": samples.corners(each["bbox"])} for each in results()]
    files = LABELS["coco"] | {"run.json": run}
    assert placed(tmp_path, files)[0][2] == (20, 10, 60, 40)
    assert placed(tmp_path, files, pred_box=Convention.XYXY) == EXPECTED


def test_fractions_without_sizes_share_a_nominal_frame(tmp_path):
    dataset = read(
        write(tmp_path, YOLO | RUNS["yolo"] | RUNS["coco-results by stem"]), "labels", "run"
    )
    assert not dataset.images.frame.any()
    assert (
        dataset.label_set().source["nominal_frame"] == dataset.run().source["nominal_frame"] == 1000
    )
    np.testing.assert_array_equal(dataset.run().predictions.box, dataset.label_set().labels.box)
    with pytest.raises(InputError, match="--images"):
        read(tmp_path, "labels", "predictions.json")
    with pytest.raises(InputError, match="--images"):
        read_sources(Sources(pred=(tmp_path / "predictions.json",)), dataset)


def test_a_size_from_another_source_serves_the_fractions(tmp_path):
    dataset = read(write(tmp_path, LABELS["yolo folder"] | LABELS["coco"]), "labels gt.json")
    np.testing.assert_allclose(*(each.labels.box for each in dataset.label_sets))
    assert "nominal_frame" not in dataset.label_sets[0].source


def test_importing_only_appends(tmp_path):
    write(
        tmp_path,
        LABELS["coco"]
        | RUNS["coco-results"]
        | {"c.xml": samples.voc_file("c", [samples.voc_object("dog", (1, 1, 5, 5))])},
    )
    first = read(tmp_path, "gt.json", "run.json")
    first = replace(first, classes=replace(first.classes, merged_into=np.array([0, 0])))
    second = read_sources(Sources((tmp_path / "c.xml",), (tmp_path / "run.json",)), first)
    assert second.images.path == ("a.jpg", "b.jpg", "c.jpg")
    assert [each.covered.tolist() for each in second.label_sets] == [
        [True, True, False],
        [False, False, True],
    ]
    assert second.label_sets[1].labels.class_.tolist() == [0]
    assert second.runs[1].predictions.class_.tolist() == [0, 0, 0]
    assert second.runs[0].name == "run" != second.runs[1].name
    assert len(first.images) == 2


def test_labels_may_follow_their_run(tmp_path):
    write(tmp_path, LABELS["coco"] | RUNS["coco-results"])
    dataset = read_sources(Sources((tmp_path / "gt.json",)), read(tmp_path, pred="run.json"))
    assert rows(dataset, dataset.run().predictions) == rows(dataset, dataset.label_set().labels)


def test_different_pictures_of_one_name_stay_two_images(tmp_path):
    for folder, width in (("one", 200), ("two", 900)):
        write(tmp_path / folder, {"a.txt": "0 0.5 0.5 0.1 0.1", "a.jpg": samples.picture(width)})
    assert read(tmp_path, "one two").images.path == ("a.jpg", "two/a.jpg")


def test_raters_are_label_sets_that_cover_what_they_finished(tmp_path):
    document = coco()
    document["images"][0]["rater_list"], document["images"][1]["rater_list"] = ["r1", "r2"], ["r1"]
    for annotation in document["annotations"]:
        annotation["rater_id"] = "r1"
    sets = read(write(tmp_path, {"gt.json": document}), "gt.json").label_sets
    assert [
        (each.name, each.source["annotator"], len(each.labels), each.covered.tolist())
        for each in sets
    ] == [
        ("r1", "r1", 3, [True, True]),
        ("r2", "r2", 0, [True, False]),
    ]


def test_label_studio_tells_skipped_from_empty(tmp_path):
    box = samples.studio_result("cat", (1, 2, 3, 4))
    work = [
        [{"completed_by": 1, "result": [box]}, {"completed_by": 2, "result": []}],
        [
            {"completed_by": 1, "result": []},
            {"completed_by": 2, "result": [], "was_cancelled": True},
        ],
        [],
    ]
    tasks = [{"data": {"image": f"{at}.jpg"}, "annotations": each} for at, each in enumerate(work)]
    sets = read(write(tmp_path, {"tasks.json": tasks}), "tasks.json").label_sets
    assert [each.covered.tolist() for each in sets] == [[True, True, False], [True, False, False]]


@pytest.mark.parametrize(("second_image", "sets"), [("a", 2), ("b", 1)])
def test_annotators_who_share_no_image_make_one_set(tmp_path, second_image, sets):
    sheet = f"image,class,x1,y1,x2,y2,annotator\na,cat,1,2,30,40,one\n{second_image},,,,,,two\n"
    dataset = read(write(tmp_path, {"boxes.csv": sheet}), "boxes.csv")
    assert len(dataset.label_sets) == sets
    assert dataset.label_set().covered.all()


def test_arrays_link_by_name_or_id(tmp_path):
    image, class_, box, score = zip(*samples.SCENE, strict=True)
    dataset = with_labels(
        Dataset(),
        "truth",
        image=image,
        class_=class_,
        box=box,
        empty_images=["c"],
        frames={"a": (200, 100)},
        attributes={"wet": [True, False, True]},
    )
    dataset = with_run(
        dataset,
        "model",
        image=image,
        class_=[0, 1, 0],
        box=list(map(samples.corners, box)),
        score=score,
        convention="xyxy",
    )
    assert rows(dataset, dataset.run("model").predictions) == rows(
        dataset, dataset.label_set().labels
    )
    assert dataset.images.frame.tolist() == [[200, 100], [0, 0], [0, 0]]
    assert dataset.label_set().labels.attributes[1] == {"wet": False}
    from_file = read(write(tmp_path, LABELS["coco"]), "gt.json")
    dataset = with_run(
        from_file, "model", image=np.array([1, 1, 2]), class_=np.array([1.0, 2, 1]), box=box
    )
    assert rows(dataset, dataset.run().predictions) == EXPECTED


@pytest.mark.parametrize(
    "fault", [{"box": [[1, 2, 3]]}, {"image": ["a", "b"]}, {"score": ["high"]}, {"convention": "x"}]
)
def test_arrays_of_the_wrong_shape_are_refused(fault):
    with pytest.raises(InputError, match=next(iter(fault))):
        with_run(
            Dataset(), "model", **{"image": "a", "class_": "cat", "box": [[1, 2, 3, 4]]} | fault
        )


def test_a_run_on_the_wrong_image_is_not_moved_to_make_it_right(tmp_path):
    boxes = [[30 * place, 0, 20, 20] for place in range(12)]
    labels = {
        "images": [{"id": id, "file_name": f"{id}.jpg"} for id in (1, 2)],
        "categories": [{"id": 1, "name": "car"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": box} for box in boxes],
    }
    run = [{"image_id": 2, "category_id": 1, "bbox": box, "score": 0.9} for box in boxes]
    dataset = read(write(tmp_path, {"gt.json": labels, "run.json": run}), "gt.json", "run.json")
    assert set(dataset.run().predictions.image) == {dataset.images.path.index("2.jpg")}


def test_an_empty_folder_is_a_run_that_found_nothing(tmp_path):
    (tmp_path / "predict/labels").mkdir(parents=True)
    assert placed(tmp_path, LABELS["coco"], pred="predict") == []
    with pytest.raises(InputError, match="no labels"):
        read(tmp_path, "predict")
