"""Whether a trial's evidence is more than a weak model or a sloppy file would give."""

from typing import NamedTuple, Self

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.checks.diagnosis.bias import Pairs
from detaudit.checks.diagnosis.input_sizes import USUAL_SIZES
from detaudit.checks.diagnosis.readings import EXIF, UPRIGHT, Fit
from detaudit.checks.diagnosis.rivals import Confidence
from detaudit.checks.diagnosis.soundness import flaws_of
from detaudit.checks.diagnosis.trials import Trial, evidence_in_some, match_evidence

SIGNIFICANT = 4.5
"""In standard errors. It is high because the best of many readings is being tested."""
_POSSIBLE_FROM, _SURE_FROM, _SURE_OF_SOME_FROM = 3.0, 9.0, 13.0
"""Weights, in nats."""
_UNUSUAL_COST = 6
_SEVERAL = 6


class _Tally(NamedTuple):
    """Over the boxes that a trial concerns."""

    boxes: float
    inverted: float
    sub_pixel: float
    """Both as given."""
    touches_gained: float
    flaws_before: float
    flaws_after: float

    @classmethod
    def of(cls, trial: Trial) -> Self:
        totals = np.zeros(len(cls._fields))
        for index in trial.proposal.sides:
            side, rows = trial.sample.sides[index], trial.concerned_rows(index)
            inverted, sub_pixel, _ = side.flaws
            after = flaws_of(trial.boxes[index], side.bounds).cost
            columns = rows, inverted, sub_pixel, trial.touches_gained(index), side.flaws.cost, after
            totals += [column[rows].sum() for column in columns]
        return cls(*totals.tolist())

    @property
    def flaws_left(self) -> float:
        """As a share of those before."""
        return self.flaws_after / max(self.flaws_before, 1)

    @property
    def mends(self) -> bool:
        return self.flaws_before >= max(3, 0.06 * self.boxes) and self.flaws_left <= 0.35

    @property
    def explains_edges(self) -> bool:
        """Whether more boxes end at the frame's edge than would by chance."""
        adds_flaws = self.flaws_after > max(self.flaws_before, 0.3 * self.boxes)
        return self.touches_gained >= max(4, 0.03 * self.boxes) and not adds_flaws


def confidence_in(trial: Trial) -> Confidence:
    least = Confidence.POSSIBLE if trial.is_partial and trial.rescues else Confidence.UNLIKELY
    return max(least, _by_weight(trial))


def _by_weight(trial: Trial) -> Confidence:
    if trial.weight < _POSSIBLE_FROM or not trial.concerned.any():
        return Confidence.UNLIKELY
    tally = _Tally.of(trial)
    confidence = max(_by_overlap(trial, tally), _by_soundness(trial, tally))
    if trial.is_partial:
        is_enough = trial.weight >= _SURE_OF_SOME_FROM and int(trial.concerned.sum()) >= 3
    else:
        is_enough = trial.weight >= _SURE_FROM
    return confidence if is_enough else min(confidence, Confidence.POSSIBLE)


def significance(differences: Floats) -> float:
    """Their mean in standard errors."""
    if len(differences) < 2:
        return 0.0
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return float(differences.mean() / max(error, 1e-9))


