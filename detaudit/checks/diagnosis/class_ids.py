"""Class ids that are shifted or in another order, found from the boxes that coincide."""

from collections.abc import Iterator

import numpy as np

from detaudit.boxes.arrays import Ints, Mask
from detaudit.boxes.dataset import Classes, Dataset
from detaudit.checks.diagnosis.readings import ClassReading
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Sample
from detaudit.checks.subjects import Subject, table_of
from detaudit.wording import listed, percent

_SAME_OBJECT = 0.6
_DEPTH = 100
_FEWEST, _ENOUGH = 4, 10
_SHOWN = 6
_LEARNED = "in another order"
_STEPS = {1: "one too low", -1: "one too high"}


def class_rival(sample: Sample) -> Rival | None:
    """A model that merely confuses classes gives no one-to-one mapping, and so no rival."""
    if not sample.is_pair or not _some_class_strays(sample):
        return None
    classes, (reference, partner) = sample.dataset.classes, sample.subjects
    said, meant = _coinciding(sample.whole(_DEPTH))
    used, labelled = (_classes_of(each, sample.dataset) for each in (partner, reference))
    how, target = _best_mapping(classes, said, meant)
    moved = (target != np.arange(len(classes))) & used
    rows = moved[said]
    mended = rows & (target[said] == meant)
    seen = len(np.unique(said[mended]))
    # A mapping that was learned gets one box right for free in each class that it moves.
    surplus = mended.sum() - (seen if how == _LEARNED else 0)
    if surplus < _FEWEST or mended.sum() < max(
        0.6 * rows.sum(), 4 * np.sum(rows & (said == meant))
    ):
        return None
    if _merges_classes(said, meant, target):
        return None
    # Classes that take each other's places are misread; mostly foreign ones are another model's.
    is_own = np.mean(labelled[used]) >= 0.5 and (labelled & moved).any()
    is_clear = surplus >= _ENOUGH and _is_beyond_chance(target[said[rows]], meant, mended)
    now, before = percent(np.mean(target[said] == meant)), percent(np.mean(said == meant))
    if how in _STEPS.values() and np.isin(meant[mended], said[mended]).all():
        how = "rotated by one place"  # ids counted from another start would leave one class free
    how = how if (labelled & moved).any() else "other names for the labels' classes"
    return Rival(
        (partner,),
        ClassReading(f"{how} ({_moves(classes, target, moved, said)})", target),
        Confidence.SURE if is_own and seen >= 2 and is_clear else Confidence.POSSIBLE,
        (f"{now} of the boxes that lie on a label have its class ({before} as read)",),
        other_side=reference,
    )


def _is_beyond_chance(read: Ints, meant: Ints, mended: Mask) -> bool:
    """Some mapping suits a model that guesses its classes. `read` are those of the moved boxes."""
    chance = np.bincount(meant, minlength=read.max() + 1)[read] / len(meant)
    excess, spread = mended.sum() - chance.sum(), np.sqrt(np.sum(chance * (1 - chance)))
    return bool(excess >= (3.5 if mended.sum() >= 0.9 * len(read) else 5) * spread)


def _merges_classes(said: Ints, meant: Ints, target: Ints) -> bool:
    """Whether boxes would move into classes that have right ones of their own: mere confusion."""
    moves = target[said] != said
    own = np.bincount(said[~moves & (said == meant)], minlength=len(target))
    incoming = np.bincount(target[said[moves]], minlength=len(target))
    return bool(incoming[own > 0.1 * incoming].sum() > 0.1 * incoming.sum())


def _classes_of(subject: Subject, dataset: Dataset) -> Mask:
    class_ = table_of(subject.find(dataset)).class_
    return np.bincount(class_[class_ >= 0], minlength=len(dataset.classes)) > 0


