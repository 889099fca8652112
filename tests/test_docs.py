"""Runs the commands and Python examples of each page, in order, on files made from the demo."""

import json
import re
import shlex
import shutil
from dataclasses import replace
from glob import glob
from pathlib import Path

import numpy as np
import pytest

import detaudit
from detaudit.demo.generate import generate_demo
from detaudit.editing.label_edits import add_labels
from detaudit.editing.review_edits import mark_image
from detaudit.editing.snapshot import ImageState, Mark
from detaudit.formats.spreadsheet import write_csv
from tests.cli.commands import run

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(sh|python|console)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
FRAMES = 240


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    demo = generate_demo(folder / "frames", frames=FRAMES)
    attributes = dict(demo.images.attributes)
    attributes["weather"] = np.where(
        attributes["weather"] == "dusk", "night", attributes["weather"]
    )
    project = detaudit.Project(
        replace(
            demo,
            images=replace(demo.images, attributes=attributes),
            classes=replace(demo.classes, name=("drone", "car", "bus")),
        )
    )
    project.export("coco", folder / "instances.json")
    for number in (1, 2):
        name = demo.label_sets[number].name
        project.export("coco", folder / f"annotator-{number}.json", label_set=name)
    project.export("yolo", folder / "yolo")
    for name in ("data.yaml", "labels"):
        shutil.move(folder / "yolo" / name, folder)
    for label in (folder / "labels").rglob("*.txt"):
        picture = folder / "images" / label.relative_to(folder / "labels").with_suffix(".jpg")
        picture.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "frames" / picture.name, picture)

    first, second = (results_of(run_, demo.images.path) for run_ in demo.runs)
    for name in ("results", "predictions", "delivery", "old", "model"):
        (folder / f"{name}.json").write_text(first)
    for name in ("second", "new"):
        (folder / f"{name}.json").write_text(second)
    shutil.copy(folder / "instances.json", folder / "labels.json")
    rows = zip(demo.images.path, *attributes.values(), strict=True)
    write_csv(folder / "clips.csv", ["image", *attributes], rows)
    (folder / "v3.onnx").write_bytes(b"weights")
    for name in ("requirements.toml", "guideline.md"):
        shutil.copy(ROOT / "resources" / name, folder)
    return folder


def results_of(run_, paths):
    table = run_.predictions[run_.predictions.score > 0.05]
    return json.dumps(
        [
            {
                "image_id": Path(paths[image]).stem,
                "category_id": class_ + 1,
                "bbox": box,
                "score": score,
            }
            for image, class_, box, score in zip(
                *(c.tolist() for c in table.columns().values()), strict=True
            )
        ]
    )


def annotate_the_packs():
    """Stands in for the annotators, between one step of a walk-through and the next."""
    for shift, path in enumerate(glob("packs/*.detaudit")):
        with detaudit.open(path) as pack:
            label_set, images = pack.dataset.label_set(), np.arange(len(pack.dataset.images))
            box = np.tile([10 + shift, 10, 40, 40], (len(images), 1))
            box[0, 1] = 100 * shift  # something to dispute
            edit = add_labels(label_set, image=images, class_=0, box=box)
            for image in images.tolist():
                edit = edit.then(
                    mark_image(pack.snapshot, label_set, image, Mark(ImageState.CHECKED))
                )
            pack.apply(edit)
    shutil.rmtree("returned", ignore_errors=True)
    shutil.move("packs", "returned")


def run_commands(block, capsys):
    for line in block.replace("\\\n", " ").splitlines():
        words = (
            shlex.split(line.removeprefix("$ "), comments=True) if "detaudit " in line[:11] else []
        )
        if "returned/" in line:
            annotate_the_packs()
        if words:
            ran = run(capsys, *(path for word in words[1:] for path in glob(word) or [word]))
            assert ran.code in (0, 1), f"{line}\n{ran.err}"


def run_python(block, names):
    before, marker, after = block.rpartition("\nprint(project.merge_pack")
    exec(before, names)
    if marker:
        annotate_the_packs()
    exec(marker + after, names)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page, prepared, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))
    monkeypatch.setattr("detaudit.cli.view.launch", lambda *_: None)  # tests/gui opens the window
    sources = {"gt": "instances.json", "pred": ["model.json", "second.json"], "meta": "clips.csv"}
    with_annotators = sources | {"gt": ["instances.json", "labels.json"]}
    names = {"detaudit": detaudit, "project": detaudit.load(**with_annotators)}
    if "import site.detaudit" not in (text := page.read_text("utf-8")):
        with detaudit.load(**sources) as site:
            site.save_as("site.detaudit")
    for language, block in BLOCK.findall(text):
        run_python(block, names) if language == "python" else run_commands(block, capsys)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
