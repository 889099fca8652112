"""The rival of every reading: a model whose boxes are merely shifted, or too large or small."""

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import centres
from detaudit.boxes.overlap import iou
from detaudit.checks.diagnosis.trials import Trial, match_evidence

_SAME_OBJECT = 0.4
_FEWEST_PAIRS = 4
_BETTER = 1.1
_OFF_CENTRE = 0.05
"""As a share of the label's size. Real detectors stay within it."""


class Pairs:
    """The probes and labels that a trial brings together."""

    def __init__(self, trial: Trial) -> None:
        overlap, label = (each[0] for each in trial.sample.overlaps([trial.boxes]))
        rows = trial.concerned_rows(1) & (overlap >= _SAME_OBJECT)
        self._given = trial.sample.given[1][rows], trial.sample.given[0][label[rows]]
        self._read = trial.boxes[1][rows], trial.boxes[0][label[rows]]

    @property
    def are_few(self) -> bool:
        """Too few to tell whether a bias would do."""
        return len(self._given[0]) < _FEWEST_PAIRS

    @property
    def bias_would_do(self) -> bool:
        """Whether a constant bias of the boxes as given explains the pairs about as well."""
        if self.are_few:
            return False
        return _fit_without_bias(*self._given) >= 0.9 * _fit_without_bias(*self._read)

    @property
    def bias_fits_better(self) -> bool:
        """Whether the reading only imitates a bias. Both are given the same freedom to fit.

        A shift by pixels is tried on its own too, since one that grows with size is cxcywh itself.
        """
        fits = _fit_when_shifted, _fit_without_bias
        is_better = (fit(*self._given) > _BETTER * fit(*self._read) for fit in fits)
        return len(self._given[0]) > 1 and any(is_better)

    @property
    def are_centred(self) -> bool:
        """Whether the boxes land on the labels, rather than merely nearer to them."""
        probes, labels = self._read
        offsets = (centres(probes) - centres(labels)) / labels[:, 2:]
        allowance = _OFF_CENTRE + 2 * offsets.std(axis=0) / np.sqrt(len(offsets))
        return bool((np.abs(np.median(offsets, axis=0)) <= allowance).all())


def _fit_when_shifted(probes: Floats, labels: Floats) -> float:
    shift = np.median(centres(labels) - centres(probes), axis=0)
    return float(match_evidence(iou(probes + np.r_[shift, 0, 0], labels)).sum())


def _fit_without_bias(probes: Floats, labels: Floats) -> float:
    """The evidence once probes are scaled about their centres and shifted by a + b·size."""
    with np.errstate(divide="ignore", invalid="ignore"):
        size = probes[:, 2:] * np.median(labels[:, 2:] / probes[:, 2:], axis=0)
    if not np.isfinite(size).all():
        return 0.0
    centre, offsets = centres(probes), centres(labels) - centres(probes)
    for axis in range(2):
        terms = np.column_stack([np.ones(len(size)), size[:, axis]])
        rows = np.ones(len(size), bool)
        for _ in range(3):  # in crowds, some pairs are not one object
            shift = terms @ np.linalg.lstsq(terms[rows], offsets[rows, axis])[0]
            errors = np.abs(offsets[:, axis] - shift)
            rows = errors <= 3 * np.median(errors)
        centre[:, axis] += shift
    return float(match_evidence(iou(np.hstack([centre - size / 2, size]), labels)).sum())
