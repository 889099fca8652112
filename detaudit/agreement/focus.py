"""The comparisons behind one of a study's numbers."""

from dataclasses import dataclass

import numpy as np

from detaudit.agreement.comparisons import Disagreement
from detaudit.agreement.pairwise import Pairwise
from detaudit.agreement.size_bands import size_bands
from detaudit.boxes.arrays import Ints, Mask


@dataclass(frozen=True)
class Focus:
    """Everything, unless narrowed. It goes by names, so it outlasts the study that it came from."""

    title: str = ""
    disagreement: Disagreement | None = None
    rater: str | None = None
    """Whose boxes are compared."""
    other: str | None = None
    """Whom they are compared with."""
    both_ways: bool = False
    """`rater` and `other` may also change places."""
    classes: tuple[str, ...] = ()
    """One class, or two that were confused."""
    size: str | None = None
    """The name of a size band."""

    def rows(self, pairwise: Pairwise) -> Mask:
        rows, panel = pairwise.comparisons, pairwise.panel

        def named(name: str | None, rater: Ints) -> Mask:
            fits: Mask = np.array([name in (None, each) for each in panel.names])[rater]
            return fits

        chosen = named(self.rater, rows.rater) & named(self.other, rows.other)
        if self.both_ways:
            chosen |= named(self.rater, rows.other) & named(self.other, rows.rater)
        if self.disagreement is not None:
            chosen &= pairwise.disagreement == self.disagreement.value
        if self.classes:
            listed = np.array([name in self.classes for name in panel.dataset.classes.name])
            chosen &= listed[rows.class_]
            if len(self.classes) > 1:
                chosen &= listed[panel.boxes.class_[pairwise.partner]]
        if self.size is not None:
            bands = size_bands(pairwise.size, panel.has_area, None)
            chosen &= bands.get(self.size, np.zeros(len(panel.boxes), bool))[rows.box]
        return chosen

    def shows(self, rater: str) -> bool:
        """A pair is shown alone."""
        return None in (self.rater, self.other) or rater in (self.rater, self.other)
