"""Class ids that are shifted or in another order, found from the boxes that coincide."""

from collections.abc import Iterator

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Classes
from detaudit.checks.diagnosis.readings import ClassReading
from detaudit.checks.diagnosis.rivals import Confidence, Rival
from detaudit.checks.diagnosis.sample import Sample
from detaudit.checks.subjects import table_of
from detaudit.wording import percent

_SAME_OBJECT = 0.6
_DEPTH = 100
_FEWEST, _ENOUGH = 4, 10
_SHOWN = 6


def class_rival(sample: Sample) -> Rival | None:
    """A model that merely confuses classes gives no one-to-one mapping, and so no rival."""
    if not sample.is_pair or not _moved(*_coinciding(sample), len(sample.dataset.classes)).any():
        return None
    classes = sample.dataset.classes
    said, meant = _coinciding(sample.whole(_DEPTH))
    used, labelled = (
        np.bincount(table_of(subject.find(sample.dataset)).class_ + 1, minlength=len(classes) + 1)[
            1:
        ]
        > 0
        for subject in reversed(sample.subjects)
    )
    learned = _learned(said, meant, len(classes))
    moved = learned != np.arange(len(classes))
    if not moved.any():
        return None
    # A learned mapping gets one box right for free in each class that it moves.
    candidates = [
        (np.sum(target[said] == meant) + 1, how, target) for how, target in _orders(classes)
    ]
    candidates.append(
        (np.sum(learned[said] == meant) - moved.sum() // 2, "in another order", learned)
    )
    _, how, target = max(candidates, key=lambda each: each[0])
    moved = (target != np.arange(len(classes))) & used
    rows = moved[said]
    gained, lost = np.sum((target[said] == meant)[rows]), np.sum((said == meant)[rows])
    moved_classes = len(np.unique(said[rows & (target[said] == meant)]))
    surplus = gained - (moved_classes if target is learned else 0)
    if surplus < _FEWEST or gained < 0.6 * rows.sum() or gained < 4 * lost:
        return None
    # Classes that take each other's places are misread; mostly foreign ones are another model's.
    is_own = np.mean(labelled[used]) >= 0.5 and (labelled & moved).any() and moved_classes >= 2
    is_closed = (
        target is not learned
        or np.mean(moved[target[said[rows]]] | ~used[target[said[rows]]]) >= 0.9
    )
    if not is_closed:
        return None
    agreement = f"{percent(np.mean(target[said] == meant))} of the boxes that lie on a label have its class ({percent(np.mean(said == meant))} as read)"
    return Rival(
        (sample.sides[1].subject,),
        ClassReading(f"{how} ({_listed(classes, target, moved, said)})", target),
        Confidence.SURE if is_own and surplus >= _ENOUGH else Confidence.POSSIBLE,
        (agreement,),
        other_side=sample.sides[0].subject,
    )


def _coinciding(sample: Sample) -> tuple[Ints, Ints]:
    """For each label that was found: the class of its most confident probe, and its own."""
    iou, label = sample.given_overlaps
    probes = np.flatnonzero(iou >= _SAME_OBJECT)
    labels, first = np.unique(label[probes], return_index=True)
    said, meant = sample.sides[1].table.class_[probes[first]], sample.sides[0].table.class_[labels]
    has_classes = (said >= 0) & (meant >= 0)
    return said[has_classes], meant[has_classes]


def _moved(said: Ints, meant: Ints, classes: int) -> np.ndarray:
    """The classes whose boxes are nearly always on labels of another, if those are not few."""
    boxes, agreeing = (np.bincount(each, minlength=classes) for each in (said, said[said == meant]))
    is_astray = (boxes > 0) & (agreeing <= 0.2 * boxes)
    is_pattern = boxes[is_astray].sum() >= 0.3 * len(said) or (boxes[is_astray] >= _FEWEST).any()
    return is_astray & is_pattern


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
    """Mappings that follow a rule, which also holds for classes that were never seen to coincide."""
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

    for step, words in ((1, "one too low"), (-1, "one too high")):
        shifted = [numbered.get(each + step, key) for each, key in numbered.items()]
        yield words, mapping(np.array(list(numbered.values()), int), np.array(shifted, int))
        for order in (keys, by_id):
            yield words, mapping(order, np.roll(order, -step))
    yield "in alphabetical order", mapping(keys, by_name)
    yield "in another order", mapping(by_name, keys)


def _listed(classes: Classes, target: Ints, moved: np.ndarray, said: Ints) -> str:
    keys = np.flatnonzero(moved)
    keys = keys[np.argsort(-np.bincount(said, minlength=len(classes))[keys], kind="stable")]
    shown = ", ".join(f"{classes.name[key]} → {classes.name[target[key]]}" for key in keys[:_SHOWN])
    return f"{shown} and {len(keys) - _SHOWN} more" if len(keys) > _SHOWN else shown
