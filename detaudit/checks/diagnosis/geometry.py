"""The rival readings of the boxes' numbers, ranked."""

from dataclasses import replace

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.checks.diagnosis.confidence import confidence_in
from detaudit.checks.diagnosis.proposals import Proposal, proposals_for
from detaudit.checks.diagnosis.readings import EXIF, UPRIGHT
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Boxes, Sample, spread
from detaudit.checks.diagnosis.soundness import flaws_of
from detaudit.checks.diagnosis.trials import Trial, try_out
from detaudit.wording import percent

_GOOD_IOU = 0.75
_POOR_IMAGES, _POOR_BOXES = 60, 1500
_HEADERS = 16
_FINALISTS = 8

Judged = tuple[Trial, Confidence]


def weigh_geometry(sample: Sample) -> list[Judged]:
    """The finalists, those that the evidence prefers to the given reading first.

    Readings are searched for on the images that fit badly, so a clean file costs little.
    """
    poor = _poor_images(sample)
    if not len(poor):
        return []
    if (sample.headers.read(sample.images[_most_telling(sample, poor)]).orientation > 1).any():
        sample = sample.with_all_headers()
        poor = np.union1d(poor, np.flatnonzero(sample.headers.orientation[sample.images] > 1))
    hard_cases = sample.narrowed(poor)
    heats = [trial for trial in try_out(hard_cases, proposals_for(hard_cases)) if trial.weight > 0]
    return judge(sample, _finalists(heats))


def judge(sample: Sample, proposals: list[Proposal]) -> list[Judged]:
    judged = [(trial, confidence_in(trial)) for trial in try_out(sample, proposals)]
    return sorted(judged, key=lambda each: not each[1])


def rival_from(trial: Trial, confidence: Confidence) -> Rival:
    sample, (reading, sides, _) = trial.sample, trial.proposal
    images = None
    if confidence and trial.is_partial:
        everywhere = try_out(sample.whole(), [trial.proposal])[0]
        images = np.flatnonzero(everywhere.concerned) if everywhere.is_partial else None
    elif (
        confidence
        and reading.orientation == EXIF
        and replace(reading, orientation=UPRIGHT) == sample.sides[sides[0]].given
    ):
        images = np.flatnonzero(sample.headers.read().orientation != UPRIGHT)
    concerned = trial.concerned if confidence else np.ones(len(sample), bool)
    now = _shares(sample, trial.boxes, trial.iou, sides, concerned)
    before = _shares(sample, sample.given, sample.given_overlaps[0], sides, concerned)
    evidence = [
        f"{percent(share)} {fact} ({percent(before[fact])} as read)"
        for fact, share in now.items()
        if max(share, before[fact]) >= 0.005
    ]
    given = sample.sides[sides[0]].given
    keeps_overlaps = len(sides) == 2 and replace(reading, layout=given.layout) == reading
    return Rival(
        tuple(sample.sides[side].subject for side in sides),
        reading,
        confidence,
        tuple(evidence),
        images,
        is_harmless=keeps_overlaps and not reading.is_convention,
    )


def given_evidence(sample: Sample) -> tuple[str, ...]:
    sides, everywhere = tuple(range(len(sample.sides))), np.ones(len(sample), bool)
    shares = _shares(sample, sample.given, sample.given_overlaps[0], sides, everywhere)
    return tuple(f"{percent(share)} {fact}" for fact, share in shares.items() if share >= 0.005)


def _shares(
    sample: Sample, boxes: Boxes, iou: Floats, sides: tuple[int, ...], images: Mask
) -> dict[str, float]:
    def share(holds: Mask) -> float:
        return np.count_nonzero(holds) / max(1, len(holds))

    shares = {}
    if sample.is_pair:
        kind = "best predictions" if sample.sides[1].subject.is_run else "second set's boxes"
        shares[f"of the {kind} lie on a label"] = share(
            iou[images[sample.sides[1].table.image]] >= 0.5
        )
    place = np.concatenate([sample.sides[side].table.image for side in sides])
    rows = images[place]
    flaws = flaws_of(np.vstack([boxes[side] for side in sides])[rows], sample.bounds[place[rows]])
    return shares | {
        "of the boxes leave the picture": share(flaws.outside),
        "of the boxes are inverted": share(flaws.inverted),
        "of the boxes are under a pixel": share(flaws.sub_pixel),
    }


def _poor_images(sample: Sample) -> Ints:
    """Places of the images with flawed boxes or no close match; with one side, of any."""
    is_poor = np.ones(len(sample), bool)
    if sample.is_pair:
        is_poor = (
            sample.per_image(1, sample.given_overlaps[0] >= _GOOD_IOU) < sample.per_image(1) / 4
        )
        is_poor &= sample.per_image(0) > 0
    flawed = [sample.per_image(index, side.flaws.any) for index, side in enumerate(sample.sides)]
    is_flawed = np.any(
        [each > 0.3 * sample.per_image(at) for at, each in enumerate(flawed)], axis=0
    )
    groups = (is_flawed, np.any(flawed, axis=0) & ~is_flawed, is_poor & ~is_flawed)
    boxes = max(1.0, sample.per_image(0).mean()) if len(sample) else 1.0
    room = int(np.clip(_POOR_BOXES / boxes, 6, _POOR_IMAGES))
    shares = (room // 2, room // 3, room)
    return np.unique(
        np.concatenate([spread(np.flatnonzero(g), n) for g, n in zip(groups, shares, strict=True)])
    )


def _most_telling(sample: Sample, poor: Ints) -> Ints:
    """The images that fit worst of all, whose EXIF tags are worth reading."""
    oddness = sum(sample.per_image(at, side.flaws.cost) for at, side in enumerate(sample.sides))
    if sample.is_pair:
        is_adrift = sample.per_image(1, sample.given_overlaps[0] >= 0.6) == 0
        oddness += is_adrift * np.minimum(sample.per_image(0), sample.per_image(1))
    ranked = poor[np.argsort(-np.asarray(oddness)[poor])]
    return ranked[np.asarray(oddness)[ranked] > 0][:_HEADERS]


def _finalists(heats: list[Trial]) -> list[Proposal]:
    """The best few, and the best for each side, since two faults can mirror each other."""
    best_for = {trial.proposal.sides: trial.proposal for trial in reversed(heats)}
    plain = [trial.proposal for trial in heats if trial.proposal.cost <= 3][:3]
    best = [trial.proposal for trial in heats[:_FINALISTS]]
    return list(dict.fromkeys([*best, *plain, *best_for.values()]))
