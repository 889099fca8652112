"""Layouts, splits, pictures, archives, attributes, and files as people save them."""

import os
import zipfile

import pytest
from PIL import Image

from detaudit.exceptions import Cancelled, InputError
from detaudit.formats import limits
from detaudit.formats.dropped import sort_dropped
from detaudit.formats.fingerprint import fingerprint
from detaudit.formats.reading import read_sources
from detaudit.formats.sources import Sources
from tests.formats import samples
from tests.formats.samples import (
    EXPECTED,
    LABELS,
    PICTURES,
    RUNS,
    YOLO,
    coco,
    codes,
    entry,
    picture,
    read,
    results,
    rows,
    write,
)

BOX = "0 0.5 0.5 0.2 0.2"
SPLITS = {
    f"{split}/{name}": content
    for split, image in (("train", "t"), ("valid", "v"), ("test", "x"))
    for name, content in ((f"images/{image}.jpg", picture()), (f"labels/{image}.txt", BOX))
}


def label_rows(folder, gt, **options):
    dataset = read(folder, gt, **options)
    return rows(dataset, dataset.label_set().labels)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "yaml",
    [
        "train: ../train/images\nval: ../valid/images\ntest: ../test/images",
        "path: ../datasets/moved\ntrain: train/images\nval: valid/images\ntest: test/images",
        "train: /far/train/images\nval: D:\\far\\valid\\images\ntest: [test/images]",
        None,
    ],
)
def test_the_default_split_is_validation_unless_the_run_is_of_another(tmp_path, yaml):
    write(tmp_path / "set", SPLITS | ({"data.yaml": f"{yaml}\nnames: [cat]"} if yaml else {}))
    write(tmp_path, {"run/x.txt": f"{BOX} 0.9"})
    assert read(tmp_path, "set").images.path == ("v.jpg",)
    assert read(tmp_path, "set", split="train").images.path == ("t.jpg",)
    assert read(tmp_path, "set", "run").images.path == ("x.jpg",)
    assert sorted(read(tmp_path, "set", split="all").images.attributes["split"]) == [
        "test",
        "train",
        "val",
    ]
    with pytest.raises(InputError, match=r"no split 'dev'.*Choose from"):
        read(tmp_path, "set", split="dev")


def test_one_name_in_two_splits_is_two_images(tmp_path):
    write(tmp_path, {f"{split}/_annotations.coco.json": coco() for split in ("train", "valid")})
    dataset = read(tmp_path, ".", split="all")
    assert dataset.images.path == ("train/a.jpg", "train/b.jpg", "val/a.jpg", "val/b.jpg")
    assert len(dataset.classes) == 2


def test_splits_from_voc_lists_and_from_attributes(tmp_path):
    write(
        tmp_path,
        LABELS["voc"] | {"ImageSets/Main/train.txt": "a\n", "ImageSets/Main/val.txt": "b\n"},
    )
    assert label_rows(tmp_path, ".") == EXPECTED[2:]
    write(tmp_path, LABELS["coco"] | {"meta.csv": "image,split\na.jpg,Validation\nb.jpg,train"})
    assert label_rows(tmp_path, "gt.json", meta="meta.csv", split="val") == EXPECTED[:2]


@pytest.mark.parametrize("gt", ["data.yaml", "labels"])
def test_yolo_goes_by_its_pictures(tmp_path, gt):
    write(
        tmp_path,
        LABELS["yolo"] | PICTURES | {"images/empty.jpg": picture(), "labels/lost.txt": BOX},
    )
    dataset = read(tmp_path, gt)
    assert dataset.images.path == ("a.jpg", "b.jpg", "empty.jpg")
    assert dataset.label_set().covered.all()
    assert rows(dataset, dataset.label_set().labels) == EXPECTED
    assert codes(dataset.label_set()) == ["unlabelled_pictures", "orphaned_labels"]


def test_a_list_of_pictures_is_a_split(tmp_path):
    write(tmp_path, LABELS["yolo"] | PICTURES | {"test.txt": "./images/b.jpg\n"})
    assert label_rows(tmp_path, "test.txt") == EXPECTED[2:]


