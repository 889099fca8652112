"""Building a table box by box, for the formats that are nested documents."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from detaudit.boxes.conventions import Convention
from detaudit.boxes.tables import ANY_CLASS, LabelKind, objects
from detaudit.formats.documents import Json, number
from detaudit.formats.ignore_fields import take_kind
from detaudit.formats.table import (
    DETAILS,
    Id,
    Reading,
    Remarks,
    SourceClass,
    SourceImage,
    Table,
    coder,
    order_classes,
    plain,
    scores,
    tidy_name,
)


class Traits(NamedTuple):
    """What a box's free fields say."""

    score: float | None
    kind: LabelKind
    is_any_class: bool
    attributes: Json | None

    @classmethod
    def of(cls, fields: Json) -> "Traits":
        """Fields become attributes, except for `score` and those that give the kind."""
        score = fields.pop("score", None)
        kind = take_kind(fields)
        return cls(None if score in (None, "") else number(score), *kind, plain(fields) or None)


class Collector:
    def __init__(self) -> None:
        self.images: list[SourceImage] = []
        self.remarks = Remarks()
        self.boxed: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        """Shapes by their name: those read as their enclosing box, and those with no area."""
        self._classes: dict[str | None, int] = coder()
        self._rows: list[tuple[Any, ...]] = []

    def image(self, image: SourceImage) -> int:
        self.images.append(image)
        return len(self.images) - 1

    def class_(self, name: object) -> int:
        if isinstance(name, str) and name in self._classes:  # tidy already, as nearly all are
            return self._classes[name]
        return self._classes[tidy_name(name)]

    def add(
        self,
        image: int,
        class_name: object,
        numbers: Sequence[float],
        fields: Json | Traits,
        *,
        id: Id | None = None,
        extra: Json | None = None,
        annotator: str | None = None,
    ) -> None:
        a, b, c, d = numbers
        traits = fields if isinstance(fields, Traits) else Traits.of(fields)
        score, kind, is_any_class, attributes = traits
        class_ = ANY_CLASS if is_any_class else self.class_(class_name)
        self._rows.append(
            (
                image,
                class_,
                (a, b, c, d),
                score,
                kind,
                None,
                id,
                attributes,
                extra or None,
                annotator,
            )
        )

    def table(self, convention: Convention, *, ordered_classes: bool = False) -> Table:
        """Classes come out in alphabetical order, unless the source gave them an order."""
        columns = list(zip(*self._rows, strict=True)) or [()] * (4 + len(DETAILS))
        image, class_, numbers, score, *details = columns
        if self.boxed:
            self.remarks.notes.append(f"Read as their enclosing boxes: {_tally(self.boxed)}.")
        problem = "Shapes that enclose no area were left out"
        tally = [_tally(self.skipped)] if self.skipped else []
        self.remarks.find("skipped_shapes", "warning", problem, tally, self.skipped.total())
        table = Table(
            self.images,
            [SourceClass(name) for name in self._classes],
            np.array(image, dtype=np.int32),
            np.array(class_, dtype=np.int32),
            [Reading(np.array(numbers, dtype=float).reshape(-1, 4), convention, scores(score))],
            {
                name: objects(cells, len(cells))
                for name, cells in zip(DETAILS, details, strict=True)
            },
            self.remarks,
        )
        if not ordered_classes:
            order_classes(table)
        return table


def _tally(shapes: Counter[str]) -> str:
    return ", ".join(f"{name} ({total:,})" for name, total in shapes.most_common())
