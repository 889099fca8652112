"""Writing a CSV: TensorFlow's eight columns, then whatever else the labels have."""

from functools import cache
from pathlib import Path

from detaudit.boxes.conventions import Convention
from detaudit.formats.codecs.box_sheet import IMAGE_PREFIX, LABEL_PREFIX
from detaudit.formats.columns import roles_of
from detaudit.formats.documents import Json
from detaudit.formats.outgoing import Outgoing, whole_if_so
from detaudit.formats.spreadsheet import write_csv

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FIRST = ("filename", "width", "height", "class", *_CORNERS)


def write(outgoing: Outgoing, path: Path) -> None:
    """An image without labels has a row with an empty box."""
    labels = outgoing.label_set.labels
    rows: list[Json] = []
    for image in outgoing.images(Convention.XYXY):
        own: Json = {
            "filename": image.path,
            "width": image.width or None,
            "height": image.height or None,
        }
        own["image_id"] = outgoing.dataset.images.source_id[image.key]
        attributes = outgoing.image_attributes(image.key)
        own |= {IMAGE_PREFIX + name: value for name, value in attributes.items()}
        rows += [] if image.labels else [own]
        for label in image.labels:
            row = own | dict(zip(_CORNERS, map(whole_if_so, label.numbers), strict=True))
            row |= {"class": label.class_name, "class_id": outgoing.class_ids.get(label.class_)}
            row["annotation_id"] = labels.source_id[label.row]
            row["area"] = labels.area[label.row] if outgoing.own_areas else None
            rows.append(row | {_title(name): value for name, value in label.fields.items()})
    filled = (title for row in rows for title, cell in row.items() if cell is not None)
    header = list(dict.fromkeys([*_FIRST, *filled]))
    write_csv(path, header, ([row.get(title) for title in header] for row in rows))


@cache
def _title(attribute: str) -> str:
    """An attribute such as `height` must not be taken for one of the table's own columns."""
    is_taken = attribute != "score" and roles_of([attribute])
    return LABEL_PREFIX + attribute if is_taken else attribute
