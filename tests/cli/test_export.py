import numpy as np
import pytest
from pycocotools.coco import COCO

import detaudit
from detaudit.formats.export import EXPORT_FORMATS
from tests.checks.misreadings import miswritten
from tests.checks.sound_sets import sound_set, write_coco
from tests.cli.commands import run

SOUND = sound_set(8, pictures=True)
TRUE_BOXES = SOUND.label_set().labels.box


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_what_is_exported_reads_back(capsys, tmp_path, tmp_path_factory, format):
    labels = write_coco(SOUND, tmp_path)[:2]
    output = tmp_path_factory.mktemp("out") / f"labels{EXPORT_FORMATS[format].suffix or ''}"
    assert (
        run(capsys, "export", *labels, "--to", format, "-o", output, "--json").json["labels"] == 24
    )
    read = detaudit.load(gt=output, images=tmp_path).dataset.label_set().labels
    np.testing.assert_allclose(read.box, TRUE_BOXES, atol=1e-6)


def test_what_a_format_cannot_hold_is_reported(capsys, tmp_path):
    labels = write_coco(SOUND, tmp_path)[:2]
    assert "label ids" in run(capsys, "export", *labels, "--to", "yolo", "-o", tmp_path / "y").err


def test_a_source_is_never_overwritten(capsys, tmp_path):
    files = write_coco(SOUND, tmp_path)
    for source in (files[1], files[3], tmp_path / "000.jpg"):
        before = source.read_bytes()
        assert run(capsys, "export", *files, "--to", "coco", "-o", source).code == 2
        assert source.read_bytes() == before


def test_misread_labels_are_exported_only_once_repaired(capsys, tmp_path):
    labels, output = (
        write_coco(miswritten(SOUND, "labels", "xyxy"), tmp_path)[:2],
        tmp_path / "o.json",
    )
    assert run(capsys, "export", *labels, "--to", "coco", "-o", output).code == 2
    assert not output.exists()
    assert run(capsys, "export", *labels, "--to", "coco", "-o", output, "--repair").code == 0
    assert [each["bbox"] for each in COCO(output).anns.values()] == TRUE_BOXES.tolist()


def test_an_unknown_format_lists_the_known_ones(capsys, tmp_path):
    ran = run(capsys, "export", *write_coco(SOUND, tmp_path), "--to", "pdf", "-o", tmp_path / "o")
    assert ran.code == 2 and "labelme" in ran.err
