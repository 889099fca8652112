"""Boxes that sit on the wrong images: ids counted from another start, or in another order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, permutations

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Images
from detaudit.boxes.overlap import iou
from detaudit.boxes.tables import BoxTable
from detaudit.checks.diagnosis.confidence import SIGNIFICANT, significance
from detaudit.checks.diagnosis.readings import ImageReading
from detaudit.checks.diagnosis.rereading import moved_boxes
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Sample, best_overlaps, spread
from detaudit.checks.diagnosis.trials import match_evidence
from detaudit.checks.subjects import table_of
from detaudit.wording import counted, percent

_VOTERS, _VOTED_LABELS = 40, 40_000
_AS_GOOD = 0.95


def image_rival(sample: Sample) -> Rival | None:
    if not sample.is_pair or len(sample.dataset.images) < 3 or not len(sample.sides[1].table):
        return None
    dataset, (reference, partner) = sample.dataset, sample.subjects
    labels, box_set = table_of(reference.find(dataset)), partner.find(dataset)
    probes = replace(sample.sides[1].table, image=sample.images[sample.sides[1].table.image])
    given = sample.given_overlaps[0]
    readings = list(
        _readings(dataset.images, probes, labels, is_poor=bool(np.mean(given >= 0.7) < 0.3))
    )
    moved = BoxTable.concatenate([moved_boxes(dataset, box_set, probes, each) for each in readings])
    is_reached = np.bincount(moved.image, minlength=len(dataset.images)) > 0
    overlaps = best_overlaps(moved, labels, np.flatnonzero(is_reached[labels.image]))[0]
    overlaps = overlaps.reshape(len(readings), -1)
    fits = match_evidence(overlaps).sum(axis=1)
    best = int(fits.argmax())
    if not (confidence := _confidence(sample, overlaps[best])):
        is_close = fits > _AS_GOOD * match_evidence(given).sum()
        return _rival_by_ends(sample, list(compress(readings, is_close)))
    now, before = (percent(float(np.mean(each >= 0.5))) for each in (overlaps[best], given))
    evidence = f"{now} of the best boxes lie on a label ({before} as read)"
    return Rival((partner,), readings[best], confidence, (evidence,), other_side=reference)


def opposite(reading: ImageReading) -> ImageReading:
    """The fault in the other set that would look the same."""
    words = {"too high": "too low", "too low": "too high"}
    title = next(
        (reading.title.replace(a, b) for a, b in words.items() if a in reading.title), None
    )
    return ImageReading(title or "in another order", np.argsort(reading.target))


def _rival_by_ends(sample: Sample, readings: list[ImageReading]) -> Rival | None:
    """In a smooth video the next frame fits about as well, and only its two ends can tell.

    Boxes that are a frame off leave the labels at one end bare, and have a frame to spare for the
    other. A model that merely misses the first frame has none to spare.
    """
    if not readings or np.mean(sample.given_overlaps[0] >= 0.5) < 0.3:
        return None
    dataset, (reference, partner) = sample.dataset, sample.subjects
    labels, box_set = table_of(reference.find(dataset)), partner.find(dataset)
    boxes, labelled = table_of(box_set), np.unique(labels.image)
    ends = labelled[np.argsort(dataset.images.tie_rank[labelled])[[0, -1]]]
    end_labels = labels[np.isin(labels.image, ends)]

    def fit_at_ends(table: BoxTable) -> Floats:
        found = match_evidence(best_overlaps(end_labels, table)[0])
        return np.bincount(end_labels.image, found)[ends].astype(float)

    before = fit_at_ends(boxes[np.isin(boxes.image, ends)])
    for reading in readings:
        arriving = boxes[np.isin(reading.target[boxes.image], ends)]
        after = fit_at_ends(moved_boxes(dataset, box_set, arriving, reading))
        if (after >= 2 * before + 3).any() and (after >= 0.6 * before).all():
            end = dataset.images.path[ends[np.argmax(after - before)]]
            evidence = f"the labels of {end}, at one end of the sequence, are found too"
            return Rival(
                (partner,), reading, Confidence.POSSIBLE, (evidence,), other_side=reference
            )
    return None


def _confidence(sample: Sample, overlaps: Floats) -> Confidence:
    now, before = match_evidence(overlaps), match_evidence(sample.given_overlaps[0])
    gains = sample.per_image(1, now - before)[sample.per_image(1) > 0]
    strength = significance(gains)
    # Misplaced boxes meet a few moving objects in a later frame, so many have to match.
    is_clear = now.sum() >= 2 * before.sum() and np.mean(overlaps >= 0.5) >= 0.2
    if strength >= SIGNIFICANT and is_clear and gains.sum() >= 40:
        return Confidence.SURE
    # Neighbouring frames of a video are so alike that being one off costs little.
    is_possible = strength >= SIGNIFICANT or (strength >= 3 and np.mean(overlaps >= 0.7) >= 0.5)
    return Confidence.POSSIBLE if is_possible and gains.sum() >= 15 else Confidence.UNLIKELY


def _readings(
    images: Images, probes: BoxTable, labels: BoxTable, *, is_poor: bool
) -> Iterator[ImageReading]:
    """A run that fits well can at most be a frame of video off."""
    orders = _orders(images) if is_poor else {"id": np.argsort(images.tie_rank)}
    for order in orders.values():
        place = np.argsort(order)
        steps = {1, -1} | ({2, -2, _voted_step(probes, labels, place)} if is_poor else set())
        for step in sorted(steps - {0}):
            title = f"{counted(abs(step), 'place')} too {'low' if step > 0 else 'high'}"
            yield ImageReading(title, np.roll(order, -step)[place])
    for (_, said), (by, meant) in permutations(orders.items(), 2):
        yield ImageReading(f"places among the images in order of {by}", meant[np.argsort(said)])


def _orders(images: Images) -> dict[str, Ints]:
    """The distinct orders in which a script may have numbered the images."""
    keys, path = range(len(images)), images.path
    orders = {
        "id": np.argsort(images.tie_rank).tolist(),
        "listing": list(keys),
        "name": sorted(keys, key=lambda key: path[key]),
        "number": sorted(keys, key=lambda key: (len(path[key]), path[key])),
    }
    distinct = {tuple(order): by for by, order in reversed(orders.items())}
    return {by: np.array(order) for order, by in distinct.items()}


def _voted_step(probes: BoxTable, labels: BoxTable, place: Ints) -> int:
    """The commonest distance from a probe's image to those of the labels that it resembles."""
    voters = probes[spread(np.unique(probes.image, return_index=True)[1], _VOTERS)]
    rows = np.arange(0, len(labels), 1 + len(labels) // _VOTED_LABELS)
    votes, boxes, places = np.zeros(len(place)), labels.box[rows], place[labels.image[rows]]
    for image, box in zip(voters.image, voters.box, strict=True):
        near = np.flatnonzero(np.abs(boxes[:, 0] - box[0]) < box[2] / 4)
        overlap = iou(box, boxes[near])
        np.add.at(votes, (places[near] - place[image]) % len(place), overlap**8)
    step = int(votes.argmax())
    return step if step <= len(place) // 2 else step - len(place)
