"""Which boxes the review queue holds, and in what order."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import msgspec

from detaudit.evaluation.cause_names import Cause
from detaudit.review.picks import Pick

UNJUDGED = "unjudged"


class Show(StrEnum):
    ERRORS = "errors"
    MISSES = "misses"
    FALSE_ALARMS = "false alarms"
    HITS = "hits"
    LABELS = "labels"


class Order(StrEnum):
    """The plainest errors come first: high scores, large boxes, high overlaps."""

    SCORE = "score"
    SIZE = "size"
    OVERLAP = "overlap"
    IMAGE = "image"
    RANDOM = "random"


@dataclass(frozen=True)
class Query:
    show: Show = Show.ERRORS
    cause: Cause | None = None
    class_: int | None = None
    slice: str = ""
    """By size or attribute, within the top bar's slice."""
    verdict: str | None = None
    """A `Decision`, or `UNJUDGED`."""
    order: Order = Order.IMAGE
    reverse: bool = False
    pick: Pick | None = None
    """Takes the place of `show`."""

    def as_document(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pick"}

    @classmethod
    def from_document(cls, kept: Any) -> "Query":
        try:
            return msgspec.convert(kept, cls)
        except msgspec.ValidationError:
            return cls()
