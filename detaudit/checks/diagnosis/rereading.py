"""The edit that reads a label set or run another way."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.tables import ANY_CLASS, BoxTable
from detaudit.checks.diagnosis.readings import (
    EXIF,
    UPRIGHT,
    BoxReading,
    ClassReading,
    ImageReading,
    Reading,
)
from detaudit.checks.headers import Headers
from detaudit.checks.subjects import (
    BoxSet,
    Subject,
    convention_of,
    replacement,
    table_of,
    with_boxes,
    with_columns,
)
from detaudit.editing.changes import Change, Edit, FrameChange
from detaudit.exceptions import InputError
from detaudit.wording import counted


def reread(
    dataset: Dataset, subjects: Sequence[Subject], reading: Reading, images: Ints | None = None
) -> Edit:
    """`images` limits the new reading to some images."""
    headers, changes = Headers(dataset.images), list[Change]()
    for subject in subjects:
        before = subject.find(dataset)
        notes = [*before.source.get("notes", ()), repair_note(subject, reading, images)]
        source = {**before.source, "notes": notes}
        if images is None and isinstance(reading, BoxReading):
            source["convention"] = str(reading.convention)
        after = _reread_set(dataset, before, reading, images, headers)
        changes.append(replacement(before, replace(after, source=source)))
    if len(turned := headers.declared_sideways):
        declared, true = dataset.images.frame[turned], headers.frame[turned]
        changes.append(FrameChange(images=turned, before=declared, after=true))
    names = " and ".join(f"“{subject.name}”" for subject in subjects)
    return Edit(f"Read the {reading.part} of {names} as {title_of(reading, images)}", changes)


def title_of(reading: Reading, images: Ints | None) -> str:
    return reading.title + ("" if images is None else f", in {counted(len(images), 'image')}")


def repair_note(subject: Subject, reading: Reading, images: Ints | None) -> str:
    return f"Repaired: the {reading.part} of {subject} were {title_of(reading, images)}."


def _reread_set(
    dataset: Dataset, box_set: BoxSet, reading: Reading, images: Ints | None, headers: Headers
) -> BoxSet:
    table = table_of(box_set)
    if isinstance(reading, ClassReading):
        class_ = np.append(reading.target, ANY_CLASS).astype(np.int32)[table.class_]
        return with_columns(box_set, class_=class_)
    if isinstance(reading, ImageReading):
        moved = moved_boxes(dataset, box_set, table, reading)
        box_set = with_boxes(box_set, moved.box, keep_shape=True)
        if isinstance(box_set, LabelSet):
            box_set = replace(box_set, covered=box_set.covered[np.argsort(reading.target)])
        return with_columns(box_set, image=moved.image)
    rows = np.arange(len(table)) if images is None else np.flatnonzero(np.isin(table.image, images))
    box = table.box.copy()
    box[rows] = _read(dataset, box_set, table.image[rows], box[rows], reading, headers)
    # A polygon is written apart from its box: it shares the box's frame, but not its layout.
    shares_fault = reading.resize or reading.origin or reading.orientation != UPRIGHT
    return with_boxes(box_set, box, keep_shape=not shares_fault)


def moved_boxes(
    dataset: Dataset, box_set: BoxSet, table: BoxTable, reading: ImageReading
) -> BoxTable:
    """The boxes on the images that were meant. Fractions take the size of their new image."""
    image, box = reading.target.astype(np.int32)[table.image], table.box
    if convention_of(box_set).normalised:
        old, new = dataset.images.frame[table.image], dataset.images.frame[image]
        box = box * np.tile(np.divide(new, old, np.ones_like(new), where=old * new > 0), 2)
    return BoxTable(image, table.class_, box)


def _read(
    dataset: Dataset,
    box_set: BoxSet,
    image: Ints,
    box: Floats,
    reading: BoxReading,
    headers: Headers,
) -> Floats:
    frame = dataset.images.frame.copy()
    is_known = frame.min(axis=1) > 0
    if reading.needs_frame and not is_known[image].all():
        raise InputError(
            f"Reading the boxes as {reading.title} takes the sizes of the pictures",
            file=box_set.source.get("path"),
            remedy="Give the pictures with --images.",
        )
    frame[~is_known] = 1
    with np.errstate(invalid="ignore", over="ignore"):
        numbers = convention_of(box_set).from_boxes(box, frame[image])
        if reading.orientation == EXIF:
            sideways = headers.read(image).declared_sideways
            frame[sideways] = headers.frame[sideways]
        read = reading.boxes(numbers, frame[image], headers.orientation[image])
    return np.where(np.isclose(read, box, rtol=0, atol=1e-9), box, read)
