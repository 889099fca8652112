"""How a label's kind travels in formats that have only free fields for it."""

from detaudit.boxes.tables import ANY_CLASS, LabelKind
from detaudit.formats.documents import Json

REGION_NAME = "ignore region"
"""The class that is written for a region which has none."""
_YES = ("1", "1.0", "true", "yes")


def kind_fields(kind: int, class_: int) -> Json:
    if kind == LabelKind.OBJECT:
        return {}
    region = "any class" if class_ == ANY_CLASS else "own class"
    return {"difficult": True} | ({"region": region} if kind == LabelKind.REGION else {})


def take_kind(fields: Json) -> tuple[LabelKind, bool]:
    """Remove the fields that give the kind. Also says whether it applies to any class."""
    flags = [is_yes(fields.pop(name, None)) for name in ("difficult", "ignore")]
    if fields.get("region") in ("any class", "own class"):
        return LabelKind.REGION, fields.pop("region") == "any class"
    return LabelKind.IGNORED if any(flags) else LabelKind.OBJECT, False


def is_yes(value: object) -> bool:
    return str(value).lower() in _YES
