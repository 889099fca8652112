"""Pascal VOC results: a file per class, of image, score and corners."""

import re

from detaudit.boxes.conventions import Convention
from detaudit.formats.batch import Batch, Head
from detaudit.formats.filenames import base_name, without_suffix
from detaudit.formats.rows import Rows, is_number
from detaudit.formats.table import Reading, SourceImage, Table, classes_from, encoded

_PREFIX = re.compile(r"(?:comp\d.*?_)?det_(?:test|val|train|trainval)\d*_|comp\d+_")
_VOC_IMAGE = re.compile(r"0\d{4,}|\d{4}_\d{6}")


def recognises(head: Head) -> bool:
    is_named = _PREFIX.match(base_name(head.path)) is not None
    return head.mostly(
        lambda cells: (
            len(cells) == 6
            and all(map(is_number, cells[1:]))
            and (is_named or _VOC_IMAGE.fullmatch(cells[0]) is not None)
        )
    )


def read(batch: Batch) -> Table:
    rows = Rows.read(batch.contents())
    rows.require(rows.widths() == 6, "an image, a score and four corners")
    names, image = encoded(rows.column(0))
    stems = [without_suffix(base_name(path)) for path in rows.paths]
    classes, class_of_file = classes_from(_PREFIX.sub("", stem, count=1) for stem in stems)
    reading = Reading(rows.numbers(range(2, 6)), Convention.XYXY, rows.numbers([1])[:, 0])
    return Table(list(map(SourceImage, names)), classes, image, class_of_file[rows.file], [reading])
