"""Writing a label set in another tool's format."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np

from detaudit.atomic import atomic_path
from detaudit.boxes.dataset import Dataset
from detaudit.exceptions import InputError
from detaudit.formats.codecs import box_sheet_export, coco_export, cvat, labelme, voc, yolo
from detaudit.formats.filenames import is_picture
from detaudit.formats.linking.linked import sources_of
from detaudit.formats.outgoing import Outgoing
from detaudit.formats.shapes import NATIVE_KEYS
from detaudit.progress import Progress, silent
from detaudit.wording import listed


class Content(StrEnum):
    """What a format may be unable to hold."""

    SHAPES = "polygons and other shapes, of which the boxes remain"
    IGNORED = "ignored objects and regions, which were left out"
    LABEL_ATTRIBUTES = "label attributes"
    OTHER_FIELDS = "other fields of the source"
    AREAS = "the source's own areas"
    LABEL_IDS = "label ids"
    IMAGE_IDS = "image ids"
    IMAGE_ATTRIBUTES = "image attributes"
    CLASS_IDS = "class ids"
    UNUSED_CLASSES = "unused classes"


@dataclass(frozen=True)
class ExportFormat:
    title: str
    write: Callable[[Outgoing, Path], None]
    suffix: str | None
    """Of the file that it writes, or None when it writes a folder."""
    holds: frozenset[Content]


def _holding(*names: str) -> frozenset[Content]:
    return frozenset(Content[name] for name in names)


_FREE_FIELDS = _holding("IGNORED", "LABEL_ATTRIBUTES", "UNUSED_CLASSES")
EXPORT_FORMATS = {
    "coco": ExportFormat("COCO", coco_export.write, ".json", frozenset(Content)),
    "yolo": ExportFormat("YOLO", yolo.write, None, _holding("UNUSED_CLASSES")),
    "voc": ExportFormat("Pascal VOC", voc.write, None, _FREE_FIELDS),
    "cvat": ExportFormat("CVAT", cvat.write, ".xml", _FREE_FIELDS | {Content.IMAGE_IDS}),
    "labelme": ExportFormat(
        "LabelMe", labelme.write, None, _FREE_FIELDS | {Content.IMAGE_ATTRIBUTES}
    ),
    "csv": ExportFormat(
        "CSV",
        box_sheet_export.write,
        ".csv",
        frozenset(Content) - _holding("SHAPES", "OTHER_FIELDS", "UNUSED_CLASSES"),
    ),
}


@np.errstate(all="ignore")  # boxes may not be finite
def export_labels(
    dataset: Dataset,
    format: str,
    path: Path,
    *,
    label_set: str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write a label set, by default the reference. Returns what the format could not hold.

    The file or folder appears whole or not at all. Pictures are not copied.
    """
    if format not in EXPORT_FORMATS:
        remedy = f"Choose from {', '.join(EXPORT_FORMATS)}."
        raise InputError(f"There is no export format {format!r}", remedy=remedy)
    target, path = EXPORT_FORMATS[format], Path(path)
    if target.suffix and path.is_dir():
        path /= f"annotations{target.suffix}"
    outgoing = Outgoing(dataset, dataset.label_set(label_set), progress)
    _refuse_overwriting(dataset, path, writes_folder=target.suffix is None)
    _require_sizes(outgoing, format)
    with atomic_path(path) as scratch:
        target.write(outgoing, scratch)
    lost = [
        f"The {target.title} export cannot hold {content} ({detail})."
        for content, detail in _contents(outgoing, format)
        if content not in target.holds
    ]
    notes = list(dict.fromkeys(outgoing.lost))
    return (
        lost + notes[:10] + [f"There are {len(notes) - 10:,} more such cases."] * (len(notes) > 10)
    )


def _refuse_overwriting(dataset: Dataset, path: Path, *, writes_folder: bool) -> None:
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    sources = [
        Path(os.path.realpath(name))
        for source in sources_of(dataset)
        for name in (source.get("path"), *source.get("read_with", ()))
        if name and os.path.exists(name)
    ]
    real = Path(os.path.realpath(path))
    is_source = any(real.is_relative_to(each) or real.samefile(each) for each in sources)
    if is_source or is_picture(path.name) or path.suffix in (".detaudit", ".yaml", ".txt"):
        cause = "An export never replaces a source, a picture or a project"
        raise InputError(cause, file=path, remedy="Choose another name.")
    if writes_folder:
        raise InputError("It exists already", file=path, remedy="Choose a new or empty folder.")


def _require_sizes(outgoing: Outgoing, format: str) -> None:
    """Fractions become pixels, and pixels fractions, only on images of known size."""
    images = outgoing.dataset.images
    unsized = [
        key for key in np.unique(outgoing.label_set.labels.image) if not images.frame[key].all()
    ]
    if unsized and ("nominal_frame" in outgoing.label_set.source) != (format == "yolo"):
        names = listed([images.path[key] for key in unsized], 3)
        cause = f"{EXPORT_FORMATS[format].title} needs the size of {names}, which is unknown"
        raise InputError(cause, remedy="Give the pictures with --images, together with the labels.")


def _contents(outgoing: Outgoing, format: str) -> Iterator[tuple[Content, str]]:
    """What the label set has, with a count or some names. A format holds its own shapes."""
    labels, images = outgoing.label_set.labels, outgoing.dataset.images
    extras = list(filter(None, labels.extra))
    shapes = [
        each.get("shape") or {} for each in extras if each.get("segmentation") or "shape" in each
    ]
    foreign = sum(not isinstance(each, dict) or each.get("format") != format for each in shapes)
    others = {key for each in extras for key, value in each.items() if value}
    others -= {"segmentation", "shape", "ignore", format}
    image_attributes = {
        name for key in outgoing.image_keys for name in outgoing.image_attributes(key)
    }
    if format in ("yolo", "cvat") or not outgoing.has_splits:
        image_attributes.discard("split")
    ids = list(outgoing.class_ids.values())
    unused = outgoing.class_ids.keys() - set(labels.class_.tolist())
    found: dict[Content, int | set[str]] = {
        Content.SHAPES: foreign,
        Content.IGNORED: int((~labels.is_object).sum()),
        Content.LABEL_ATTRIBUTES: {
            name for each in filter(None, labels.attributes) for name in each
        },
        Content.OTHER_FIELDS: {f"{key} details" if key in NATIVE_KEYS else key for key in others},
        Content.AREAS: outgoing.own_areas,
        Content.LABEL_IDS: sum(each is not None for each in labels.source_id),
        Content.IMAGE_IDS: sum(images.source_id[key] is not None for key in outgoing.image_keys),
        Content.IMAGE_ATTRIBUTES: image_attributes,
        Content.CLASS_IDS: sum(id not in (None, place) for place, id in enumerate(ids)),
        Content.UNUSED_CLASSES: {outgoing.dataset.classes.name[key] for key in unused},
    }
    for content, amount in found.items():
        if amount:
            yield content, f"{amount:,}" if isinstance(amount, int) else listed(sorted(amount))
