import numpy as np
import pytest

from detaudit.evaluation.cause_names import FALSE_ALARM_CAUSES, MISS_CAUSES, Cause
from detaudit.evaluation.confusion import BACKGROUND, confusion_of
from detaudit.evaluation.costs import error_costs
from detaudit.evaluation.explanations import explain, misplacement
from detaudit.evaluation.items import errors_of
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from tests.scenes import one_image, random_scene

BOX, BESIDE, LOOSE, AWAY = [0, 0, 40, 40], [8, 0, 40, 40], [20, 0, 40, 40], [300, 0, 40, 40]


def explained(dataset, **settings):
    result = evaluate(dataset, Settings(**{"score": 0.31, **settings}))
    items = errors_of(result)
    return [
        ("fn" if items.is_label[i] else "fp", Cause(items.cause[i]).key, explain(result, items, i))
        for i in range(len(items))
    ]


@pytest.mark.parametrize(
    ("dataset", "settings", "expected"),
    [
        (
            one_image([BOX], [BOX], [0.18]),
            {},
            [("fn", "low_score", "Found at score 0.180, below your 0.310.")],
        ),
        (
            one_image([BOX, BESIDE], [BOX, BESIDE]),
            {"nms_iou": 0.5, "score": 0.1},
            [
                (
                    "fn",
                    "suppressed",
                    "Found, then removed by NMS: it overlaps a higher-scoring box by 0.67.",
                )
            ],
        ),
        (
            one_image([BOX, BESIDE], [BOX]),
            {},
            [("fn", "taken", "Its prediction (IoU 0.67) went to a neighbouring label.")],
        ),
        (one_image([BOX], []), {}, [("fn", "undetected", "No prediction accounts for it.")]),
        (
            one_image([BOX], [BOX], predicted_class=1),
            {},
            [
                ("fn", "wrong_class", "Found as “class1” at score 0.900, IoU 1.00."),
                ("fp", "wrong_class", "The label here says “class0”, IoU 1.00."),
            ],
        ),
        (
            one_image([BOX], [LOOSE]),
            {},
            [(kind, "poor_location", "Box shifted by 20 px, IoU 0.33.") for kind in ("fn", "fp")],
        ),
        (
            one_image([BOX], [BOX, BESIDE], [0.9, 0.8]),
            {},
            [("fp", "duplicate", "A second box on a label that is already found, IoU 0.67.")],
        ),
    ],
)
def test_each_error_is_explained(dataset, settings, expected):
    assert explained(dataset, **settings) == expected


def test_false_alarms_far_from_their_own_class():
    dataset = one_image([BOX], [BOX, LOOSE, AWAY], [0.9, 0.8, 0.7], predicted_class=[0, 1, 0])
    assert [cause for _, cause, _ in explained(dataset)] == ["class_and_location", "background"]


def test_a_miss_beyond_the_cap():
    boxes = [[50 * place, 0, 40, 40] for place in range(101)]
    assert [
        cause for _, cause, _ in explained(one_image(boxes, boxes), protocol="coco", score=0)
    ] == ["capped"]


@pytest.mark.parametrize(
    ("predicted", "words"),
    [
        ([5.85, 5.85, 28.3, 28.3], "29% too small"),
        ([13.3, 0, 40, 40], "shifted by 13 px"),
        ([-8.3, -8.3, 56.6, 56.6], "42% too large"),
        ([-20, 10, 80, 20], "too wide and flat"),
    ],
)
def test_the_same_overlap_has_different_faults(predicted, words):
    assert misplacement(np.array(predicted), np.array(BOX, float)) == words


@pytest.mark.parametrize("match_iou", [0.05, 0.5, 1])
@pytest.mark.parametrize("protocol", ["full", "voc"])
@pytest.mark.parametrize("seed", range(3))
def test_every_error_has_one_cause_and_one_place_in_the_matrix(seed, protocol, match_iou):
    result = evaluate(random_scene(seed), Settings(protocol, match_iou, nms_iou=0.7, score=0.3))
    items = errors_of(result)
    assert set(items.cause[items.is_label]) <= set(MISS_CAUSES)
    assert set(items.cause[~items.is_label]) <= set(FALSE_ALARM_CAUSES)
    assert len(items) == result.counts["fp"] + result.counts["fn"]

    cells = confusion_of(result, result.hits, result.misses, result.false_alarms).cells
    for class_, (hits, false_alarms, misses) in enumerate(result.counts_per_class):
        labelled, predicted = cells[:, 0] == class_, cells[:, 1] == class_
        assert cells[labelled & predicted, 2].sum() == hits
        assert cells[labelled, 2].sum() == hits + misses
        assert cells[predicted, 2].sum() == hits + false_alarms


def test_a_closer_box_of_the_wrong_class_does_not_take_a_found_label():
    result = evaluate(one_image([BOX], [BOX, BESIDE], predicted_class=[1, 0]), Settings(score=0))
    cells = confusion_of(result, result.hits, result.misses, result.false_alarms).cells
    assert cells.tolist() == [[BACKGROUND, 1, 1], [0, 0, 1]]


def test_what_each_type_costs():
    labels = [BOX, [100, 0, 40, 40], [200, 0, 40, 40]]
    dataset = one_image(labels, [AWAY, BOX, [120, 0, 40, 40]])
    costs = error_costs(evaluate(dataset).match)
    base = 34 / 101 / 2  # a third of the labels, at precision 1/2
    assert {cause.key: cost.gain for cause, cost in costs.items() if cost.errors} == pytest.approx(
        {
            "background": base,
            "poor_location": 67 / 101 * 2 / 3 - base,
            "undetected": 51 / 101 / 2 - base,
        }
    )
