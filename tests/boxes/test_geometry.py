import numpy as np
import pytest

from detaudit.boxes.conventions import Convention
from detaudit.boxes.grouping import group_by, stable_order
from detaudit.boxes.overlap import find_overlaps, iou
from detaudit.boxes.tables import Labels
from detaudit.exceptions import InputError

from_corners = Convention.XYXY.to_boxes


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((10, 10, 30, 30), (20, 20, 40, 40), 1 / 7),
        ((0, 0, 4, 4), (2, 2, 6, 6), 1 / 7),
        ((0, 0, 4, 4), (4, 0, 8, 4), 0),
        ((100, 100, 200, 200), (150, 100, 250, 200), 1 / 3),
        ((100, 100, 200, 200), (125, 125, 175, 175), 1 / 4),
        ((100, 100, 200, 200), (190, 190, 290, 290), 1 / 199),
        ((5, 5, 5, 5), (5, 5, 5, 5), 0),
        ((10, 10, 0, 0), (0, 0, 10, 10), 0),
        ((np.nan, 0, 10, 10), (0, 0, 10, 10), 0),
        ((0, 0, np.inf, 10), (0, 0, 10, 10), 0),
    ],
)
def test_iou(first, second, expected):
    assert iou(from_corners(first), from_corners(second)) == pytest.approx([expected], abs=1e-15)


@pytest.mark.parametrize(("shift", "threshold"), [(13.3, 0.5), (5.7, 0.75), (2.1, 0.9)])
def test_the_shift_that_a_40_px_box_tolerates(shift, threshold):
    assert iou([0, 0, 40, 40], [shift, 0, 40, 40]) == pytest.approx(threshold, abs=1e-3)


@pytest.mark.parametrize(
    ("convention", "numbers"),
    [
        ("xyxy", (31, 40, 50, 59)),
        ("xywh", (31, 40, 19, 19)),
        ("cxcywh", (40.5, 49.5, 19, 19)),
        ("cxcywh-norm", (0.633, 0.773, 0.297, 0.297)),
    ],
)
def test_one_square_in_each_convention(convention, numbers):
    frame, box = np.array([64.0, 64.0]), np.array([[31.0, 40, 19, 19]])
    assert Convention(convention).to_boxes(numbers, frame) == pytest.approx(box, abs=0.04)
    assert Convention(convention).from_boxes(box, frame)[0] == pytest.approx(numbers, abs=5e-4)


@pytest.mark.parametrize("count", [0, 1, 10, 400])
@pytest.mark.parametrize("same_class", [False, True])
def test_the_sparse_list_equals_all_pairs(count, same_class, monkeypatch):
    monkeypatch.setattr("detaudit.boxes.overlap._ROWS_WORTH_A_THREAD", 100)
    rng = np.random.default_rng(count)
    box = np.hstack([rng.integers(0, 200, (count, 2)), rng.integers(-3, 60, (count, 2))])
    table = Labels.of(image=rng.integers(0, 3, count), class_=rng.integers(0, 2, count), box=box)
    dense = iou(table.box[:, None], table.box[None]) * (table.image[:, None] == table.image)
    dense *= (table.class_[:, None] == table.class_) | (not same_class)
    np.fill_diagonal(dense, 0)

    pairs = find_overlaps(table, table, same_class=same_class)

    found = np.zeros_like(dense)
    found[pairs.row, pairs.other] = pairs.iou
    assert (found == dense).all()
    assert (np.diff(pairs.iou)[np.diff(pairs.row) == 0] <= 0).all()


def test_too_many_overlapping_pairs_are_refused(monkeypatch):
    monkeypatch.setattr("detaudit.boxes.overlap.MOST_PAIRS", 1000)
    table = Labels.of(image=0, class_=0, box=np.tile([0, 0, 10, 10], (100, 1)))
    with pytest.raises(InputError, match="pairs of boxes overlap"):
        find_overlaps(table, table)


def test_stable_order_tells_apart_values_one_bit_apart():
    rng = np.random.default_rng(0)
    values = rng.choice([-2.5, -0.0, 0.0, 0.3, np.nextafter(0.3, 1), 127.0], 5000)
    assert (stable_order(values) == np.argsort(values, kind="stable")).all()
    assert (stable_order(values, falling=True) == np.argsort(-values, kind="stable")).all()


def test_grouping_keeps_the_given_order():
    groups = group_by(np.array([2, 0, 2, 0]), 4, np.array([3, 2, 1, 0]))
    assert [groups.of(key).tolist() for key in range(4)] == [[3, 1], [], [2, 0], []]
