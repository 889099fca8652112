from pathlib import Path

import pytest

from detaudit.acceptance.spec_file import as_toml, read_spec, spec_from
from detaudit.exceptions import InputError

EXAMPLE = Path(__file__).parents[2] / "resources" / "requirements.toml"
MINIMAL = """match_iou = 0.3
[budget]
false_alarms = 100
[[require]]
slice = "size<16"
recall = 0.8
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "spec.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_spec(path)

    return read


def test_the_minimal_file(read):
    spec = read(MINIMAL)
    (requirement,) = spec.requirements
    assert (spec.match_iou, spec.budget.false_alarms) == (0.3, 100)
    assert (requirement.slice, requirement.quantity.key, requirement.limit) == (
        "size<16",
        "recall",
        0.8,
    )


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + MINIMAL,
        MINIMAL.replace("\n", "\r\n"),
        MINIMAL.replace("0.8", '"0.8"'),
        MINIMAL.replace("100", "100.0"),
    ],
)
def test_files_as_editors_save_them(read, saved):
    assert read(saved) == read(MINIMAL)


def test_the_frame_rate_may_stand_in_the_budget_or_above(read):
    hourly = MINIMAL.replace("false_alarms = 100", "alarms_per_hour = 1")
    assert read("fps = 5\n" + hourly).frame_rate == 5
    assert read(hourly.replace("[budget]", "[budget]\nfps = 5")).frame_rate == 5


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("recall", "recal", "requirement 1: There is no key 'recal' here. Did you mean recall?"),
        ("match_iou", "Match_IoU", "Did you mean match_iou?"),
        ("[[require]]", "[[requires]]", "Did you mean require?"),
        ("[[require]]", "[require]", "each headed [[require]]"),
        ("[budget]", "[budget]\nnms_iou = 0.5", "Move it above the first [heading]"),
        ("[budget]\n", "", "Move it under [budget]"),
        ("0.8", "80", "write 80% as 0.8"),
        ("0.8", "80%", "write 80% as 0.8"),
        ("0.8", '"80%"', "write 80% as 0.8"),
        ("0.3", "30", "write 30% as 0.3"),
        ("0.8", "0,8", "line 6"),
        ("0.8", "nan", "nan is not a number"),
        ("0.8", "-0.8", "above 0"),
        ("0.8", "true", "is not a number"),
        ("100", "2.5", "2.5 is not a whole number"),
        ("100", "100\nscore = 0.5", "exactly one of"),
        ("false_alarms = 100", "alarms_per_hour = 1", "fps = 5"),
        ("recall = 0.8", "", "Nothing is required"),
        ("0.8", '0.8\njudge = "lower"', '"bound" or "estimate"'),
        ('"size<16"', "“size<16”", "plain quotes"),
        ("0.3", '0.3\nprotocol = "cocoa"', "no protocol named"),
        ("0.3", '0.3\nseal = "abc"', "64 hexadecimal digits"),
        ("0.8", "0.8\n[camera]\ntarget_m = 1\nfocal_mm = 25", "focal_mm and pixel_um"),
        ("0.8", "0.8\n[camera]\nfov_deg = 25", "target_m is missing"),
        ("0.8", "0.8\n[camera]\nfov_deg = 25\ntarget_m = {drone = -1}", "target_m"),
        ("0.8", "0.8\n[confirm]\nn = 6", "n is above m"),
    ],
)
def test_mistakes_are_named(read, old, new, said):
    with pytest.raises(InputError, match=r"spec\.toml") as refusal:
        read(MINIMAL.replace(old, new))
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (MINIMAL.encode("utf-16"), "UTF-8"),
        (b"#" * 1_000_001, "limit"),
        (b"a = " + b"[" * 9999, "not valid"),
    ],
    ids=["utf-16", "huge", "deep"],
)
def test_unreadable_files(read, content, said):
    with pytest.raises(InputError, match=said):
        read(content)


def test_a_table_with_two_quantities_is_two_requirements():
    spec = spec_from({"require": [{"slice": "size<9", "recall": 0.8, "precision": 0.5}]})
    assert [(one.slice, one.quantity.key, one.limit) for one in spec.requirements] == [
        ("size<9", "recall", 0.8),
        ("size<9", "precision", 0.5),
    ]


def test_writing_then_reading_changes_nothing(read):
    own = {"name": 'a "b" 드론', "recall": 0.5, "budget": {"score": 0.25}}
    for spec in (read_spec(EXAMPLE), spec_from({"require": [own, {"ap": 0.4}]})):
        assert read(as_toml(spec)) == spec
