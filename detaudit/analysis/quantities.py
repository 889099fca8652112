"""Everything that a slice can name, as columns over images, labels and predictions."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from detaudit.analysis.categories import Categories
from detaudit.analysis.expressions import number_in
from detaudit.analysis.memo import kept
from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import areas, centres, sizes
from detaudit.boxes.dataset import Dataset, Images, LabelSet
from detaudit.boxes.overlap import find_overlaps
from detaudit.boxes.tables import BoxTable, Labels
from detaudit.progress import Progress, silent

Column = Floats | Categories
BoxMeasure = Callable[[BoxTable, Images], Floats]
"""One number for each box of a table, be it labels or predictions."""


class Scope(Enum):
    IMAGE = auto()
    CLASS = auto()
    BOX = auto()
    """Labels and predictions each have their own value."""
    LABEL = auto()
    """Predictions have no value."""


class Quantity(NamedTuple):
    scope: Scope
    column: Callable[[BoxTable], Column]
    """Given a table: a value per box or, for the scopes IMAGE and CLASS, per image or class."""


def _frame_of(table: BoxTable, images: Images) -> Floats:
    return np.where(images.frame > 0, images.frame, np.nan).take(table.image, axis=0)


def _distance_to_edge(table: BoxTable, images: Images) -> Floats:
    near, far = table.box[:, :2], _frame_of(table, images) - table.box[:, :2] - table.box[:, 2:]
    distance: Floats = np.minimum(near, far).min(axis=1)
    return distance


def _effective_size(network_input: float, table: BoxTable, images: Images) -> Floats:
    size: Floats = sizes(table.box) * network_input / _frame_of(table, images).max(axis=1)
    return size


_BOX_MEASURES: dict[str, BoxMeasure] = {
    "size": lambda table, _: sizes(table.box),
    "width": lambda table, _: table.box[:, 2].copy(),
    "height": lambda table, _: table.box[:, 3].copy(),
    "area": lambda table, _: areas(table.box),
    "aspect": lambda table, _: table.box[:, 2] / table.box[:, 3],
    "x": lambda table, images: centres(table.box)[:, 0] / _frame_of(table, images)[:, 0],
    "y": lambda table, images: centres(table.box)[:, 1] / _frame_of(table, images)[:, 1],
    "edge": _distance_to_edge,
}
_RESERVED = ("class", "size", "width", "height", "area")
"""An attribute takes the place of any other built-in quantity of the same name."""
_PICTURE_MEASURES = ("brightness", "blur")
_MEASURING = Lock()


@dataclass(frozen=True, eq=False)
class Quantities:
    dataset: Dataset
    label_set: LabelSet
    extra: Mapping[str, BoxMeasure] = field(default_factory=dict)
    progress: Progress = silent

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    @cached_property
    def attributes(self) -> dict[str, Quantity]:
        """Those of images and labels. `image.` or `label.` comes before a name that is taken."""
        images, labels = self.dataset.images, self.label_set.labels
        named: dict[str, Quantity] = {}
        for name in images.attributes:
            key = f"image.{name}" if name in _RESERVED else name
            named[key] = Quantity(Scope.IMAGE, partial(self._image_attribute, name))
        for name in label_attribute_names(labels):
            key = f"label.{name}" if name in _RESERVED or name in named else name
            named[key] = Quantity(Scope.LABEL, partial(self._label_attribute, name))
        return named

    def find(self, name: str) -> Quantity | None:
        known = self._by_name
        for spelling in (name, *(other for other in known if other.casefold() == name.casefold())):
            if spelling in known:
                return known[spelling]
        base, _, setting = name.lower().partition("@")
        number = number_in(setting)
        if base == "size" and number is not None and number > 0:
            return self._measured(name, partial(_effective_size, number))
        if base == "random" and number is not None:
            return self._per_image(name, partial(_random_draws, number))
        return None

    def column(self, quantity: Quantity) -> Column:
        """Its values for the labels, images or classes."""
        return quantity.column(self.label_set.labels)

    @cached_property
    def _by_name(self) -> dict[str, Quantity]:
        labels, images, classes = self.label_set.labels, self.dataset.images, self.dataset.classes
        names = Categories(classes.name, classes.merged_into)
        return {
            "class": Quantity(Scope.CLASS, lambda _: names),
            **{name: self._measured(name, measure) for name, measure in _BOX_MEASURES.items()},
            "overlap": Quantity(
                Scope.LABEL, lambda _: kept(labels, "overlap", lambda: highest_overlap(labels))
            ),
            "crowding": Quantity(
                Scope.IMAGE,
                lambda _: np.bincount(labels.image, labels.is_object, len(images)).astype(float),
            ),
            **{
                name: Quantity(Scope.IMAGE, partial(self._picture_measure, index))
                for index, name in enumerate(_PICTURE_MEASURES)
            },
            "image": self._per_image("image", lambda images: Categories.of(images.path)),
            "folder": self._per_image("folder", _folders),
            "random": self._per_image("random", partial(_random_draws, 0.0)),
            **{
                name: Quantity(Scope.BOX, partial(self._measure, measure))
                for name, measure in self.extra.items()
            },
            **self.attributes,
        }

    def _measure(self, measure: BoxMeasure, table: BoxTable) -> Floats:
        with np.errstate(all="ignore"):  # boxes may be empty or not finite
            return measure(table, self.dataset.images)

    def _measured(self, name: str, measure: BoxMeasure) -> Quantity:
        def column(table: BoxTable) -> Column:
            return kept(table, (name, self.dataset.images), lambda: self._measure(measure, table))

        return Quantity(Scope.BOX, column)

    def _per_image(self, name: str, compute: Callable[[Images], Column]) -> Quantity:
        images = self.dataset.images
        return Quantity(Scope.IMAGE, lambda _: kept(images, name, lambda: compute(images)))

    def _image_attribute(self, name: str, _: BoxTable) -> Column:
        return image_attribute(self.dataset.images, name)

    def _label_attribute(self, name: str, _: BoxTable) -> Column:
        return label_attribute(self.label_set.labels, name)

    def _picture_measure(self, index: int, _: BoxTable) -> Column:
        from detaudit.analysis.picture_measures import measure_pictures

        images = self.dataset.images
        with _MEASURING:  # several views may ask at once, and the pictures are slow to read
            measures = kept(images, "pictures", lambda: measure_pictures(images, self.progress))
        return measures[:, index]


def image_attribute(images: Images, name: str) -> Categories:
    return kept(images, ("attribute", name), lambda: Categories.of(images.attributes[name]))


def label_attribute(labels: Labels, name: str) -> Categories:
    cells = (row.get(name) if row else None for row in labels.attributes)
    return kept(labels, ("attribute", name), lambda: Categories.of(cells))


def highest_overlap(labels: Labels) -> Floats:
    """Each object's highest IoU with another labelled object."""
    rows = np.flatnonzero(labels.is_object)
    pairs = find_overlaps(labels, labels, rows=rows, other_rows=rows)
    overlap = np.zeros(len(labels))
    overlap[pairs.rows] = pairs.iou[pairs.start[:-1]]
    return overlap


def label_attribute_names(labels: Labels) -> list[str]:
    rows = filter(None, labels.attributes)
    return kept(labels, "attributes", lambda: sorted(set().union(*rows)))


def _folders(images: Images) -> Categories:
    return Categories.of(path.rpartition("/")[0] for path in images.path)


def _random_draws(seed: float, images: Images) -> Floats:
    """From each path alone, so that an image keeps its draw when others are added."""
    digests = (
        hashlib.blake2b(f"{seed} {path}".encode(errors="replace"), digest_size=4).digest()
        for path in images.path
    )
    return np.frombuffer(b"".join(digests), "<u4").astype(np.float64) / 2.0**32
