"""Labels and predictions as parallel columns. Tables are never changed in place."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detaudit.boxes.arrays import Floats, Ints, Mask, Objects
from detaudit.boxes.conventions import areas

ANY_CLASS = -1
"""The class of an ignore region that applies to every class."""


class LabelKind(IntEnum):
    OBJECT = 0
    IGNORED = 1
    """An object that is neither required nor penalised, such as VOC's `difficult`."""
    REGION = 2
    """A crowd or ignore region: it absorbs any prediction that lies mostly inside it."""


@dataclass(frozen=True, eq=False)
class BoxTable:
    """`image` and `class_` are keys into a dataset's images and classes."""

    image: Ints
    class_: Ints
    box: Floats
    """(n, 4): x, y, w, h in pixels, as read. It may be inverted, empty or not finite."""

    def __post_init__(self) -> None:
        lengths = {name: len(column) for name, column in self.columns().items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"columns differ in length: {lengths}")

    def __len__(self) -> int:
        return len(self.image)

    def __getitem__(self, rows: Ints | Mask | slice | list[int]) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def equals(self, other: Self) -> bool:
        return all(map(np.array_equal, self.columns().values(), other.columns().values()))

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        parts = [table.columns() for table in tables]
        return cls(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


@dataclass(frozen=True, eq=False)
class Predictions(BoxTable):
    """A run never changes, so a prediction's key is its row."""

    score: Floats
    """Finite, on any scale. All 1 in a run saved without scores."""

    @classmethod
    def of(
        cls, *, image: ArrayLike, class_: ArrayLike, box: ArrayLike, score: ArrayLike = 1.0
    ) -> Self:
        """Build a table with the exact column types. A single value stands for every row."""
        boxes = _boxes(box)
        return cls(
            image=_column(image, len(boxes), np.int32),
            class_=_column(class_, len(boxes), np.int32),
            box=boxes,
            score=_column(score, len(boxes), np.float64),
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.of(image=[], class_=[], box=[])

    @cached_property
    def best_first(self) -> Ints:
        """Equal scores keep their order."""
        from detaudit.boxes.grouping import stable_order

        return stable_order(self.score, falling=True)


@dataclass(frozen=True, eq=False)
class Labels(BoxTable):
    """Within a label set, rows are in ascending `id`, which is the source's order."""

    id: Ints
    """The key within its label set. It survives edits; a row number does not."""
    area: Floats
    """The source's own figure (COCO gives the mask's), otherwise w·h."""
    kind: NDArray[np.uint8]
    accepted_from: Objects
    """The name of the run whose prediction gave this box, or None."""
    source_id: Objects
    """The source's id for the label, or None."""
    attributes: Objects
    """A dict of plain values to slice by (occluded, track), or None."""
    extra: Objects
    """A JSON-ready dict of whatever else the source said (polygons, unknown keys), or None."""

    @classmethod
    def of(
        cls,
        *,
        image: ArrayLike,
        class_: ArrayLike,
        box: ArrayLike,
        id: ArrayLike | None = None,
        area: ArrayLike | None = None,
        kind: ArrayLike = LabelKind.OBJECT,
        accepted_from: Sequence[str | None] | Objects | None = None,
        source_id: Sequence[int | str | None] | Objects | None = None,
        attributes: Sequence[dict[str, Any] | None] | Objects | None = None,
        extra: Sequence[dict[str, Any] | None] | Objects | None = None,
    ) -> Self:
        """Build a table with the exact column types. A single value stands for every row."""
        boxes = _boxes(box)
        count = len(boxes)
        return cls(
            image=_column(image, count, np.int32),
            class_=_column(class_, count, np.int32),
            box=boxes,
            id=_column(np.arange(count) if id is None else id, count, np.int64),
            area=_column(areas(boxes) if area is None else area, count, np.float64),
            kind=_column(kind, count, np.uint8),
            accepted_from=objects(accepted_from, count),
            source_id=objects(source_id, count),
            attributes=objects(attributes, count),
            extra=objects(extra, count),
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.of(image=[], class_=[], box=[])

    @property
    def is_object(self) -> Mask:
        mask: Mask = self.kind == LabelKind.OBJECT.value
        return mask

    def rows_of(self, ids: ArrayLike) -> Ints:
        """The row of each id, or -1 for an id that is not here."""
        wanted = np.asarray(ids)
        if not len(self):
            return np.full(wanted.shape, -1)
        rows = np.minimum(np.searchsorted(self.id, wanted), len(self) - 1)
        return np.where(self.id[rows] == wanted, rows, -1)


def objects(values: Sequence[Any] | Objects | None, count: int) -> Objects:
    """An object column; None gives `count` Nones."""
    if values is None:
        return np.full(count, None, dtype=object)
    return np.fromiter(values, dtype=object, count=len(values))


def _boxes(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float64).reshape(-1, 4)


def _column(values: ArrayLike, count: int, dtype: type[np.generic]) -> NDArray[Any]:
    column = np.asarray(values, dtype=dtype)
    return np.full(count, column) if column.ndim == 0 else np.ascontiguousarray(column)
