"""A text file per image whose lines hold a class, perhaps a score, and four numbers."""

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import LabelKind, objects
from detaudit.formats.batch import Batch, Head
from detaudit.formats.filenames import suffix
from detaudit.formats.rows import Rows, is_number
from detaudit.formats.table import (
    Reading,
    SourceClass,
    SourceImage,
    Table,
    classes_from,
    order_classes,
)

_LAYOUTS = (Convention.XYXY, Convention.XYWH, Convention.CXCYWH)


def recognises(head: Head) -> bool:
    return head.mostly(
        lambda cells: len(tidy := _tidy(cells)[0]) in (5, 6) and sum(map(is_number, tidy[1:])) >= 3
    )


def read(batch: Batch) -> Table:
    rows = Rows.read(batch.contents())
    tidied = [_tidy(cells) for cells in rows.cells]
    rows.cells = [cells for cells, _ in tidied]
    widths = rows.widths()
    width = 6 if 2 * (widths == 6).sum() > len(rows) else 5
    rows.require(widths == width, f"{width} values, as on the other lines")
    values = rows.numbers(range(1, width))
    classes, class_ = classes_from(rows.column(0))
    readings = open_layouts(values) if width == 5 else scored_layouts(values)
    table = per_image_table(batch, rows, classes, class_, readings)
    kinds = [LabelKind.IGNORED if is_difficult else None for _, is_difficult in tidied]
    table.details["kind"] = objects(kinds, len(rows))
    table.omits_empty_images = True
    return table


def _tidy(cells: list[str]) -> tuple[list[str], bool]:
    """The cells with the class first and in one piece, and whether `difficult` followed them."""
    is_difficult = cells[-1] == "difficult"
    cells = cells[:-1] if is_difficult else cells
    if len(cells) < 5 or (is_number(cells[1]) and is_number(cells[-1])):
        return cells, is_difficult
    words = [cell for cell in cells if not is_number(cell)]
    if words not in (cells[: len(words)], cells[-len(words) :]) or len(cells) - len(words) < 4:
        return cells, is_difficult
    return [" ".join(words), *filter(is_number, cells)], is_difficult


def are_fractions(numbers: Floats) -> bool:
    finite = numbers[np.isfinite(numbers)]
    return len(finite) > 0 and bool((np.abs(finite) <= 2).mean() > 0.9)


def in_units(layout: Convention, numbers: Floats) -> Convention:
    """The layout in pixels or normalised, whichever the values are."""
    return Convention(f"{layout}-norm") if are_fractions(numbers) else layout


def open_layouts(
    numbers: Floats, score: Floats | None = None, score_column: int | None = None
) -> list[Reading]:
    """Every reading of four unnamed numbers. Fractions are usually a centre and a size."""
    conventions = [in_units(layout, numbers) for layout in _LAYOUTS]
    return [
        Reading(numbers, convention, score, score_column, convention is Convention.CXCYWH_NORM)
        for convention in conventions
    ]


def scored_layouts(values: Floats, columns: tuple[int, int] = (2, 6)) -> list[Reading]:
    """Every reading of five unnamed numbers. Among pixels, a column of fractions is the score."""
    second, last = are_fractions(values[:, 0]), are_fractions(values[:, 4])
    as_second = open_layouts(values[:, 1:], values[:, 0], columns[0]) if second or not last else []
    as_last = open_layouts(values[:, :4], values[:, 4], columns[1]) if last or not second else []
    return as_second + as_last


def per_image_table(
    batch: Batch, rows: Rows, classes: list[SourceClass], class_: Ints, readings: list[Reading]
) -> Table:
    """A table with an image for each file, and for each listed picture that has none."""
    images = []
    for path in {**dict.fromkeys(rows.paths), **batch.listed}:
        picture = batch.listed.get(path)
        ending = picture[len(picture) - len(suffix(picture)) :] if picture else ""
        name, frame = batch.described.get(path) or (batch.image_name(path) + ending, (0, 0))
        images.append(SourceImage(name, frame=frame, picture_path=picture))
    table = Table(images, classes, rows.file, class_, readings)
    if not any(each.name and each.id is not None for each in classes):
        order_classes(table)
    return table
