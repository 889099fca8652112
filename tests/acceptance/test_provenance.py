import hashlib
import json
from dataclasses import replace

import pytest

import detaudit
from detaudit.acceptance.provenance import labels_hash, predictions_hash
from detaudit.exceptions import InputError
from tests.acceptance.scenes import requiring, stills


@pytest.fixture
def run_file(tmp_path):
    path = tmp_path / "run.json"
    row = {"image_id": "0000.jpg", "category_id": "class0", "bbox": [1, 2, 3, 4], "score": 0.5}
    path.write_text(json.dumps([row]))
    return path


def test_the_files_hash_outlasts_the_file(run_file, tmp_path):
    expected = hashlib.sha256(run_file.read_bytes()).hexdigest()
    with stills(1, 1) as project:
        project.add(pred=run_file)
        project.save_as(tmp_path / "a.detaudit")
        name = project.dataset.runs[1].name
        first = project.accept(requiring(recall=0.5), run=name).record
    run_file.unlink()
    with detaudit.open(tmp_path / "a.detaudit") as project:
        assert project.run_record(name) == first
    assert first.file_sha256 == expected


def test_a_file_that_changed_since_it_was_read_is_not_hashed(run_file):
    project = stills(1, 1)
    project.add(pred=run_file)
    run_file.write_text("[]")
    assert project.run_record(project.dataset.runs[1].name).file_sha256 is None


def test_the_predictions_hash_follows_the_predictions_alone():
    dataset = stills(3, 3).dataset
    (run,) = dataset.runs
    table = run.predictions
    images = replace(dataset.images, path=[f"moved/{name}" for name in dataset.images.path[::-1]])
    renumbered = replace(run, name="other", predictions=replace(table, image=2 - table.image))
    assert predictions_hash(replace(dataset, images=images), renumbered) == predictions_hash(
        dataset, run
    )
    nudged = replace(run, predictions=replace(table, score=table.score + 1e-12))
    assert predictions_hash(dataset, nudged) != predictions_hash(dataset, run)


def test_stating_the_model(tmp_path):
    project, weights = stills(1, 1), tmp_path / "best.pt"
    weights.write_bytes(b"weights")
    project.describe_run(model="tiny", weights=weights)
    record = project.describe_run(input_size=640)
    assert (record.model, record.input_size) == ("tiny", 640)
    assert record.weights_sha256 == hashlib.sha256(b"weights").hexdigest()
    assert project.describe_run(weights="AB" * 32, model="").weights_sha256 == "ab" * 32
    assert project.run_record().model is None
    with pytest.raises(InputError, match="64 hexadecimal"):
        project.describe_run(weights="abc")


def test_the_labels_hash_follows_their_content_and_not_their_order():
    dataset = stills(3, 3).dataset
    label_set = dataset.label_set()
    labels = label_set.labels
    original, backwards, moved = (
        labels_hash(dataset, replace(label_set, labels=one))
        for one in (labels, labels[::-1], replace(labels, box=labels.box + 0.01))
    )
    assert original == backwards != moved
