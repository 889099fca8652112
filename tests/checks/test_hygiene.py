import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

import detaudit
from detaudit.boxes.dataset import Dataset, Images
from detaudit.checks.hygiene import look_alikes
from detaudit.images.pictures import PictureBytes
from tests.checks.sound_sets import jpeg, sound_set

PICTURES = [picture.data for picture in sound_set(12, pictures=True).images.picture]
HASH = "0123456789abcdef" * 2


def groups(pictures, **attributes):
    paths = [f"{key}.jpg" for key in range(len(pictures))]
    images = Images.of(paths, picture=list(map(PictureBytes, pictures)), attributes=attributes)
    found = detaudit.Project(Dataset(images)).duplicates()
    return [(group.kinship.name, group.images.tolist()) for group in found.groups]


def yolo_set(folder, **splits):
    """Each split maps file names to pictures."""
    for split, files in splits.items():
        for kind in ("images", "labels"):
            (folder / split / kind).mkdir(parents=True)
        for name, data in files.items():
            (folder / split / "images" / f"{name}.jpg").write_bytes(data)
            (folder / split / "labels" / f"{name}.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    (folder / "data.yaml").write_text("train: ../train/images\nval: ../valid/images\nnames: [a]\n")
    return detaudit.load(gt=folder / "data.yaml")


def test_identical_files():
    assert groups([*PICTURES, PICTURES[3]]) == [("EXACT", [3, 12])]


@pytest.mark.parametrize(
    "alter",
    [
        lambda picture: picture.resize((320, 320)),
        lambda picture: ImageEnhance.Brightness(picture).enhance(0.7),
        lambda picture: ImageOps.crop(picture, 4),
        ImageOps.mirror,
        ImageOps.grayscale,
    ],
)
def test_altered_copies_look_alike(alter):
    copy = jpeg(alter(Image.open(io.BytesIO(PICTURES[5]))), quality=40)
    assert groups([*PICTURES, copy]) == [("NEAR", [5, 12])]


def test_blank_pictures_and_frames_of_one_clip_are_not_look_alikes():
    assert groups([jpeg(Image.new("L", (64, 64), grey)) for grey in (0, 90, 200)]) == []
    frames = [jpeg(Image.open(io.BytesIO(PICTURES[0])), quality=each) for each in (50, 60)]
    assert groups(frames, clip=["a", "a"]) == []
    assert groups(frames, clip=["a", "b"]) == [("NEAR", [0, 1])]


def test_few_pairs_are_ever_compared(monkeypatch):
    compared, look_alike = [], look_alikes.look_alike
    monkeypatch.setattr(
        look_alikes, "look_alike", lambda *two: compared.append(1) or look_alike(*two)
    )
    index, rng = look_alikes.LookAlikes(), np.random.default_rng(0)
    thumbnails = rng.integers(0, 256, (1500, 32, 32), np.uint8)
    assert [index.first_like(*each) for each in enumerate(thumbnails)] == list(range(1500))
    assert index.first_like(1500, thumbnails[700] // 2) == 700
    assert len(compared) < 1500


def test_leaks_are_found_in_the_splits_that_were_not_opened(tmp_path):
    smaller = jpeg(Image.open(io.BytesIO(PICTURES[1])).reduce(2))
    train = ["a", "b", f"c_jpg.rf.{HASH}", "walk_mp4-3", "IMG_0001"]
    valid = ["a2", "b2", f"c_jpg.rf.{HASH[::-1]}", "walk_mp4-9", "IMG_0002"]
    project = yolo_set(
        tmp_path,
        train=dict(zip(train, PICTURES, strict=False)),
        valid=dict(zip(valid, [PICTURES[0], smaller, *PICTURES[6:]], strict=False)),
    )
    assert len(project.dataset.images) == 5
    leaks = {each.code: each for each in project.check() if "leak" in each.code}
    named = {code: project.dataset.images.path[each.images[0]][:2] for code, each in leaks.items()}
    assert named == {
        "leak_duplicate_image": "a2",
        "leak_near_duplicate_image": "b2",
        "leak_augmented_copy": "c_",
        "leak_clip": "wa",
    }
    assert leaks["leak_duplicate_image"].severity == "error"

    for finding in leaks.values():
        project.repair(finding)
    assert project.duplicates().groups == []
    assert len(project.dataset.label_set().labels) == project.dataset.label_set().covered.sum() == 1


def test_a_split_that_cannot_be_read_is_a_finding_not_a_refusal(tmp_path):
    project = yolo_set(tmp_path, train={"a": PICTURES[0]}, valid={"b": PICTURES[1]})
    (tmp_path / "train/labels/a.txt").write_text("0 0.5 0.5 0.2 0.2\n0 0.5 oops 0.2 0.2\n")
    (finding,) = project.check()
    assert finding.code == "unread_splits" and "a.txt" in finding.message


def test_an_image_in_the_label_files_of_two_splits():
    dataset = sound_set(10)
    labels, keys = dataset.label_set(), np.arange(10)
    train, val = (
        replace(labels, name="train", covered=keys < 6),
        replace(labels, name="val", covered=keys > 4),
    )
    (leak,) = detaudit.Project(replace(dataset, label_sets=(train, val))).duplicates().leaks
    assert leak.images.tolist() == [5] and leak.splits == ("train", "val")


def test_real_photographs_and_blood_smears_are_not_look_alikes(shared_data):
    for folder in ("voc2012-100-many-formats", "bccd-two-labelers"):
        project = detaudit.load(images=shared_data / "sets" / folder / "images")
        assert project.duplicates().groups == []


def test_different_objects_on_one_sky_are_not_look_alikes():
    skies = np.tile(np.linspace(60, 240, 240, dtype=np.uint8)[:, None], (4, 1, 320))
    for key, sky in enumerate(skies):
        sky[90:110, 40 + 60 * key : 60 + 60 * key] = 0
    assert groups([jpeg(Image.fromarray(sky)) for sky in skies]) == []
