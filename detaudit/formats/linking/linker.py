"""Appending tables to a dataset as label sets and runs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.conventions import Convention
from detaudit.boxes.dataset import Dataset, LabelSet, Named
from detaudit.boxes.tables import BoxTable, Predictions
from detaudit.exceptions import InputError
from detaudit.formats import limits
from detaudit.formats.class_names import Names
from detaudit.formats.filenames import stem_key
from detaudit.formats.linking import evidence
from detaudit.formats.linking.class_keys import ClassRegister, Evidence
from detaudit.formats.linking.image_keys import ImageRegister, Keys
from detaudit.formats.linking.layout import as_stated, choose_reading
from detaudit.formats.linking.linked import (
    Linked,
    is_unsized,
    join_disjoint_annotators,
    pixel_boxes,
    sources_of,
)
from detaudit.formats.table import Reading, Table
from detaudit.wording import listed

_INDEXED_FORMATS = ("yolo", "text")


@dataclass(frozen=True)
class Stated:
    """What the user said about one source."""

    convention: Convention | None = None
    names: Names | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


class Linker:
    """Add label tables first, since they are the evidence for placing runs."""

    def __init__(self, into: Dataset) -> None:
        self._into = into
        is_nominal = any("nominal_frame" in source for source in sources_of(into))
        self.images = ImageRegister(into.images, locked=is_nominal)
        self._classes = ClassRegister(into.classes)
        self._label_sets: list[Linked] = []
        self._runs: list[Linked] = []

    @property
    def has_labels(self) -> bool:
        return bool(self._into.label_sets or self._label_sets)

    def add_labels(self, table: Table, name: str, stated: Stated) -> None:
        self._prepare(table, stated)
        join_disjoint_annotators(table)
        keys = self.images.admit(table, self.images.match_labels(table), name)
        self.images.remember_ids(table, keys)
        linked = self._link(table, name, keys, stated, "--gt-box")
        self._classes.remember_ids(table.classes, linked.class_keys.tolist())
        self._label_sets.append(linked)

    def add_run(self, table: Table, name: str, stated: Stated) -> None:
        self._prepare(table, stated)
        matched = self._match_images(table)
        keys = self.images.admit(table, matched, name)
        if self.has_labels:
            self._report_strangers(table, keys)
        self._runs.append(self._link(table, name, keys, stated, "--pred-box"))

    def dataset(self, only: Mask | None = None) -> Dataset:
        """`only` limits the new label sets to some of the images."""
        images = self.images.images()
        self._refuse_mixed_units(images.frame)
        label_sets = [_padded(each, len(images)) for each in self._into.label_sets]
        for linked in self._label_sets:
            label_sets += linked.label_sets(images.frame, only)
        runs = [*self._into.runs, *(run for each in self._runs for run in each.runs(images.frame))]
        return Dataset(
            images,
            self._classes.classes(),
            tuple(replace(each, name=name) for each, name in _uniquely_named(label_sets)),
            tuple(replace(each, name=name) for each, name in _uniquely_named(runs)),
            self._into.reference,
        )

    def _prepare(self, table: Table, stated: Stated) -> None:
        most = np.bincount(table.image).max(initial=0)
        limits.within(most, limits.MOST_BOXES_PER_IMAGE, "boxes in an image", table.source["path"])
        table.source["outlines_normalised"] = table.readings[0].convention.normalised
        table.source["convention_stated"] = stated.convention is not None
        table.readings = as_stated(table.readings, stated.convention, stated.columns.get("score"))

    def _match_images(self, table: Table) -> Keys:
        if not self.has_labels:
            return self.images.match_labels(table)
        weigh = _Scales(self, table)
        return self.images.match_run(
            table,
            lambda keys: np.max(
                [weigh.partners(np.array(keys), each).iou for each in table.readings], axis=0
            ),
        )

    def _link(self, table: Table, name: str, keys: Ints, stated: Stated, option: str) -> Linked:
        weigh = _Scales(self, table)
        reading = table.readings[0]
        if len(table.readings) > 1:
            frame = self.images.frames()[keys[table.image]]
            reading = choose_reading(table, frame, lambda it: weigh.partners(keys, it).iou, option)
            if not (reading.usual and reading is table.readings[0]):
                score = (
                    f", the score in column {reading.score_column}" if reading.score_column else ""
                )
                table.remarks.notes.append(f"Boxes were read as {reading.convention}{score}.")
        sources = [each.source for each in self._into.label_sets]
        sources += [each.table.source for each in self._label_sets]
        # Ultralytics adds 1 to the class index in its JSON from version 8.3.49.
        from_1 = table.source["format"] == "coco-results" and (
            bool(stated.names) or any(each.get("format") in _INDEXED_FORMATS for each in sources)
        )
        class_keys = self._classes.link(
            table,
            lambda: Evidence(weigh.rows, weigh.partners(keys, reading), weigh.labelled_classes()),
            stated.names,
            may_count_from_1=from_1,
        )
        return Linked(name, table, reading, keys, class_keys)

    def known_boxes(self, frames: Floats) -> BoxTable:
        """Every label so far or, when labels come after a run, its predictions."""
        tables: list[BoxTable] = [each.labels for each in self._into.label_sets]
        tables += [each.boxes(frames) for each in self._label_sets]
        tables = tables or [each.predictions for each in self._into.runs] or [Predictions.empty()]
        return BoxTable.concatenate([BoxTable(it.image, it.class_, it.box) for it in tables])

    def _report_strangers(self, table: Table, keys: Ints) -> None:
        """Predictions on images without labels are kept, and said not to be scored."""
        covered = np.zeros(len(self.images), bool)
        for label_set in self._into.label_sets:
            covered[: len(label_set.covered)] |= label_set.covered
        for linked in self._label_sets:
            covered[linked.image_keys] = True
            covered[linked.background] = True
        boxes = np.bincount(table.image, minlength=len(keys))
        is_stranger = ~covered[keys]
        total = int(boxes[is_stranger].sum())
        if total and total == len(table):
            raise self.images.refuse_strangers(table, np.flatnonzero(covered))
        names = [table.images[place] for place in np.flatnonzero(is_stranger & (boxes > 0))]
        open_ended = [each for each in self._label_sets if each.table.omits_empty_images]
        if open_ended and is_stranger.any() and not self._are_ambiguous(names):
            for linked in open_ended:
                linked.background += keys[is_stranger].tolist()
            problem = "Images that have predictions but are not in the labels count as background"
            table.remarks.find("background_images", "warning", problem, names)
        else:
            problem = f"Predictions on images that no labels cover ({total:,}) are not scored"
            table.remarks.find("unmatched_images", "warning", problem, names)

    def _are_ambiguous(self, images: Sequence[object]) -> bool:
        """Whether any of these shares its stem with another image, and so may well be that one."""
        stems = Counter(map(stem_key, self.images.paths()))
        return any(stems[stem_key(str(image))] > 1 for image in images)

    def _refuse_mixed_units(self, frames: Floats) -> None:
        """Fractions and pixels cannot be compared on an image of unknown size."""
        unsized = is_unsized(frames)
        if not unsized.any():
            return
        seen = np.zeros((2, len(frames)), bool)
        for label_set in self._into.label_sets:
            seen[int("nominal_frame" in label_set.source), label_set.labels.image] = True
        for linked in (*self._label_sets, *self._runs):
            in_fractions = linked.reading.convention.normalised
            seen[int(in_fractions), linked.image_keys[linked.table.image]] = True
            if len(mixed := np.flatnonzero(seen.all(axis=0) & unsized)):
                names = listed([self.images.entries[key] for key in mixed], 3)
                units = ("pixels", "fractions of the image")
                raise InputError(
                    f"Its boxes are in {units[in_fractions]} and others are in "
                    f"{units[not in_fractions]}, but no readable picture gives the size of {names}",
                    file=linked.table.source["path"],
                    remedy="Give the pictures with --images, together with the labels.",
                )


class _Scales:
    """Weighs one table's boxes against the labels. Nothing is computed until it is asked for."""

    def __init__(self, linker: Linker, table: Table) -> None:
        self._linker, self._table = linker, table

    @cached_property
    def _frames(self) -> Floats:
        return self._linker.images.frames()

    @cached_property
    def _labels(self) -> BoxTable:
        return self._linker.known_boxes(self._frames)

    @cached_property
    def rows(self) -> Ints:
        return evidence.sample(self._table, len(self._labels))

    def labelled_classes(self) -> list[int]:
        """From the commonest down."""
        counts = np.bincount(self._labels.class_[self._labels.class_ >= 0])
        return [int(key) for key in np.argsort(-counts, kind="stable") if counts[key]]

    def partners(self, keys: Ints, reading: Reading) -> evidence.Partners:
        image = keys[self._table.image[self.rows]]
        box = pixel_boxes(reading.numbers[self.rows], reading.convention, self._frames, image)
        return evidence.partners(image, box, self._labels)


def _padded(label_set: LabelSet, images: int) -> LabelSet:
    missing = images - len(label_set.covered)
    return replace(label_set, covered=np.pad(label_set.covered, (0, missing)))


def _uniquely_named(items: Sequence[Named]) -> Iterator[tuple[Named, str]]:
    taken: set[str] = set()
    for item in items:
        names = (item.name if copy == 1 else f"{item.name}-{copy}" for copy in count(1))
        taken.add(name := next(name for name in names if name not in taken))
        yield item, name
