import pytest

from tests.acceptance.scenes import stills
from tests.cli.commands import run


@pytest.fixture
def project(tmp_path):
    with stills(9, 10) as project:
        project.save_as(tmp_path / "set.detaudit")
    return tmp_path / "set.detaudit"


def test_a_failing_verdict_is_still_a_finished_report(capsys, project, tmp_path):
    (tmp_path / "spec.toml").write_text("[[require]]\nrecall = 0.999")
    ran = run(
        capsys,
        "report",
        project,
        "--spec",
        tmp_path / "spec.toml",
        "-o",
        tmp_path / "a.pdf",
        "--json",
    )
    assert ran.json["verdict"] == "fail"
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_slices_and_settings_reach_the_report(capsys, project, tmp_path):
    options = "--slice", "x<0.5", "--size-edges", "7", "--match-iou", 0.35
    assert run(capsys, "report", project, "-o", tmp_path / "a.html", *options).code == 0
    page = (tmp_path / "a.html").read_text("utf-8")
    assert all(words in page for words in ("No verdict", "x &lt; 0.5", "size ≥ 7 px", "0.35"))


def test_only_html_and_pdf_are_written(capsys, project):
    before = project.read_bytes()
    ran = run(capsys, "report", project, "-o", project)
    assert (ran.code, project.read_bytes()) == (2, before)
    assert ".html or .pdf" in ran.err