def test_without_pictures_a_missing_yolo_file_is_still_background(tmp_path):
    dataset = read(
        write(tmp_path, YOLO | RUNS["yolo"] | {"run/c.txt": f"{BOX} 0.5"}), "labels", "run"
    )
    assert dataset.label_set().covered.tolist() == [True, True, True]
    assert codes(dataset.run()) == ["background_images"]


def test_class_names_stay_text_and_unused_ones_stay(tmp_path):
    write(tmp_path, YOLO | {"data.yaml": "val: images\nnames: {0: no, 1: 010, 2: unused}"})
    assert read(tmp_path, "data.yaml").classes.name == ("no", "010", "unused")


@pytest.mark.parametrize(
    "names",
    [
        {"n.txt": "cat\r\ndog\r\n\r\n"},
        {"n.txt": "0: cat\n1: dog"},
        {"n.csv": "name,id\ndog,1\ncat,0"},
        {"n.json": ["cat", "dog"]},
        {"n.pbtxt": "item { id: 0 name: 'cat' }\nitem { name: \"dog\"\n id: 1 }"},
    ],
)
def test_lists_of_names(tmp_path, names):
    assert (
        label_rows(write(tmp_path, YOLO | PICTURES | names), "labels", names=entry(names))
        == EXPECTED
    )


def test_a_sideways_picture_has_its_upright_size(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    write(tmp_path, {"set/a.txt": "0 0.5 0.5 0.5 0.5", "set/a.jpg": picture(200, 100, exif=exif)})
    label_set = read(tmp_path, "set").label_set()
    assert label_set.labels.box.tolist() == [[25, 50, 50, 100]]
    assert "EXIF" in label_set.source["notes"][0]


def test_pictures_alone_are_an_empty_label_set(tmp_path):
    dataset = read(write(tmp_path, PICTURES), images="images")
    assert dataset.images.path == ("a.jpg", "b.jpg")
    assert (len(dataset.label_set().labels), dataset.label_set().covered.all()) == (0, True)


def test_pictures_can_be_given_later_but_not_the_wrong_ones(tmp_path):
    write(tmp_path, LABELS["coco"] | {"far/a.jpg": picture(), "wrong/z.jpg": picture()})
    dataset = read_sources(Sources(images=tmp_path / "far"), read(tmp_path, "gt.json"))
    assert list(map(bool, dataset.images.picture)) == [True, False]
    assert len(dataset.label_sets) == 1
    with pytest.raises(InputError, match="none of the labelled images"):
        read(tmp_path, "gt.json", images="wrong")


def test_runs_get_telling_names(tmp_path):
    paths = [
        "small/predictions.json",
        "large/predictions.json",
        "one/best.json",
        "two/best.json",
        "mine.json",
    ]
    write(tmp_path, LABELS["coco"] | dict.fromkeys(paths, results()))
    dataset = read(tmp_path, "gt.json", " ".join(paths))
    assert [run.name for run in dataset.runs] == ["small", "large", "one", "two", "mine"]


def test_a_zip_archive_opens_directly(tmp_path):
    files = {f"export\\{name}": content for name, content in (LABELS["yolo"] | PICTURES).items()}
    zipped(tmp_path / "set.zip", files | {"__MACOSX/labels/._a.txt": b"\0\5"})
    dataset = read(tmp_path, "set.zip")
    assert rows(dataset, dataset.label_set().labels) == EXPECTED
    assert dataset.images.picture[0].open().read() == picture()
    assert os.listdir(tmp_path) == ["set.zip"]


def test_names_in_an_archive_stay_inside_it(tmp_path):
    zipped(tmp_path / "set.zip", {"../../a.txt": BOX})
    assert read(tmp_path, "set.zip").images.path == ("a",)


def test_attributes_from_a_csv_folders_and_a_pattern(tmp_path):
    images = [
        {"id": 1, "file_name": "fog/cam_1_007.jpg"},
        {"id": 2, "file_name": "sun/cam_2_008.jpg"},
    ]
    meta = "Survey\n\nrange;Image;site\n1,5;cam_1_007;007\n20;CAM_2_008.JPG;12\n3;other.jpg;1\n"
    write(tmp_path, {"gt.json": coco(images=images), "meta.csv": meta})
    dataset = read(tmp_path, "gt.json", meta="meta.csv", name_pattern="{weather}/{clip}_{frame}")
    assert {name: cells.tolist() for name, cells in dataset.images.attributes.items()} == {
        "folder": ["fog", "sun"],
        "weather": ["fog", "sun"],
        "clip": ["cam_1", "cam_2"],
        "frame": [7, 8],
        "range": [1.5, 20],
        "site": ["007", "12"],
    }
    assert codes(dataset.label_set()) == ["unmatched_attributes"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"meta": "none.csv"}, "names none of the images"),
        ({"meta": "twice.csv"}, "two different rows"),
        ({"name_pattern": "{a}-{b}"}, "fits no image"),
        ({"name_pattern": "{a}{a}"}, "different"),
    ],
)
def test_attributes_that_cannot_be_placed(tmp_path, options, message):
    write(
        tmp_path,
        LABELS["coco"] | {"none.csv": "image,w\nz,1", "twice.csv": "image,w\na,1\na.jpg,2"},
    )
    with pytest.raises(InputError, match=message):
        read(tmp_path, "gt.json", **options)


