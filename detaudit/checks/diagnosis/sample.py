"""A few images of one or two sets of boxes: enough to try many readings quickly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.dataset import Dataset, LabelSet, Run
from detaudit.boxes.grouping import group_by, stable_order
from detaudit.boxes.overlap import find_overlaps
from detaudit.boxes.tables import BoxTable, Predictions
from detaudit.checks.diagnosis.readings import BoxReading
from detaudit.checks.diagnosis.soundness import Flaws, flaws_of, touches_edge
from detaudit.checks.headers import Headers
from detaudit.checks.subjects import BoxSet, Subject, convention_of, table_of

IMAGES = 300
DEPTH = 8
_LABELS = 10_000
_FLAWED_IMAGES = 40
_SCANNED_BOXES = 20_000

Boxes = Sequence[Floats]
"""An (n, 4) array for each side of a sample."""


@dataclass(frozen=True, eq=False)
class Side:
    subject: Subject
    given: BoxReading
    table: BoxTable
    """Grouped by image, most confident first. Its `image` is a place in `Sample.images`."""
    numbers: Floats
    """As they stood in the file."""
    bounds: Floats
    """The upright size of each box's image; infinite where it is unknown."""
    score: Floats
    """All 1 for labels."""

    @cached_property
    def flaws(self) -> Flaws:
        return flaws_of(self.table.box, self.bounds)

    @cached_property
    def touches(self) -> Mask:
        return touches_edge(self.table.box, self.bounds)


