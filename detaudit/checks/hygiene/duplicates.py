"""Groups of images that are not independent of each other."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from detaudit.analysis.dependence import CLIP_ATTRIBUTES
from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset, Images, LabelSet
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent, tracked

_ROBOFLOW = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]{16,}")
_VIDEO_FRAME = re.compile(
    r"(.+?[._-](?:mp4|mov|avi|mkv|webm))[._-]+(?:t=|frame[_-]?)?\d+|(.*\w)[._ -]+frame[_ -]?\d+",
    re.IGNORECASE,
)


class Kinship(StrEnum):
    """The values describe it to users."""

    EXACT = "identical files"
    NEAR = "look alike"
    AUGMENTED = "copies of one original"
    CLIP = "frames of one clip"


@dataclass(frozen=True, eq=False)
class Group:
    kinship: Kinship
    images: Ints
    splits: tuple[str, ...]
    """The splits that hold its images. With more than one it is a leak."""

    @property
    def is_leak(self) -> bool:
        return len(self.splits) > 1


@dataclass(frozen=True, eq=False)
class Duplicates:
    images: Images
    """What the groups' keys refer to: the project's images, then those of unread splits."""
    splits: Sequence[tuple[str, ...]]
    """Of each image."""
    groups: list[Group]
    """Leaks first."""
    undecodable: dict[int, str]
    problem: str | None = None
    """Why the other splits could not be searched."""

    @property
    def leaks(self) -> list[Group]:
        return [group for group in self.groups if group.is_leak]


@dataclass(frozen=True, eq=False)
class _Looks:
    """For each image, the first that is the same file and the first that looks the same."""

    same_file: list[int]
    same_look: list[int]
    undecodable: dict[int, str]


_LOOKS: WeakKeyDictionary[Images, _Looks] = WeakKeyDictionary()


def followed_by(own: Images, others: Images) -> Images:
    attributes = {
        name: [
            *own.attributes.get(name, [None] * len(own)),
            *others.attributes.get(name, [None] * len(others)),
        ]
        for name in {*own.attributes, *others.attributes}
    }
    frame, picture = np.vstack([own.frame, others.frame]), [*own.picture, *others.picture]
    return Images.of([*own.path, *others.path], frame=frame, picture=picture, attributes=attributes)


def find_duplicates(
    dataset: Dataset, images: Images, *, pictures: bool = True, progress: Progress = silent
) -> Duplicates:
    """`images` are the dataset's, perhaps `followed_by` more. Those that no label set covers
    are passed over. Without `pictures`, only names are compared.
    """
    splits, is_used = _splits(dataset, images), np.ones(len(images), bool)
    if dataset.label_sets:
        is_used[: len(dataset.images)] = np.any(
            [each.covered for each in dataset.label_sets], axis=0
        )
    keys = np.flatnonzero(is_used).tolist()

    def groups(kinship: Kinship, kin: Sequence[Hashable]) -> Iterator[Group]:
        members = defaultdict(list)
        for key in keys:
            members[kin[key]].append(key)
        members.pop(None, None)
        for found in members.values():
            if len(found) > 1 or (kinship is Kinship.EXACT and len(splits[found[0]]) > 1):
                held = sorted({split for key in found for split in splits[key]})
                yield Group(kinship, np.array(found), tuple(held))

    found, undecodable = [], {}
    has_splits = len(set(splits)) > 1
    clips, originals = (_clips(images), _originals(images)) if has_splits or pictures else ((), ())
    if has_splits:
        named = (*groups(Kinship.AUGMENTED, originals), *groups(Kinship.CLIP, clips))
        found += [group for group in named if group.is_leak]
    if pictures:
        looks = _looks(images, progress)
        undecodable = looks.undecodable
        found += groups(Kinship.EXACT, looks.same_file)
        found += [
            group
            for group in groups(Kinship.NEAR, looks.same_look)
            if len({looks.same_file[key] for key in group.images}) > 1
            and not any(_share_one(group, kin) for kin in (clips, originals))
        ]
    elif has_splits:
        found += groups(Kinship.EXACT, range(len(images)))
    found.sort(key=lambda group: (not group.is_leak, list(Kinship).index(group.kinship)))
    return Duplicates(images, splits, found, undecodable)


def _share_one(group: Group, kin: Sequence[Hashable]) -> bool:
    """Frames of a clip and augmented copies are expected to look alike."""
    return len(shared := {kin[key] for key in group.images}) == 1 and None not in shared


def _looks(images: Images, progress: Progress) -> _Looks:
    if images not in _LOOKS:
        from detaudit.checks.hygiene.fingerprints import fingerprints_of
        from detaudit.checks.hygiene.look_alikes import LookAlikes

        looks = _Looks(list(range(len(images))), list(range(len(images))), {})
        first_with, index = dict[bytes, int](), LookAlikes()
        prints = fingerprints_of(images.picture, progress)
        for key, found in enumerate(tracked(prints, "Finding pictures that look alike", progress)):
            if isinstance(found, InputError):
                looks.undecodable[key] = found.cause
            elif found is not None:
                looks.same_file[key] = first = first_with.setdefault(found.digest, key)
                is_new = first == key
                looks.same_look[key] = (
                    index.first_like(key, found.thumbnail) if is_new else looks.same_look[first]
                )
        _LOOKS[images] = looks
    return _LOOKS[images]


def _splits(dataset: Dataset, images: Images) -> list[tuple[str, ...]]:
    """From the `split` attribute, or else label sets that hardly share images are the splits."""
    named, sets = images.attributes.get("split"), dataset.label_sets
    if named is not None and len(set(named) - {None}) > 1:
        return [() if name is None else (str(name),) for name in named]
    if len(sets) < 2 or not all(_are_splits(*pair) for pair in combinations(sets, 2)):
        return [()] * len(images)
    own = [
        tuple(each.name for each in sets if each.covered[key]) for key in range(len(dataset.images))
    ]
    return own + [()] * (len(images) - len(own))


def _are_splits(first: LabelSet, second: LabelSet) -> bool:
    shared, smaller = (
        np.sum(first.covered & second.covered),
        min(first.covered.sum(), second.covered.sum()),
    )
    is_named_so = any("train" in each.name.lower() for each in (first, second))
    return (
        bool(2 * shared < smaller and (is_named_so or not shared))
        and "annotator" not in first.source
    )


def _originals(images: Images) -> list[str | None]:
    """Roboflow gives every augmented copy the original's name and a hash of its own."""
    matches = (_ROBOFLOW.match(path.rpartition("/")[2]) for path in images.path)
    return [match and match[1] for match in matches]


def _clips(images: Images) -> Sequence[Hashable]:
    for name in CLIP_ATTRIBUTES:
        if name in images.attributes:
            return list(images.attributes[name])
    matches = (_VIDEO_FRAME.match(path.rpartition("/")[2]) for path in images.path)
    return [match and (match[1] or match[2]) for match in matches]
