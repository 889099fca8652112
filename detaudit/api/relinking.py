"""Finding a project's pictures in another folder."""

import os
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath

from detaudit.boxes.dataset import Dataset, Picture
from detaudit.exceptions import InputError
from detaudit.images.pictures import PICTURE_SUFFIXES, PictureFile
from detaudit.progress import Progress, tracked


def has_lost_pictures(dataset: Dataset) -> bool:
    """Whether a sample of the picture files is all gone, as when their folder has moved."""
    sample = dataset.images.picture[:: 1 + len(dataset.images) // 20]
    paths = [picture.path for picture in sample if isinstance(picture, PictureFile)]
    return bool(paths) and not any(map(os.path.exists, paths))


def relinked(dataset: Dataset, folder: Path, progress: Progress) -> tuple[Dataset, int]:
    """The dataset with its lost pictures looked for under `folder`, and how many were found.

    Among files of one name, the one whose folders agree furthest wins; a draw links nothing.
    """
    from detaudit.images.headers import read_header

    images, by_stem = dataset.images, defaultdict(list)
    for directory, _, names in os.walk(folder.resolve()):
        progress("Looking for pictures", None)
        for path in (Path(directory, name) for name in names):
            if path.suffix.lower() in PICTURE_SUFFIXES:
                by_stem[path.stem].append(path)

    pictures: list[Picture | None] = list(images.picture)
    frame, found = images.frame.copy(), 0
    for image in tracked(range(len(images)), "Linking pictures", progress):
        picture = pictures[image]
        if picture is not None and (
            not isinstance(picture, PictureFile) or os.path.exists(picture.path)
        ):
            continue
        wanted = PurePosixPath(images.path[image]) if picture is None else Path(picture.path)
        candidates = by_stem.get(wanted.stem) or by_stem.get(wanted.name, [])
        merits = [(_shared_folders(path, wanted), path.name == wanted.name) for path in candidates]
        if merits and merits.count(max(merits)) == 1:
            pictures[image] = linked = PictureFile(str(candidates[merits.index(max(merits))]))
            frame[image] = frame[image] if frame[image].all() else read_header(linked)[:2]
            found += 1
    if not found:
        raise InputError("None of the missing pictures is in this folder", file=folder)
    if any("nominal_frame" in label_set.source for label_set in dataset.label_sets):
        cause = "These labels were read as fractions of an unknown picture size"
        raise InputError(cause, remedy="Open them again together with the pictures.")
    return replace(dataset, images=replace(images, picture=tuple(pictures), frame=frame)), found


def _shared_folders(first: PurePath, second: PurePath) -> int:
    """Counted from the files upwards."""
    pairs = zip(first.parent.parts[::-1], second.parent.parts[::-1], strict=False)
    return sum(takewhile(bool, (one == other for one, other in pairs)))
