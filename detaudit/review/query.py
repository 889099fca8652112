"""Which boxes the review queue holds, and in what order."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

from detaudit.editing.snapshot import Decision
from detaudit.evaluation.cause_names import Cause
from detaudit.review.picks import Pick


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
    verdict: Decision | Literal["none"] | None = None
    order: Order = Order.IMAGE
    reverse: bool = False
    pick: Pick | None = None
    """Takes the place of `show`."""

    def as_document(self) -> dict[str, Any]:
        """The choices that are worth keeping for another day."""
        return {
            name: getattr(self, name) for name in ("show", "slice", "verdict", "order", "reverse")
        }

    @classmethod
    def from_document(cls, kept: Any) -> "Query":
        try:
            verdict = (
                kept["verdict"] if kept["verdict"] in (None, "none") else Decision(kept["verdict"])
            )
            show, order = Show(kept["show"]), Order(kept["order"])
            return cls(
                show,
                slice=str(kept["slice"]),
                verdict=verdict,
                order=order,
                reverse=bool(kept["reverse"]),
            )
        except (KeyError, TypeError, ValueError):
            return cls()
