"""What NMS does at each NMS IoU: to the run, and to the labels themselves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from detaudit.analysis.side_results import side_result
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Ints
from detaudit.boxes.tables import Predictions
from detaudit.evaluation.outcomes import SUPPRESSED
from detaudit.evaluation.ranking import Ranking
from detaudit.evaluation.settings import Nms
from detaudit.evaluation.suppression import Suppression
from detaudit.progress import Progress, silent, tracked

NMS_IOUS = (0.1, 0.2, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8, 0.9)


class NmsStep(NamedTuple):
    nms_iou: float | None
    kept: int
    """Predictions that NMS leaves, at any score."""
    precision: float | None
    recall: float | None
    AP: float | None
    AP50: float | None
    labels_lost: Ints
    """Rows of the labels that hard NMS would remove even from perfect predictions."""


def nms_sweep(
    part: Sliced, nms_ious: Sequence[float] = NMS_IOUS, progress: Progress = silent
) -> list[NmsStep]:
    """One step for each NMS IoU, and last without NMS. The score threshold stays as it is."""
    result, steps = part.result, []
    fixed = side_result(result, score=result.score, fp_budget=None)
    rows = np.flatnonzero(result.required)
    labels = result.labels
    perfect = Predictions.of(image=labels.image, class_=labels.class_, box=labels.box)[rows]
    among_labels = Suppression(Ranking(perfect, result.dataset.images, result.ranking.classes))
    for nms_iou in tracked([*nms_ious, None], "Trying each NMS IoU", progress):
        step = part.under(fixed.changed(nms_iou=nms_iou))
        lost = rows[:0]
        if nms_iou is not None:
            nms = Nms(nms_iou, agnostic=result.settings.nms_agnostic)
            lost = rows[(among_labels.apply(nms).suppressor >= 0) & part.labels[rows]]
        kept = np.count_nonzero(step.predictions & (step.result.match.outcome != SUPPRESSED))
        rates, metrics = step.rates, step.metrics
        figures = rates["precision"], rates["recall"], metrics["AP"], metrics["AP50"]
        steps.append(NmsStep(nms_iou, int(kept), *figures, lost))
    return steps