@pytest.mark.parametrize("sample", LABELS)
def test_windows_line_ends_and_byte_order_marks(tmp_path, sample):
    write(tmp_path, LABELS[sample])
    for name in LABELS[sample]:
        path = tmp_path / name
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert label_rows(write(tmp_path, PICTURES), entry(LABELS[sample])) == EXPECTED


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.csv": "Cats, counted\n\n IMAGE ; Class ;XMin;YMin;XMax;YMax\n\n"
            "a.jpg; cat ;20,0;10;60;40\n;;;;;\n"
        },
        {
            "a.csv": "sep=,\nimage,class,x_min,y_min,x_max,y_max,,\n"
            '"a.jpg","cat","20,0",1e1,60,40,,\n'
        },
        {"a.tsv": "image\tclass\tx\ty\twidth\theight\n.\\a.jpg\tcat\t20\t10\t40\t30\n"},
        {"labels/a.txt": "# cats\n0\t0,2  0,25 0,2 0,3 \n\n", "classes.txt": "cat"},
        {"labels/a.TXT": "0.0, 0.2, 0.25, 0.2, 0.3", "classes.txt": "cat"},
    ],
)
def test_files_as_people_type_them(tmp_path, files):
    assert label_rows(write(tmp_path, files | PICTURES), entry(files)) == EXPECTED[:1]


@pytest.mark.parametrize(
    "written", ["1200.5", "1200,5", "1,200.5", "1.200,5", "1\xa0200,5", "1.2005E+03"]
)
def test_numbers_as_spreadsheets_write_them(tmp_path, written):
    files = {
        "a.csv": f"image;x1;y1;x2;y2\na;0;0;{written};1",
        "meta.csv": f"image;range\n-;m\na;{written}",
    }
    dataset = read(write(tmp_path, files), "a.csv", meta="meta.csv")
    assert dataset.label_set().labels.box[0, 2] == dataset.images.attributes["range"][0] == 1200.5


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.csv": "image,x1,y1,x2,y2\na,1,2,3,4\nTotal,1,2,3,4"},
            "line 3: The last row is a total",
        ),
        (
            {"gt.txt": '1,1,5,5,9,9,1,1,1\n2,1,"1,200.5",5,9,9,1,1,1'},
            "line 2: Expected as many values",
        ),
        ({"gt.json": "// labels\n{}"}, "line 1: The JSON is not valid"),
    ],
)
def test_slips_that_would_be_misread_are_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, files), entry(files))


def test_accents_and_capitals_do_not_part_classes_or_files(tmp_path):
    run = "image,class,x1,y1,x2,y2\na,caf\xe9,1,2,3,4\na,CAFE\u0301,1,2,3,4"
    files = {"data.yaml": "val: images\nnames: [caf\xe9]", "labels/a.TXT": BOX, "run.csv": run}
    dataset = read(write(tmp_path, files | PICTURES), "data.yaml", "run.csv")
    assert (len(dataset.classes), len(dataset.label_set().labels)) == (1, 1)


