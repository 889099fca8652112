import json
import subprocess
import sys

import numpy as np
import pytest

import detaudit
from detaudit.cli.main import COMMANDS
from detaudit.images.pictures import PictureFile
from detaudit.images.pixels import read_pixels
from tests.cli.commands import run
from tests.files import write_small_set

THEIR_SIZES = {"_small": "s", "_medium": "m", "_large": "l"}


@pytest.fixture
def sources(tmp_path):
    gt, pred = write_small_set(tmp_path / "set")
    return "--gt", gt, "--pred", pred


@pytest.mark.parametrize(
    ("name", "gt", "pred"),
    [
        ("txl-pbc-test", "data.yaml", "predictions.json"),
        ("coco128-yolov5s", "config.yaml", "yolov5s_predictions.json"),
        (
            "coco-val2014-100-fakebbox",
            "instances_val2014_100.json",
            "instances_val2014_fakebbox100_results.json",
        ),
    ],
)
def test_original_files_give_pycocotools_figures(capsys, shared_data, name, gt, pred):
    folder = shared_data / "sets" / name
    (expected,) = json.loads((folder / "expected.json").read_text())["results"]
    found = run(
        capsys, "eval", "--gt", folder / gt, "--pred", folder / pred, "--protocol", "coco", "--json"
    ).json
    counts = [expected[key] for key in ("images", "gt_boxes", "predicted_boxes")]
    assert [found["images"], found["labels"], found["predictions"]] == counts
    for key, value in expected["stats"].items():
        ours = key[:2] + THEIR_SIZES.get(key[2:], key[2:])
        assert found["metrics"][ours] == pytest.approx(value, abs=1e-12), key


def test_files_project_and_python_agree(capsys, sources, tmp_path):
    path = tmp_path / "site.detaudit"
    assert run(capsys, "import", path, *sources[:2]).code == 0
    assert run(capsys, "import", path, *sources[2:]).code == 0
    from_files = run(capsys, "eval", *sources, "--score", 0.5, "--json").json
    from_project = run(capsys, "eval", path, "--score", 0.5, "--json").json
    result = detaudit.open(path).evaluate(score=0.5)
    assert from_files["metrics"] == from_project["metrics"] == result.metrics
    assert [from_project["counts"][key] for key in ("tp", "fp", "fn")] == [3, 3, 4]
    assert from_project["metrics"]["APs"] == 0


def test_labels_and_runs_come_from_arrays():
    project = detaudit.load()
    box = np.array([[10, 10, 30, 30], [50, 50, 90, 90]])
    project.add_labels(
        "truth", image=["a.jpg", "b.jpg"], class_=["cat", "cat"], box=box, convention="xyxy"
    )
    project.add_run("model", image=["a.jpg"], class_=["cat"], box=[[10, 10, 20, 20]], score=[0.9])
    assert project.evaluate().metrics["AP"] == pytest.approx(51 / 101)


