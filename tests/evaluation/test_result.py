from dataclasses import replace

import numpy as np
import pytest

from detaudit.boxes.tables import ANY_CLASS, LabelKind, Labels, Predictions
from detaudit.evaluation.notes import notes_on
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from tests.scenes import dataset_of, one_image, random_scene

HERE, THERE, NOWHERE = [0, 0, 10, 10], [50, 0, 10, 10], [200, 200, 10, 10]


def tally(result):
    return tuple(result.counts[name] for name in ("tp", "fp", "fn"))


def noted(result, words):
    return any(words in note for note in notes_on(result))


@pytest.mark.parametrize(
    ("protocol", "expected"), [("coco", 0.667610), ("voc", 0.664286), ("voc07", 0.694805)]
)
def test_the_worked_average_precision(protocol, expected):
    labels = [[50 * place, 0, 20, 20] for place in range(5)]
    predictions = [labels[0], labels[1], NOWHERE, labels[2], NOWHERE, NOWHERE, labels[3], NOWHERE]
    result = evaluate(one_image(labels, predictions), Settings(protocol=protocol))
    assert result.ap_at_match_iou == pytest.approx(expected, abs=1e-6)
    assert result.metrics["AP50"] == pytest.approx(expected, abs=1e-6)


def test_the_later_label_wins_a_tied_overlap():
    labels, predictions = [[0, 0, 10, 10], [2, 0, 10, 10]], [[1, 0, 10, 10], [4, 0, 10, 10]]
    assert evaluate(one_image(labels, predictions)).metrics["AP50"] == pytest.approx(51 / 101)
    assert evaluate(one_image(labels[::-1], predictions)).metrics["AP50"] == 1


def test_no_predictions():
    result = evaluate(one_image([HERE, THERE], []))
    assert (result.metrics["AP"], tally(result), result.rates["precision"]) == (0, (0, 0, 2), None)
    assert noted(result, "no predictions")


def test_no_labels():
    result = evaluate(one_image([], [HERE]))
    assert (result.metrics["AP"], tally(result), result.rates["recall"]) == (None, (0, 1, 0), None)


def test_a_crowded_image_is_not_capped_by_default():
    boxes = [[20 * (place % 15), 20 * (place // 15), 10, 10] for place in range(150)]
    result = evaluate(one_image(boxes, boxes))
    assert result.metrics["AP"] == result.metrics["AR"] == 1
    assert result.capped_metrics["AP"] == pytest.approx(67 / 101)
    assert noted(result, "0.663")


def test_a_note_gives_the_range_of_ap_over_the_orders_of_a_tie():
    tied = evaluate(one_image([HERE, THERE], [HERE, NOWHERE, THERE, NOWHERE], [0.9, 0.5, 0.5, 0.5]))
    # Last among its three, the second hit has precision 2/4; first, 1.
    assert noted(tied, f"from {(51 + 50 * 0.5) / 101:.3f} to 1.000")
    assert not noted(evaluate(one_image([HERE, THERE], [HERE, NOWHERE, THERE])), "Tied scores")


def test_no_threshold_splits_a_tie():
    dataset = one_image([HERE], [NOWHERE, HERE], [0.5, 0.5])
    result = evaluate(dataset)
    assert (tally(result), result.metrics["AP"]) == ((1, 1, 0), 0.5)
    assert noted(result, "from 0.500 to 1.000")
    assert tally(evaluate(dataset, Settings(fp_budget=0))) == (0, 0, 1)


def test_a_class_without_labels_has_false_alarms_but_no_ap():
    result = evaluate(one_image([HERE], [THERE, HERE], predicted_class=[1, 0]))
    assert (tally(result), result.metrics["AP"]) == ((1, 1, 0), 1)
    assert np.isnan(result.ladder.per_class["AP"][1])
    assert noted(result, "without labels")


def test_a_high_score_floor_earns_no_credit_beyond_the_recall_reached():
    result = evaluate(one_image([HERE, THERE], [HERE], [0.6]))
    assert result.metrics["AP"] == pytest.approx(51 / 101)
    assert noted(result, "understated")


def test_a_run_without_scores_has_counts_but_no_ap():
    dataset = one_image([HERE, THERE], [HERE, NOWHERE], [1, 1])
    result = evaluate(
        replace(dataset, runs=(replace(dataset.run(), scored=False),)), Settings(score=2)
    )
    assert (tally(result), set(result.metrics.values())) == ((1, 1, 1), {None})
    assert noted(result, "without scores")


@pytest.mark.parametrize("predictions", [[HERE], [HERE, THERE], [HERE, THERE, THERE]])
def test_an_ignored_label_is_neither_required_nor_penalised(predictions):
    dataset = one_image([HERE, THERE], predictions, kind=[LabelKind.OBJECT, LabelKind.IGNORED])
    result = evaluate(dataset, Settings(score=0))
    assert (tally(result), result.metrics["AP"]) == ((1, 0, 0), 1)


def test_a_region_for_any_class_absorbs_what_lies_inside():
    labels = Labels.of(image=0, class_=ANY_CLASS, box=[0, 0, 100, 100], kind=LabelKind.REGION)
    run = Predictions.of(image=0, class_=[0, 1, 1], box=[HERE, THERE, NOWHERE], score=0.5)
    counts = evaluate(dataset_of(labels, run)).counts
    assert (counts["ignored"], counts["fp"]) == (2, 1)


def test_images_that_the_labels_do_not_cover_are_not_scored():
    run = Predictions.of(image=[0, 1], class_=0, box=[HERE, HERE], score=[0.5, 0.9])
    dataset = dataset_of(Labels.of(image=0, class_=0, box=HERE), run)
    partly = replace(dataset.label_set(), covered=np.array([True, False]))
    result = evaluate(replace(dataset, label_sets=(partly,)))
    assert (tally(result), result.metrics["AP"]) == ((1, 0, 0), 1)


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_against_trying_every_score(seed):
    result = evaluate(random_scene(seed))
    tried = [result.changed(score=score) for score in np.unique(result.predictions.score)]
    assert result.rates["f1"] == max(each.rates["f1"] for each in tried)
    for budget in (0, 5, 30):
        affordable = [each.counts["tp"] for each in tried if each.counts["fp"] <= budget]
        within = result.changed(fp_budget=budget)
        assert within.counts["fp"] <= budget
        assert within.counts["tp"] == max(affordable, default=0)


@pytest.mark.parametrize("seed", range(3))
def test_a_score_threshold_equals_matching_only_what_is_above_it(seed):
    dataset = random_scene(seed)
    run = dataset.run()
    above = replace(run, predictions=run.predictions[run.predictions.score >= 0.5])
    settings = Settings(score=0.5, nms_iou=0.6)
    assert tally(evaluate(dataset, settings)) == tally(
        evaluate(replace(dataset, runs=(above,)), settings)
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"match_iou": 0},
        {"match_iou": 50},
        {"nms_iou": -1},
        {"protocol": "x"},
        {"score": np.nan},
        {"score": 1, "fp_budget": 1},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(InputError):
        Settings(**settings)