@dataclass(frozen=True, eq=False)
class Sample:
    """`sides` are the reference, then the set that is compared with it, if any.

    Of that second set only the most confident boxes are kept, and are called probes.
    """

    dataset: Dataset
    headers: Headers
    images: Ints
    bounds: Floats
    """Each image's upright size; infinite where it is unknown."""
    sides: tuple[Side, ...]

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        subjects: Sequence[Subject],
        headers: Headers,
        images: Ints | None = None,
        depth: int | None = None,
    ) -> "Sample":
        """`depth` is the number of probes to an image; by default about as many as its labels."""
        box_sets = [subject.find(dataset) for subject in subjects]
        images = _choose_images(dataset, box_sets, headers) if images is None else images
        bounds = _bounds(dataset, headers)[images]
        first = _side(dataset, box_sets[0], images, bounds, None)
        most = np.bincount(first.table.image, minlength=len(images)).clip(
            depth or 2, depth or DEPTH
        )
        others = [_side(dataset, each, images, bounds, most) for each in box_sets[1:]]
        return cls(dataset, headers, images, bounds, (first, *others))

    def __len__(self) -> int:
        return len(self.images)

    def whole(self, depth: int) -> "Sample":
        """The same sets, on every image."""
        if (self.headers.orientation > 1).any():
            self.headers.read()
        everything = np.arange(len(self.dataset.images))
        return self.of(self.dataset, self.subjects, self.headers, everything, depth)

    def with_all_headers(self) -> "Sample":
        """The same images, bounded by their upright sizes even if sideways ones were declared."""
        return self.of(self.dataset, self.subjects, self.headers.read(self.images), self.images)

    def narrowed(self, places: Ints) -> "Sample":
        """Only the images at these places, which ascend."""
        new_place = np.full(len(self), -1, np.int32)
        new_place[places] = np.arange(len(places))
        sides = []
        for side in self.sides:
            table = replace(side.table, image=new_place[side.table.image])
            kept = table.image >= 0
            columns = table[kept], side.numbers[kept], side.bounds[kept], side.score[kept]
            sides.append(Side(side.subject, side.given, *columns))
        images, bounds = self.images[places], self.bounds[places]
        return replace(self, images=images, bounds=bounds, sides=tuple(sides))

    @property
    def subjects(self) -> tuple[Subject, ...]:
        return tuple(side.subject for side in self.sides)

    @property
    def is_pair(self) -> bool:
        return len(self.sides) == 2

    @property
    def given(self) -> list[Floats]:
        return [side.table.box for side in self.sides]

    @cached_property
    def frame(self) -> Floats:
        """Like `bounds`, but an unknown size is taken to be as far as the boxes reach."""
        if np.isfinite(self.bounds).all():
            return self.bounds
        ends = [boxes[:, :2] + boxes[:, 2:] for boxes in self.given]
        reach = np.vstack(ends).max(axis=0, initial=1.0)
        return np.where(np.isfinite(self.bounds), self.bounds, reach)

    def read(self, reading: BoxReading, sides: Sequence[int]) -> list[Floats]:
        """The boxes of every side, with these sides read anew."""
        boxes, exif = self.given, self.headers.orientation[self.images]
        for index in sides:
            numbers, place = self.sides[index].numbers, self.sides[index].table.image
            boxes[index] = reading.boxes(numbers, self.frame[place], exif[place])
        return boxes

    def per_image(self, side: int, values: Floats | Mask | None = None) -> Floats:
        """The sum of a value that each box of this side has; by default, their number."""
        return np.bincount(self.sides[side].table.image, values, len(self)).astype(float)

    def most_per_image(self, side: int, values: Floats) -> Floats:
        most = np.full(len(self), -np.inf)
        np.maximum.at(most, self.sides[side].table.image, values)
        return most

    def overlaps(self, trials: Sequence[Boxes]) -> tuple[Floats, Ints]:
        """Each probe's best IoU with a label of any class, and that label's row or -1.

        Both are (trials, probes): many trials cost little more than one.
        """
        if not self.is_pair:
            return np.zeros((len(trials), 0)), np.zeros((len(trials), 0), np.int32)
        stacked = []
        for index, side in enumerate(self.sides):
            image = np.add.outer(len(self) * np.arange(len(trials)), side.table.image).ravel()
            stacked.append(BoxTable(image, image, np.vstack([boxes[index] for boxes in trials])))
        iou, label = best_overlaps(stacked[1], stacked[0])
        label = np.where(label < 0, -1, label % max(1, len(self.sides[0].table)))
        return iou.reshape(len(trials), -1), label.reshape(len(trials), -1)

    @cached_property
    def given_overlaps(self) -> tuple[Floats, Ints]:
        iou, label = self.overlaps([self.given])
        return iou[0], label[0]

    @cached_property
    def is_adrift(self) -> Mask:
        """The images with boxes on both sides, none of which match as given."""
        matches = self.per_image(1, self.given_overlaps[0] >= 0.5)
        return np.asarray((self.per_image(0) > 0) & (self.per_image(1) > 0) & (matches == 0))

    def chance_overlaps(self, boxes: Boxes) -> Floats:
        """The probes' IoUs when they are set against labels that are not theirs.

        Other images serve unless they are all alike; a mirror image, unless it is symmetric.
        """
        labels, probes = (
            replace(side.table, box=box) for side, box in zip(self.sides, boxes, strict=True)
        )
        other = (probes.image + len(self) // 2) % len(self)
        scale = self.frame[other] / self.frame[probes.image]
        elsewhere = replace(probes, image=other, box=probes.box * np.hstack([scale, scale]))
        mirrored = replace(probes, box=probes.box.copy())
        mirrored.box[:, 0] = self.frame[probes.image, 0] - probes.box[:, 0] - probes.box[:, 2]
        return min((best_overlaps(each, labels)[0] for each in (elsewhere, mirrored)), key=np.sum)


def best_overlaps(
    probes: BoxTable, labels: BoxTable, label_rows: Ints | None = None
) -> tuple[Floats, Ints]:
    """For each probe, its highest IoU with a label of any class, and that label's row or -1."""
    found = find_overlaps(probes, labels, other_rows=label_rows, at_least=0.1)
    iou, label = np.zeros(len(probes)), np.full(len(probes), -1, np.int32)
    iou[found.rows], label[found.rows] = found.iou[found.start[:-1]], found.other[found.start[:-1]]
    return iou, label


def spread(keys: Ints, count: int) -> Ints:
    """At most so many of the keys, always the same ones, and in step with no pattern in them."""
    if len(keys) <= count:
        return keys
    return keys[np.sort(np.random.default_rng(0).choice(len(keys), count, replace=False))]


def _choose_images(dataset: Dataset, box_sets: Sequence[BoxSet], headers: Headers) -> Ints:
    """Images from all over, and some that look odd, so that a rare fault is not missed."""
    tables, count = [table_of(each) for each in box_sets], len(dataset.images)
    has_boxes = np.array([np.bincount(table.image, minlength=count) > 0 for table in tables])
    usable = has_boxes.any(axis=0)
    for label_set in (each for each in box_sets if isinstance(each, LabelSet)):
        usable &= label_set.covered
    wanted = int(np.clip(_LABELS * count / max(1, len(tables[0])), IMAGES // 4, IMAGES))
    if usable.sum() <= wanted:
        return np.flatnonzero(usable)
    shared = has_boxes.all(axis=0)
    chosen = [spread(np.flatnonzero(shared if shared.any() else usable), wanted)]
    chosen.append(spread(np.flatnonzero(usable & (headers.orientation > 1)), IMAGES))
    bounds = _bounds(dataset, headers)
    for table in tables:
        scanned = slice(None, None, 1 + len(table) // _SCANNED_BOXES)
        image = table.image[scanned]
        is_flawed = flaws_of(table.box[scanned], bounds.take(image, axis=0)).any
        share = np.bincount(image, is_flawed, count) / np.bincount(image, None, count).clip(1)
        chosen.append(spread(np.flatnonzero(usable & (share > 0.4)), _FLAWED_IMAGES))
    return np.unique(np.concatenate(chosen))


def _bounds(dataset: Dataset, headers: Headers) -> Floats:
    frame, sideways = dataset.images.frame.copy(), headers.declared_sideways
    frame[sideways] = frame[sideways, ::-1]
    return np.where((frame > 0).all(axis=1, keepdims=True), frame, np.inf)


def _side(
    dataset: Dataset, box_set: BoxSet, images: Ints, bounds: Floats, depth: Ints | None
) -> Side:
    """`depth` is the most boxes to keep of each image."""
    table, convention = table_of(box_set), convention_of(box_set)
    place_of = np.full(len(dataset.images), -1, np.int32)
    place_of[images] = np.arange(len(images))
    place = place_of.take(table.image)
    rows: Ints = np.flatnonzero(place >= 0)
    if isinstance(box_set, Run):
        rows = rows[stable_order(box_set.predictions.score[rows], falling=True)]
    rows, start = group_by(place, len(images), rows)
    if depth is not None:
        rows = rows[np.arange(len(rows)) - start[place[rows]] < depth[place[rows]]]
    rows = rows[(np.abs(table.box[rows]) < 1e12).all(axis=1)]
    box, frame = table.box[rows], dataset.images.frame[table.image[rows]]
    numbers = convention.from_boxes(box, np.where(frame > 0, frame, 1))
    score = table.score[rows] if isinstance(table, Predictions) else np.ones(len(rows))
    sampled = BoxTable(place[rows], table.class_[rows], box)
    given = BoxReading.of(convention)
    return Side(Subject.of(box_set), given, sampled, numbers, bounds[sampled.image], score)