def _best_mapping(classes: Classes, said: Ints, meant: Ints) -> tuple[str, Ints]:
    """One that follows a rule, unless a learned one explains clearly more."""
    learned = _learned(said, meant, len(classes))
    free = np.count_nonzero(learned != np.arange(len(classes))) // 2 + 1
    how, target = max(_orders(classes), key=lambda each: np.sum(each[1][said] == meant))
    if np.sum(learned[said] == meant) - free > np.sum(target[said] == meant):
        return _LEARNED, learned
    return how, target


def _coinciding(sample: Sample) -> tuple[Ints, Ints]:
    """For each label that was found: the class of its most confident probe, and its own."""
    iou, label = sample.given_overlaps
    probes = np.flatnonzero(iou >= _SAME_OBJECT)
    labels, first = np.unique(label[probes], return_index=True)
    said, meant = sample.sides[1].table.class_[probes[first]], sample.sides[0].table.class_[labels]
    has_classes = (said >= 0) & (meant >= 0)
    return said[has_classes], meant[has_classes]


def _some_class_strays(sample: Sample) -> bool:
    """Whether more than a few boxes are of classes that nearly always lie on other labels."""
    said, meant = _coinciding(sample)
    if len(said) < 0.1 * len(sample.sides[1].table):  # they coincide by chance
        return False
    classes = len(sample.dataset.classes)
    boxes, agreeing = (np.bincount(each, minlength=classes) for each in (said, said[said == meant]))
    astray = boxes[agreeing <= 0.2 * boxes]
    return bool(astray.sum() > 0.3 * len(said) or (astray >= _FEWEST).any())


def _learned(said: Ints, meant: Ints, classes: int) -> Ints:
    """Pair classes one to one, from the pair that coincides most often."""
    pairs, counts = np.unique(np.column_stack([said, meant]), axis=0, return_counts=True)
    boxes = np.bincount(said, minlength=classes)
    is_mostly_wrong = np.mean(said == meant) < 0.5 if len(said) else False
    found: dict[int, int] = {}
    for row in np.lexsort((pairs[:, 0] != pairs[:, 1], -counts)):
        (own, other), count = pairs[row].tolist(), counts[row]
        is_backed = own == other or is_mostly_wrong or count >= max(2, 0.6 * boxes[own])
        if is_backed and own not in found and other not in found.values():
            found[own] = other
    displaced, vacant = set(found.values()) - found.keys(), found.keys() - set(found.values())
    if len(displaced) == len(vacant) == 1 and not boxes[min(displaced)]:
        found[displaced.pop()] = vacant.pop()
    target = np.arange(classes)
    target[list(found)] = list(found.values())
    return target


def _orders(classes: Classes) -> Iterator[tuple[str, Ints]]:
    """Mappings by a rule, which also holds for classes that were never seen to coincide."""
    keys = classes.in_use
    numbered = {
        each: key for key in keys.tolist() if isinstance(each := classes.source_id[key], int)
    }
    by_id = np.array([numbered[each] for each in sorted(numbered)], int)
    by_name = np.array(sorted(keys.tolist(), key=classes.name.__getitem__), int)

    def mapping(said: Ints, meant: Ints) -> Ints:
        target = np.arange(len(classes))
        target[said] = meant
        return target

    for step, words in _STEPS.items():
        shifted = [numbered.get(each + step, key) for each, key in numbered.items()]
        yield words, mapping(np.array(list(numbered.values()), int), np.array(shifted, int))
        for order in (keys, by_id):
            yield words, mapping(order, np.roll(order, -step))
    yield "places in alphabetical order", mapping(keys, by_name)
    yield "wrongly taken to be in alphabetical order", mapping(by_name, keys)


def _moves(classes: Classes, target: Ints, moved: Mask, said: Ints) -> str:
    keys = np.flatnonzero(moved)
    keys = keys[np.argsort(-np.bincount(said, minlength=len(classes))[keys], kind="stable")]
    name = classes.name
    return listed([f"{name[key]} → {name[target[key]]}" for key in keys.tolist()], _SHOWN)
