"""What a reader should know before trusting a result's figures."""

from collections.abc import Iterator

import numpy as np

from detaudit.boxes.tables import LabelKind
from detaudit.evaluation.cause_names import Cause
from detaudit.evaluation.causes import false_alarm_causes
from detaudit.evaluation.curves import defined_mean, over_ties
from detaudit.evaluation.outcomes import UNSCORED
from detaudit.evaluation.result import Result
from detaudit.wording import counted, figure, score_text

_HIGH_FLOOR = 0.1
_VISIBLE = 0.0005  # a smaller difference does not show in three decimals
_SAMPLE = 2000


def notes_on(result: Result) -> list[str]:
    return [
        *result.label_set.source.get("notes", ()),
        *result.run.source.get("notes", ()),
        *_on_scores(result),
        *_on_cap(result),
        *_on_duplicates(result),
        *_on_coverage(result),
        *_on_pycocotools(result),
        *accepted_note(result),
    ]


def accepted_labels(result: Result) -> int:
    """How many of the labels were taken from the run that they now judge."""
    return int(np.count_nonzero(result.labels.accepted_from == result.run.name))


def accepted_note(result: Result) -> Iterator[str]:
    if accepted := accepted_labels(result):
        yield (
            f"{counted(accepted, 'label')} came from this run's own predictions. Correcting "
            "labels only where a model disagrees with them flatters that model."
        )


def _on_scores(result: Result) -> Iterator[str]:
    score = result.predictions.score
    if not len(score):
        yield "The run has no predictions, so every label is a miss."
    elif not result.run.scored:
        yield "The predictions were saved without scores and cannot be ranked, so AP is n/a."
    else:
        if _HIGH_FLOOR <= score.min() <= score.max() <= 1 and _leaves_labels(result):
            yield (
                f"No prediction scores under {score_text(score.min())}. If lower ones were left "
                "out, AP is understated: it gives no credit beyond the recall reached."
            )
        worst, best = _range_over_ties(result)
        if best - worst >= _VISIBLE:
            yield (
                "Tied scores are ranked by image id, then by order in the file. Other orders give "
                f"an AP at this Match IoU from {figure(worst)} to {figure(best)}."
            )


def _leaves_labels(result: Result) -> bool:
    return bool((result.match.found_by[result.required] < 0).any())


def _range_over_ties(result: Result) -> tuple[float, float]:
    match, rule = result.match, result.match.matcher.protocol.area_rule
    extremes = over_ties(match.curves, result.ranking.by_class, match.outcome, result.predictions)
    worst, best = (defined_mean(curves.average_precision(rule)) or 0.0 for curves in extremes)
    return worst, best


def _on_cap(result: Result) -> Iterator[str]:
    if capped := result.capped_metrics:
        yield (
            "With COCO's cap of 100 predictions per image and class (protocol coco), "
            f"AP is {figure(capped['AP'])} and AP50 {figure(capped['AP50'])}."
        )


def _on_duplicates(result: Result) -> Iterator[str]:
    alarms = result.false_alarms
    if result.settings.nms is None and len(alarms) >= 20:
        sample = alarms[:: 1 + len(alarms) // _SAMPLE]
        share = np.mean(false_alarm_causes(result.match, sample).cause == Cause.DUPLICATE)
        if share > 0.5 and len(alarms) > len(result.hits) / 4:
            yield (
                "Most false alarms are second boxes on objects that were found. If this is raw "
                "output, set an NMS IoU."
            )


def _on_coverage(result: Result) -> Iterator[str]:
    if unscored := int(np.count_nonzero(result.match.outcome == UNSCORED)):
        yield (
            f"Not scored: {counted(unscored, 'prediction')} on images or classes that "
            f"“{result.label_set.name}” does not cover."
        )
    unlabelled = (result.match.matcher.required_per_class == 0) & (
        result.counts_per_class[:, 1] > 0
    )
    if unlabelled.any():
        alarms = counted(int(result.counts_per_class[unlabelled, 1].sum()), "false alarm")
        yield (
            f"AP is n/a for {counted(int(unlabelled.sum()), 'class', 'classes')} without labels, "
            f"so the mean leaves out {alarms}. The counts include them."
        )


def _on_pycocotools(result: Result) -> Iterator[str]:
    labels = result.labels
    if result.label_set.source.get("format") != "coco":
        return
    ids = [source_id for source_id in labels.source_id.tolist() if source_id is not None]
    distinct = set(ids)
    if 0 in distinct:
        yield (
            "A label has the id 0. pycocotools takes a match with it for a false alarm and "
            "gives a lower figure; detaudit does not."
        )
    if len(distinct) < len(ids):
        yield "Label ids repeat. pycocotools keeps one label for each id, so its figures differ."
    flagged = (labels.kind == LabelKind.IGNORED).any() or any(
        (extra or {}).get("ignore") for extra in labels.extra[~labels.is_object]
    )
    if flagged:
        yield "Some labels are marked ignore. pycocotools disregards that, so its figures differ."
