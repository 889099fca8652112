"""Diagnosing every label set and run of a dataset."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from detaudit.boxes.dataset import Dataset
from detaudit.checks.diagnosis.blame import found_on_pictures, settled, settled_images
from detaudit.checks.diagnosis.class_ids import class_rival
from detaudit.checks.diagnosis.geometry import given_evidence, weigh_geometry
from detaudit.checks.diagnosis.image_ids import image_rival
from detaudit.checks.diagnosis.pixel_offset import offset_rival
from detaudit.checks.diagnosis.rivals import Confidence, Diagnosis, Rival
from detaudit.checks.diagnosis.sample import Sample
from detaudit.checks.headers import Headers
from detaudit.checks.subjects import Subject
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent, tracked

_MOST_FAULTS = 4


def diagnose(
    dataset: Dataset,
    *,
    since: Dataset | None = None,
    pictures: Headers | None = None,
    dismissed: Collection[str] = (),
    progress: Progress = silent,
) -> Iterator[Diagnosis]:
    """One diagnosis for each set beside the reference, and another after each sure suggestion.

    Sets that were there `since` serve only as evidence. Without the headers of the
    `pictures`, none is looked at unless the boxes have already shown a fault. A rival whose `key`
    the user has `dismissed` is not suggested again.
    """
    old = set(map(Subject.of, (*since.label_sets, *since.runs))) if since else set()
    headers = pictures or Headers(dataset.images)
    seen = set(old)
    for subjects in tracked(_pairings(dataset, old), "Checking how the boxes are read", progress):
        for _ in range(_MOST_FAULTS):
            sample = Sample.of(dataset, subjects, headers)
            rivals = _rivals(sample, pictures is not None and subjects[0] not in seen, progress)
            seen.add(subjects[0])
            if rivals and rivals[0].key in dismissed:
                rivals = [replace(each, confidence=Confidence.UNLIKELY) for each in rivals]
            rivals = rivals if not rivals or not old.issuperset(rivals[0].subjects) else []
            diagnosis = Diagnosis(dataset, subjects, given_evidence(sample), tuple(rivals))
            yield diagnosis
            if not rivals or not rivals[0].is_sure:
                break
            try:
                dataset = rivals[0].applied_to(dataset)
            except InputError:  # it takes picture sizes that nobody has given
                break


def _pairings(dataset: Dataset, old: set[Subject]) -> list[tuple[Subject, ...]]:
    if not dataset.label_sets:
        return [(subject,) for subject in map(Subject.of, dataset.runs) if subject not in old]
    reference = dataset.label_set()
    others = [each for each in dataset.label_sets if each is not reference]
    apart = [each for each in others if not (each.covered & reference.covered).any()]
    partners = [*dataset.runs, *(each for each in others if each not in apart)]
    pairings = [(reference, partner) for partner in partners] or [(reference,)]
    named = [tuple(map(Subject.of, each)) for each in (*pairings, *zip(apart))]
    return [subjects for subjects in named if not old.issuperset(subjects)]


def _rivals(sample: Sample, pictures: bool, progress: Progress) -> list[Rival]:
    """Each kind of fault hides the later ones, so the search ends at the first sure one."""
    rivals: list[Rival] = []
    for found in _searches(sample, pictures, progress):
        rivals += found
        if found and found[0].is_sure:
            break
    return sorted(rivals, key=lambda rival: -rival.confidence)


def _searches(sample: Sample, pictures: bool, progress: Progress) -> Iterator[list[Rival]]:
    if rival := image_rival(sample):
        yield settled_images(sample, rival, progress)
    yield (by_boxes := settled(weigh_geometry(sample), progress))
    if pictures and not by_boxes:
        yield found_on_pictures(sample, progress)
    yield list(filter(None, [class_rival(sample)]))
    yield list(filter(None, [offset_rival(sample)]))
