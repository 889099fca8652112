"""Kaggle's submissions, which pack an image's predictions into one cell."""

from detaudit.exceptions import InputError
from detaudit.formats.columns import Roles
from detaudit.formats.delimited import Sheet
from detaudit.formats.rows import is_number

_NO_FINDING = ["0", "0", "1", "1"]  # a one-pixel box that stands for none


def unpacked(sheet: Sheet, roles: Roles) -> tuple[Sheet, Roles]:
    """The same table with a row per prediction: image, class, score and box."""
    cells = [cell.split() for cell in sheet.column(roles["predictions"])]
    size = next((size for size in (6, 5) if all(_fits(values, size) for values in cells)), None)
    if size is None:
        cause = "Its predictions are not groups of a class if any, a score and four numbers"
        raise InputError(cause, file=sheet.path, remedy="Write a row for each prediction instead.")
    images = sheet.column(roles.get("image", roles.get("image_id", 0)))
    rows, lines = [], []
    for image, values, line in zip(images, cells, sheet.lines, strict=True):
        groups = [values[start : start + size] for start in range(0, len(values), size)]
        found = [
            [image, group[0] if size == 6 else "", group[-5], " ".join(group[-4:])]
            for group in groups
            if group[-4:] != _NO_FINDING
        ] or [[image, "", "", ""]]
        rows += found
        lines += [line] * len(found)
    header = ["image" if "image" in roles else "image_id", "class", "score", "box"]
    return Sheet(sheet.path, header, rows, lines), {role: at for at, role in enumerate(header)}


def _fits(values: list[str], size: int) -> bool:
    scores = values[size - 5 :: size]
    return len(values) % size == 0 and all(
        is_number(each) and 0 <= float(each) <= 1 for each in scores
    )
