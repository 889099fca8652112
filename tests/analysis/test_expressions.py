import random

import numpy as np
import pytest

from detaudit.analysis.expressions import LONGEST_SLICE, conditions_in, parse, quoted
from detaudit.analysis.slices import parse_slice, sliced
from detaudit.evaluation.result import evaluate
from detaudit.exceptions import InputError
from tests.analysis.samples import attributed_scene


@pytest.fixture(scope="module")
def result():
    return evaluate(attributed_scene(1))


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (" size < 48 px ", "size<48"),
        ("48>size", "size<48"),
        ("Size ≥ 32 AND size ≤ 64", "32<=size<=64"),
        ("class == 'class0' && weather = “Night”", "class=class0 & weather=night"),
        ("weather=day or weather=night", "weather=day,night"),
        ("not (weather=day)", "weather!=day"),
        ("occluded=yes", "occluded"),
        ("occluded=0", "!occluded"),
        ("size<32 | size>64 & occluded", "size<32 | (size>64 & occluded)"),
        ("", "all"),
    ],
)
def test_spellings_that_mean_the_same(result, typed, clean):
    labels = sliced(result, typed).labels
    assert labels.any()
    assert np.array_equal(labels, sliced(result, clean).labels)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sise<16", "character 1: Nothing is called “sise”. Choose from class, size, .*weather"),
        ("size<16 &", "character 10: Expected a name, but the text ends"),
        ("(size<16", "Expected a closing bracket"),
        ("size<16 weather=day", "Expected & or |"),
        ("size<small", "“small” is not a number"),
        ("size", "“size” is a number"),
        ("weather<3", "“weather” holds text. Use = with one of day, night"),
        ("size<9 & class=cat", "character 10: There is no class “cat”. Choose from class0"),
        ("class0", "write class=class0"),
        ('weather="day', "character 9: This quotation mark has no partner"),
        ("__import__('os').system('true')", "Expected & or |"),
        ("(" * 500 + "all" + ")" * 500, "nested more than"),
        ("x" * (LONGEST_SLICE + 1), "at most 2,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_place_and_remedy(result, text, words):
    with pytest.raises(InputError, match=words):
        sliced(result, text)


def test_any_name_can_be_quoted():
    rng = random.Random(0)
    pieces = [*"ab 1<=!&|(),~\"'“”‘’\t\n≥", "and", "or", "NOT", "é"]
    for _ in range(2000):
        word = "".join(rng.choices(pieces, k=rng.randrange(5)))
        (condition,) = conditions_in(parse(f"class={quoted(word)}"))
        assert condition.values == (word,)
    assert quoted("traffic light") == "traffic light"


def test_random_text_gives_a_slice_or_a_refusal(result):
    rng = random.Random(0)
    pieces = [*"<>=!&|(),~\"' @*[\\\0", "<=", "size", "class", "class0", "weather", "occluded"]
    pieces += ["16", "-1", "1e999", "nan", "%", "all", " and ", "random", "image", "size@", "٣"]
    whole = ["size<16", "weather=day", "!occluded", "x>", "image~", "crowding=", "1<edge"]
    accepted = 0
    for _ in range(6000):
        text = "".join(rng.choices([*pieces, *whole * 3], k=rng.randrange(1, 6)))
        try:
            counts = sliced(result, text).counts
        except InputError:
            continue
        accepted += 1
        assert all(0 <= count <= result.counts[name] for name, count in counts.items())
    assert accepted > 200


def test_one_slice_within_another_reads_back_the_same(result):
    both = parse_slice("size<48").within(parse_slice("weather=day | occluded"))
    assert (both.name, both.text) == ("size<48", "(weather=day | occluded) & size<48")
    assert np.array_equal(sliced(result, both).labels, sliced(result, both.text).labels)
