"""Whether a trial's evidence is more than a weak model or a sloppy file would give."""

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import Convention, centres
from detaudit.checks.diagnosis.readings import EXIF, UPRIGHT
from detaudit.checks.diagnosis.rivals import Confidence
from detaudit.checks.diagnosis.soundness import flaws_of, touches_edge
from detaudit.checks.diagnosis.trials import Trial, evidence_in_some, match_evidence

SURE_FROM, POSSIBLE_FROM = 9.0, 3.0
"""Weights, in nats."""


def confidence_in(trial: Trial) -> Confidence:
    if trial.weight < POSSIBLE_FROM or not trial.concerned.any():
        return Confidence.UNLIKELY
    confidence = max(_by_overlap(trial), _by_soundness(trial))
    is_rare = trial.is_partial and np.count_nonzero(trial.concerned) < 3
    return (
        min(confidence, Confidence.POSSIBLE) if trial.weight < SURE_FROM or is_rare else confidence
    )


def significance(differences: Floats) -> float:
    """Their mean in standard errors."""
    if len(differences) < 2:
        return 0.0
    return float(
        differences.mean() * np.sqrt(len(differences)) / max(differences.std(ddof=1), 1e-9)
    )


def _by_overlap(trial: Trial) -> Confidence:
    sample = trial.sample
    if not sample.is_pair or len(trial.proposal.sides) == 2:
        return Confidence.UNLIKELY
    rows = trial.concerned_rows(1)
    iou, given = trial.iou[rows], sample.given_overlaps[0][rows]
    gained = np.count_nonzero((iou >= 0.5) & (iou > given + 0.05))
    lost = np.count_nonzero((given >= 0.5) & (given > iou + 0.05))
    ratio = match_evidence(iou).sum() / max(match_evidence(given).sum(), 1e-9)
    if gained <= 2 * lost or ratio < 1.15 or not _beats_chance(trial):
        return Confidence.UNLIKELY
    mends = _flaw_costs(trial)[0] >= 3 + 2 * _flaw_costs(trial)[1]
    enough = (8 if trial.is_partial or trial.proposal.cost > 6 else 3) - 2 * mends
    is_sure = gained >= max(enough, 4 * lost) and ratio >= 1.3 and (mends or _is_centred(trial))
    return Confidence.SURE if is_sure else Confidence.POSSIBLE


def _beats_chance(trial: Trial) -> bool:
    """Some readings only make boxes the size of the labels, which then overlap by luck."""
    sample, rows = trial.sample, trial.concerned_rows(1)
    by_chance = sample.chance_overlaps(trial.boxes)
    real, lucky = match_evidence(trial.iou), match_evidence(by_chance)
    if trial.is_partial:
        mixed, mixed_by_luck = (
            evidence_in_some(trial.overlap_evidence(iou)[trial.moved])[0]
            for iou in (trial.iou, by_chance)
        )
        others = match_evidence(sample.given_overlaps[0][~rows])
        is_like_others = not len(others) or real[rows].mean() >= 0.6 * others.mean()
        return bool(is_like_others and mixed >= 2 * mixed_by_luck + 12)
    is_close = np.mean(trial.iou[rows] >= 0.7) >= 0.5
    is_significant = is_close or significance((real - lucky)[rows]) >= 4.5
    return bool(is_significant and real[rows].sum() >= 1.5 * lucky[rows].sum())


def _is_centred(trial: Trial) -> bool:
    """Whether the boxes land on the labels, not merely nearer to them, as a biased model's do."""
    iou, label = (each[0] for each in trial.sample.overlaps([trial.boxes]))
    rows = trial.concerned_rows(1) & (iou >= 0.4)
    labels, probes = trial.boxes[0][label[rows]], trial.boxes[1][rows]
    offsets = (centres(probes) - centres(labels)) / labels[:, 2:]
    allowance = 0.04 + 2 * offsets.std(axis=0) / np.sqrt(len(offsets))
    return bool((np.abs(np.median(offsets, axis=0)) <= allowance).all())


def _by_soundness(trial: Trial) -> Confidence:
    """Without help from overlaps, the reading has to mend flaws or explain where boxes end."""
    sample, (reading, sides, _) = trial.sample, trial.proposal
    if sample.is_pair:
        rows = trial.concerned_rows(1)
        kept = match_evidence(trial.iou[rows]).sum()
        before = match_evidence(sample.given_overlaps[0][rows]).sum()
        # One side may not be pulled off a side that it fits. Together, loose boxes may tighten.
        fits = np.mean(sample.given_overlaps[0][rows] >= 0.5) >= 0.25 if rows.any() else False
        if fits and kept < (0.25 if len(sides) == 2 else 1.0) * before:
            return Confidence.UNLIKELY
    boxes, impossible, touches = 0, 0, 0
    for index in sides:
        side, rows = sample.sides[index], trial.concerned_rows(index)
        boxes += np.count_nonzero(rows)
        impossible += np.count_nonzero((side.flaws.inverted | side.flaws.sub_pixel)[rows])
        touching = touches_edge(trial.boxes[index], side.bounds)
        touches += np.count_nonzero(touching[rows]) - np.count_nonzero(side.touches[rows])
    before, after = _flaw_costs(trial)
    if impossible >= 0.2 * boxes and after <= 0.2 * before and _is_plain(trial):
        return Confidence.SURE
    if trial.is_partial:
        is_telling = before >= 2 * boxes and after <= 0.05 * before and _is_plain(trial)
        return Confidence.POSSIBLE if is_telling and trial.weight > 20 else Confidence.UNLIKELY
    mends = before >= max(3, 0.06 * boxes) and after <= 0.3 * before
    explains = touches >= max(4, 0.02 * boxes) and after <= max(before, 0.3 * boxes)
    # Widths and heights do not keep exceeding x and y by chance, nor do EXIF tags lie.
    is_corners = reading.layout is Convention.XYXY is not sample.sides[sides[0]].given.layout
    if mends and ((is_corners and _is_plain(trial)) or reading.orientation == EXIF):
        return Confidence.SURE
    if explains and (mends or touches >= 10) and after <= max(0.3 * before, 0.03 * boxes):
        return Confidence.SURE
    return Confidence.POSSIBLE if explains or (mends and _is_plain(trial)) else Confidence.UNLIKELY


def _is_plain(trial: Trial) -> bool:
    """Any shrinking brings stray boxes back into the frame, so it earns nothing by doing so."""
    reading, given = trial.proposal.reading, trial.sample.sides[trial.proposal.sides[0]].given
    is_rescaled = reading.resize is not None or reading.unit > max(1, given.unit)
    return not is_rescaled and (reading.orientation in (UPRIGHT, EXIF) or not trial.is_partial)


def _flaw_costs(trial: Trial) -> tuple[float, float]:
    """Of the boxes concerned: as given, and under the reading."""
    sample, before, after = trial.sample, 0.0, 0.0
    for index in trial.proposal.sides:
        side, rows = sample.sides[index], trial.concerned_rows(index)
        before += side.flaws.cost[rows].sum()
        after += flaws_of(trial.boxes[index], side.bounds).cost[rows].sum()
    return before, after
