import pytest

from tests.cli.commands import run
from tests.cli.test_agree import write_coco


def test_an_assumed_noise(capsys, tmp_path):
    arguments = "ceiling", "--gt", write_coco(tmp_path / "a.json", "A"), "--noise-px", 2
    found = run(capsys, *arguments, "--json").json
    assert found["upper_bound"] == pytest.approx(0.696, abs=0.005)
    assert found["unranked"] < found["upper_bound"]
    assert [row["name"] for row in found["by_size"]] == ["16<=size<32"]
    assert len(found["by_iou"]) == 10
    assert run(capsys, *arguments, "--json").json == found
    assert run(capsys, *arguments, "--slice", "class=two", "--json").json["labels"] == 1
    assert run(capsys, *arguments, "--slice", "size<2", "--json").json["unranked"] is None
    assert "off by up to 2 px" in run(capsys, *arguments).out


def test_the_noise_is_measured_where_it_can_be(capsys, tmp_path):
    assert run(capsys, "ceiling", "--gt", write_coco(tmp_path / "b.json", "AB"), "--json").json[
        "measured"
    ]
    alone = run(capsys, "ceiling", "--gt", write_coco(tmp_path / "a.json", "A"))
    assert alone.code == 2
    assert "--noise-px" in alone.err
