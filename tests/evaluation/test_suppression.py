import numpy as np
import pytest

from detaudit.boxes.conventions import Convention
from detaudit.boxes.overlap import iou
from detaudit.evaluation.outcomes import SUPPRESSED
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from tests.scenes import one_image, random_scene

BOXES = Convention.XYXY.to_boxes(
    [
        (100, 100, 200, 200),
        (108, 108, 208, 208),
        (140, 100, 240, 200),
        (170, 100, 270, 200),
        (400, 400, 500, 500),
    ]
)
SCORES = [0.92, 0.85, 0.78, 0.66, 0.81]


def kept(dataset, **settings):
    result = evaluate(dataset, Settings(**settings))
    return [row for row in result.ranking.by_score if result.match.outcome[row] != SUPPRESSED]


@pytest.mark.parametrize(
    ("nms_iou", "expected"), [(0.7, [0, 4, 2, 3]), (0.5, [0, 4, 2]), (0.3, [0, 4, 3])]
)
def test_kept_sets_are_not_nested(nms_iou, expected):
    assert kept(one_image([], BOXES, SCORES), nms_iou=nms_iou) == expected


@pytest.mark.parametrize(("apart", "survivors"), [(10, 1), (15, 1), (20, 2), (25, 2)])
def test_suppression_needs_more_than_the_threshold(apart, survivors):
    people = [[0, 0, 60, 120], [apart, 0, 60, 120]]
    assert len(kept(one_image(people, people), nms_iou=0.5)) == survivors


@pytest.mark.parametrize("agnostic", [False, True])
@pytest.mark.parametrize("nms_iou", [0, 0.1, 0.25, 0.5, 0.8])
def test_against_the_textbook_loop(nms_iou, agnostic):
    dataset = random_scene(3, predictions=300)
    table, expected = dataset.run().predictions, []
    for row in np.lexsort((table.image, -table.score)):
        rivals = table[expected]
        competes = (rivals.image == table.image[row]) & (
            agnostic | (rivals.class_ == table.class_[row])
        )
        if not (iou(rivals.box[competes], table.box[row]) > nms_iou).any():
            expected.append(row)
    assert kept(dataset, nms_iou=nms_iou, nms_agnostic=agnostic) == expected


def test_an_earlier_nms_is_recognised():
    rng = np.random.default_rng(1)
    box = np.hstack([rng.normal(300, 30, (3000, 2)), rng.normal(100, 6, (3000, 2))])
    raw = one_image([], box, rng.random(3000))
    survivors = kept(raw, nms_iou=0.7)
    saved = one_image([], box[survivors], raw.run().predictions.score[survivors])

    assert evaluate(raw).evaluator.suppression.earlier() is None
    earlier = evaluate(saved).evaluator.suppression.earlier()
    assert earlier == (pytest.approx(0.7, abs=0.005), 0)
    assert len(kept(saved, nms_iou=earlier.iou)) == len(survivors)
