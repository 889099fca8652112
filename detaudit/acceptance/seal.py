"""A manifest of a test set's contents, with one digest to put in a contract.

Only contents are hashed, never paths, ids or order, so a set may be moved, renamed or shuffled.
"""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from detaudit.analysis.dependence import CLIP_ATTRIBUTES, dependence_of
from detaudit.atomic import write_atomically
from detaudit.boxes.dataset import Dataset, Images, LabelSet
from detaudit.boxes.grouping import group_by
from detaudit.exceptions import InputError
from detaudit.images.pictures import content_hash
from detaudit.progress import Progress, silent, tracked
from detaudit.wording import counted

_FROM_PATHS = {"split", "folder", *CLIP_ATTRIBUTES}  # a clip is sealed by what is in it
_encode = msgspec.json.Encoder(order="deterministic").encode


class SealedImage(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    picture: str | None
    """The SHA-256 of its file. Without a picture, the file's name stands for it."""
    attributes: str
    labels: tuple[tuple[str, str], ...]
    """Each label's hash, and what to call it should it go missing."""
    clip: str | None = None
    open: bool = False

    @property
    def identity(self) -> str:
        return self.picture or posixpath.basename(self.name)

    @property
    def contents(self) -> str:
        return digest_of([self.identity, self.attributes, sorted(one for one, _ in self.labels)])


class Seal(msgspec.Struct, frozen=True):
    format: Literal["detaudit-seal-1"]
    digest: str
    seed: int
    images: tuple[SealedImage, ...]

    @property
    def counts(self) -> dict[str, int]:
        return {
            "images": len(self.images),
            "labels": sum(len(image.labels) for image in self.images),
            "open_images": sum(image.open for image in self.images),
            "without_picture": sum(image.picture is None for image in self.images),
        }


def make_seal(
    dataset: Dataset,
    label_set: str | None = None,
    *,
    open_share: float = 0.0,
    seed: int = 0,
    progress: Progress = silent,
) -> Seal:
    """`open_share` of the images, in whole clips, may be shown around and is never scored."""
    if not 0 <= open_share < 1:
        remedy = "Give a share from 0 to under 1, such as 0.1 for a tenth."
        raise InputError(f"The open sample cannot be {open_share:g} of the set", remedy=remedy)
    images = list(describe_images(dataset, dataset.label_set(label_set), progress).values())
    if not images:
        raise InputError("There are no labelled images to seal")
    unnamed = all(image.clip is None for image in images)
    if open_share and unnamed and dependence_of(dataset, label_set).dependent:
        raise InputError(
            "Frames repeat one another but their clips are not named, so an open sample would "
            "give the sealed frames away",
            remedy="Name the clips with --meta or --name-pattern.",
        )
    if open_share:
        images = _with_open_sample(images, open_share, seed)
    images.sort(key=lambda image: image.name)
    return Seal("detaudit-seal-1", set_digest(images), seed, tuple(images))


def describe_seal(seal: Seal) -> str:
    counts = seal.counts
    text = f"Sealed: {counted(counts['images'], 'image')}, {counted(counts['labels'], 'label')}."
    if opened := counts["open_images"]:
        text += f" Open, and never scored: {counted(opened, 'image')} (seed {seal.seed})."
    if unseen := counts["without_picture"]:
        text += (
            f" No picture was at hand for {counted(unseen, 'image')}: those pixels are not sealed."
        )
    return text


def describe_images(
    dataset: Dataset, label_set: LabelSet, progress: Progress = silent, *, lenient: bool = False
) -> dict[int, SealedImage]:
    """By image key, with labels in row order. If `lenient`, a lost picture counts as none."""
    images = dataset.images
    by_image = group_by(label_set.labels.image, len(images))
    labels = _describe_labels(dataset, label_set, progress)
    columns = {name: cells for name, cells in images.attributes.items() if name not in _FROM_PATHS}
    named = (images.attributes[name] for name in CLIP_ATTRIBUTES if name in images.attributes)
    clips = next(named, np.full(len(images), None))
    keys = np.flatnonzero(label_set.covered).tolist()
    return {
        key: SealedImage(
            images.path[key],
            _picture_hash(images, key, lenient),
            digest_of(_plain({name: cells[key] for name, cells in columns.items()})),
            tuple(labels[row] for row in by_image.of(key).tolist()),
            None if clips[key] is None else str(clips[key]),
        )
        for key in tracked(keys, "Hashing pictures", progress)
    }


def set_digest(images: Sequence[SealedImage]) -> str:
    """Covers every picture, label and attribute, the grouping into clips and the open sample."""
    clips = (sorted((image.contents, image.open) for image in clip) for clip in _clips(images))
    return digest_of(sorted(clips))


def digest_of(value: object) -> str:
    return hashlib.sha256(_encode(value)).hexdigest()


def write_seal(seal: Seal, path: Path) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(seal), indent=1) + b"\n")