def _by_overlap(trial: Trial, tally: _Tally) -> Confidence:
    if not trial.fit_gained:
        return Confidence.UNLIKELY
    rows = trial.concerned_rows(1)
    iou, given = trial.iou[rows], trial.sample.given_overlaps[0][rows]
    gained = int(np.sum((iou >= 0.5) & (iou > given + 0.05)))
    lost = int(np.sum((given >= 0.5) & (given > iou + 0.05)))
    if gained <= 2 * lost or (trial.proposal.reading.resize and gained < 4):
        return Confidence.UNLIKELY
    confidence = _beyond_luck_in_some(trial, tally) if trial.is_partial else _beyond_luck(trial)
    if not confidence:
        return confidence
    pairs, reading = Pairs(trial), trial.proposal.reading
    is_biased, finds_few = pairs.bias_would_do, np.mean(iou >= 0.5) < 0.3
    if is_biased and not (reading.is_convention or (_is_usual(trial) and pairs.are_centred)):
        return Confidence.UNLIKELY
    if finds_few and not _is_usual(trial):
        return Confidence.UNLIKELY
    fewest = 8 if trial.is_partial or trial.proposal.cost > _UNUSUAL_COST else 3
    finds_most = np.mean(iou >= 0.5) >= 0.5
    is_free = reading.rescales or trial.is_partial
    fewest = 50 if is_free and not finds_most else fewest - 2 * tally.mends
    is_contrived = reading.rescales and (reading.orientation != UPRIGHT or not _is_usual(trial))
    # In crowds, the luckiest images of any reading match a few boxes each.
    may_be_luck = (is_biased or trial.is_partial) and not tally.mends
    is_clear = (
        gained >= max(fewest, 4 * lost)
        and match_evidence(iou).sum() >= (2.5 if is_biased else 1.3) * match_evidence(given).sum()
        and (finds_most or not (is_contrived or may_be_luck))
        and (
            pairs.are_centred
            or (tally.mends and not (is_biased or pairs.are_few or reading.rescales))
        )
        and not (pairs.bias_fits_better or _bends_the_labels(trial, tally))
    )
    return confidence if is_clear else min(confidence, Confidence.POSSIBLE)


def _bends_the_labels(trial: Trial, tally: _Tally) -> bool:
    """Whether sound labels are rescaled out of the frame, or onto one box that a model repeats."""
    if trial.proposal.sides != (0,) or not trial.proposal.reading.rescales:
        return False
    distinct = len(np.unique(trial.boxes[1][trial.iou >= 0.5], axis=0))
    return distinct < 4 or tally.flaws_after > tally.flaws_before + 0.5 * tally.boxes


def _is_usual(trial: Trial) -> bool:
    """With a size and a layout to choose freely, some reading imitates any bias."""
    reading, given = trial.proposal.reading, trial.sample.sides[trial.proposal.sides[0]].given
    if reading.resize is None:
        return True
    fit, width, height = reading.resize
    is_square = fit is Fit.LETTERBOX or (fit is Fit.STRETCH and width == height)
    return is_square and width in USUAL_SIZES and reading.layout is given.layout


def _beyond_luck(trial: Trial) -> Confidence:
    """Some readings only make boxes the size of the labels, which then overlap by luck."""
    rows = trial.concerned_rows(1)
    real = match_evidence(trial.iou[rows])
    lucky = match_evidence(trial.sample.chance_overlaps(trial.boxes)[rows])
    is_close = np.mean(trial.iou[rows] >= 0.7) >= 0.5
    if real.sum() < 1.5 * lucky.sum() or not (
        is_close or significance(real - lucky) >= SIGNIFICANT
    ):
        return Confidence.UNLIKELY
    return Confidence.SURE


def _beyond_luck_in_some(trial: Trial, tally: _Tally) -> Confidence:
    """Any reading suits some images of a weak model, so those have to fit really well."""
    sample, rows = trial.sample, trial.concerned_rows(1)
    real, lucky = (
        evidence_in_some(trial.overlap_evidence(iou)[trial.moved])[0]
        for iou in (trial.iou, sample.chance_overlaps(trial.boxes))
    )
    fit, others = match_evidence(trial.iou[rows]), match_evidence(sample.given_overlaps[0][~rows])
    is_like_others = not len(others) or fit.mean() >= 0.6 * others.mean()
    best = sample.most_per_image(1, trial.iou)[trial.concerned & (sample.per_image(0) > 0)]
    finds_most = np.mean(best >= 0.6) >= (0.5 if tally.mends else 0.6)
    if not (is_like_others and finds_most) or real < 2 * lucky + (2 if tally.mends else 7):
        return Confidence.UNLIKELY
    return Confidence.SURE if real >= 2 * lucky + 12 else Confidence.POSSIBLE


