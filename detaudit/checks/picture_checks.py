"""Pictures that are missing, damaged, turned, or not of the size that the labels declare."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Dataset
from detaudit.checks.findings import Finding, Repair, Severity, example_images, examples
from detaudit.checks.headers import Headers
from detaudit.checks.subjects import replacement, table_of, with_boxes
from detaudit.editing.changes import Edit, FrameChange
from detaudit.wording import counted


def missing_pictures(dataset: Dataset) -> Iterator[Finding]:
    """Needs no file to be opened."""
    images = dataset.images
    missing = np.flatnonzero([picture is None for picture in images.picture])
    if 0 < len(missing) == len(images):
        message = "There are no pictures, so nothing was checked against them. Give --images."
        yield Finding("no_pictures", Severity.INFO, len(missing), "No pictures", message)
    elif len(missing):
        message = f"The picture is missing for {counted(len(missing), 'image')}: {example_images(images, missing)}."
        yield Finding(
            "missing_picture",
            Severity.WARNING,
            len(missing),
            "Missing pictures",
            message,
            images=missing,
        )


def picture_findings(
    dataset: Dataset, headers: Headers, undecodable: Mapping[int, str]
) -> Iterator[Finding]:
    images = dataset.images
    if failures := {**undecodable, **headers.failures}:
        keys = np.array(sorted(failures))
        message = (
            f"{counted(len(keys), 'picture is', 'pictures are')} unreadable: "
            f"{example_images(images, keys)}. {failures[keys[0]]}."
        )
        yield Finding(
            "unreadable_picture",
            Severity.ERROR,
            len(keys),
            "Unreadable pictures",
            message,
            images=keys,
        )
    is_known = (images.frame > 0).all(axis=1) & (headers.frame > 0).all(axis=1)
    if len(
        keys := np.flatnonzero(is_known & (np.abs(images.frame - headers.frame) >= 1).any(axis=1))
    ):
        yield _declared_size(dataset, keys, headers.frame[keys])
    if len(keys := np.flatnonzero(headers.orientation > 1)):
        turned = [
            f"{images.path[key]} (orientation {headers.orientation[key]})" for key in keys[:5]
        ]
        message = (
            f"{counted(len(keys), 'picture is', 'pictures are')} turned upright by an EXIF tag, and "
            f"boxes are taken to be on the upright picture: {examples(turned, len(keys))}."
        )
        yield Finding(
            "exif_orientation",
            Severity.INFO,
            len(keys),
            "Pictures turned by EXIF",
            message,
            images=keys,
        )


def _declared_size(dataset: Dataset, keys: Ints, true: Floats) -> Finding:
    declared = dataset.images.frame[keys]
    sizes = [
        f"{dataset.images.path[key]} ({said[0]:g} × {said[1]:g} declared, {is_[0]:g} × {is_[1]:g} found)"
        for key, said, is_ in zip(keys[:5], declared, true, strict=False)
    ]
    message = f"The declared size is not the picture's for {counted(len(keys), 'image')}: {examples(sizes, len(keys))}."
    repairs = [
        Repair("Scale the boxes to the pictures", partial(_resize, keys, true, scale=True)),
        Repair("Correct the sizes and keep the boxes", partial(_resize, keys, true, scale=False)),
    ]
    if (declared == true[:, ::-1]).all():
        repairs.reverse()
    title = "Declared size unlike the picture's"
    return Finding(
        "size_mismatch", Severity.ERROR, len(keys), title, message, images=keys, repairs=(*repairs,)
    )


def _resize(keys: Ints, true: Floats, dataset: Dataset, *, scale: bool) -> Edit:
    declared = dataset.images.frame[keys]
    change = FrameChange(images=keys, before=declared, after=true)
    edit = Edit(f"Correct the size of {counted(len(keys), 'image')}", [change])
    if scale:
        factor = np.ones((len(dataset.images), 4))
        factor[keys] = np.tile(true / declared, 2)
        for box_set in (*dataset.label_sets, *dataset.runs):
            table = table_of(box_set)
            scaled = with_boxes(box_set, table.box * factor[table.image], keep_shape=False)
            edit = edit.then(Edit("", [replacement(box_set, scaled)]))
    return edit
