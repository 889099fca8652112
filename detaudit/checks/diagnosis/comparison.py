"""Rival readings laid out for a user to compare: the usual ones too, each with its AP."""

from dataclasses import replace

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset
from detaudit.checks.diagnosis.geometry import rival_from
from detaudit.checks.diagnosis.proposals import Proposal, proposals_for
from detaudit.checks.diagnosis.readings import BoxReading, ClassReading
from detaudit.checks.diagnosis.rivals import Confidence, Diagnosis, Rival
from detaudit.checks.diagnosis.sample import Sample, spread
from detaudit.checks.diagnosis.trials import try_out
from detaudit.checks.headers import Headers
from detaudit.checks.subjects import Subject, table_of
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.progress import Progress, tracked

RIVALS = 3


def with_runners_up(diagnosis: Diagnosis) -> Diagnosis:
    """Make up the rivals with the plain conventions of the set that is most in question."""
    sample = Sample.of(diagnosis.dataset, diagnosis.subjects, Headers(diagnosis.dataset.images))
    suspects = diagnosis.suggestion.subjects if diagnosis.suggestion else diagnosis.subjects[-1:]
    sides = tuple(map(diagnosis.subjects.index, suspects))
    listed = [rival.reading for rival in diagnosis.rivals]
    few = sample.narrowed(spread(np.arange(len(sample)), 10))
    plain = [
        proposal
        for proposal in proposals_for(few)
        if proposal.sides == sides
        and proposal.reading.is_convention
        and proposal.reading not in listed
    ]
    others = [rival_from(trial, Confidence.UNLIKELY) for trial in try_out(sample, plain)[:RIVALS]]
    return replace(diagnosis, rivals=(*diagnosis.rivals, *others)[:RIVALS])


def chosen_by_hand(diagnosis: Diagnosis, subject: Subject, reading: BoxReading) -> Rival:
    """A reading of the user's own, with its evidence."""
    headers = Headers(diagnosis.dataset.images)
    sample = Sample.of(diagnosis.dataset, diagnosis.subjects, headers).with_all_headers()
    (trial,) = try_out(sample, [Proposal(reading, (diagnosis.subjects.index(subject),), 0)])
    return rival_from(trial, Confidence.UNLIKELY)


def with_metrics(diagnosis: Diagnosis, progress: Progress) -> Diagnosis:
    """Each rival costs a whole evaluation, which is spared unless the reading is in question."""
    rivals = diagnosis.rivals
    if diagnosis.suggestion:
        steps = tracked(rivals, "Scoring the rival readings", progress)
        rivals = tuple(_scored(diagnosis, rival) for rival in steps)
    return replace(diagnosis, rivals=rivals, metrics=metrics_of(diagnosis.dataset, diagnosis))


def _scored(diagnosis: Diagnosis, rival: Rival) -> Rival:
    try:
        return replace(rival, metrics=metrics_of(rival.applied_to(diagnosis.dataset), diagnosis))
    except InputError:  # it takes picture sizes that nobody has given
        return rival


def telling_images(diagnosis: Diagnosis, suggestion: Rival | None, count: int) -> Ints:
    """Images to compare the readings on: with a picture, and a few boxes of each set."""
    dataset = diagnosis.dataset
    tables = [table_of(subject.find(dataset)) for subject in diagnosis.subjects]
    boxes = np.array([np.bincount(table.image, minlength=len(dataset.images)) for table in tables])
    merit = 4.0 * (boxes > 0).all(axis=0) + (boxes[0] >= 2) + (boxes[0] <= 10)
    merit += 3.0 * np.array([picture is not None for picture in dataset.images.picture])
    if suggestion and suggestion.images is not None:
        merit[suggestion.images] += 10
    if suggestion and isinstance(suggestion.reading, ClassReading):
        class_ = tables[-1].class_
        merit[tables[-1].image[suggestion.reading.target[class_] != class_]] += 10
    merit += np.random.default_rng(0).random(len(merit)) / 2
    ranked = np.argsort(-merit)
    return ranked.compress(boxes.sum(axis=0)[ranked] > 0)[:count]


def metrics_of(
    dataset: Dataset, diagnosis: Diagnosis, settings: Settings | None = None
) -> dict[str, float | None]:
    first, last = diagnosis.subjects[0], diagnosis.subjects[-1]
    if first.is_run or not last.is_run:
        return {}
    result = evaluate(dataset, settings, run=last.name, label_set=first.name)
    return {"AP": result.metrics["AP"], "AP50": result.metrics["AP50"], "F1": result.rates["f1"]}
