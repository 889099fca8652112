"""What one or more runs say together, on one scale, matched against the labels."""

from dataclasses import dataclass, replace

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.dataset import Dataset, Run
from detaudit.boxes.tables import Predictions
from detaudit.checks.suspects_rates import calibrate
from detaudit.evaluation.evaluator import Evaluator
from detaudit.evaluation.match import Match
from detaudit.evaluation.outcomes import FALSE_ALARM, HIT
from detaudit.evaluation.settings import Nms, Settings
from detaudit.progress import Progress, tracked

_NMS_IOU = 0.55


@dataclass(frozen=True, eq=False)
class Evidence:
    """One prediction per object that any run saw, without those that the labels tell to ignore."""

    predictions: Predictions
    """`score` is the confidence: how often predictions ranked like this one hit a label."""
    partner: Ints
    """The row of the label that it hit, counting objects only, or -1."""
    run: Ints
    """The position of the run whose box it is."""
    agreeing: Ints
    """How many runs saw it."""


def gather_evidence(dataset: Dataset, progress: Progress) -> Evidence:
    """Weigh all the dataset's runs against its reference labels."""
    runs = tracked(dataset.runs, "Weighing the runs", progress)
    each = [_calibrated(_match(dataset, run.predictions))[0] for run in runs]
    return each[0] if len(each) == 1 else _fused(dataset, each)


def is_proper(boxes: Floats) -> Mask:
    """Empty, inverted and non-finite boxes are the box checks' business."""
    x, y, w, h = boxes.T
    proper: Mask = np.isfinite(x + y + w + h) & (w > 0) & (h > 0)
    return proper


def _fused(dataset: Dataset, each: list[Evidence]) -> Evidence:
    """The most confident box on an object stands for it, scored by the mean over all runs."""
    pooled = Predictions.concatenate([evidence.predictions for evidence in each])
    # np.repeat would hold the GIL and stall the window.
    run = np.concatenate([np.full(len(one.partner), at, np.int32) for at, one in enumerate(each)])
    suppression = Evaluator(replace(dataset, runs=(Run("pooled", pooled),))).suppression
    suppressor = suppression.apply(Nms(_NMS_IOU)).suppressor
    leaders = np.flatnonzero(suppressor < 0)
    cluster = np.searchsorted(leaders, np.where(suppressor < 0, np.arange(len(pooled)), suppressor))
    votes = np.zeros((len(leaders), len(each)))
    np.maximum.at(votes, (cluster, run), pooled.score)
    fused, rows = _calibrated(_match(dataset, replace(pooled[leaders], score=votes.mean(axis=1))))
    return replace(fused, run=run[leaders[rows]], agreeing=np.count_nonzero(votes[rows], axis=1))


def _match(dataset: Dataset, predictions: Predictions) -> Match:
    settings = Settings("lvis" if dataset.label_set().federation else "full", nms_iou=_NMS_IOU)
    return Evaluator(replace(dataset, runs=(Run("evidence", predictions),))).match(settings)


def _calibrated(match: Match) -> tuple[Evidence, Ints]:
    """The evidence of a single run, and the rows of the run that it holds."""
    ranking, outcome = match.selection.ranking, match.outcome
    counts = ((outcome == HIT) | (outcome == FALSE_ALARM)) & is_proper(ranking.predictions.box)
    ranked = ranking.by_score[counts[ranking.by_score]]
    per_class = match.matcher.required_per_class
    confidence = np.zeros(len(outcome))
    confidence[ranked] = calibrate(
        ranking.predictions.score[ranked],
        outcome[ranked] == HIT,
        # A run may know classes that these labels never meant to cover.
        telling=per_class[ranking.predictions.class_[ranked]] > 0,
        labels=int(per_class.sum()),
    )
    rows = np.flatnonzero(counts)
    among_objects = np.append(np.cumsum(match.matcher.labels.is_object) - 1, -1)
    predictions = replace(ranking.predictions, score=confidence)[rows]
    alone = np.ones(len(rows), np.int32)
    return Evidence(predictions, among_objects[match.partner[rows]], alone - 1, alone), rows