def test_a_failed_import_changes_nothing(capsys, sources, tmp_path):
    path, broken = tmp_path / "site.detaudit", tmp_path / "broken.json"
    broken.write_text('[{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3], "score": 1}]')
    assert run(capsys, "import", path, *sources[:2], "--pred", broken).code == 2
    assert not path.exists()

    run(capsys, "import", path, *sources)
    before = path.read_bytes()
    refused = run(capsys, "import", path, *sources[2:], "--pred", broken)
    assert (refused.code, refused.out, path.read_bytes()) == (2, "", before)
    assert "broken.json" in refused.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eval"], "nothing to read"),
        (["eval", "absent.detaudit"], "no such project"),
        (["eval", "--gt", "absent.json"], "absent.json"),
        (["eval", "--gt", "absent.json", "--match-iou", "50"], "Match IoU"),
    ],
)
def test_unusable_input_exits_2_with_one_message(capsys, arguments, words):
    refused = run(capsys, *arguments)
    assert (refused.code, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert words in refused.err


def test_errors_have_kind_cause_and_box(capsys, sources):
    errors = run(capsys, "errors", *sources, "--score", 0.5, "--json").json["errors"]
    assert sorted((error["kind"], error["cause"]) for error in errors) == [
        *(("fn", cause) for cause in ("low_score", "poor_location", "undetected", "wrong_class")),
        *(("fp", cause) for cause in ("background", "poor_location", "wrong_class")),
    ]
    small = run(capsys, "errors", *sources, "--slice", "size<16", "--json").json["errors"]
    assert [(error["image"], error["class"], error["box"], error["score"]) for error in small] == [
        ("street3.jpg", "car", [50, 300, 12, 10], None)
    ]


def test_a_source_is_never_written_over(capsys, sources):
    assert run(capsys, "errors", *sources, "-o", sources[1]).code == 2
    assert json.loads(sources[1].read_text())["images"]


def test_names_cannot_steer_the_terminal(capsys, tmp_path):
    gt, pred = write_small_set(tmp_path, names=("\x1b[2Jcar", "[bold]bus"))
    printed = run(capsys, "errors", "--gt", gt, "--pred", pred).out
    assert "\x1b" not in printed
    assert "[bold]bus" in printed


def test_suspects_name_the_planted_faults(capsys, tmp_path):
    from detaudit.demo.generate import generate_demo

    with detaudit.Project(generate_demo(tmp_path, frames=32)) as project:
        project.save_as(tmp_path / "demo.detaudit")
    suspects = run(capsys, "suspects", tmp_path / "demo.detaudit", "--json").json["suspects"]
    assert {"kind", "image", "class", "box"} <= suspects[0].keys()
    assert suspects == sorted(suspects, key=lambda suspect: -suspect["suspicion"])
    assert suspects[0]["reason"] in run(capsys, "suspects", tmp_path / "demo.detaudit").out


def test_render_draws_each_outcome_in_its_colour(capsys, sources, tmp_path):
    files = run(capsys, "render", *sources, "--score", 0.5, "-o", tmp_path / "out", "--json").json[
        "files"
    ]
    assert len(files) == 4
    red, green, _ = read_pixels(PictureFile(files[0]))[80, 42].astype(int)
    assert green > red + 50
    crops = run(
        capsys, "render", *sources, "--score", 0.5, "--crops", "-o", tmp_path / "out", "--json"
    ).json["files"]
    assert len(crops) == 7


def test_render_stays_inside_its_folder(tmp_path):
    project = detaudit.load()
    project.add_labels("truth", image=["../../up.jpg"], class_=["cat"], box=[[1, 1, 9, 9]])
    (written,) = project.render(tmp_path / "out")
    assert written.parent == tmp_path / "out"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(capsys, name):
    assert "Usage" in run(capsys, name, "--help").out


def test_commands_load_no_qt_and_open_no_socket(sources, tmp_path):
    script = """
import sys
from detaudit.cli.main import main

def forbid(event, arguments):
    assert not event.startswith(("socket.connect", "socket.getaddrinfo", "socket.sendto")), event

sys.addaudithook(forbid)
for command in (["eval"], ["check"], ["render", "-o", "pictures"], ["report", "-o", "report.html"]):
    try:
        main([*command, *sys.argv[1:]])
    except SystemExit as stop:
        assert stop.code == 0, command
assert not [name for name in sys.modules if name.startswith(("PySide6", "pyqtgraph"))]
"""
    subprocess.run([sys.executable, "-c", script, *sources], cwd=tmp_path, check=True)


def test_the_window_saves_a_screenshot_and_exits(sources, tmp_path):
    picture = tmp_path / "window.png"
    subprocess.run(
        [sys.executable, "-m", "detaudit", "view", *sources, "--screenshot", picture], check=True
    )
    pixels = read_pixels(PictureFile(str(picture)))
    assert (pixels == (0x00, 0x9E, 0x73)).all(axis=2).sum() > 100  # the green of a hit
