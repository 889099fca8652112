"""KITTI: a text file per image, with the 2D box in the fifth to eighth of 15 or 16 values."""

from itertools import compress

import numpy as np

from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import ANY_CLASS, LabelKind
from detaudit.formats.batch import Batch, Head
from detaudit.formats.codecs.box_lines import per_image_table
from detaudit.formats.rows import Rows, is_number
from detaudit.formats.table import Reading, Table, attribute_column, classes_from


def recognises(head: Head) -> bool:
    return head.mostly(
        lambda cells: (
            len(cells) in (15, 16) and not is_number(cells[0]) and all(map(is_number, cells[1:]))
        )
    )


def read(batch: Batch) -> Table:
    rows = Rows.read(batch.contents())
    is_scored = batch.as_run and bool((rows.widths() == 16).any())
    rows.require(
        np.isin(rows.widths(), (16,) if is_scored else (15, 16)), f"{15 + is_scored} values"
    )
    names = rows.column(0)
    is_region = np.array([name.lower() == "dontcare" for name in names], dtype=bool)
    class_ = np.full(len(rows), ANY_CLASS, np.int32)
    classes, class_[~is_region] = classes_from(compress(names, ~is_region))
    score = rows.numbers([15])[:, 0] if is_scored else None
    reading = Reading(rows.numbers(range(4, 8)), Convention.XYXY, score)
    table = per_image_table(batch, rows, classes, class_, [reading])
    if not batch.as_run:
        truncated, occluded = rows.numbers([1, 2]).T
        table.details["kind"] = np.where(is_region, LabelKind.REGION, 0).astype(object)
        table.details["attributes"] = attribute_column(truncated=truncated, occluded=occluded)
    return table
