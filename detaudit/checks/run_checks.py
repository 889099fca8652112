"""Signs that a run was saved wrongly or not to its end."""

from collections.abc import Iterator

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
    subject = Subject.of(run)
    if not len(run.predictions):
        message = f"“{run.name}” has no predictions, so every label is a miss."
        yield Finding("empty_run", Severity.WARNING, 1, "Empty run", message, subject)
        return
    if oddity := _odd_scores(run):
        severity, count, problem = oddity
        yield Finding(
            "odd_scores", severity, count, "Odd scores", f"“{run.name}” {problem}.", subject
        )
    per_image = np.bincount(run.predictions.image, minlength=len(dataset.images))
    if dataset.label_sets and len(silent := _silent_stretch(dataset, per_image)):
        message = (
            f"“{run.name}” may be truncated: it has no prediction on {counted(len(silent), 'labelled image')} "
            f"in a row ({example_images(dataset.images, silent)}), so all their labels are misses."
        )
        title = "Run cut short"
        yield Finding(
            "truncated_run", Severity.WARNING, len(silent), title, message, subject, images=silent
        )
    most = int(per_image.max())
    if most in _USUAL_CAPS and len(capped := _capped_and_crowded(dataset, per_image)):
        message = (
            f"“{run.name}” seems to keep at most {most} predictions an image, which is few for the "
            f"labels of {example_images(dataset.images, capped)}."
        )
        title = "Predictions capped per image"
        yield Finding(
            "capped_run", Severity.WARNING, len(capped), title, message, subject, images=capped
        )


def _odd_scores(run: Run) -> tuple[Severity, int, str] | None:
    score = run.predictions.score
    low, high = score.min(), score.max()
    if not run.scored:
        return Severity.INFO, len(score), "was saved without scores, so AP cannot be computed"
    if low == high and len(score) >= _FEWEST_SCORES:
        problem = (
            f"gives every prediction the score {score_text(low)}, so AP depends on their order"
        )
        return Severity.WARNING, len(score), problem
    if low < 0 or high > 1:
        problem = (
            f"has scores from {score_text(low)} to {score_text(high)}, which are not probabilities. "
            "AP needs only their order, provided that higher means surer"
        )
        return Severity.WARNING, int(np.count_nonzero((score < 0) | (score > 1))), problem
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
    if not dataset.label_sets:
        return np.empty(0, np.int64)
    labels = np.bincount(dataset.label_set().labels.image, minlength=len(per_image))
    is_capped = per_image == per_image.max()
    return np.flatnonzero(is_capped & (labels > per_image) & (np.count_nonzero(is_capped) > 1))
