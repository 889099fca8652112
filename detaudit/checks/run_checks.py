"""Signs that a run was saved wrongly or not to its end."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset, Run
from detaudit.checks.findings import Finding, Severity, example_images
from detaudit.checks.subjects import Subject
from detaudit.wording import counted, score_text

_FEWEST_SCORES = 10
_UNLIKELY = 1e-5
_USUAL_CAPS = (10, 20, 25, 50, 100, 200, 300, 500, 1000)


def run_findings(dataset: Dataset, run: Run) -> Iterator[Finding]:
    def warning(code: str, title: str, problem: str, count: int) -> Finding:
        message = f"“{run.name}” {problem}."
        return Finding(code, Severity.WARNING, count, title, message, Subject.of(run))

    if not len(run.predictions):
        yield warning("empty_run", "Empty run", "has no predictions: every label is a miss", 1)
        return
    if oddity := _odd_scores(run):
        yield warning("odd_scores", "Odd scores", *oddity)
    if not dataset.label_sets:
        return
    per_image = np.bincount(run.predictions.image, minlength=len(dataset.images))
    if len(keys := _silent_stretch(dataset, per_image)):
        problem = (
            f"may be truncated: it has no prediction on {counted(len(keys), 'labelled image')} "
            f"in a row ({example_images(dataset.images, keys)}), so all their labels are misses"
        )
        yield replace(warning("truncated_run", "Run cut short", problem, len(keys)), images=keys)
    if len(keys := _capped_and_crowded(dataset, per_image)):
        problem = (
            f"seems truncated to {per_image.max()} predictions an image, which is fewer than the "
            f"labels of {example_images(dataset.images, keys)}"
        )
        yield replace(warning("capped_run", "Run capped", problem, len(keys)), images=keys)


def _odd_scores(run: Run) -> tuple[str, int] | None:
    score = run.predictions.score
    low, high = score.min(), score.max()
    if not run.scored:
        return "was saved without scores, so AP cannot be computed", len(score)
    if low == high and len(score) >= _FEWEST_SCORES:
        return f"scores everything {score_text(low)}, so AP depends on the order", len(score)
    if low < 0 or high > 1:
        problem = (
            f"has scores from {score_text(low)} to {score_text(high)}, outside 0..1. "
            "AP needs only their order, provided that higher means surer"
        )
        return problem, int(np.count_nonzero((score < 0) | (score > 1)))
    return None


def _silent_stretch(dataset: Dataset, per_image: Ints) -> Ints:
    """The longest run of labelled images without predictions, if chance does not explain it.

    Within a clip a model may go blind for a while, so only a stretch at either end counts.
    """
    labels = dataset.label_set().labels
    order = np.argsort(dataset.images.tie_rank)
    labelled = order[np.bincount(labels.image[labels.is_object], minlength=len(order))[order] > 0]
    answered = np.flatnonzero(per_image[labelled])
    if not len(answered):
        return labelled
    silent = max(labelled[: answered[0]], labelled[answered[-1] + 1 :], key=len)
    span = answered[-1] - answered[0] + 1
    chance = ((span - len(answered) + 1) / (span + 2)) ** len(silent)
    return silent if chance < _UNLIKELY and len(silent) >= 3 else silent[:0]


def _capped_and_crowded(dataset: Dataset, per_image: Ints) -> Ints:
    """Images that are at the cap although they have more labels than that."""
    labels = np.bincount(dataset.label_set().labels.image, minlength=len(per_image))
    is_capped = per_image == per_image.max()
    is_a_cap = per_image.max() in _USUAL_CAPS and np.count_nonzero(is_capped) > 1
    return np.flatnonzero(is_capped & (labels > per_image) & is_a_cap)
