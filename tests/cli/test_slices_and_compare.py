from dataclasses import replace

import numpy as np
import pytest

from detaudit.analysis.intervals import wilson
from detaudit.api.project import Project
from tests.analysis.coverage import Footage
from tests.analysis.samples import with_attributes
from tests.cli.commands import run


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "site.detaudit"
    dataset = with_attributes(Footage(60, classes=2).film(0), weather=["day", "night"] * 30)
    third = replace(dataset.runs[1], name="c")
    with Project(replace(dataset, runs=(*dataset.runs, third))) as project:
        project.save_as(path)
        project.save_slice("dark", "weather=night")
    return path


def test_slices_come_in_the_order_asked(capsys, site):
    options = "--slice", "size<16", "--slice", "dark", "--by", "class", "--size-edges", "30,50"
    report = run(capsys, "eval", site, *options, "--json").json
    names = [
        "size<16",
        "dark",
        "class=class0",
        "class=class1",
        "size<30",
        "30<=size<50",
        "size>=50",
    ]
    assert [entry["name"] for entry in report["slices"]] == names
    empty, dark = report["slices"][:2]
    assert [empty[key] for key in ("labels", "recall", "recall_ci", "AP", "AP50")] == [
        0,
        *[None] * 4,
    ]
    assert dark["recall_ci"] == list(wilson(dark["tp"], dark["labels"]))
    assert report["overall"]["AP"] == report["metrics"]["AP"]
    assert report["dependence"]["unit"] == "image"


def test_a_bootstrap_adds_an_interval_of_ap(capsys, site):
    report = run(capsys, "eval", site, "--bootstrap", 200, "--json").json
    low, high = report["overall"]["AP_ci"]
    assert low < report["metrics"]["AP"] < high
    assert report["slices"] == []


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        (["--min-recall", 0.95], lambda report: report["rates"]["recall"] >= 0.95),
        (["--min-precision", 0.99], lambda report: report["rates"]["precision"] >= 0.99),
        (["--fp-per-image", 0.05], lambda report: report["counts"]["fp"] == 3),
        (["--miss-cost", 0], lambda report: report["counts"]["tp"] == 0),
        (["--fp-budget", 2, "--per-class"], lambda report: report["counts"]["fp"] == 4),
        (["--per-class"], lambda report: len(report["settings"]["class_scores"]) == 2),
    ],
)
def test_ways_to_choose_the_threshold(capsys, site, options, holds):
    report = run(capsys, "eval", site, *options, "--json").json
    assert holds(report)
    assert report["settings"]["goal"]


def test_every_analysis_as_text_and_as_json(capsys, site):
    options = ["--by", "weather", "--weak-spots", "--score-figures", "--nms-sweep", "--protocols"]
    options += ["--explain", "voc", "--ignore", "x<0 | overlap>0.9 | random<0.1"]
    report = run(capsys, "eval", site, *options, "--json").json
    voc = next(entry for entry in report["protocols"] if entry["name"] == "voc")
    assert report["protocol_gap"][-1]["AP"] == voc["AP"]
    assert report["nms_sweep"][-1]["AP"] == report["metrics"]["AP"]
    assert any("ignore regions" in note for note in report["notes"])
    text = run(capsys, "eval", site, *options).out
    for words in ("weather=night", "log-average miss rate", "boxes kept", "Pixel convention"):
        assert words in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eval", "--slice", "wether=day"], "Nothing is called “wether”"),
        (["eval", "--by", "wether"], "weather"),
        (["eval", "--size-edges", "a"], "16,32,64"),
        (["eval", "--min-recall", 0.9, "--score", 0.3], "--min-recall and --score"),
        (["eval", "--min-recall", 90], "write 0.9"),
        (["eval", "--explain", "yolo"], "ultralytics"),
        (["compare", "--run", "a"], "two runs"),
        (["compare", "--run", "a", "--run", "z"], "no run named 'z'"),
    ],
)
def test_unusable_options_give_one_message(capsys, site, arguments, words):
    ran = run(capsys, *arguments, site)
    assert (ran.code, ran.out) == (2, "")
    assert words in ran.err


def test_compare_gives_every_pair_as_python_does(capsys, site):
    report = run(capsys, "compare", site, "--by", "weather", "--seed", 3, "--json").json
    assert [pair["a"] + pair["b"] for pair in report["pairs"]] == ["ab", "ac", "bc"]
    with Project.open(site) as project:
        expected = project.compare(by="weather", seed=3).pairs[0]["AP"]
    assert np.array_equal(report["pairs"][0]["AP"]["ci"], expected["ci"])
    assert len({entry["fp"] for entry in report["runs"]}) == 1
    assert "+0.000 (+0.000 to +0.000) cannot tell" in run(capsys, "compare", site).out
