"""How each rater differs from the others, and from labels that are trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detaudit.agreement.comparisons import Comparisons, Disagreement
from detaudit.agreement.pairwise import Pairwise
from detaudit.agreement.panel import Panel
from detaudit.agreement.ratios import share
from detaudit.boxes.arrays import Ints
from detaudit.boxes.conventions import centres
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.grouping import group_by
from detaudit.evaluation.result import rates_of
from detaudit.wording import figure, percent

_NOTABLE_PIXELS, _NOTABLE_SHARE = 0.75, 0.05


@dataclass(frozen=True)
class GoldScore:
    images: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Habits:
    """Against the other annotators of the same images. Lengths are medians, in pixels."""

    name: str
    images: int
    boxes: int
    f1: float | None
    missed: float | None
    """The share of the others' boxes where this rater has none."""
    added: float | None
    """The share of this rater's boxes where another has none."""
    other_class: float | None
    wider: float | None
    taller: float | None
    right: float | None
    down: float | None
    gold: GoldScore | None

    @property
    def remark(self) -> str:
        """What stands out, in words; empty if nothing does."""
        remarks = [
            f"{figure(abs(pixels), 1)} px {more if pixels > 0 else less}"
            for pixels, more, less in (
                (self.wider, "wider", "narrower"),
                (self.taller, "taller", "shorter"),
                (self.right, "to the right", "to the left"),
                (self.down, "lower", "higher"),
            )
            if pixels is not None and abs(pixels) >= _NOTABLE_PIXELS
        ]
        remarks = [f"draws {', '.join(remarks)}"] if remarks else []
        missed, added = self.missed or 0, self.added or 0
        if abs(missed - added) >= _NOTABLE_SHARE:
            remarks.append(
                f"misses {percent(missed)}" if missed > added else f"adds {percent(added)}"
            )
        return "; ".join(remarks)


def habits_of(pairwise: Pairwise, annotators: int, gold: dict[str, GoldScore]) -> list[Habits]:
    """One per rater. Only the first `annotators` raters serve as the others."""
    panel, rows = pairwise.panel, pairwise.comparisons
    raters = len(panel.names)
    own, theirs = rows.other < annotators, rows.rater < annotators

    def tally(rater: Ints, disagreement: Ints) -> Ints:
        cell = rater * len(Disagreement) + disagreement
        return np.bincount(cell, minlength=raters * len(Disagreement)).reshape(raters, -1)

    mine = tally(rows.rater[own], pairwise.disagreement[own])
    others = tally(rows.other[theirs], pairwise.disagreement[theirs])
    paired = group_by(rows.rater, raters, np.flatnonzero(own & (pairwise.partner >= 0)))
    with np.errstate(invalid="ignore"):
        shape = np.c_[panel.boxes.box[:, 2:], centres(panel.boxes.box)].T.copy()
    boxes = np.bincount(panel.boxes.rater, minlength=raters)

    def habits(rater: int) -> Habits:
        compared = paired.of(rater)
        offsets = shape.take(rows.box[compared], 1) - shape.take(pairwise.partner[compared], 1)
        wider, taller, right, down = np.median(offsets, 1).tolist() if len(compared) else [None] * 4
        drawn, seen = mine[rater].sum(), others[rater].sum()
        return Habits(
            panel.names[rater],
            int(panel.finished[rater].sum()),
            int(boxes[rater]),
            f1=share(2 * mine[rater, Disagreement.NONE], drawn + seen),
            missed=share(others[rater, Disagreement.EXISTENCE], seen),
            added=share(mine[rater, Disagreement.EXISTENCE], drawn),
            other_class=share(mine[rater, Disagreement.CLASS], drawn),
            wider=wider,
            taller=taller,
            right=right,
            down=down,
            gold=gold.get(panel.names[rater]),
        )

    return [habits(rater) for rater in range(raters)]


def gold_scores(
    dataset: Dataset, raters: Sequence[LabelSet], gold: LabelSet, iou: float
) -> dict[str, GoldScore]:
    """For each rater who finished an image that `gold` covers."""
    panel = Panel(dataset, [*raters, gold], within=gold.covered)
    hits, boxes = Pairwise(Comparisons(panel), iou).directed
    scores = {}
    for rater, name in enumerate(panel.names[:-1]):
        if images := int(panel.finished[rater].sum()):
            found = hits[rater, -1]
            rates = rates_of(found, boxes[rater, -1] - found, boxes[-1, rater] - found)
            scores[name] = GoldScore(images, **rates)
    return scores