def test_korean_classes_and_cyrillic_paths(tmp_path):
    files = {
        "данные/labels/й.txt": BOX,
        "данные/images/и\u0306.jpg": picture(),
        "данные/classes.txt": "고양이",
    }
    write(tmp_path, files | {"run.json": [results()[0] | {"image_id": "D:\\фото\\Й.jpg"}]})
    dataset = read(tmp_path, "данные", "run.json")
    assert (dataset.classes.name, len(dataset.images)) == (("고양이",), 1)
    assert dataset.images.frame.all()


def test_nothing_in_xml_or_yaml_is_expanded_or_run(tmp_path):
    entity = '<!DOCTYPE a [<!ENTITY x "y">]><annotation><filename>&x;</filename></annotation>'
    marker = tmp_path / "ran"
    yaml = f"val: images\nnames: [cat, dog]\ndownload: !!python/object/apply:os.mkdir ['{marker}']"
    write(tmp_path, YOLO | {"a.xml": entity, "data.yaml": yaml})
    with pytest.raises(InputError, match="entities"):
        read(tmp_path, "a.xml")
    assert len(read(tmp_path, "data.yaml").images) == 2
    assert not marker.exists()


@pytest.mark.parametrize(
    ("limit", "files"),
    [
        ("MOST_FILE_BYTES", LABELS["coco"]),
        ("MOST_NESTING", LABELS["coco"]),
        ("MOST_BOXES_PER_IMAGE", LABELS["coco"]),
        ("MOST_CLASSES", LABELS["coco"]),
        ("MOST_YAML_BYTES", LABELS["yolo"]),
        ("MOST_FILES", LABELS["voc"]),
        ("MOST_FRAMES", samples.OTHERS["mot"]),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, files):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="over the limit of 1\\."):
        read(write(tmp_path, files), entry(files))


def test_an_archive_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_ARCHIVE_BYTES", 1000)
    zipped(tmp_path / "set.zip", {"a.txt": " " * 2_000_000})
    with pytest.raises(InputError, match="unpacked bytes is over the limit"):
        read(tmp_path, "set.zip")


def test_reading_can_be_cancelled(tmp_path):
    def cancel(step, share):
        if step.startswith("Reading"):
            raise Cancelled

    write(tmp_path, LABELS["voc"])
    with pytest.raises(Cancelled):
        read_sources(Sources((tmp_path,)), progress=cancel)


def test_a_dropped_folder_is_sorted(tmp_path):
    run = {
        "runs/detect/val/predictions.json": results(str),
        "runs/detect/val/args.yaml": "val: true",
    }
    folder = write(
        tmp_path / "fire_detection", LABELS["yolo"] | PICTURES | run | {"meta.csv": "image,w\na,1"}
    )
    expected = Sources(
        (folder / "data.yaml",), (folder / next(iter(run)),), meta=folder / "meta.csv"
    )
    assert sort_dropped([folder]) == expected


def test_dropped_files_are_sorted(tmp_path):
    side = {
        "classes.txt": "cat\ndog",
        "weather.csv": "image,weather\na.jpg,fog",
        "result.json": coco(),
    }
    scored = {name.replace("run/", "out/"): text for name, text in RUNS["yolo"].items()}
    write(tmp_path, YOLO | PICTURES | scored | side)
    sources = sort_dropped([tmp_path / name for name in (*YOLO, "out", "images", *side)])
    assert sources == Sources(
        gt=(tmp_path / "labels", tmp_path / "result.json"),
        pred=(tmp_path / "out",),
        images=tmp_path / "images",
        names=tmp_path / "classes.txt",
        meta=tmp_path / "weather.csv",
    )
    with pytest.raises(InputError, match="no boxes in a format"):
        sort_dropped([write(tmp_path, {"letter.txt": "Dear all"}) / "letter.txt"])


@pytest.mark.parametrize("gt", ["data.yaml", "."])
def test_the_fingerprint_follows_the_sources(tmp_path, gt):
    write(tmp_path, LABELS["yolo"] | PICTURES)
    sources = Sources((tmp_path / gt,))
    before = fingerprint(sources)
    write(tmp_path, {"labels.cache": "x", "site.detaudit": "x"})
    assert fingerprint(sources) == before != fingerprint(Sources(sources.gt, split="train"))
    write(tmp_path, {"labels/a.txt": BOX})
    assert fingerprint(sources) != before
