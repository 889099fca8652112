"""Boxes under review as plain records, for JSON and CSV."""

import math
from collections.abc import Mapping
from typing import Any

from detaudit.boxes.dataset import Dataset
from detaudit.editing.snapshot import ErrorKey, Verdict
from detaudit.evaluation.cause_names import Cause
from detaudit.evaluation.items import Items
from detaudit.evaluation.outcomes import Outcome

_KINDS = {outcome.value: outcome.name.lower() for outcome in Outcome} | {
    Outcome.HIT.value: "tp",
    Outcome.FALSE_ALARM.value: "fp",
    Outcome.MISS.value: "fn",
}
_CAUSES = {cause.value: cause.key for cause in Cause if cause}
_COLUMNS = (
    "kind",
    "cause",
    "image",
    "class",
    "x",
    "y",
    "w",
    "h",
    "score",
    "iou",
    "verdict",
    "tags",
    "note",
)


def item_records(
    dataset: Dataset, items: Items, run: str, label_set: str, verdicts: Mapping[ErrorKey, Verdict]
) -> list[dict[str, Any]]:
    """A miss's `score` and `iou` are those of the prediction that explains it, if any."""
    paths, names = dataset.images.path, [*dataset.classes.name, dataset.classes.name_of(-1)]
    columns = (
        items.outcome,
        items.cause,
        items.image,
        items.class_,
        items.box,
        items.score,
        items.overlap,
    )
    scored = bool(run) and dataset.run(run).scored
    records = [
        {
            "kind": _KINDS[outcome],
            "cause": _CAUSES.get(cause),
            "image": paths[image],
            "class": names[class_],
            "box": box,
            "score": score if scored and not math.isnan(score) else None,
            "iou": None if math.isnan(overlap) else overlap,
        }
        for outcome, cause, image, class_, box, score, overlap in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]
    keys = zip(items.is_label.tolist(), items.id.tolist(), strict=True)
    for record, key in zip(records, keys, strict=True) if verdicts else ():
        if verdict := verdicts.get(ErrorKey(run, label_set, *key)):
            record |= {
                "verdict": verdict.decision.value,
                "tags": list(verdict.tags),
                "note": verdict.note,
            }
    return records


def as_table(records: list[dict[str, Any]]) -> tuple[tuple[str, ...], list[list[Any]]]:
    """A header and rows."""
    rows = []
    for record in records:
        flat = record | dict(zip("xywh", record["box"], strict=True))
        flat["tags"] = " ".join(record.get("tags", ()))
        rows.append([flat.get(name) for name in _COLUMNS])
    return _COLUMNS, rows
