"""Studies and ceilings as plain data, for JSON and reports."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from detaudit.agreement.ceiling import Ceiling, Limits
from detaudit.agreement.notes import SHARED_ERRORS, notes_on
from detaudit.agreement.ratios import defined
from detaudit.agreement.size_bands import size_bands
from detaudit.agreement.study import Agreement
from detaudit.boxes.conventions import sizes


def agreement_summary(
    agreement: Agreement, size_edges: Sequence[float] | None = None
) -> dict[str, Any]:
    pairwise, ceiling = agreement.pairwise, agreement.ceiling
    ranked = zip(*(column.tolist() for column in pairwise.ranked_images()), strict=True)
    return {
        "match_iou": agreement.match_iou,
        "annotators": list(agreement.annotators),
        "images": len(agreement.panel.images),
        "images_left_out": agreement.panel.lone_images,
        "boxes": len(agreement.panel.boxes),
        **_attributes(agreement, "f1", "f1_ci"),
        **_attributes(pairwise, "existence", "class_agreement", "median_iou"),
        "disagreement": _attributes(pairwise.overall, "other_class", "loose", "unpaired"),
        **_attributes(agreement, "alpha", "alpha_ci", "alpha_is_meaningful"),
        **_attributes(agreement, "alpha_kalos_mean", "alpha_kalos_pooled"),
        "ceiling": {
            **_attributes(ceiling, "unranked", "unranked_ci", "size_ranked", "size_ranked_ci"),
            **_attributes(ceiling, "refined", "one_sided"),
        },
        "pairs": [vars(pair) for pair in agreement.pairs],
        "habits": [{**asdict(habits), "remark": habits.remark} for habits in agreement.habits],
        "by_iou": [vars(score) for score in agreement.by_iou()],
        "by_class": [
            {**vars(score), "ceiling": defined(ceiling.per_class[0, key])}
            for key, score in pairwise.by_class.items()
        ],
        "by_size": [vars(score) for score in agreement.by_size(size_edges)],
        "confusions": [vars(confusion) for confusion in pairwise.confusions],
        "most_disputed": [
            {"image": agreement.dataset.images.path[key], "disputed": n, "f1": f1}
            for key, n, f1 in ranked
            if n
        ],
        "notes": [*notes_on(agreement), SHARED_ERRORS],
    }


def ceiling_summary(ceiling: Ceiling, size_edges: Sequence[float] | None = None) -> dict[str, Any]:
    labels, names = ceiling.label_set.labels, ceiling.dataset.classes.name
    count = np.bincount(labels.class_[ceiling.counted], minlength=len(names))
    per_class = ceiling.per_class()
    bands = size_bands(sizes(labels.box), ceiling.counted, size_edges)

    def row(name: str, count: int, limits: Limits) -> dict[str, Any]:
        return {"name": name, "labels": int(count), **limits._asdict()}

    return {
        "label_set": ceiling.label_set.name,
        "labels": int(count.sum()),
        **_attributes(ceiling, "basis", "measured"),
        **ceiling.limits()._asdict(),
        "by_class": [
            row(names[key], count[key], Limits(*map(defined, per_class[:, key])))
            for key in np.flatnonzero(count).tolist()
        ],
        "by_size": [row(name, band.sum(), ceiling.limits(band)) for name, band in bands.items()],
        "by_iou": [{"match_iou": iou, **at._asdict()} for iou, at in ceiling.by_iou().items()],
        "notes": [SHARED_ERRORS] if ceiling.measured else [],
    }


def _attributes(holder: object, *names: str) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in names}
