"""The part of a sealed set that may be handed out."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from detaudit.acceptance.verification import Verification, covering
from detaudit.atomic import atomic_path
from detaudit.boxes.dataset import Dataset
from detaudit.exceptions import InputError
from detaudit.formats.export import export_labels
from detaudit.progress import Progress, tracked


def write_open_sample(
    verification: Verification,
    dataset: Dataset,
    label_set: str | None,
    folder: Path,
    progress: Progress,
) -> int:
    keys = np.flatnonzero(verification.is_open).tolist()
    if not verification.intact:
        raise InputError("The seal is broken", remedy="See what changed with `seal verify`.")
    if not keys:
        raise InputError("The seal has no open sample", remedy="Seal the set with --open-share.")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError("It exists already", file=folder, remedy="Choose a new or empty folder.")
    images = replace(dataset.images, path=tuple(map(_inside, dataset.images.path)))
    sample = covering(replace(dataset, images=images), label_set, verification.is_open)
    with atomic_path(folder) as scratch:
        export_labels(sample, "coco", scratch / "labels.json", label_set=label_set)
        for key in tracked(keys, "Copying pictures", progress):
            if picture := images.picture[key]:
                copy = scratch / "images" / images.path[key]
                copy.parent.mkdir(parents=True, exist_ok=True)
                with picture.open() as stream:
                    copy.write_bytes(stream.read())
    return len(keys)


def _inside(path: str) -> str:
    """A name from someone's label file must not lead out of the folder."""
    parts = (part for part in re.split(r"[/\\:]", path) if part)
    return "/".join("_" if part == ".." else part for part in parts)
