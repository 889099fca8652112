"""What differs between two versions of a label set, so that only that is matched again."""

from dataclasses import dataclass

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.tables import Labels
from detaudit.evaluation.matcher import Assignment


@dataclass(frozen=True, eq=False)
class LabelChanges:
    images: Ints
    classes: Ints
    new_row: Ints | None
    """Each old label's row now, then a final -1 so that -1 stays -1. None if no row has moved."""

    @classmethod
    def between(cls, old: Labels, new: Labels) -> "LabelChanges":
        # Two sorted columns of ids agree outside the span of the edit, which is quick to find.
        shorter = min(len(old), len(new))
        head = _agreeing(old.id[:shorter], new.id[:shorter])
        tail = _agreeing(old.id[head:][::-1][: shorter - head], new.id[::-1][: shorter - head])
        old_stop, new_stop = len(old) - tail, len(new) - tail
        moved = np.full(len(old) + 1, -1, np.int32)
        moved[:head], moved[old_stop:-1] = np.arange(head), np.arange(new_stop, len(new))
        moved[head:old_stop] = new.rows_of(old.id[head:old_stop])

        kept = np.flatnonzero(moved >= 0)
        now = moved[kept]
        same = np.ones(len(kept), bool)
        for name in ("image", "class_", "kind", "area", "box"):
            differs = getattr(old, name).take(kept, 0) != getattr(new, name).take(now, 0)
            same[np.nonzero(differs)[0]] = False
        before, after = np.ones(len(old), bool), np.ones(len(new), bool)
        before[kept[same]] = after[now[same]] = False
        return cls(
            np.union1d(old.image[before], new.image[after]),
            np.union1d(old.class_[before], new.class_[after]),
            None if head == len(old) else moved,
        )

    def carry_over(self, assignment: Assignment) -> Assignment:
        """A copy that refers to the new rows."""
        hit, matched, partner = assignment
        partner = partner.copy() if self.new_row is None else self.new_row.take(partner)
        return Assignment(hit.copy(), matched.copy(), partner)


def _agreeing(first: Ints, second: Ints) -> int:
    differs = first != second
    return int(differs.argmax()) if differs.any() else len(first)
