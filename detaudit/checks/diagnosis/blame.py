"""Which of two sets that disagree is at fault, and whether the pictures bear a reading out."""

from dataclasses import replace

import numpy as np

from detaudit.boxes.tables import BoxTable
from detaudit.checks.diagnosis.content import Contrast, compare_on_pictures
from detaudit.checks.diagnosis.geometry import Judged, judge, rival_from
from detaudit.checks.diagnosis.image_ids import opposite
from detaudit.checks.diagnosis.proposals import proposals_for
from detaudit.checks.diagnosis.readings import ImageReading
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Sample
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
    mirror = next((each for each in judged[1:] if each[1] and _mirrors(each[0], best)), None)
    if mirror is None:
        if not best.fit_gained:
            return _confirmed(best, confidence, progress)
        return [rival_from(best, confidence)]
    labels, partner = sorted((best, mirror[0]), key=lambda trial: trial.proposal.sides)
    contrast = _contrast(labels, progress)
    for_labels = np.clip(_own_weight(labels) - _own_weight(partner), -30, 30)
    for_labels += contrast.strength * abs(contrast.strength)
    first, second = (labels, partner) if for_labels >= _DECISIVE else (partner, labels)
    rival, other = rival_from(first, confidence), rival_from(second, confidence)
    if abs(for_labels) < _DECISIVE:
        rival = replace(rival, other_side=other.subjects[0])
    elif first is labels and contrast.strength >= 2:
        rival = _with_contrast(rival, contrast)
    return [
        rival,
        replace(other, confidence=Confidence.POSSIBLE if rival.other_side else Confidence.UNLIKELY),
    ]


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
    fits = sample.is_pair and np.mean(sample.given_overlaps[0] >= 0.5) >= 0.25
    sides = (0, 1) if fits and sample.sides[0].given == sample.sides[1].given else (0,)
    if not any(sample.dataset.images.picture[key] for key in sample.images):
        return []
    alone = replace(sample, sides=sample.sides[:1])
    trials = try_out(alone, proposals_for(alone))
    trials = [trial for trial in trials if trial.own_evidence.sum() > -0.3 * len(alone.given[0])]
    labels = sample.sides[0].table
    rivals = [replace(labels, box=trial.boxes[0]) for trial in trials]
    contrasts = compare_on_pictures(sample, labels, rivals, progress) if trials else []
    found = [each for each in zip(trials, contrasts, strict=True) if _confidence(each[1])]
    if not found:
        return []
    trial, contrast = max(found, key=lambda each: each[1].gain - 0.01 * each[0].proposal.cost)
    trial = judge(sample, [trial.proposal._replace(sides=sides)])[0][0].taken_whole()
    return [_with_contrast(rival_from(trial, _confidence(contrast)), contrast)]


def _confirmed(trial: Trial, confidence: Confidence, progress: Progress) -> list[Rival]:
    """For a reading that has only the shapes of the boxes to speak for it."""
    contrast = _contrast(trial, progress)
    if contrast.strength <= -2.5:
        return []
    if contrast.strength < 2.5 or contrast.gain < _CLEAR_GAIN / 2:
        return [rival_from(trial, confidence)]
    return [_with_contrast(rival_from(trial, Confidence.SURE), contrast)]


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
    given: BoxTable = trial.sample.sides[side].table[rows]
    return compare_on_pictures(
        trial.sample, given, [replace(given, box=trial.boxes[side][rows])], progress
    )[0]


def _with_contrast(rival: Rival, contrast: Contrast) -> Rival:
    seen = f"the boxes stand out better from their surroundings in {contrast.wins} of {contrast.pictures} pictures"
    return replace(rival, evidence=(*rival.evidence, seen))
