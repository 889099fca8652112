"""The open disputes of a consensus, and the edits that settle them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from detaudit.agreement.consensus import DISPUTE, Reason
from detaudit.agreement.panel import has_area
from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.tables import LabelKind, Labels
from detaudit.editing.changes import Edit, LabelChange
from detaudit.editing.label_edits import labels_with_ids
from detaudit.exceptions import InputError
from detaudit.wording import counted

Box = tuple[float, float, float, float]


class Offer(msgspec.Struct, frozen=True):
    annotator: str
    class_: int
    box: Box


class _Record(msgspec.Struct):
    reasons: list[Reason]
    finishers: int
    offers: list[Offer]


@dataclass(frozen=True)
class Dispute:
    label_set: str
    label_id: int
    image: int
    class_: int
    box: Box
    """The median of the offers, with their commonest class."""
    reasons: Sequence[Reason]
    finishers: int
    offers: Sequence[Offer]

    @property
    def question(self) -> str:
        """Why it is disputed, in words."""
        sentences = {
            Reason.EXISTENCE: f"Only {len(self.offers)} of {self.finishers} annotators drew it.",
            Reason.CLASS: "They differ on its class.",
            Reason.LOCATION: "The boxes lie far apart.",
        }
        return " ".join(sentences[reason] for reason in self.reasons)

    @property
    def majority(self) -> bool | None:
        """Whether most annotators drew it, with one class ahead; None for a tie."""
        lead = 2 * len(self.offers) - self.finishers
        votes = [*sorted(Counter(offer.class_ for offer in self.offers).values())[::-1], 0]
        return False if lead < 0 else True if lead > 0 and votes[0] > votes[1] else None

    def offer_of(self, annotator: str) -> Offer:
        for offer in self.offers:
            if offer.annotator == annotator:
                return offer
        names = ", ".join(offer.annotator for offer in self.offers)
        raise InputError(f"{annotator} drew no box here", remedy=f"Choose from {names}.")


def open_ids(consensus: LabelSet) -> Ints:
    """The label ids of the disputes that are not settled, image by image."""
    labels = consensus.labels
    rows = np.flatnonzero(labels.kind == LabelKind.IGNORED.value)
    return labels.id[rows[[DISPUTE in (extra or ()) for extra in labels.extra[rows]]]]


def dispute_of(dataset: Dataset, consensus: LabelSet, label_id: int) -> Dispute:
    labels = labels_with_ids(consensus, label_id)
    try:
        record = msgspec.convert((labels.extra[0] or {}).get(DISPUTE), _Record)
        keys = dataset.classes.merged_into[[offer.class_ for offer in record.offers]].tolist()
    except (msgspec.ValidationError, IndexError) as error:
        raise InputError(f"Label {label_id} of “{consensus.name}” is not in dispute") from error
    return Dispute(
        consensus.name,
        int(label_id),
        int(labels.image[0]),
        int(labels.class_[0]),
        tuple(labels.box[0].tolist()),
        record.reasons,
        record.finishers,
        [Offer(one.annotator, key, one.box) for one, key in zip(record.offers, keys, strict=True)],
    )


def accept(consensus: LabelSet, dispute: Dispute, box: ArrayLike, class_: int, how: str) -> Edit:
    """`how` completes “Settle a dispute with”."""
    before = labels_with_ids(consensus, dispute.label_id)
    after = Labels.of(image=before.image, class_=class_, box=box, id=before.id)
    if not has_area(after.box).all():
        raise InputError("A box needs a width and a height")
    change = LabelChange(label_set=consensus.name, before=before, after=after)
    return Edit(f"Settle a dispute with {how}", [change], dispute.image)


def reject(consensus: LabelSet, dispute: Dispute) -> Edit:
    before = labels_with_ids(consensus, dispute.label_id)
    change = LabelChange(label_set=consensus.name, before=before, after=Labels.empty())
    return Edit("Reject a disputed object", [change], dispute.image)


def follow_majority(dataset: Dataset, consensus: LabelSet) -> Edit | None:
    """Take the median where most drew the object, and drop it where few did. Ties stay open."""
    disputes = [dispute_of(dataset, consensus, key) for key in open_ids(consensus).tolist()]
    decided = {one.label_id: one.majority for one in disputes if one.majority is not None}
    if not decided:
        return None
    before = labels_with_ids(consensus, list(decided))
    kept = before[np.array(list(decided.values()))]
    after = replace(kept, kind=np.zeros_like(kept.kind), extra=np.full(len(kept), None))
    change = LabelChange(label_set=consensus.name, before=before, after=after)
    return Edit(f"Settle {counted(len(decided), 'dispute')} by majority", [change])
