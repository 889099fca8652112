"""The difference between two runs in one figure, judged on the same resamples."""

from typing import Literal, NamedTuple, TypedDict

import numpy as np

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.intervals import Interval
from detaudit.analysis.resampled_ap import resampled_ap
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats, Ints
from detaudit.progress import Progress
from detaudit.wording import signed

Verdict = Literal["better", "worse", "cannot tell"]

_FEWEST_TO_TELL = 6  # five units that all lean one way do so by luck one time in sixteen


class Difference(TypedDict):
    delta: float | None
    """b − a."""
    ci: Interval | None
    verdict: Verdict
    """Of b against a."""


class Estimate(NamedTuple):
    value: float | None
    samples: Floats | None
    """Per resample."""
    hits: Ints | None = None
    """Per image, for a rate."""


def estimates_of(
    part: Sliced, bootstrap: Bootstrap | None, *, resample_ap: bool, progress: Progress
) -> dict[str, Estimate]:
    """AP, AP50 and recall."""
    hits = part.counts_per_image[:, 0]
    ap = resampled_ap(part, bootstrap, progress) if bootstrap and resample_ap else None
    recalls = bootstrap.rates(hits, part.required_per_image) if bootstrap else None
    return {
        "AP": Estimate(part.metrics["AP"], None if ap is None else ap.mean(axis=1)),
        "AP50": Estimate(part.metrics["AP50"], None if ap is None else ap[:, 0]),
        "recall": Estimate(part.rates["recall"], recalls, hits),
    }


def describe(change: Difference) -> str:
    """`+0.031 (+0.012 to +0.050) better`, or only the change when it has no interval."""
    if change["ci"] is None:
        return signed(change["delta"])
    low, high = map(signed, change["ci"])
    return f"{signed(change['delta'])} ({low} to {high}) {change['verdict']}"


def reversed_difference(change: Difference) -> Difference:
    """a against b."""
    delta, ci = change["delta"], change["ci"]
    return _judged(None if delta is None else -delta, ci and (-ci[1], -ci[0]))


def difference(a: Estimate, b: Estimate, labels: Ints, bootstrap: Bootstrap | None) -> Difference:
    """`labels` is their number in each image."""
    delta = None if a.value is None or b.value is None else b.value - a.value
    ci = None
    if bootstrap and a.samples is not None and b.samples is not None:
        # A difference in recall rests only on the units in which the runs differ.
        telling = labels if a.hits is None or b.hits is None else b.hits - a.hits
        too_few = np.count_nonzero(bootstrap.dependence.per_unit(telling)) < _FEWEST_TO_TELL
        evidence = labels if too_few else telling
        ci = bootstrap.interval(delta, b.samples - a.samples, evidence, (-1.0, 1.0))
        if ci and too_few:
            ci = min(ci[0], 0.0), max(ci[1], 0.0)
    return _judged(delta, ci)


def _judged(delta: float | None, ci: Interval | None) -> Difference:
    if ci is None or ci[0] <= 0 <= ci[1]:
        return Difference(delta=delta, ci=ci, verdict="cannot tell")
    return Difference(delta=delta, ci=ci, verdict="better" if ci[0] > 0 else "worse")
