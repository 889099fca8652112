"""Diagnosing every label set and run of a dataset."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.checks.diagnosis.blame import found_on_pictures, settled, settled_images
from detaudit.checks.diagnosis.class_ids import class_rival
from detaudit.checks.diagnosis.geometry import given_evidence, weigh_geometry
from detaudit.checks.diagnosis.image_ids import image_rival
from detaudit.checks.diagnosis.pixel_offset import offset_rival
from detaudit.checks.diagnosis.rivals import Confidence, Diagnosis, Rival
from detaudit.checks.diagnosis.sample import Sample
from detaudit.checks.headers import Headers
from detaudit.checks.subjects import Subject, box_sets_of
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent, tracked

_MOST_FAULTS = 4


def _matters(rival: Rival) -> bool:
    return rival.is_sure and not rival.is_harmless


def diagnose(
    dataset: Dataset,
    *,
    since: Dataset | None = None,
    pictures: Headers | None = None,
    dismissed: Collection[str] = (),
    presume: Callable[[Rival], bool] = _matters,
    progress: Progress = silent,
) -> Iterator[Diagnosis]:
    """A diagnosis for each set beside the reference, and another after each that is `presume`d.

    Sets that were there `since` serve only as evidence. Without the headers of the `pictures`,
    none is looked at unless the boxes have already shown a fault. No suggestion is made twice,
    nor one whose `key` the user has `dismissed`.
    """
    old = set(map(Subject.of, box_sets_of(since))) if since else set()
    headers, looked_at, said = pictures or Headers(dataset.images), set(old), set(dismissed)
    for subjects in tracked(_pairings(dataset, old), "Checking how the boxes are read", progress):
        for _ in range(_MOST_FAULTS):
            sample = Sample.of(dataset, subjects, headers)
            rivals = _rivals(sample, bool(pictures) and subjects[0] not in looked_at, progress)
            looked_at.add(subjects[0])
            rivals = _only_new(rivals, old, said)
            evidence = given_evidence(sample, rivals[0].subjects if rivals else subjects[-1:])
            yield Diagnosis(dataset, subjects, evidence, tuple(rivals))
            said.update(rival.key for rival in rivals[:1] if rival.confidence)
            if not rivals or not presume(rivals[0]):
                break
            try:
                dataset = rivals[0].applied_to(dataset)
            except InputError:  # it takes picture sizes that nobody has given
                break


def _only_new(rivals: list[Rival], old: set[Subject], said: set[str]) -> list[Rival]:
    """A rival that is passed over takes its mirror image with it."""
    if rivals and (old.issuperset(rivals[0].subjects) or rivals[0].key in said):
        return [replace(rival, confidence=Confidence.UNLIKELY) for rival in rivals]
    return rivals


def _pairings(dataset: Dataset, old: set[Subject]) -> list[tuple[Subject, ...]]:
    """A set that shares no image with the reference is weighed alone."""
    reference = dataset.label_set() if dataset.label_sets else None
    pairs, alone = list[tuple[Subject, ...]](), list[tuple[Subject, ...]]()
    for each in sorted(box_sets_of(dataset), key=lambda each: isinstance(each, LabelSet)):
        if reference is None or (
            isinstance(each, LabelSet) and not (each.covered & reference.covered).any()
        ):
            alone.append((Subject.of(each),))
        elif each is not reference:
            pairs.append((Subject.of(reference), Subject.of(each)))
    if reference is not None and not pairs:
        pairs.append((Subject.of(reference),))
    return [each for each in dict.fromkeys(pairs + alone) if not old.issuperset(each)]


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