def read_seal(path: Path) -> Seal:
    remedy = "Give the file that `detaudit seal create` wrote."
    try:
        seal = msgspec.json.decode(path.read_text("utf-8-sig"), type=Seal)
    except OSError as error:
        cause = f"It cannot be read: {error.strerror}"
        raise InputError(cause, file=path, remedy="Check the path.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"This is not a seal: {error}", file=path, remedy=remedy) from error
    if set_digest(seal.images) != seal.digest:
        cause = "The manifest was altered: its entries no longer give its digest"
        raise InputError(cause, file=path, remedy=remedy)
    return seal


def _describe_labels(
    dataset: Dataset, label_set: LabelSet, progress: Progress
) -> list[tuple[str, str]]:
    labels = label_set.labels
    names = [dataset.classes.name_of(key) for key in labels.class_.tolist()]
    # As text, since JSON has one spelling for NaN and both infinities. Adding 0 turns -0 into 0.
    numbers = (np.column_stack([labels.box, labels.area]) + 0.0).tolist()
    rows = list(zip(names, numbers, labels.kind.tolist(), labels.attributes, strict=True))
    hashes = (
        digest_of([name, [number.hex() for number in box], kind, _plain(attributes or {})])
        for name, box, kind, attributes in tracked(rows, "Hashing labels", progress)
    )
    ids = (
        key if source is None else source
        for key, source in zip(labels.id.tolist(), labels.source_id, strict=True)
    )
    return [(one, f"{key} ({name})") for one, key, name in zip(hashes, ids, names, strict=True)]


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    """1 and 1.0 are one value, and None is no value."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in attributes.items()
        if value is not None
    }


def _picture_hash(images: Images, key: int, lenient: bool) -> str | None:
    picture = images.picture[key]
    try:
        return None if picture is None else content_hash(picture)
    except OSError as error:
        if lenient:
            return None
        cause = f"The picture cannot be read: {error.strerror}"
        remedy = "Put it back, or give its folder with --images."
        raise InputError(cause, file=str(picture), remedy=remedy) from error


def _clips(images: Iterable[SealedImage]) -> list[list[SealedImage]]:
    """Outside a clip, an image goes with its exact copies."""
    clips = defaultdict(list)
    for image in images:
        clips[image.clip, image.identity if image.clip is None else None].append(image)
    return list(clips.values())


def _with_open_sample(images: list[SealedImage], share: float, seed: int) -> list[SealedImage]:
    clips = _clips(images)
    if len(clips) < 2:
        cause = "The set is a single clip, so no part of it can be opened without showing the rest"
        raise InputError(cause, remedy="Seal it whole, or add other clips.")
    clips.sort(key=lambda clip: digest_of([seed, sorted(image.contents for image in clip)]))
    reached = np.cumsum([len(clip) for clip in clips[:-1]])
    opened = 1 + np.abs(reached - share * len(images)).argmin()
    return [
        msgspec.structs.replace(image, open=bool(position < opened))
        for position, clip in enumerate(clips)
        for image in clip
    ]