def _by_soundness(trial: Trial, tally: _Tally) -> Confidence:
    """Without help from overlaps, the reading has to mend flaws or explain where boxes end."""
    resize, is_plain = trial.proposal.reading.resize, _is_plain(trial)
    is_far_fetched = resize is not None and resize.width not in USUAL_SIZES
    if _breaks_a_fit(trial) or is_far_fetched or (trial.fit_gained and not is_plain):
        return Confidence.UNLIKELY
    if is_plain and tally.sub_pixel >= 0.2 * tally.boxes and tally.flaws_left <= 0.2:
        return Confidence.SURE
    if trial.is_partial:
        is_telling = tally.flaws_before >= 2 * tally.boxes and tally.flaws_left <= 0.05
        is_possible = is_plain and is_telling and trial.weight > 24
        return Confidence.POSSIBLE if is_possible else Confidence.UNLIKELY
    if _is_proven_by_shapes(trial, tally):
        return Confidence.POSSIBLE if _may_just_overhang(trial, tally) else Confidence.SURE
    return Confidence.POSSIBLE if _is_hinted_by_shapes(trial, tally) else Confidence.UNLIKELY


def _is_proven_by_shapes(trial: Trial, tally: _Tally) -> bool:
    reading, sides, _ = trial.proposal
    mends = tally.mends and _is_plain(trial)
    # Some boxes are inverted by a slip of the hand, but never most.
    is_sizes_not_corners = tally.inverted >= max(_SEVERAL, tally.boxes / 2)
    distinct = len(np.unique(trial.sample.given[sides[0]], axis=0))
    is_corners_not_sizes = trial.finds_corners and distinct >= _SEVERAL
    if mends and (is_sizes_not_corners or is_corners_not_sizes or reading.orientation == EXIF):
        return True
    # Boxes on a grid end at some input's edge, so edges prove nothing about sound boxes.
    return mends and tally.explains_edges and distinct >= _SEVERAL and tally.flaws_left <= 0.3


def _may_just_overhang(trial: Trial, tally: _Tally) -> bool:
    """A poor model may leave the frame. Sound labels then have to bear the reading out."""
    sample = trial.sample
    if trial.proposal.sides != (1,) or not sample.subjects[1].is_run or tally.inverted:
        return False
    labels = sample.sides[0].flaws.any
    is_borne_out = trial.fit_gained > 0 and not Pairs(trial).bias_fits_better
    return not is_borne_out and 10 * int(labels.sum()) < len(labels)


def _is_hinted_by_shapes(trial: Trial, tally: _Tally) -> bool:
    is_unbounded = not np.isfinite(trial.sample.bounds).any()
    return (
        (tally.explains_edges and _ends_vary(trial))
        or (tally.mends and _is_plain(trial) and not 0 < tally.inverted <= tally.boxes / 2)
        or (tally.flaws_before >= max(30, tally.boxes) and tally.flaws_left <= 0.05)
        or (is_unbounded and trial.finds_corners and tally.boxes >= 10 and not tally.flaws_after)
        or (_unhuddles(trial) and _ends_vary(trial))
    )


def _ends_vary(trial: Trial) -> bool:
    """Whether the boxes are scattered as objects are, rather than laid out on a grid or a line."""
    box = trial.sample.given[trial.proposal.sides[0]]
    ends = (box[:, :2] + box[:, 2:]).T
    return all(len(np.unique(each)) >= min(40, len(box) / 3) for each in ends)


def _unhuddles(trial: Trial) -> bool:
    """Whether many boxes that kept to one corner now spread over the picture, and no further."""
    index = trial.proposal.sides[0]
    side = trial.sample.sides[index]
    before, after = (
        ((box[:, :2] + box[:, 2:]) / side.bounds).max(axis=0, initial=0)
        for box in (side.table.box, trial.boxes[index])
    )
    return bool(len(side.table) >= 50 and before.max() < 0.85 and abs(after.max() - 1) < 0.02)


def _breaks_a_fit(trial: Trial) -> bool:
    """One side may not be pulled off a side that it fits. Together, loose boxes may tighten."""
    if not trial.sample.is_pair or not (rows := trial.concerned_rows(1)).any():
        return False
    given = trial.sample.given_overlaps[0][rows]
    least = (0.25 if len(trial.proposal.sides) == 2 else 1.0) * match_evidence(given).sum()
    return bool(np.mean(given >= 0.5) >= 0.25 and match_evidence(trial.iou[rows]).sum() < least)


def _is_plain(trial: Trial) -> bool:
    """Any shrinking brings stray boxes back into the frame, so it earns nothing by doing so."""
    reading = trial.proposal.reading
    return not reading.rescales and (reading.orientation in (UPRIGHT, EXIF) or not trial.is_partial)
