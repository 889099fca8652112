"""What a writer is given: one label set, image by image, in plain Python values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from detaudit.boxes.conventions import Convention, areas
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.formats.documents import Json
from detaudit.formats.filenames import without_picture_suffix
from detaudit.formats.ignore_fields import REGION_NAME, kind_fields
from detaudit.formats.linking.linked import box_frames, sources_of
from detaudit.formats.table import Id
from detaudit.progress import Progress, tracked

_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"|?*]|^\.')
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Label(NamedTuple):
    row: int
    class_: int
    class_name: str
    numbers: list[float]
    """In the convention that the writer asked for."""
    kind: int
    attributes: Json
    extra: Json

    @property
    def fields(self) -> Json:
        """The attributes, with the kind among them."""
        return self.attributes | kind_fields(self.kind, self.class_)


class Image(NamedTuple):
    key: int
    path: str
    width: float
    height: float
    """Both 0 when unknown."""
    labels: list[Label]


@dataclass(eq=False)
class Outgoing:
    dataset: Dataset
    label_set: LabelSet
    progress: Progress
    lost: list[str] = field(default_factory=list)
    """Sentences on what the format could not hold."""
    _stems: set[str] = field(default_factory=set)

    @cached_property
    def image_keys(self) -> list[int]:
        covered = self.label_set.covered.copy()
        covered[self.label_set.labels.image] = True
        return np.flatnonzero(covered).tolist()

    @cached_property
    def class_ids(self) -> dict[int, Id | None]:
        """The classes to write, in the source's order, with its ids.

        Unused classes are among them, except those that only another source brought.
        """
        dataset = self.dataset
        own = dict(self.label_set.source.get("classes", ()))
        sources = sources_of(dataset)
        foreign = {key for source in sources for key, _ in source.get("classes", ())}
        foreign -= set(self.label_set.labels.class_.tolist())
        in_use = dataset.classes.in_use.tolist()
        ids = {key: dataset.classes.source_id[key] for key in in_use}
        kept = {key: ids[key] if id is None else id for key, id in own.items() if key in ids}
        return kept | {key: ids[key] for key in in_use if key not in foreign and key not in own}

    @cached_property
    def has_splits(self) -> bool:
        splits = self.dataset.images.attributes.get("split")
        return splits is not None and len(set(splits[self.image_keys])) > 1

    @cached_property
    def own_areas(self) -> int:
        """How many labels have an area that is not their box's."""
        labels = self.label_set.labels
        return int((abs(labels.area - areas(labels.box)) > 1e-6).sum())

    @property
    def class_names(self) -> list[str]:
        return [self.dataset.classes.name[key] for key in self.class_ids]

    def images(self, convention: Convention) -> Iterator[Image]:
        labels, images = self.label_set.labels, self.dataset.images
        numbers = convention.from_boxes(labels.box, box_frames(images.frame, labels.image))
        rows = numbers.tolist()
        if convention is not Convention.XYWH:
            # Converting leaves noise in the last bits: 0.1 + 0.2 should be written as 0.3.
            digits = 14 if convention.normalised else 11
            rows = [[round(number, digits) for number in row] for row in rows]
        names = [*self.dataset.classes.name, REGION_NAME]  # ANY_CLASS is -1
        by_image: dict[int, list[Label]] = {key: [] for key in self.image_keys}
        columns = labels.image.tolist(), labels.class_.tolist(), labels.kind.tolist()
        for row, (image, class_, kind) in enumerate(zip(*columns, strict=True)):
            fields = labels.attributes[row] or {}, labels.extra[row] or {}
            by_image[image].append(Label(row, class_, names[class_], rows[row], kind, *fields))
        for key in tracked(self.image_keys, "Writing labels", self.progress):
            width, height = map(whole_if_so, images.frame[key].tolist())
            yield Image(key, images.path[key], width, height, by_image[key])

    def image_attributes(self, key: int) -> Json:
        """Without `folder`, which the image's path says already."""
        cells = {name: column[key] for name, column in self.dataset.images.attributes.items()}
        return {name: cell for name, cell in cells.items() if cell is not None and name != "folder"}

    def file_for(self, name: str, folder: Path, ending: str) -> Path:
        """A file of its own for an image, below the folder whatever the image is called."""
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
        safe = "/".join(_NOT_IN_FILE_NAMES.sub("_", part) for part in parts) or "unnamed"
        stem = without_picture_suffix(safe)
        while f"{folder}/{stem}".casefold() in self._stems:
            stem = safe if stem != safe and len(stem) < len(safe) else f"{stem}_"
        if stem != without_picture_suffix(name):
            self.lost.append(f"The labels of {name} are in a file of another name, {stem}{ending}.")
        self._stems.add(f"{folder}/{stem}".casefold())
        path = folder / f"{stem}{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_class_list(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(f"{name}\n" for name in self.class_names).encode())

    def write_xml(self, root: ElementTree.Element, path: Path) -> None:
        ElementTree.indent(root)
        text, replaced = _NOT_IN_XML.subn("\ufffd", ElementTree.tostring(root, encoding="unicode"))
        if replaced:
            self.lost.append("Control characters, which XML cannot hold, were replaced.")
        path.write_bytes(f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode())


def whole_if_so(number: float) -> float:
    """So that 12.0 is written as 12, which some readers insist on."""
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(whole_if_so(value) if isinstance(value, float) else value)


def add_elements(parent: ElementTree.Element, values: Mapping[str, object]) -> None:
    for tag, value in values.items():
        ElementTree.SubElement(parent, tag).text = as_text(value)


def completed_ids(ids: Sequence[Id | None]) -> list[Id]:
    """Each id as it is, with a new number for one that is missing or repeated."""
    highest = max((each for each in ids if isinstance(each, int)), default=0)
    seen: set[str] = set()
    complete = []
    for each in ids:
        if each is None or str(each) in seen:
            each = highest = highest + 1
        seen.add(str(each))
        complete.append(each)
    return complete
