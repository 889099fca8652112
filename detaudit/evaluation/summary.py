"""A result with its conditions, as plain data and as one line."""

from typing import Any

from detaudit.evaluation.notes import accepted_labels, notes_on
from detaudit.evaluation.result import Result
from detaudit.evaluation.settings import NmsMethod
from detaudit.threads import both
from detaudit.wording import score_text


def settings_of(result: Result) -> dict[str, Any]:
    settings = result.settings
    return {
        "run": result.run.name,
        "reference": result.label_set.name,
        "protocol": settings.rules.name,
        "match_iou": settings.match_iou,
        "nms_iou": settings.nms_iou,
        "nms_method": settings.nms_method,
        "nms_agnostic": settings.nms_agnostic,
        "score": result.score if result.run.scored else None,
        "fp_budget": settings.fp_budget,
        "class_scores": dict(settings.class_scores),
    }


def summary_of(result: Result) -> dict[str, Any]:
    metrics, notes = both(lambda: result.metrics, lambda: notes_on(result))
    return {
        "settings": settings_of(result),
        "images": int(result.label_set.covered.sum()),
        "labels": len(result.labels),
        "predictions": len(result.predictions),
        "accepted_labels": accepted_labels(result),
        "metrics": metrics,
        "capped_metrics": result.capped_metrics,
        "counts": result.counts,
        "rates": result.rates,
        "notes": notes,
    }


def conditions(result: Result) -> str:
    settings = result.settings
    nms = "NMS off"
    if settings.nms:
        method = (
            "NMS" if settings.nms.method is NmsMethod.HARD else f"{settings.nms.method} Soft-NMS"
        )
        nms = f"{'class-agnostic ' * settings.nms.agnostic}{method} IoU {settings.nms.iou:g}"
    parts = f"protocol {settings.rules.name}", f"Match IoU {settings.match_iou:g}", nms
    return " · ".join([*parts, _threshold(result)])


def _threshold(result: Result) -> str:
    settings, score = result.settings, f"score ≥ {score_text(result.score)}"
    if not result.run.scored:
        return "no scores"
    if settings.class_scores:
        return "a score threshold per class"
    if settings.fp_budget is not None:
        return f"{score} (at most {settings.fp_budget:,} false alarms)"
    return score if settings.score is not None else f"{score} (best F1)"
