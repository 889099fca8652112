import json
from dataclasses import replace

import numpy as np

import detaudit
from detaudit.boxes.dataset import Classes
from tests.checks.misreadings import miswritten
from tests.checks.sound_sets import painting, sound_set, write_coco
from tests.cli.commands import run

SOUND = sound_set()


def findings_of(ran):
    return {finding["code"]: finding for finding in json.loads(ran.out)["findings"]}


def test_sound_labels_pass_without_predictions(capsys, tmp_path):
    labels = write_coco(sound_set(12, pictures=True), tmp_path)[:2]
    report = run(capsys, "check", *labels, "--json").json
    assert (report["images"], report["labels"], report["findings"]) == (12, 36, [])
    assert "0 errors, 0 warnings" in run(capsys, "check", *labels).out


def test_a_misread_file_is_an_error_finding_not_a_refusal(capsys, tmp_path):
    files = write_coco(miswritten(SOUND, "run", "xyxy"), tmp_path)
    ran = run(capsys, "check", *files, "--json")
    finding = findings_of(ran)["box_convention"]
    assert (ran.code, finding["severity"], finding["count"]) == (1, "error", 160)
    assert "--pred-box xyxy" in finding["message"] and finding["run"] == "pred"
    for remedy in (["--repair"], ["--pred-box", "xyxy"]):
        assert run(capsys, "check", *files, *remedy).code == 0


def test_a_yolo_value_just_over_one(capsys, tmp_path):
    (tmp_path / "a.jpg").write_bytes(painting((200, 100), [], np.random.default_rng(0)))
    (tmp_path / "a.txt").write_text("0 0.3 0.5 0.2 0.2\n0 0.5 0.5 1.037 0.2\n")
    ran = run(capsys, "check", "--gt", tmp_path, "--json")
    findings = findings_of(ran)
    assert (ran.json["images"], ran.json["labels"]) == (1, 2)
    assert "a.txt line 2" in findings["yolo_out_of_range"]["message"]
    assert findings["out_of_frame"]["repairs"] == ["Clip them to the picture"]


def test_cvat_masks_are_not_quietly_ignored_but_cocos_crowds_are(capsys, tmp_path):
    files = write_coco(SOUND, tmp_path)
    document = json.loads(files[1].read_text())
    mask = {"iscrowd": 1, "segmentation": {"counts": [5, 3], "size": [480, 640]}}
    for annotation in document["annotations"][:6]:
        annotation |= mask
    for annotation in document["annotations"][:4]:
        annotation["attributes"] = {"occluded": False}
    files[1].write_text(json.dumps(document))
    assert findings_of(run(capsys, "check", *files, "--json"))["ignored_masks"]["count"] == 4
    assert "iscrowd" in run(capsys, "eval", *files).err

    project = detaudit.load(files[1])
    project.repair(next(each for each in project.check() if each.code == "ignored_masks"))
    assert project.dataset.label_set().labels.is_object.sum() == 118


def test_names_from_the_files_cannot_steer_the_terminal(capsys, tmp_path):
    classes = Classes.of(["cat\x1b[2J", "Cat\x1b[2J", "bird", "fox"])
    ran = run(capsys, "check", *write_coco(replace(SOUND, classes=classes), tmp_path))
    assert "similar_class_names" in ran.out and "\x1b" not in ran.out
