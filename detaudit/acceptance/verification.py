"""Whether a set is still the one that was sealed, and what changed if it is not."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from detaudit.acceptance.seal import Seal, SealedImage, describe_images, set_digest
from detaudit.boxes.arrays import Floats, Mask
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.grouping import group_by
from detaudit.progress import Progress, silent

# From the surest evidence that two entries are one image to the weakest.
_EVIDENCE: tuple[Callable[[SealedImage], Hashable], ...] = (
    lambda image: (image.name, image.identity),
    lambda image: image.contents,
    lambda image: image.identity,
    lambda image: image.name,
)


class Difference(NamedTuple):
    kind: str
    """picture, label, attributes, missing, added or clips."""
    image: str
    message: str

    @property
    def text(self) -> str:
        return f"{self.image}: {self.message}" if self.image else self.message


@dataclass(frozen=True, eq=False)
class Verification:
    seal: Seal
    differences: list[Difference]
    is_open: Mask
    """Per image of the dataset: whether it belongs to the open sample."""

    @property
    def intact(self) -> bool:
        return not self.differences

    def summary(self) -> dict[str, Any]:
        differences = [difference._asdict() for difference in self.differences]
        facts = {"digest": self.seal.digest, "intact": self.intact, **self.seal.counts}
        return facts | {"differences": differences}

    def without_open_sample(self, dataset: Dataset, label_set: str | None = None) -> Dataset:
        """The dataset in which the label set no longer covers the open images."""
        return covering(dataset, label_set, ~self.is_open) if self.is_open.any() else dataset


def covering(dataset: Dataset, label_set: str | None, images: Mask) -> Dataset:
    """The dataset in which a label set keeps only these images, and their labels."""
    whole = dataset.label_set(label_set)
    part = replace(whole, labels=whole.labels[images[whole.labels.image]])
    part = replace(part, covered=whole.covered & images)
    label_sets = tuple(part if one is whole else one for one in dataset.label_sets)
    return replace(dataset, label_sets=label_sets)


def verify(
    seal: Seal, dataset: Dataset, label_set: str | None = None, progress: Progress = silent
) -> Verification:
    chosen = dataset.label_set(label_set)
    present = describe_images(dataset, chosen, progress, lenient=True)
    if seal.counts["without_picture"]:  # pictures that have turned up since were never sealed
        unseen = {image.name for image in seal.images if image.picture is None}
        for key, image in present.items():
            if image.name in unseen or len(unseen) == len(seal.images):
                present[key] = msgspec.structs.replace(image, picture=None)
    sealed, missing = _pair_up(seal, present)
    by_image = group_by(chosen.labels.image, len(dataset.images))
    differences = [Difference("missing", image.name, "The image is gone.") for image in missing]
    is_open = np.zeros(len(dataset.images), bool)
    for key, image in present.items():
        if key in sealed:
            is_open[key] = sealed[key].open
            differences += _compare(sealed[key], image, chosen.labels.box[by_image.of(key)])
        else:
            differences.append(Difference("added", image.name, "The image is not in the seal."))
    flagged = [msgspec.structs.replace(present[key], open=sealed[key].open) for key in sealed]
    if not differences and set_digest(flagged) != seal.digest:
        differences.append(Difference("clips", "", "The images are grouped into other clips."))
    return Verification(seal, sorted(differences, key=lambda one: one.image), is_open)


def _pair_up(
    seal: Seal, present: dict[int, SealedImage]
) -> tuple[dict[int, SealedImage], list[SealedImage]]:
    """The sealed entry of each image key that has one, and the entries left over."""
    paired: dict[int, SealedImage] = {}
    left = list(seal.images)
    for evidence in _EVIDENCE:
        waiting = defaultdict(list)
        for image in left:
            waiting[evidence(image)].append(image)
        for key, image in present.items():
            if key not in paired and (candidates := waiting[evidence(image)]):
                paired[key] = candidates.pop()
        left = [image for candidates in waiting.values() for image in candidates]
    return paired, left


def _compare(sealed: SealedImage, now: SealedImage, boxes: Floats) -> Iterator[Difference]:
    if now.identity != sealed.identity:
        change = "has changed" if now.picture else "cannot be found"
        yield Difference("picture", now.name, f"The picture {change}.")
    if now.attributes != sealed.attributes:
        yield Difference("attributes", now.name, "The image's attributes have changed.")
    gone = Counter(sealed.labels[row][1] for row in _unmatched(sealed, now))
    for row in _unmatched(now, sealed):
        name = now.labels[row][1]
        place = ", ".join(f"{number:.6g}" for number in boxes[row])
        change = "has changed" if gone[name] > 0 else "is not in the seal"
        gone[name] -= 1
        yield Difference("label", now.name, f"Label {name}, at {place}, {change}.")
    for name in gone.elements():
        yield Difference("label", now.name, f"Label {name} is gone.")


def _unmatched(image: SealedImage, other: SealedImage) -> Iterator[int]:
    """The positions of the labels of one entry that the other lacks."""
    spare = Counter(digest for digest, _ in other.labels)
    for row, (digest, _) in enumerate(image.labels):
        spare[digest] -= 1
        if spare[digest] < 0:
            yield row
