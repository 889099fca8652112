"""VisDrone: a file per image of left, top, width, height, score, class, truncation, occlusion."""

import numpy as np

from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import LabelKind
from detaudit.formats.batch import Batch, Head
from detaudit.formats.codecs.box_lines import per_image_table
from detaudit.formats.rows import Rows
from detaudit.formats.table import Reading, SourceClass, Table, attribute_column

_NAMES = (
    *("pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle", "awning-tricycle"),
    *("bus", "motor", "others"),
)
_REGION, _OTHERS = 0, len(_NAMES)


def recognises(head: Head) -> bool:
    return head.mostly_numbers(
        lambda row: (
            len(row) == 8
            and max(row[:4]) > 2
            and 0 <= row[4] <= 1
            and row[5] in range(_OTHERS + 1)
            and all(-1 <= value <= 2 for value in row[6:])
        )
    )


def read(batch: Batch) -> Table:
    rows = Rows.read(batch.contents())
    rows.require(rows.widths() == 8, "8 values")
    category = rows.whole_numbers(5, "class")
    for row in np.flatnonzero((category < 0) | (category > _OTHERS))[:1]:
        raise rows.fault(row, f"VisDrone has no class {category[row]}")
    score, truncated, occluded = rows.numbers([4, 6, 7]).T
    reading = Reading(rows.numbers(range(4)), Convention.XYWH, score if batch.as_run else None)
    classes = [SourceClass(name, id) for id, name in enumerate(_NAMES, 1)]
    table = per_image_table(batch, rows, classes, category - 1, [reading])  # 0 becomes ANY_CLASS
    if not batch.as_run:
        cases = [category == _REGION, (score == 0) | (category == _OTHERS)]
        kind = np.select(cases, [LabelKind.REGION, LabelKind.IGNORED], 0)
        table.details["kind"] = kind.astype(object)
        table.details["attributes"] = attribute_column(truncated=truncated, occluded=occluded)
    return table
