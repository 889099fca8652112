"""The rival readings of the boxes' numbers, ranked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.checks.diagnosis.confidence import confidence_in
from detaudit.checks.diagnosis.proposals import Proposal, proposals_for
from detaudit.checks.diagnosis.readings import EXIF, FLIPPED_Y, UPRIGHT
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Boxes, Sample, spread
from detaudit.checks.diagnosis.soundness import flaws_of
from detaudit.checks.diagnosis.trials import Trial, try_out
from detaudit.checks.subjects import Subject
from detaudit.wording import percent

_GOOD_IOU = 0.75
_POOR_IMAGES, _POOR_BOXES = 30, 750
"""For each way of being poor."""
_STRAY_IMAGES = 0.015
_HEADERS = 16
_FINALISTS = 8
_DEPTH_TO_SORT_IMAGES = 32
"""Each image is then judged alone, and its one match may lie under many false alarms."""
_FLAWS = ("of boxes leave the picture", "of boxes are inverted", "of boxes are under a pixel")
_VISIBLE = 0.005

Judged = tuple[Trial, Confidence]


def weigh_geometry(sample: Sample) -> list[Judged]:
    """The finalists, those that the evidence prefers to the given reading first.

    Readings are searched for on the images that fit badly, so a clean file costs little.
    """
    if _clearly_fits(sample) or not len(poor := _poor_images(sample)):
        return []
    if (sample.headers.read(sample.images[_most_telling(sample, poor)]).orientation > 1).any():
        sample = sample.with_all_headers()
        poor = np.union1d(poor, np.flatnonzero(sample.headers.orientation[sample.images] > 1))
    hard_cases = sample.narrowed(poor)
    heats = try_out(hard_cases, proposals_for(hard_cases), only_promising=True)
    return judge(sample, _finalists(heats))


def judge(sample: Sample, proposals: list[Proposal]) -> list[Judged]:
    judged = [(trial, confidence_in(trial)) for trial in try_out(sample, proposals)]
    return sorted(judged, key=lambda each: not each[1])


def rival_from(trial: Trial, confidence: Confidence) -> Rival:
    sample, (reading, sides, _) = trial.sample, trial.proposal
    concerned = trial.concerned if confidence else np.ones(len(sample), bool)
    now = _shares(sample, trial.boxes, trial.iou, sides, concerned)
    before = _shares(sample, sample.given, sample.given_overlaps[0], sides, concerned)
    evidence = [
        f"{percent(share)} {fact} ({percent(before[fact])} as read)"
        for fact, share in now.items()
        if fact not in _FLAWS or max(share, before[fact]) >= _VISIBLE
    ]
    keeps_overlaps = len(sides) == 2 and reading.layout is sample.sides[0].given.layout
    return Rival(
        tuple(sample.sides[side].subject for side in sides),
        reading,
        confidence,
        tuple(evidence),
        _images_concerned(trial, is_partial=bool(confidence) and trial.is_partial),
        is_harmless=keeps_overlaps and not reading.is_convention,
    )


def given_evidence(sample: Sample, suspects: Sequence[Subject]) -> tuple[str, ...]:
    sides, everywhere = tuple(map(sample.subjects.index, suspects)), np.ones(len(sample), bool)
    shares = _shares(sample, sample.given, sample.given_overlaps[0], sides, everywhere)
    shown = [fact for fact in shares if fact not in _FLAWS or shares[fact] >= _VISIBLE]
    return tuple(f"{percent(shares[fact])} {fact}" for fact in shown or _FLAWS[:1])


def _images_concerned(trial: Trial, *, is_partial: bool) -> Ints | None:
    """In the whole dataset, if they are only some."""
    sample, (reading, sides, _) = trial.sample, trial.proposal
    if reading == replace(sample.sides[sides[0]].given, orientation=EXIF):
        turned = np.flatnonzero(sample.headers.read().orientation != UPRIGHT)
        if not is_partial:
            return turned
    if not is_partial:
        return None
    (everywhere,) = try_out(sample.whole(_DEPTH_TO_SORT_IMAGES), [trial.proposal])
    return np.flatnonzero(everywhere.concerned) if everywhere.is_partial else None


def _shares(
    sample: Sample, boxes: Boxes, iou: Floats, sides: tuple[int, ...], images: Mask
) -> dict[str, float]:
    place = np.concatenate([sample.sides[side].table.image for side in sides])
    rows = images[place]
    flaws = flaws_of(np.vstack([boxes[side] for side in sides])[rows], sample.bounds[place[rows]])
    facts = dict(zip(_FLAWS, (flaws.outside, flaws.inverted, flaws.sub_pixel), strict=True))
    if sample.is_pair:
        probes = sample.sides[1]
        kind = "top predictions" if probes.subject.is_run else "the second set"
        facts = {f"of {kind} lie on a label": iou[images[probes.table.image]] >= 0.5, **facts}
    return {fact: int(holds.sum()) / max(1, len(holds)) for fact, holds in facts.items()}


def _clearly_fits(sample: Sample) -> bool:
    """Whether the labels are sound and the probes on them, but for a model's ordinary misses.

    A model that misses the objects of an image is unsure of its boxes there. One whose boxes are
    misread is as sure as elsewhere.
    """
    if not sample.is_pair or (sample.headers.orientation[sample.images] != UPRIGHT).any():
        return False
    labels, probes = sample.sides
    if not len(labels.table) or np.mean(labels.flaws.any) > 0.01:
        return False
    reach = ((labels.table.box[:, :2] + labels.table.box[:, 2:]) / labels.bounds).max(axis=0)
    best, top = (
        sample.most_per_image(1, sample.given_overlaps[0]),
        sample.most_per_image(1, probes.score),
    )
    is_compared = (sample.per_image(0) > 0) & (sample.per_image(1) > 0)
    if reach.min() < 0.9 or 2 * np.sum(best >= _GOOD_IOU) <= is_compared.sum():
        return False
    is_adrift = is_compared & (best < 0.6)
    is_sure = top >= np.quantile(top[best >= _GOOD_IOU], 0.25)
    is_broken = sample.per_image(1, probes.flaws.any) == sample.per_image(1)
    if np.sum(is_adrift & (is_sure | is_broken)) > _STRAY_IMAGES * is_compared.sum():
        return False
    # Objects on the horizon hardly move when they are flipped.
    flip = Proposal(replace(probes.given, orientation=FLIPPED_Y), (1,), 0)
    return try_out(sample, [flip])[0].weight < 10


def _poor_images(sample: Sample) -> Ints:
    """Places of some images with flawed boxes, and of some with few close matches or none."""
    is_poor = is_adrift = sample.per_image(0) > 0
    if sample.is_pair:
        close = sample.per_image(1, sample.given_overlaps[0] >= _GOOD_IOU)
        is_poor = is_poor & (close < sample.per_image(1) / 4)
        is_adrift = is_poor & (sample.most_per_image(1, sample.given_overlaps[0]) < 0.5)
    flawed = np.max(
        [
            sample.per_image(index, side.flaws.any) / sample.per_image(index).clip(1)
            for index, side in enumerate(sample.sides)
        ],
        axis=0,
    )
    labels_per_image = len(sample.sides[0].table) / max(1, len(sample))
    room = int(np.clip(_POOR_BOXES / max(1, labels_per_image), 4, _POOR_IMAGES))
    kinds = (flawed > 0.3, flawed > 0, is_adrift, is_poor)
    return np.unique(np.concatenate([spread(np.flatnonzero(kind), room) for kind in kinds]))


def _most_telling(sample: Sample, poor: Ints) -> Ints:
    """The images that fit worst of all, whose EXIF tags are worth reading."""
    oddness = np.sum(
        [sample.per_image(at, side.flaws.cost) for at, side in enumerate(sample.sides)], axis=0
    )
    if sample.is_pair:
        is_adrift = sample.per_image(1, sample.given_overlaps[0] >= 0.6) == 0
        oddness += is_adrift * np.minimum(sample.per_image(0), sample.per_image(1))
    ranked: Ints = poor[np.argsort(-oddness[poor])]
    return ranked.compress(oddness[ranked] > 0)[:_HEADERS]


def _finalists(heats: list[Trial]) -> list[Proposal]:
    """The best few, and the best for each side, since two faults can mirror each other."""
    best_for = {trial.proposal.sides: trial.proposal for trial in reversed(heats)}
    plain = [trial.proposal for trial in heats if trial.proposal.cost <= 3][:3]
    best = [trial.proposal for trial in heats[:_FINALISTS]]
    return list(dict.fromkeys([*best, *plain, *best_for.values()]))
