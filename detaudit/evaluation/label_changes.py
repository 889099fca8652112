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
        gone = ~np.isin(old.id, new.id, assume_unique=True)
        came = ~np.isin(new.id, old.id, assume_unique=True)
        kept_old, kept_new = np.flatnonzero(~gone), np.flatnonzero(~came)  # ids rise in both
        in_place = not gone.any() and not came[: len(old)].any()
        for name in ("image", "class_", "kind", "area", "box"):
            was, now = getattr(old, name), getattr(new, name)
            if was is not now:
                differs = (
                    was != now[: len(was)]
                    if in_place
                    else was.take(kept_old, 0) != now.take(kept_new, 0)
                )
                rows = np.flatnonzero(differs) // (4 if name == "box" else 1)
                gone[kept_old[rows]] = came[kept_new[rows]] = True

        new_row = None
        if not in_place:
            new_row = np.full(len(old) + 1, -1, np.int32)
            new_row[kept_old] = kept_new
        return cls(
            np.union1d(old.image[gone], new.image[came]),
            np.union1d(old.class_[gone], new.class_[came]),
            new_row,
        )

    def carry_over(self, assignment: Assignment) -> Assignment:
        """A copy that refers to the new rows."""
        hit, matched, partner = assignment
        partner = partner.copy() if self.new_row is None else self.new_row.take(partner)
        return Assignment(hit.copy(), matched.copy(), partner)
