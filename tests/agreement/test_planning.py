from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

import detaudit
from detaudit.agreement.planning import Advice, advise
from detaudit.agreement.stopwatch import Stopwatch
from detaudit.editing.label_edits import change_labels
from detaudit.exceptions import InputError
from tests.agreement.rounds import label, lead_project, worked

FOUR = ["a", "b", "c", "d"]


@pytest.fixture(scope="module")
def lead(tmp_path_factory):
    return lead_project(tmp_path_factory.mktemp("lead"), images=60)


@pytest.fixture
def project(lead):
    return lead.in_memory()


def test_the_seed_decides_the_sample_but_not_the_identity(project):
    first, same, other = (project.create_session(FOUR, images=9, seed=seed) for seed in (1, 1, 2))
    assert first.assignments == same.assignments
    assert first.images != other.images
    assert first.id != same.id
    assert [one.name for one in project.sessions()] == ["session-1", "session-2", "session-3"]


def test_loads_are_equal_and_every_pair_meets(project):
    session = project.create_session(FOUR, images=40, overlap=2, gold=3)
    shares = [set(images) - set(session.gold_images) for images in session.assignments.values()]
    assert [len(images) for images in session.assignments.values()] == [23] * 4
    assert set(Counter(image for share in shares for image in share).values()) == {2}
    assert all(one & other for one, other in combinations(shares, 2))


def test_the_order_says_nothing_about_gold(project):
    places = Counter()
    for seed in range(150):
        session = project.in_memory().create_session(["a", "b"], images=3, gold=1, seed=seed)
        places.update(images.index(*session.gold_images) for images in session.assignments.values())
    assert all(50 <= places[place] <= 100 for place in range(4))


@pytest.mark.parametrize(("by", "rare"), [("weather", 0), ("class", 7)])
def test_stratifying_includes_the_rare_value(project, by, rare):
    project.apply(change_labels(project.dataset.label_set(), 7, class_=1))
    for seed in range(5):
        assert rare in project.create_session(FOUR, images=3, stratify=by, seed=seed).images


def test_new_classes_join_the_project(project):
    session = project.create_session(FOUR, images=2, classes=["kite", "drone"])
    assert session.classes == {"kite": 3, "drone": 0}
    assert project.dataset.classes.name[3] == "kite"


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"annotators": ["a"]}, "2 to 200 annotators"),
        ({"annotators": "abc"}, "2 to 200 annotators"),
        ({"annotators": ["a", " A"]}, "named twice"),
        ({"annotators": ["a", ""]}, "name takes"),
        ({"overlap": 5}, "overlap must be from 2 to 4"),
        ({"images": 60, "gold": 1}, "cannot be drawn from 59"),
        ({"images": 0}, "cannot be drawn"),
        ({"gold": 61}, "0 to 60 gold"),
        ({"gold": 1, "gold_set": "none"}, "no label set named"),
        ({"stratify": "mood"}, "Choose from class, weather"),
        ({"classes": [" "]}, "class needs a name"),
    ],
)
def test_a_plan_that_cannot_work_changes_nothing(project, plan, cause):
    before = project.snapshot
    with pytest.raises(InputError, match=cause):
        project.create_session(**{"annotators": FOUR, "classes": ["kite"], **plan})
    assert project.snapshot is before


def test_a_session_needs_pictures():
    with pytest.raises(InputError, match="no pictures"):
        worked().create_session(FOUR)


def test_advice_counts_objects(project):
    assert advise(project.dataset) == Advice(available=60, objects_per_image=1)
    assert advise(project.dataset, ["bird"]).objects_per_image is None
    assert Advice(5000, 2.5).images == 400
    assert "About 100 objects" in Advice(5000, 2.5).on(40)
    assert "120 and 400 images" in Advice(5000, 2.5).on(40)


def test_a_break_is_not_counted_as_work():
    watch = Stopwatch(iter([0, 1, 6, 9, 4000, 4002, 4002]).__next__)
    for image in (0, 1, 0, 0):
        watch.note(image)
    assert (watch.take(0), watch.take(1)) == (5 + 60 + 2, 3)


def test_a_folder_of_pictures_is_neither_gold_nor_an_annotator(lead, tmp_path):
    project = detaudit.load(images=Path(lead.dataset.images.picture[0].path).parent)
    with pytest.raises(InputError, match="no labels to serve as gold"):
        project.create_session(FOUR, classes=["kite"], images=2, gold=1)
    project.create_session(FOUR, classes=["kite"], images=2)
    pack = project.write_packs(tmp_path, annotators=["a"])["a"]
    label(pack, 0, [(1, 1, 9, 9)])
    project.merge_pack(pack)
    with pytest.raises(InputError, match="at least two annotators"):
        project.agree()
