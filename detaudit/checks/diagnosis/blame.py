"""Which of two sets that disagree is at fault, and whether the pictures bear a reading out."""

from dataclasses import replace

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.checks.diagnosis.content import Contrast, compare_on_pictures
from detaudit.checks.diagnosis.geometry import Judged, rival_from
from detaudit.checks.diagnosis.image_ids import opposite
from detaudit.checks.diagnosis.proposals import Proposal, proposals_for
from detaudit.checks.diagnosis.readings import ImageReading
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Sample, Side
from detaudit.checks.diagnosis.soundness import flaws_of
from detaudit.checks.diagnosis.trials import Trial, try_out
from detaudit.progress import Progress

_DECISIVE = 4.0
"""In nats."""
_CLEAR_GAIN = 0.25


def settled(judged: list[Judged], progress: Progress) -> list[Rival]:
    """The rivals that the evidence prefers to the given reading, the likeliest first."""
    if not judged or not judged[0][1]:
        return []
    best, confidence = judged[0]
    if not best.fit_gained:
        return _confirmed(best, confidence, progress)
    mirror = next((trial for trial, held in judged if held and _mirrors(trial, best)), None)
    if mirror is None:
        return [rival_from(best, confidence)]
    labels, partner = sorted((best, mirror), key=lambda trial: trial.proposal.sides)
    return _either_side(labels, partner, confidence, progress)


def _either_side(
    labels: Trial, partner: Trial, confidence: Confidence, progress: Progress
) -> list[Rival]:
    """Labels have usually been looked at, so it takes evidence to blame them."""
    contrast = _contrast(labels, progress)
    against_labels = np.clip(_own_weight(labels) - _own_weight(partner), -30, 30)
    against_labels += contrast.strength * abs(contrast.strength)
    in_labels, in_partner = rival_from(labels, confidence), rival_from(partner, confidence)
    if against_labels >= _DECISIVE:
        in_labels = _with_contrast(in_labels, contrast) if contrast.strength >= 2 else in_labels
        return [in_labels, replace(in_partner, confidence=Confidence.UNLIKELY)]
    if against_labels <= -_DECISIVE:
        return [in_partner, replace(in_labels, confidence=Confidence.UNLIKELY)]
    in_partner = replace(in_partner, other_side=in_labels.subjects[0])
    return [in_partner, replace(in_labels, confidence=Confidence.POSSIBLE)]


def settled_images(sample: Sample, rival: Rival, progress: Progress) -> list[Rival]:
    """Of two sets that are on different images, the one whose boxes sit on objects is right."""
    assert isinstance(rival.reading, ImageReading)
    mirror = replace(
        rival, subjects=sample.subjects[:1], reading=opposite(rival.reading), other_side=None
    )
    labels, probes = (side.table for side in sample.sides)
    (contrast,) = compare_on_pictures(sample, labels, [probes], progress)
    if abs(contrast.strength) < 2.5 or not rival.is_sure:
        return [rival, replace(mirror, confidence=Confidence.POSSIBLE)]
    rival = replace(rival, other_side=None)
    first, second = (mirror, rival) if contrast.strength > 0 else (rival, mirror)
    return [first, replace(second, confidence=Confidence.UNLIKELY)]


def found_on_pictures(sample: Sample, progress: Progress) -> list[Rival]:
    """A reading that only the pictures reveal, since the boxes look sound and agree."""
    overlaps = sample.given_overlaps[0]
    fits = 4 * np.sum(overlaps >= 0.5) > len(overlaps)
    sides = (0, 1) if fits and sample.sides[0].given == sample.sides[1].given else (0,)
    given = try_out(sample, [Proposal(sample.sides[0].given, sides, 0)])[0]
    if not (better := _better_on_pictures(given, progress)):
        return []
    trial, contrast = better
    return [_with_contrast(rival_from(trial, _confidence(contrast)), contrast)]


def _confirmed(trial: Trial, confidence: Confidence, progress: Progress) -> list[Rival]:
    """For a reading that has only the shapes of the boxes to speak for it."""
    if not trial.is_partial and (better := _better_on_pictures(trial, progress)):
        trial, confidence = better[0], max(confidence, _confidence(better[1]))
    contrast = _contrast(trial, progress)
    if contrast.strength <= -2.5 or not trial.concerned.any():
        return []
    if contrast.strength < 2.5 or contrast.gain < _CLEAR_GAIN / 2:
        return [rival_from(trial, confidence)]
    return [_with_contrast(rival_from(trial, Confidence.SURE), contrast)]


def _better_on_pictures(base: Trial, progress: Progress) -> tuple[Trial, Contrast] | None:
    """The reading of the same sides, about as sound, whose boxes fit the objects clearly better."""
    sample, sides = base.sample, base.proposal.sides
    if not any(sample.dataset.images.picture[key] for key in sample.images):
        return None
    side = sample.sides[sides[0]]
    alone = replace(sample, sides=(side,))
    most_flaws = _flaws(base.boxes[sides[0]], side) + 0.3
    trials = [
        each
        for each in try_out(alone, proposals_for(alone))
        if _flaws(each.boxes[0], side) < most_flaws
    ]
    rivals = [replace(side.table, box=trial.boxes[0]) for trial in trials]
    contrasts = compare_on_pictures(
        sample, replace(side.table, box=base.boxes[sides[0]]), rivals, progress
    )
    found = [each for each in zip(trials, contrasts, strict=True) if _confidence(each[1])]
    if not found:
        return None
    best, contrast = max(found, key=lambda each: each[1].gain - 0.01 * each[0].proposal.cost)
    return try_out(sample, [best.proposal._replace(sides=sides)])[0].taken_whole(), contrast


def _flaws(boxes: Floats, side: Side) -> float:
    return float(flaws_of(boxes, side.bounds).cost.sum()) / max(1, len(boxes))


def _confidence(contrast: Contrast) -> Confidence:
    if contrast.gain < _CLEAR_GAIN or contrast.strength < 3.5:
        return Confidence.UNLIKELY
    return (
        Confidence.SURE
        if contrast.strength >= 5 and contrast.pictures >= 10
        else Confidence.POSSIBLE
    )


def _mirrors(trial: Trial, best: Trial) -> bool:
    """Whether moving the other side would bring the two together about as well."""
    sides = {trial.proposal.sides, best.proposal.sides}
    return sides == {(0,), (1,)} and trial.fit_gained >= 0.8 * best.fit_gained > 0


def _own_weight(trial: Trial) -> float:
    return float(trial.own_evidence[trial.concerned].sum()) - trial.proposal.cost


def _contrast(trial: Trial, progress: Progress) -> Contrast:
    side = trial.proposal.sides[0]
    rows = trial.concerned_rows(side)
    given = trial.sample.sides[side].table[rows]
    return compare_on_pictures(
        trial.sample, given, [replace(given, box=trial.boxes[side][rows])], progress
    )[0]


def _with_contrast(rival: Rival, contrast: Contrast) -> Rival:
    seen = f"the boxes fit the objects better in {contrast.wins} of {contrast.pictures} pictures"
    return replace(rival, evidence=(*rival.evidence, seen))
