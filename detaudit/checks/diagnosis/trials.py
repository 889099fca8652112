"""How much a sample speaks for a reading.

Evidence is an approximate log-likelihood ratio against the reading as given, in nats, summed
image by image. That lets one calculation tell a fault in all images from a fault in some.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import Convention
from detaudit.checks.diagnosis.proposals import Proposal
from detaudit.checks.diagnosis.readings import EXIF
from detaudit.checks.diagnosis.sample import DEPTH, Boxes, Sample
from detaudit.checks.diagnosis.soundness import flaws_of, touches_edge

_NATS_FOR_A_MATCH = 6.0
_NATS_FOR_A_TOUCH = 1.5
_NATS_FOR_CORNERS = 0.5
_COST_OF_SOME = 4.0
_CLOSE, _FEWEST_RESCUED = 0.7, 3
_SHARES = np.array([0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95])


def match_evidence(iou: Floats) -> Floats:
    """What an overlap is worth. Loose ones come by chance; near-perfect ones hardly ever."""
    squared = iou * iou
    return _NATS_FOR_A_MATCH * (squared + 0.5 * squared**8)


def evidence_in_some(by_image: Floats) -> tuple[float, Mask]:
    """The evidence that an unknown share of the images is concerned, and which ones are."""
    if not len(by_image):
        return 0.0, np.zeros(0, bool)
    odds = np.log(_SHARES / (1 - _SHARES))[:, None] + by_image
    totals = np.logaddexp(0, odds).sum(axis=1) + len(by_image) * np.log1p(-_SHARES)
    return float(totals.max()), odds[totals.argmax()] > 0


@dataclass(frozen=True, eq=False)
class Trial:
    sample: Sample
    proposal: Proposal
    boxes: Boxes
    iou: Floats
    """Of each probe."""
    is_whole: bool = False
    """Set when other evidence has shown that every image is concerned."""

    def taken_whole(self) -> "Trial":
        return replace(self, is_whole=True)

    @property
    def is_worth_weighing(self) -> bool:
        """A quick test: a far-fetched reading of one side of two has to find some new matches."""
        if not self.sample.is_pair or len(self.proposal.sides) == 2 or self.proposal.cost <= 6:
            return True
        return bool(
            np.sum((self.iou >= 0.5) & (self.iou > self.sample.given_overlaps[0] + 0.05)) >= 2
        )

    @cached_property
    def rescues(self) -> bool:
        """Whether nearly all the images on which nothing matched now have a close match.

        Those of a small set weigh little, but a model's own misses have no one remedy.
        """
        sample = self.sample
        if len(self.proposal.sides) == 2 or np.sum(self.iou >= _CLOSE) < _FEWEST_RESCUED:
            return False
        rescued = np.sum(sample.is_adrift & (sample.per_image(1, self.iou >= _CLOSE) > 0))
        return bool(rescued >= max(_FEWEST_RESCUED, 0.75 * sample.is_adrift.sum()))

    @cached_property
    def moved(self) -> Mask:
        """The images on which the reading makes any difference."""
        sample, moves = self.sample, np.zeros(len(self.sample))
        for side in self.proposal.sides:
            shift = np.abs(self.boxes[side] - sample.given[side]).sum(axis=1)
            moves += sample.per_image(side, shift > 0.01)
        return moves > 0

    @cached_property
    def own_evidence(self) -> Floats:
        """Per image, from the boxes alone."""
        sample, reading, total = self.sample, self.proposal.reading, np.zeros(len(self.sample))
        for index in self.proposal.sides:
            side = sample.sides[index]
            cost = flaws_of(self.boxes[index], side.bounds).cost
            gain = side.flaws.cost - cost
            gain += _NATS_FOR_A_TOUCH * self.touches_gained(index)
            if self.finds_corners:
                gain += _NATS_FOR_CORNERS * (cost == 0)
            if reading.resize or reading.unit != side.given.unit:
                # Boxes spread over the picture are likelier than boxes huddled in its corner.
                frame = sample.frame[side.table.image]
                spread = np.log(reading.magnification(frame) / side.given.magnification(frame))
                gain += 0.5 * spread.clip(-2, np.where(cost > 0, 0, 2))
            total += sample.per_image(index, gain) / (sample.per_image(index) / DEPTH).clip(1)
        if reading.orientation == EXIF:
            total += 2.0 * np.isin(sample.images, sample.headers.declared_sideways)
        return total

    @property
    def finds_corners(self) -> bool:
        """Whether it takes sizes for second corners, which few true sizes can pass for."""
        reading, given = self.proposal.reading, self.sample.sides[self.proposal.sides[0]].given
        return reading != given and reading == replace(given, layout=Convention.XYXY)

    def touches_gained(self, index: int) -> Ints:
        """For each box of a side: 1 if it now ends at the frame's edge, -1 if it did before."""
        sample, side = self.sample, self.sample.sides[index]
        exif = sample.headers.orientation[sample.images[side.table.image]]
        touches = touches_edge(self.boxes[index], side.bounds, self.proposal.reading.mirrors(exif))
        return touches.astype(np.int32) - side.touches

    def overlap_evidence(self, iou: Floats) -> Floats:
        """Per image, if the probes had these overlaps. Moving both sides proves nothing."""
        sample = self.sample
        if not sample.is_pair or len(self.proposal.sides) == 2:
            return np.zeros(len(sample))
        return sample.per_image(1, match_evidence(iou) - match_evidence(sample.given_overlaps[0]))

    @cached_property
    def extent(self) -> tuple[float, Mask, bool]:
        """The evidence, the images that are concerned, and whether those are only some."""
        by_image = (self.own_evidence + self.overlap_evidence(self.iou))[self.moved]
        in_some, is_chosen = evidence_in_some(by_image)
        # A stray image speaks against any reading, so a few of them do not make it partial.
        objections = np.count_nonzero(by_image < -2)
        in_all = float(by_image.clip(-10).sum())
        if self.is_whole or in_all >= in_some - _COST_OF_SOME or objections <= 0.02 * len(by_image):
            return in_all, self.moved, False
        concerned = self.moved.copy()
        concerned[self.moved] = is_chosen
        return in_some - _COST_OF_SOME, concerned, True

    @cached_property
    def fit_gained(self) -> float:
        """The evidence from overlaps on the images concerned; 0 if they do not clearly improve."""
        gained = float(self.overlap_evidence(self.iou)[self.concerned].sum())
        if not gained:
            return 0.0
        before = match_evidence(self.sample.given_overlaps[0][self.concerned_rows(1)]).sum()
        return gained if gained >= 0.15 * before else 0.0

    @property
    def weight(self) -> float:
        # Over many boxes, small accidents add up to more than any fixed cost.
        return self.extent[0] * (1 - 0.003 * self.proposal.cost) - self.proposal.cost

    @property
    def concerned(self) -> Mask:
        return self.extent[1]

    @property
    def is_partial(self) -> bool:
        return self.extent[2]

    def concerned_rows(self, side: int) -> Mask:
        return self.concerned[self.sample.sides[side].table.image]


def try_out(
    sample: Sample, proposals: Sequence[Proposal], *, only_promising: bool = False
) -> list[Trial]:
    """Best first."""
    if not proposals:
        return []
    boxes = [sample.read(proposal.reading, proposal.sides) for proposal in proposals]
    trials = list(map(Trial, [sample] * len(boxes), proposals, boxes, sample.overlaps(boxes)[0]))
    if only_promising:
        trials = [each for each in trials if each.is_worth_weighing]
        trials = [each for each in trials if each.weight > 0 or each.rescues]
    return sorted(trials, key=lambda trial: -trial.weight)
