"""Pictures that are missing, damaged, turned, or not of the size that the labels declare."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Dataset
from detaudit.checks.findings import Finding, Repair, Severity, example_images
from detaudit.checks.headers import Headers
from detaudit.checks.subjects import box_sets_of, replacement, table_of, with_boxes
from detaudit.editing.changes import Edit, FrameChange
from detaudit.wording import counted, listed


def missing_pictures(dataset: Dataset) -> Iterator[Finding]:
    """Needs no file to be opened."""
    images = dataset.images
    keys = np.flatnonzero([picture is None for picture in images.picture])
    if 0 < len(keys) == len(images):
        message = "There are no pictures, so nothing was checked against them."
        yield Finding("no_pictures", Severity.INFO, len(keys), "No pictures", message)
    elif len(keys):
        message = f"Images whose picture is missing: {example_images(images, keys)}."
        yield _about(keys, "missing_picture", Severity.WARNING, "Missing pictures", message)


def picture_findings(
    dataset: Dataset, headers: Headers, undecodable: Mapping[int, str]
) -> Iterator[Finding]:
    images = dataset.images
    if failures := {**undecodable, **headers.failures}:
        keys = np.array(sorted(failures))
        message = f"Unreadable pictures: {example_images(images, keys)}. {failures[keys[0]]}."
        yield _about(keys, "unreadable_picture", Severity.ERROR, "Unreadable pictures", message)
    is_known = (images.frame > 0).all(axis=1) & (headers.frame > 0).all(axis=1)
    differs = (np.abs(images.frame - headers.frame) >= 1).any(axis=1)
    if len(keys := np.flatnonzero(is_known & differs)):
        yield _declared_size(dataset, keys, headers.frame[keys])
    if len(keys := np.flatnonzero(headers.orientation > 1)):
        tags = [f"{images.path[key]} (orientation {headers.orientation[key]})" for key in keys[:5]]
        message = (
            "These pictures are turned upright by their EXIF tag, and boxes are taken to be on "
            f"the upright picture: {listed(tags, 3, len(keys))}."
        )
        yield _about(keys, "exif_orientation", Severity.INFO, "Pictures turned by EXIF", message)


def _about(keys: Ints, code: str, severity: Severity, title: str, message: str) -> Finding:
    return Finding(code, severity, len(keys), title, message, images=keys)


def _declared_size(dataset: Dataset, keys: Ints, true: Floats) -> Finding:
    declared, size = dataset.images.frame[keys], "{:g} × {:g}".format
    sizes = [
        f"{dataset.images.path[key]} ({size(*said)} declared, {size(*found)} found)"
        for key, said, found in zip(keys[:5], declared, true, strict=False)
    ]
    repairs = (
        Repair("Scale the boxes to the pictures", partial(_resize, keys, true, scale=True)),
        Repair("Correct the sizes and keep the boxes", partial(_resize, keys, true, scale=False)),
    )
    is_sideways = (declared == true[:, ::-1]).all()
    message = f"The declared size is not the picture's: {listed(sizes, 3, len(keys))}."
    finding = _about(keys, "size_mismatch", Severity.ERROR, "Wrong declared sizes", message)
    return replace(finding, repairs=repairs[::-1] if is_sideways else repairs)


def _resize(keys: Ints, true: Floats, dataset: Dataset, *, scale: bool) -> Edit:
    declared = dataset.images.frame[keys]
    change = FrameChange(images=keys, before=declared, after=true)
    edit = Edit(f"Correct the size of {counted(len(keys), 'image')}", [change])
    if scale:
        factor = np.ones((len(dataset.images), 4))
        factor[keys] = np.tile(true / declared, 2)
        for box_set in box_sets_of(dataset):
            table = table_of(box_set)
            scaled = with_boxes(box_set, table.box * factor[table.image], keep_shape=False)
            edit = edit.then(Edit("", [replacement(box_set, scaled)]))
    return edit
