import numpy as np
import pytest

from detaudit.analysis.operating_point import Aim, Goal
from detaudit.analysis.score_curves import (
    calibration,
    count_errors,
    counting_error,
    log_average_miss_rate,
    score_curves,
)
from detaudit.api.project import Project
from detaudit.boxes.overlap import iou
from detaudit.evaluation.outcomes import SUPPRESSED
from detaudit.exceptions import InputError
from tests.analysis.samples import attributed_scene, lone_objects
from tests.scenes import one_image, random_scene

# What each goal ranks thresholds by, given hits, false alarms and labels; None rules one out.
MERITS = {
    (Aim.BEST_F1, 0): lambda tp, fp, n: tp / (tp + fp + n),
    (Aim.FALSE_ALARMS, 7): lambda tp, fp, n: tp if fp <= 7 else None,
    (Aim.FALSE_ALARMS_PER_IMAGE, 1.5): lambda tp, fp, n: tp if fp <= 9 else None,
    (Aim.RECALL, 0.4): lambda tp, fp, n: -fp if tp / n >= 0.4 else None,
    (Aim.PRECISION, 0.3): lambda tp, fp, n: tp if tp and tp / (tp + fp) >= 0.3 else None,
    (Aim.LEAST_COST, 3): lambda tp, fp, n: 3 * tp - fp,
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("goal", MERITS)
@pytest.mark.parametrize("per_class", [False, True])
def test_a_goal_against_trying_every_score(seed, goal, per_class):
    project = Project(random_scene(seed))
    point = project.operating_point(Goal(*goal, per_class))

    def merit(text, settings=None, **options):
        tp, fp, fn = project.slice(text, settings, **options).counts.values()
        return MERITS[goal](tp, fp, tp + fn)

    for text in ("class=class0", "class=class1") if per_class else ("all",):
        tried = [merit(text, score=score) for score in np.arange(1, 21) / 20]
        if possible := [one for one in tried if one is not None]:
            assert merit(text, point.result.settings) == max(possible)
        else:
            assert point.notes


def test_a_recall_out_of_reach_comes_as_near_as_it_can_and_says_so():
    point = Project(lone_objects([True, True, False])).operating_point(Goal(Aim.RECALL, 0.9))
    assert point.result.counts["tp"] == 2
    assert point.notes == ["No threshold gives recall of at least 0.9: the best is 0.667."]


@pytest.mark.parametrize("goal", [(Aim.RECALL, 90), (Aim.PRECISION, 0), (Aim.LEAST_COST, np.nan)])
def test_impossible_goals_are_refused(goal):
    with pytest.raises(InputError):
        Goal(*goal)


@pytest.mark.parametrize("text", ["all", "size>40 & weather!=day"])
def test_curves_agree_with_the_result_at_each_of_their_scores(text):
    project = Project(attributed_scene(2))
    curves, counting = score_curves(project.slice(text)), counting_error(project.slice(text))
    assert min(len(curves.score), len(counting.score)) > 5
    for score, *rates, _ in zip(*curves, strict=True):
        assert rates == pytest.approx(list(project.slice(text, score=score).rates.values()))
    for score, mean_absolute, bias in zip(*counting, strict=True):
        errors = count_errors(project.slice(text, score=score))
        assert (mean_absolute, bias) == pytest.approx((np.abs(errors).mean(), errors.mean()))


def test_the_log_average_miss_rate_by_hand():
    boxes = [[step * 50, 0, 20, 20] for step in range(5)]
    part = Project(one_image(boxes[:4], [boxes[0], boxes[4], boxes[1], boxes[2]])).slice()
    # Eight of the nine rates allow no false alarm; the ninth allows the one.
    assert log_average_miss_rate(part) == pytest.approx((0.75**8 * 0.25) ** (1 / 9))


def test_calibration_by_hand():
    boxes = [[step * 50, 0, 20, 20] for step in range(4)]
    project = Project(one_image([boxes[0], boxes[2]], boxes, [0.9, 0.82, 0.3, 0.05]))
    bins = calibration(project.slice(score=0.2))
    assert bins.mean_score.tolist() == pytest.approx([0.3, 0.86])  # 0.9 closes the bin below it
    assert bins.error == pytest.approx((0.7 + 2 * 0.36) / 3)
    assert calibration(Project(one_image(boxes, boxes, [127, 3, 2, -1])).slice()) is None


def test_the_nms_sweep_equals_evaluating_each_value():
    project = Project(attributed_scene(4))
    steps = project.nms_sweep(score=0.3, within="size>20")
    assert steps[-1].nms_iou is None
    for step in steps:
        part = project.slice("size>20", score=0.3, nms_iou=step.nms_iou)
        assert (step.recall, step.AP) == (part.rates["recall"], part.metrics["AP"])
    assert steps[0].kept < steps[-1].kept


@pytest.mark.parametrize(("apart", "lost"), [(10, 1), (15, 1), (20, 0), (25, 0)])
def test_labels_that_nms_must_lose(apart, lost):
    boxes = [[0, 0, 60, 120], [apart, 0, 60, 120]]
    steps = {step.nms_iou: step for step in Project(one_image(boxes, boxes)).nms_sweep()}
    assert len(steps[0.5].labels_lost) == lost


@pytest.mark.parametrize("method", ["linear", "gaussian"])
@pytest.mark.parametrize("seed", range(3))
def test_soft_nms_against_the_published_loop(method, seed):
    rng = np.random.default_rng(seed)
    boxes, score = np.c_[rng.uniform(0, 40, (60, 2)), rng.uniform(30, 60, (60, 2))], rng.random(60)
    project = Project(one_image(boxes[:1], boxes, score.copy()))
    result = project.evaluate(nms_iou=0.3, nms_method=method)
    waiting, kept = set(range(60)), []
    while waiting:
        kept.append(max(waiting, key=score.__getitem__))
        waiting.remove(kept[-1])
        for row in list(waiting):
            overlap = float(iou(boxes[kept[-1]], boxes[row]))
            linear = 1 - overlap if overlap > 0.3 else 1
            score[row] *= linear if method == "linear" else np.exp(-(overlap**2) / 0.5)
            if score[row] < 0.001 and overlap > 0:
                waiting.remove(row)
    assert np.flatnonzero(result.match.outcome != SUPPRESSED).tolist() == sorted(kept)
    assert result.predictions.score[kept] == pytest.approx(score[kept])
