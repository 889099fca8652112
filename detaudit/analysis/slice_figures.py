"""The figures of a slice, each with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.dependence import Dependence
from detaudit.analysis.intervals import Interval
from detaudit.analysis.resampled_ap import ap_interval, resampled_ap
from detaudit.analysis.slices import Slice, Sliced
from detaudit.progress import Progress, silent, step_of

THIN_BELOW = 30
"""A slice worth fewer independent labels than this is marked as thin."""


class SliceFigures(TypedDict):
    """Undefined figures are None. So are the intervals of AP, without a bootstrap."""

    name: str
    images: int
    labels: int
    effective_labels: float
    thin: bool
    tp: int
    fp: int
    fn: int
    recall: float | None
    recall_ci: Interval | None
    precision: float | None
    precision_ci: Interval | None
    AP: float | None
    AP_ci: Interval | None
    AP50: float | None
    AP50_ci: Interval | None
    AP_at_match_iou: float | None


@dataclass(frozen=True, eq=False)
class SliceTable:
    slices: list[SliceFigures]
    dependence: Dependence
    notes: list[str]


def figures_of(
    part: Sliced,
    dependence: Dependence,
    bootstrap: Bootstrap | None = None,
    progress: Progress = silent,
    *,
    resample_ap: bool = True,
) -> SliceFigures:
    hits, false_alarms, misses = part.counts_per_image.T
    labels, metrics = hits + misses, part.metrics
    rate_interval = (bootstrap or dependence).rate_interval
    worth = dependence.effective_trials(hits, labels)
    ap_ci = ap50_ci = None
    if bootstrap and resample_ap:
        ap_ci, ap50_ci = ap_intervals(part, bootstrap, progress)
    at_half = part.result.settings.match_iou == 0.5
    return SliceFigures(
        name=part.name,
        images=int(np.count_nonzero(part.images)),
        labels=part.label_count,
        effective_labels=worth,
        thin=worth < THIN_BELOW,
        tp=part.counts["tp"],
        fp=part.counts["fp"],
        fn=part.counts["fn"],
        recall=part.rates["recall"],
        recall_ci=rate_interval(hits, labels),
        precision=part.rates["precision"],
        precision_ci=rate_interval(hits, hits + false_alarms),
        AP=metrics["AP"],
        AP_ci=ap_ci,
        AP50=metrics["AP50"],
        AP50_ci=ap50_ci,
        AP_at_match_iou=metrics["AP50"] if at_half else part.ap_at_match_iou,
    )


def ap_intervals(
    part: Sliced, bootstrap: Bootstrap, progress: Progress = silent
) -> tuple[Interval | None, Interval | None]:
    """Of AP and of AP50."""
    if part.metrics["AP"] is None:
        return None, None
    samples, labels = resampled_ap(part, bootstrap, progress), part.required_per_image
    return (
        ap_interval(part.metrics["AP"], samples.mean(axis=1), labels, bootstrap),
        ap_interval(part.metrics["AP50"], samples[:, 0], labels, bootstrap),
    )


def slice_table(
    whole: Sliced,
    slices: Sequence[Slice],
    dependence: Dependence,
    bootstrap: Bootstrap | None = None,
    progress: Progress = silent,
) -> SliceTable:
    """The figures of several slices of `whole`."""
    rows, notes = [], []
    for done, slice_ in enumerate(slices):
        report = step_of(progress, "Scoring slices", done, len(slices))
        report("", 0)
        part = whole.narrower(slice_)
        rows.append(figures_of(part, dependence, bootstrap, report))
        notes += part.notes
    if dependence.dependent:
        notes.append(dependence.describe())
    return SliceTable(rows, dependence, list(dict.fromkeys(notes)))
