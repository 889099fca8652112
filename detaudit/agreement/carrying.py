"""Choosing the noise behind a label set's ceiling: assumed, or carried over from a study."""

import math
from collections.abc import Sequence

import numpy as np

from detaudit.agreement.attribution import LabelErrors, attribute_errors
from detaudit.agreement.comparisons import Comparisons
from detaudit.agreement.differences import Differences
from detaudit.agreement.noise import FEWEST_PER_CLASS, MeasuredNoise
from detaudit.agreement.panel import Panel, is_consensus
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.exceptions import InputError
from detaudit.wording import counted


def measured_noise(
    dataset: Dataset, annotators: Sequence[LabelSet], label_set: LabelSet
) -> tuple[MeasuredNoise, str]:
    """The noise of `label_set`, and a phrase that says how it is known."""
    errors, basis = _errors_of(dataset, annotators, label_set)
    if not errors.is_hit.any():
        raise InputError(
            "No object was labelled by two annotators, so label noise cannot be measured",
            remedy="Have two of them finish the same images, or assume a noise with --noise-px.",
        )
    return MeasuredNoise(errors, len(dataset.classes)), basis


def _errors_of(
    dataset: Dataset, annotators: Sequence[LabelSet], label_set: LabelSet
) -> tuple[LabelErrors, str]:
    studied = counted(len(annotators), "annotator")
    if is_consensus(label_set):  # it shares the annotators' errors, so it cannot be set beside them
        differences = _differences(dataset, annotators)
        voters = differences.panel.finishers[differences.panel.boxes.image]
        median_variance = min(0.5, math.pi / (2 * voters.mean() + 1)) if len(voters) else 1.0
        errors = attribute_errors(differences, median_variance)
        return errors.where(errors.is_hit), f"measured from {studied}, for their consensus"

    raters = list(annotators) if label_set in annotators else [*annotators, label_set]
    errors = attribute_errors(differences := _differences(dataset, raters))
    rater = raters.index(label_set)
    paired = np.unique(np.r_[differences.first, differences.second])
    if np.count_nonzero(differences.panel.boxes.rater[paired] == rater) >= FEWEST_PER_CLASS:
        others = counted(len(raters) - 1, "annotator")
        return errors.where(errors.rater == rater), f"measured beside {others}"
    if label_set not in annotators:
        errors = attribute_errors(_differences(dataset, annotators))
    return errors, f"measured from {studied}, taking these labels to be as careful as theirs"


def _differences(dataset: Dataset, raters: Sequence[LabelSet]) -> Differences:
    return Differences(Comparisons(Panel(dataset, raters)))
