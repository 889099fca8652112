import json
import subprocess
import sys

import pytest

from tests.acceptance.scenes import stills
from tests.cli.commands import run

MINIMAL = """match_iou = 0.3
[budget]
false_alarms = 100
[[require]]
slice = "size<16"
recall = {}
"""


@pytest.fixture
def accept(capsys, tmp_path):
    with stills(90, 100) as project:
        project.save_as(tmp_path / "set.detaudit")

    def accept(toml, *options):
        (tmp_path / "spec.toml").write_text(toml)
        return run(
            capsys, "accept", tmp_path / "set.detaudit", "--spec", tmp_path / "spec.toml", *options
        )

    return accept


@pytest.mark.parametrize(
    ("limit", "verdict", "code"), [(0.8, "pass", 0), (0.88, "inconclusive", 1), (0.99, "fail", 1)]
)
def test_only_a_pass_exits_0(accept, limit, verdict, code):
    ran = accept(MINIMAL.format(limit), "--json")
    document = json.loads(ran.out)
    (requirement,) = document["requirements"]
    assert (ran.code, document["verdict"], requirement["verdict"]) == (code, verdict, verdict)
    assert (requirement["slice"], requirement["value"]) == ("size<16", 0.9)
    assert requirement["ci"] == pytest.approx([0.8256, 0.9448], abs=5e-5)
    assert bool(requirement["needs"]) == (verdict == "inconclusive")


def test_the_verdict_comes_first_in_words(accept):
    lines = accept(MINIMAL.format(0.88)).out.splitlines()
    assert lines[0] == "INCONCLUSIVE: For “run”, the data cannot decide the requirement."
    assert "about 915 more targets would prove it" in lines[4]


def test_an_hourly_budget_says_how_much_footage_is_needed(accept):
    toml = MINIMAL.format(0.8).replace("false_alarms = 100", "alarms_per_hour = 1\nfps = 5")
    ran = accept(toml, "--json")
    document = json.loads(ran.out)
    assert (ran.code, document["verdict"]) == (1, "inconclusive")
    assert document["budgets"][0]["needs"]["hours"] == pytest.approx(2.99, abs=0.005)


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        (MINIMAL.format(80), "write 80% as 0.8"),
        (MINIMAL.format(0.8).replace("slice", "slise"), "Did you mean slice?"),
        (MINIMAL.format(0.8).replace("size", "sise"), "Nothing is called “sise”"),
        ("", "There are no requirements"),
    ],
)
def test_unusable_requirements_exit_2(accept, toml, said):
    ran = accept(toml, "--json")
    assert (ran.code, ran.out) == (2, "")
    assert said in ran.err
    assert "spec.toml" in ran.err


def test_options_that_the_file_overrules_are_named(accept):
    ran = accept(MINIMAL.format(0.8), "--match-iou", 0.9, "--score", 0.99, "--json")
    assert ran.json["settings"]["match_iou"] == 0.3
    assert "overrule --match-iou" in ran.err
    assert "overrule --score" in ran.err


def test_what_is_stated_about_the_model_is_kept(accept):
    accept(MINIMAL.format(0.8), "--model", "tiny", "--input-size", 640)
    record = accept(MINIMAL.format(0.8), "--json").json["run"]
    assert (record["model"], record["input_size"]) == ("tiny", 640)


def test_predictions_beside_a_sealed_project_are_judged_and_recorded(accept, capsys, tmp_path):
    run(capsys, "seal", "create", tmp_path / "set.detaudit")
    (tmp_path / "empty.json").write_text("[]")
    ran = accept(MINIMAL.format(0.8), "--pred", tmp_path / "empty.json")
    assert (ran.code, ran.out.splitlines()[0]) == (1, "FAIL: “empty” fails the requirement.")
    uses = run(capsys, "seal", "verify", tmp_path / "set.detaudit", "--json").json["uses"]
    assert [(use["run"], use["verdict"]) for use in uses] == [("empty", "fail")]


def test_no_command_needs_qt():
    code = "import sys, detaudit.cli.report, detaudit.report.as_pdf, detaudit.report.as_html\n"
    code += "sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
