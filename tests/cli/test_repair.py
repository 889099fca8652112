import pytest

import detaudit
from tests.checks.misreadings import miswritten, with_classes
from tests.checks.sound_sets import sound_set, write_coco
from tests.cli.commands import run

SOUND = sound_set()


def ap_of(ran):
    return ran.json["metrics"]["AP"]


@pytest.fixture(scope="module")
def true_ap():
    return pytest.approx(detaudit.Project(SOUND).evaluate().metrics["AP"])


@pytest.mark.parametrize(
    ("side", "mistake", "option"),
    [
        ("run", "xyxy", "--pred-box xyxy"),
        ("run", "cxcywh", "--pred-box cxcywh"),
        ("run", "xywh in 0..1", "--pred-box xywh-norm"),
        ("labels", "xyxy", "--gt-box xyxy"),
        ("labels", "cxcywh in 0..1", "--gt-box cxcywh-norm"),
        ("run", "letterboxed to 640", "--repair"),
    ],
)
def test_eval_names_the_option_that_fixes_it(capsys, tmp_path, true_ap, side, mistake, option):
    files = write_coco(miswritten(SOUND, side, mistake), tmp_path)
    refused = run(capsys, "eval", *files, "--json")
    assert (refused.code, refused.out) == (2, "")
    assert option in refused.err and ("pred.json" if side == "run" else "gt.json") in refused.err
    assert ap_of(run(capsys, "eval", *files, "--json", *option.split())) == true_ap
    repaired = run(capsys, "eval", *files, "--json", "--repair")
    assert ap_of(repaired) == true_ap
    assert sum(note.startswith("Repaired") for note in repaired.json["notes"]) == 1


def test_a_stated_convention_is_obeyed_and_the_doubt_mentioned(capsys, tmp_path):
    files = write_coco(miswritten(SOUND, "run", "xyxy"), tmp_path)
    for extra in ([], ["--repair"]):
        ran = run(capsys, "eval", *files, "--json", "--pred-box", "xywh", *extra)
        assert ap_of(ran) < 0.05 and "--pred-box xyxy" in ran.err


def test_repair_builds_on_a_stated_convention(capsys, tmp_path, true_ap):
    files = write_coco(miswritten(SOUND, "run", "xyxy letterboxed to 1280"), tmp_path)
    assert ap_of(run(capsys, "eval", *files, "--json", "--pred-box", "xyxy", "--repair")) == true_ap


def test_classes_in_another_order_show_their_mapping(capsys, tmp_path, true_ap):
    files = write_coco(with_classes(SOUND, "run", [0, 3, 2, 1]), tmp_path)
    refused = run(capsys, "eval", *files)
    assert refused.code == 2 and "fox → cat" in refused.err
    assert ap_of(run(capsys, "eval", *files, "--json", "--repair")) == true_ap


def test_import_stores_nothing_misread_and_a_repair_as_an_edit(capsys, tmp_path, true_ap):
    files, path = write_coco(miswritten(SOUND, "run", "xyxy"), tmp_path), tmp_path / "p.detaudit"
    assert run(capsys, "import", path, *files).code == 2 and not path.exists()
    assert run(capsys, "import", path, *files, "--repair").code == 0
    assert ap_of(run(capsys, "eval", path, "--json")) == true_ap
    with detaudit.open(path) as project:
        assert "xyxy" in project.undo().description
