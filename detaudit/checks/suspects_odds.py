"""The odds of each kind of label mistake.

A mistake shows as a disagreement with the runs, but so does a weak detector. So each kind's odds
are a prior share of mistakes, divided by how usual that disagreement is among comparable boxes.
The constants were tuned on planted faults, as docs/suspects.md describes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import sizes
from detaudit.boxes.overlap import find_overlaps
from detaudit.boxes.tables import Labels
from detaudit.checks.suspects_evidence import Evidence
from detaudit.checks.suspects_rates import logit, sigmoid, usual_rate

NONE = -1

_PRIOR = 0.02
_LOCATION_PRIOR = 0.03
_SUPPORT_SCALES = 0.01, 0.4  # "nothing at all sees it" and "nothing sees it clearly"
_RAREST = 0.004  # no disagreement is taken to be rarer than this in correct labels
_LEAST_ODDS = 0.03
_LEAST_CONFIDENCE, _WORTH_A_LOOK = 0.03, 0.1
_NEAR_IOU, _SAME_IOU, _LOOSE_IOU = 0.15, 0.5, 0.55


class Leads(NamedTuple):
    """Candidate mistakes."""

    label: Ints
    """A row of the labels, or `NONE`."""
    prediction: Ints
    """The row of the evidence that gives the fix, or `NONE`."""
    odds: Floats

    @staticmethod
    def concatenate(parts: Sequence["Leads"]) -> "Leads":
        label, prediction, odds = zip(*parts, strict=True)
        return Leads(np.concatenate(label), np.concatenate(prediction), np.concatenate(odds))

    def at(self, rows: Ints) -> "Leads":
        return Leads(self.label[rows], self.prediction[rows], self.odds[rows])

    def likely(self) -> "Leads":
        return self.at(np.flatnonzero(self.odds >= _LEAST_ODDS))


class _Pairs(NamedTuple):
    """Overlapping labels and predictions."""

    label: Ints
    prediction: Ints
    iou: Floats
    confidence: Floats
    same_class: Mask

    def where(self, wanted: Mask) -> "_Pairs":
        rows = np.flatnonzero(wanted)
        return _Pairs(**{name: column[rows] for name, column in self._asdict().items()})

    def best_per_label(self) -> "_Pairs":
        merit = self.confidence * self.iou
        best = _highest(self.label, merit, int(self.label.max(initial=0)) + 1)
        return self.where(merit == best[self.label])


@dataclass(frozen=True, eq=False)
class Comparison:
    labels: Labels
    """Objects only, each with a proper box."""
    evidence: Evidence

    def missing(self) -> Leads:
        """Predictions that hit nothing, where others like them do."""
        predictions, partner, pairs = self.evidence.predictions, self.evidence.partner, self._pairs
        others = pairs.where(pairs.label != partner[pairs.prediction])
        covered = _highest(others.prediction, others.iou, len(partner))
        covered_by_kin = _highest(others.prediction, others.iou * others.same_class, len(partner))
        rows = np.flatnonzero(predictions.score >= _LEAST_CONFIDENCE)
        free = partner[rows] == NONE
        context = (
            np.log(sizes(predictions.box[rows])),
            4 * covered[rows] ** 2,
            3 * covered_by_kin[rows],
        )
        expected = 1 - predictions.score[rows]
        usual = usual_rate(free.astype(float), context, predictions.class_[rows], expected)
        # Labels that lack many objects give themselves away: even the best scores often miss.
        prior = max(_PRIOR, (1 - predictions.score.max(initial=0)) / 2)
        odds = prior * (1 - usual) / (usual + _RAREST) * (1 - covered[rows] ** 2)
        # Labels that skip the harder objects make that look usual, so long shots are kept too.
        long_shot = (predictions.score[rows] >= _WORTH_A_LOOK) & (covered[rows] < _SAME_IOU)
        listed = free & ~self._explains_a_miss[rows] & ((odds >= _LEAST_ODDS) | long_shot)
        return Leads(np.full(listed.sum(), NONE), rows[listed], odds[listed])

    def wrong_class(self) -> Leads:
        """Labels whose box is seen more confidently as another class."""
        pairs = self._open_pairs
        pairs = pairs.where(~pairs.same_class & (pairs.iou >= _SAME_IOU)).best_per_label()
        rival, own = pairs.confidence, self._own_confidence[pairs.label]
        doubt = np.sqrt((1 - own) / np.maximum(own, _PRIOR))
        odds = _PRIOR * rival / (1.06 - rival) * doubt * rival / (rival + own)
        return Leads(pairs.label, pairs.prediction, odds).likely()

    def badly_placed(self) -> Leads:
        """Labels that fit a confident prediction loosely, where others like them fit well."""
        pairs = self._open_pairs
        pairs = pairs.where(pairs.same_class & (pairs.iou >= _NEAR_IOU)).best_per_label()
        loose = sigmoid((_LOOSE_IOU - pairs.iou) / 0.035)
        context = logit(pairs.confidence), *(column[pairs.label] for column in self._difficulty)
        usual = usual_rate(loose, context, self.labels.class_[pairs.label])
        odds = _LOCATION_PRIOR * loose * pairs.confidence**1.5 / (usual + _RAREST)
        return Leads(pairs.label, pairs.prediction, odds).likely()

    def spurious(self) -> Leads:
        """Labels that nothing supports, where others like them are found."""
        pairs, count = self._open_pairs, len(self.labels)
        weight = np.minimum(pairs.iou / _SAME_IOU, 1) * np.where(pairs.same_class, 1, 0.5)
        support = _highest(pairs.label, weight * pairs.confidence, count)
        odds = np.zeros(count)
        for scale in _SUPPORT_SCALES:
            unseen = np.exp(-support / scale)
            context = *self._difficulty, np.log(self._mean_of_the_others_in_its_image(unseen))
            usual = usual_rate(unseen, context, self.labels.class_)
            odds += _PRIOR / len(_SUPPORT_SCALES) * unseen / (usual + _RAREST)
        odds *= len(self.evidence.partner) > 0  # a run that sees nothing anywhere is no witness
        return Leads(np.arange(count), np.full(count, NONE), odds).likely()

    @cached_property
    def _pairs(self) -> _Pairs:
        predictions = self.evidence.predictions
        found = find_overlaps(predictions, self.labels, at_least=0.02)
        same_class = predictions.class_[found.row] == self.labels.class_[found.other]
        return _Pairs(found.other, found.row, found.iou, predictions.score[found.row], same_class)

    @cached_property
    def _open_pairs(self) -> _Pairs:
        """Those whose prediction no other label accounts for."""
        partner = self.evidence.partner[self._pairs.prediction]
        return self._pairs.where((partner == NONE) | (partner == self._pairs.label))

    @cached_property
    def _own_confidence(self) -> Floats:
        """Per label: that of the prediction which hit it, or 0."""
        partner, confidence = self.evidence.partner, self.evidence.predictions.score
        return _highest(partner[partner != NONE], confidence[partner != NONE], len(self.labels))

    @cached_property
    def _explains_a_miss(self) -> Mask:
        """Per prediction: it lies on a label that nothing hit, so that label wants mending."""
        pairs = self._open_pairs
        close = pairs.iou >= np.where(pairs.same_class, 0.25, _SAME_IOU)
        explains = np.zeros(len(self.evidence.partner), bool)
        explains[pairs.prediction[close & (self._own_confidence[pairs.label] == 0)]] = True
        return explains

    @cached_property
    def _difficulty(self) -> tuple[Floats, Floats]:
        """Per label, what makes it hard for any detector: its size, and its neighbours."""
        found = find_overlaps(self.labels, self.labels, same_class=True)
        return np.log(sizes(self.labels.box)), 3 * _highest(found.row, found.iou, len(self.labels))

    def _mean_of_the_others_in_its_image(self, share: Floats) -> Floats:
        image = self.labels.image
        overall = (share.sum() + 1) / (len(share) + 2)
        others = np.bincount(image, share)[image] - share
        mean: Floats = (others + 2 * overall) / (np.bincount(image)[image] + 1)
        return mean


def _highest(row: Ints, value: Floats, count: int) -> Floats:
    highest = np.zeros(count)
    np.maximum.at(highest, row, value)
    return highest
