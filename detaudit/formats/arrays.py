"""Labels and runs from NumPy arrays, placed in the same way as those from files."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detaudit.boxes.conventions import Convention
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.tables import LabelKind, objects
from detaudit.exceptions import InputError
from detaudit.formats.filenames import relative_names
from detaudit.formats.linking.linker import Linker, Stated
from detaudit.formats.table import (
    Reading,
    SourceImage,
    Table,
    as_id,
    classes_from,
    encoded,
    frame_of,
    order_classes,
    plain,
)


def with_labels(
    dataset: Dataset,
    name: str,
    *,
    image: ArrayLike,
    class_: ArrayLike,
    box: ArrayLike,
    convention: Convention | str = Convention.XYWH,
    kind: ArrayLike = LabelKind.OBJECT,
    area: ArrayLike | None = None,
    attributes: Mapping[str, ArrayLike] | None = None,
    empty_images: Sequence[str | int] = (),
    frames: Mapping[Any, tuple[float, float]] | None = None,
) -> Dataset:
    """Append a label set. `image` and `class_` hold names or source ids, one per box or for all.

    `empty_images` were labelled and have no boxes. `frames` gives images' widths and heights.
    """
    table = _table(image, class_, box, None, convention, [*empty_images, *(frames or ())])
    sizes = {str(key): frame_of(*frame) for key, frame in (frames or {}).items()}
    for each in table.images:
        each.frame = sizes.get(str(each), (0, 0))
    kinds = _column("kind", kind, len(table))
    if not np.isin(kinds, list(LabelKind)).all():
        raise InputError("`kind` is not 0, 1 or 2", remedy="Use the values of `LabelKind`.")
    table.details["kind"] = kinds.astype(object)
    if area is not None:
        table.details["area"] = _column("area", area, len(table), float).astype(object)
    if attributes:
        columns = [_column(key, cells, len(table)).tolist() for key, cells in attributes.items()]
        rows = [
            plain(dict(zip(attributes, row, strict=True))) for row in zip(*columns, strict=True)
        ]
        table.details["attributes"] = objects([row or None for row in rows], len(table))
    linker = Linker(dataset)
    linker.add_labels(table, name, Stated(table.readings[0].convention))
    return linker.dataset()


def with_run(
    dataset: Dataset,
    name: str,
    *,
    image: ArrayLike,
    class_: ArrayLike,
    box: ArrayLike,
    score: ArrayLike | None = None,
    convention: Convention | str = Convention.XYWH,
) -> Dataset:
    """Append a run. `image` and `class_` hold names or source ids, one per box or for all."""
    table = _table(image, class_, box, score, convention)
    linker = Linker(dataset)
    linker.add_run(table, name, Stated(table.readings[0].convention))
    return linker.dataset()


def _table(
    image: ArrayLike,
    class_: ArrayLike,
    box: ArrayLike,
    score: ArrayLike | None,
    convention: Convention | str,
    other_images: Sequence[str | int] = (),
) -> Table:
    if convention not in list(Convention):
        remedy = f"Choose from {', '.join(Convention)}."
        raise InputError(f"There is no convention {convention!r}", remedy=remedy)
    numbers = _array("box", box, float)
    if numbers.size and (numbers.ndim > 2 or numbers.shape[-1:] != (4,)):
        raise InputError(f"`box` has shape {numbers.shape}", remedy="Give it as (n, 4).")
    numbers = numbers.reshape(-1, 4)
    count = len(numbers)
    references, places = encoded([*_column("image", image, count).tolist(), *other_images])
    images = [
        SourceImage(id=as_id(each))
        if isinstance(each, int | float | np.number)
        else SourceImage(tidy)
        for each, tidy in zip(references, relative_names(list(map(str, references))), strict=True)
    ]
    classes, codes = classes_from(_column("class_", class_, count).tolist())
    scores = None if score is None else _column("score", score, count, float).copy()
    table = Table(
        images, classes, places[:count], codes, [Reading(numbers, Convention(convention), scores)]
    )
    table.source = {"path": None, "format": "arrays"}
    order_classes(table)
    return table


def _array(title: str, values: ArrayLike, dtype: type | None = None) -> NDArray[Any]:
    try:
        return np.asarray(values, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{title}` is not a regular array: {error}") from error


def _column(title: str, values: ArrayLike, count: int, dtype: type | None = None) -> NDArray[Any]:
    column = _array(title, values, dtype)
    if column.ndim and column.shape != (count,):
        cause = f"`{title}` has shape {column.shape}, but there are {count:,} boxes"
        raise InputError(cause, remedy="Give one value for each box, or one for all.")
    return np.broadcast_to(column, (count,))
