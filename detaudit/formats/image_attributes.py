"""Image attributes from a CSV, from folder names and from a pattern of file names."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from detaudit.exceptions import InputError
from detaudit.formats.delimited import Sheet, typed_column
from detaudit.formats.filenames import NameIndex, parent, without_picture_suffix
from detaudit.formats.files import open_source
from detaudit.formats.rows import is_number
from detaudit.formats.sources import Sources
from detaudit.formats.table import Remarks, SourceImage
from detaudit.wording import listed

_KAIST_FRAME = re.compile(r"(set\d+[/_]V\d+)[/_](?:visible/|lwir/)?I(\d{1,9})")
_FIELD = re.compile(r"\{(\w+)\}|(\*)")
_MOST_FIELDS = 6  # in one folder or file name: more could make matching take very long


def add_attributes(images: Sequence[SourceImage], sources: Sources, remarks: Remarks) -> None:
    """What the user gives overrides what the formats said."""
    folders = [parent(str(image)) for image in images]
    has_folders = len(set(folders)) > 1
    for image, folder in zip(images, folders, strict=True) if has_folders else ():
        if match := _KAIST_FRAME.search(str(image)):
            image.attributes = {"clip": match[1], "frame": int(match[2])} | image.attributes
        elif folder and folder not in image.attributes.values():
            image.attributes.setdefault("folder", folder)
    if sources.name_pattern:
        _from_pattern(images, sources.name_pattern, remarks)
    if sources.meta:
        _from_csv(images, sources.meta, remarks)


def _from_pattern(images: Sequence[SourceImage], pattern: str, remarks: Remarks) -> None:
    expression = _expression(pattern)
    matches = []
    for image in images:
        # The pattern may name folders above the ones that are part of the image's name.
        paths = (str(image), str(image.picture or "").replace("\\", "/"))
        found = (expression.search(without_picture_suffix(path)) for path in paths)
        matches.append(next(filter(None, found), None))
    if images and not any(matches):
        cause = f"The pattern {pattern!r} fits no image name, such as {images[0]}"
        raise InputError(cause, remedy="Write it like {weather}/{clip}_{frame}.")
    for name in expression.groupindex:
        cells = typed_column([match[name] if match else "" for match in matches], name)
        for image, cell in zip(images, cells, strict=True):
            image.attributes |= {} if cell is None else {name: cell}
    unfit = [image for image, match in zip(images, matches, strict=True) if not match]
    remarks.find("unmatched_pattern", "warning", "Images that the name pattern does not fit", unfit)


def _expression(pattern: str) -> re.Pattern[str]:
    """`{name}` and `*` stand for any text within one folder or file name."""
    pattern = without_picture_suffix(pattern.replace("\\", "/"))
    names = [name for name, _ in _FIELD.findall(pattern) if name]
    is_simple = all(len(_FIELD.findall(part)) <= _MOST_FIELDS for part in pattern.split("/"))
    if not (names and is_simple and len(set(filter(str.isidentifier, names))) == len(names)):
        cause = f"The pattern {pattern!r} needs 1 to {_MOST_FIELDS} different {{names}} in a part"
        raise InputError(cause, remedy="Write it like {weather}/{clip}_{frame}.")
    expression, done = "(?:^|/)", 0
    for field in _FIELD.finditer(pattern):
        expression += re.escape(pattern[done : field.start()])
        text = r"\d+" if field[1] == "frame" else "[^/]+?"
        expression += f"(?P<{field[1]}>{text})" if field[1] else "[^/]*?"
        done = field.end()
    return re.compile(expression + re.escape(pattern[done:]) + "$")


def _from_csv(images: Sequence[SourceImage], source: Path, remarks: Remarks) -> None:
    files, path = open_source(source)
    sheet = Sheet.parse(files.text(path), path, has_header=True)
    titles = [title.lower() for title in sheet.header]
    key = titles.index("image") if "image" in titles else 0
    index = NameIndex([str(image) for image in images])
    names = sheet.column(key)
    places = [index.find(name) for name in names]
    if places.count(-1) == len(places):
        by_id = {str(image.id): place for place, image in enumerate(images)}
        places = [by_id.get(name, -1) for name in names]
    if places.count(-1) == len(places):
        cause = f"Its column {sheet.header[key]!r} names none of the images ({listed(images, 3)})"
        raise InputError(cause, file=path, remedy="Put the images' names in a column `image`.")
    first_row: dict[int, int] = {}
    for row, place in enumerate(places):
        if place >= 0 and sheet.rows[first_row.setdefault(place, row)] != sheet.rows[row]:
            raise sheet.fault(row, f"{images[place]} has two different rows", "Keep one of them.")
    matched = sheet[np.array(list(first_row.values()))]
    for column, title in enumerate(sheet.header):
        name = title.lower() if title.lower() in ("clip", "frame", "split") else title
        if column != key and name:
            cells = typed_column(matched.column(column), name)
            for place, cell in zip(first_row, cells, strict=True):
                images[place].attributes |= {} if cell is None else {name: cell}
            if matched.is_numeric(column):
                odd = [cell for cell in cells if isinstance(cell, str) and not is_number(cell)]
                problem = (
                    f"The attribute {name} is text, as some of its values are not plain numbers"
                )
                remarks.find("mixed_attribute", "warning", problem, list(map(repr, odd)))
    unknown = [name for name, place in zip(names, places, strict=True) if place < 0]
    remarks.find("unmatched_attributes", "info", "Attribute rows that name no image", unknown)
    missing = [image for place, image in enumerate(images) if place not in first_row]
    remarks.find("missing_attributes", "warning", "Images without a row of attributes", missing)
