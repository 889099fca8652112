"""KAIST's result text: the image's number from 1, left, top, width, height and the score."""

from detaudit.boxes.conventions import Convention
from detaudit.formats.batch import Batch, Head
from detaudit.formats.rows import Rows
from detaudit.formats.table import Reading, SourceImage, Table, classes_from, encoded


def recognises(head: Head) -> bool:
    fits = head.mostly_numbers(lambda row: len(row) == 6 and row[0].is_integer() and row[0] >= 0)
    is_delimited = any(separator in head.text for separator in ",;\t")
    if not (fits and is_delimited and any(row[1] > 2 for row in head.numbers if row[1:])):
        return False
    numbers = [row[0] for row in head.numbers]
    # In a folder it could be one image's boxes, with a class first; a run's file is far longer.
    return numbers == sorted(numbers) and (head.alone or (head.is_cut and len(set(numbers)) > 2))


def read(batch: Batch) -> Table:
    rows = Rows.read(batch.contents())
    rows.require(rows.widths() == 6, "6 values")
    numbers, image = encoded(rows.whole_numbers(0, "image number").tolist())
    classes, class_ = classes_from([None] * len(rows))
    reading = Reading(rows.numbers(range(1, 5)), Convention.XYWH, rows.numbers([5])[:, 0])
    images = [SourceImage(id=number) for number in numbers]
    return Table(
        images, classes, image, class_, [reading], counts_images_from=int(0 not in numbers)
    )
