import json
import shutil

import pytest

from detaudit.formats.export import export_labels
from tests.acceptance.scenes import stills, with_pictures
from tests.cli.commands import run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = with_pictures(stills(5, 5), tmp_path / "set" / "images")
    export_labels(project.dataset, "coco", tmp_path / "set" / "labels.json")
    return tmp_path / "set"


def create(capsys, *options):
    return run(capsys, "seal", "create", "--gt", "set/labels.json", "-o", "seal.json", *options)


def verify(capsys, *options, labels="set/labels.json"):
    return run(capsys, "seal", "verify", "--gt", labels, "--seal", "seal.json", *options)


def test_a_moved_set_verifies_against_the_contract(capsys, folder):
    digest = create(capsys, "--json").json["digest"]
    shutil.move(folder, "moved")
    assert verify(capsys, "--digest", digest, labels="moved/labels.json").code == 0
    assert verify(capsys, "--digest", "0" * 64, labels="moved/labels.json").code == 1


def test_each_change_is_named(capsys, folder):
    create(capsys)
    labels = json.loads((folder / "labels.json").read_text())
    labels["annotations"][1]["bbox"][0] += 1
    (folder / "labels.json").write_text(json.dumps(labels))
    shutil.copy(folder / "images" / "0000.jpg", folder / "images" / "0003.jpg")
    ran = verify(capsys)
    assert ran.code == 1
    assert "0001.jpg: Label 2 (class0)" in ran.out
    assert "0003.jpg: The picture has changed." in ran.out


def test_a_seal_is_replaced_only_on_request_and_a_source_never(capsys, folder):
    assert [create(capsys, *options).code for options in ((), (), ("--replace",))] == [0, 2, 0]
    assert create(capsys, "--replace", "-o", "set/labels.json").code == 2
    assert "nowhere to go" in run(capsys, "seal", "create", "--gt", "set/labels.json").err


def test_uses_are_recorded_beside_the_manifest(capsys, folder, tmp_path):
    create(capsys)
    (tmp_path / "spec.toml").write_text("[[require]]\nrecall = 0.5")
    (tmp_path / "run.json").write_text("[]")
    sources = "--gt", "set/labels.json", "--pred", "run.json", "--seal", "seal.json"
    for _ in range(2):
        run(capsys, "accept", *sources, "--spec", "spec.toml")
    assert "It has been used 2 times" in verify(capsys).out


def test_the_open_sample_is_written(capsys, folder, tmp_path):
    (opened,) = create(capsys, "--open-share", 0.2, "--json").json["open"]
    ran = run(
        capsys, "seal", "sample", "--gt", "set/labels.json", "--seal", "seal.json", "-o", "out"
    )
    assert ran.code == 0
    assert [file.name for file in (tmp_path / "out").rglob("*.jpg")] == [opened]


def test_another_file_is_no_seal(capsys, folder):
    shutil.copy(folder / "labels.json", "seal.json")
    ran = verify(capsys)
    assert (ran.code, "This is not a seal" in ran.err) == (2, True)
