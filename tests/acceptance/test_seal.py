import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import detaudit
from detaudit.acceptance.seal import read_seal
from detaudit.api.project import Project
from detaudit.boxes.dataset import Classes, Images
from detaudit.boxes.tables import LabelKind, objects
from detaudit.exceptions import InputError
from detaudit.images.pixels import encode, read_pixels
from tests.acceptance.scenes import clips, requiring, stills, with_pictures

SPEC = requiring(recall=0.5)


@pytest.fixture
def project(tmp_path):
    return with_pictures(clips(["xxx"] * 10), tmp_path / "pictures")


def relabelled(project, change):
    (label_set,) = project.dataset.label_sets
    label_set = replace(label_set, labels=change(label_set.labels))
    return Project(replace(project.dataset, label_sets=(label_set,)))


def with_attribute(project, name, cells):
    images = project.dataset.images
    images = replace(images, attributes={**images.attributes, name: objects(cells, len(cells))})
    return Project(replace(project.dataset, images=images))


def changes(project, seal):
    return [(one.kind, one.image) for one in project.verify(seal).differences]


def test_names_and_order_do_not_matter(project):
    dataset, back = project.dataset, slice(None, None, -1)
    images, (label_set,) = dataset.images, dataset.label_sets
    attributes = {
        "frame": images.attributes["frame"][back],
        "clip": images.attributes["clip"][back] + "!",
    }
    labels = label_set.labels[back]
    labels = replace(labels, image=29 - labels.image, class_=labels.class_ + 1, id=np.arange(30))
    other = replace(
        dataset,
        images=Images.of(
            [f"elsewhere/{key}.jpg" for key in range(30)],
            picture=images.picture[back],
            attributes=attributes,
        ),
        classes=Classes.of(["unused", "class0"]),
        label_sets=(replace(label_set, labels=labels),),
    )
    seal = project.seal(open_share=0.3, seed=4)
    assert Project(other).seal(open_share=0.3, seed=4).digest == seal.digest
    assert Project(other).verify(seal).is_open.tolist() == project.verify().is_open[back].tolist()
    assert Project(other).verify(seal).intact


def test_one_changed_pixel_breaks_it(project):
    picture = project.dataset.images.picture[4]
    pixels = read_pixels(picture)
    Path(picture.path).write_bytes(encode(pixels, ".png"))
    seal = project.seal()
    assert seal.images[4].picture == hashlib.sha256(Path(picture.path).read_bytes()).hexdigest()
    pixels[200, 200, 0] += 1
    Path(picture.path).write_bytes(encode(pixels, ".png"))
    assert changes(project, seal) == [("picture", "0004.jpg")]
    acceptance = project.accept(SPEC)
    assert (acceptance.requirements[0].verdict, acceptance.passed) == ("pass", False)
    assert "seal is broken" in acceptance.headline


def test_a_lost_picture_breaks_it(project):
    seal = project.seal()
    Path(project.dataset.images.picture[4].path).unlink()
    assert changes(project, seal) == [("picture", "0004.jpg")]
    with pytest.raises(InputError, match="cannot be read"):
        project.seal()


FIFTH = np.arange(30) == 5


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda labels: replace(labels, box=labels.box + 1e-9 * FIFTH[:, None]),
            "Label 5 (class0), at 102, 100, 20, 20, has changed.",
        ),
        (lambda labels: replace(labels, kind=FIFTH * np.uint8(LabelKind.IGNORED)), "has changed"),
        (
            lambda labels: replace(labels, attributes=np.where(FIFTH, None, labels.attributes)),
            "has changed",
        ),
        (lambda labels: labels[~FIFTH], "Label 5 (class0) is gone."),
        (lambda labels: replace(labels[[*range(30), 5]], id=np.arange(31)), "is not in the seal"),
    ],
)
def test_a_changed_label_is_named(project, change, said):
    (difference,) = relabelled(project, change).verify(project.seal()).differences
    assert (difference.kind, difference.image) == ("label", "0005.jpg")
    assert said in difference.message


def test_images_that_come_or_go_are_named(project):
    (label_set,) = project.dataset.label_sets
    fewer = Project(replace(project.dataset, label_sets=(replace(label_set, covered=~FIFTH),)))
    assert changes(fewer, project.seal()) == [("missing", "0005.jpg")]
    assert changes(project, fewer.seal()) == [("added", "0005.jpg")]


def test_attributes_and_clips_are_sealed(project):
    seal = project.seal()
    foggy = with_attribute(project, "weather", np.where(FIFTH, "fog", None))
    assert changes(foggy, seal) == [("attributes", "0005.jpg")]
    assert changes(with_attribute(project, "clip", [str(key) for key in range(30)]), seal) == [
        ("clips", "")
    ]


def test_without_pictures_labels_cannot_swap_images():
    project = stills(2, 2)
    swapped = relabelled(project, lambda labels: replace(labels, image=labels.image[::-1]))
    assert not swapped.verify(project.seal()).intact


def test_the_open_sample_is_whole_clips_and_is_not_scored(project):
    seal = project.seal(open_share=0.2, seed=1)
    opened = {image.clip for image in seal.images if image.open}
    assert (len(opened), seal.counts["open_images"]) == (2, 6)
    assert project.accept(SPEC).requirements[0].measured.evidence == 24
    assert project.accept(SPEC).result.counts["fp"] == 0
    assert len({project.seal(open_share=0.2, seed=seed).digest for seed in range(4)}) > 1


def test_an_open_sample_that_would_leak_is_refused(project):
    with pytest.raises(InputError, match="single clip"):
        with_attribute(project, "clip", ["one"] * 30).seal(open_share=0.2)
    with pytest.raises(InputError, match="clips are not named"):
        with_attribute(project, "clip", [None] * 30).seal(open_share=0.2)
    with pytest.raises(InputError, match="from 0 to under 1"):
        project.seal(open_share=20)


def test_the_written_sample_holds_nothing_sealed(project, tmp_path):
    opened = sorted(image.name for image in project.seal(open_share=0.2).images if image.open)
    assert project.write_open_sample(tmp_path / "sample") == 6
    assert sorted(file.name for file in (tmp_path / "sample" / "images").iterdir()) == opened
    sample = detaudit.load(gt=tmp_path / "sample" / "labels.json").dataset
    assert (sorted(sample.images.path), len(sample.label_set().labels)) == (opened, 6)
    assert all(sample.images.picture)


def test_a_manifest_cannot_be_edited_to_open_a_hard_frame(project, tmp_path):
    path = tmp_path / "seal.json"
    assert project.seal(path) == read_seal(path)
    manifest = json.loads(path.read_text())
    manifest["images"][0]["open"] = True
    path.write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="altered"):
        project.verify(path)


def test_requirements_can_name_the_set(project):
    digest = project.in_memory().seal().digest
    assert "no seal was given" in project.accept(SPEC | {"seal": digest}).headline
    project.seal()
    assert project.accept(SPEC | {"seal": digest.upper()}).passed
    assert not project.accept(SPEC | {"seal": "0" * 64}).passed


def test_reuse_shows_after_reopening(project, tmp_path):
    project.save_as(tmp_path / "set.detaudit")
    with project:
        project.seal()
        project.accept(SPEC)
        assert not any("fresh" in note for note in project.accept(SPEC).notes)
    with detaudit.open(tmp_path / "set.detaudit") as again:
        acceptance = again.accept(requiring(recall=0.4))
    assert len(acceptance.uses) == 3
    assert "used 3 times: 1 run, 2 versions" in acceptance.notes[-1]
