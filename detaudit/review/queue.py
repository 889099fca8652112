"""The review queue: the boxes that a query asks for, in order, with their verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Ints, Mask
from detaudit.boxes.conventions import sizes
from detaudit.boxes.dataset import Dataset, Images, LabelSet
from detaudit.editing.snapshot import Decision, ErrorKey, Verdict
from detaudit.evaluation.items import Items, items_of, unscored_items
from detaudit.evaluation.result import Result
from detaudit.review.overlay import BoxKey
from detaudit.review.query import Order, Query, Show

DECISIONS = tuple(Decision)
_UNJUDGED = -1


@dataclass(frozen=True, eq=False)
class Queue:
    query: Query
    run: str
    label_set: str
    candidates: Items
    """In order, before the query's verdict is looked at."""
    verdicts: Mapping[ErrorKey, Verdict]

    @classmethod
    def of(
        cls,
        query: Query,
        dataset: Dataset,
        label_set: LabelSet,
        result: Result | None,
        slices: list[Sliced],
        verdicts: Mapping[ErrorKey, Verdict],
    ) -> "Queue":
        """Without a result, it lists labels. A box must lie in all of `slices`."""
        items = _unscored(query, label_set) if result is None else _scored(query, result, slices)
        wanted = np.ones(len(items), bool)
        if query.cause is not None:
            wanted &= items.cause == query.cause.value
        if query.class_ is not None:
            wanted &= items.class_ == query.class_
        rows = np.flatnonzero(wanted)
        rows = rows[_order(items[rows], query, dataset.images)]
        return cls(query, result.run.name if result else "", label_set.name, items[rows], verdicts)

    def judged_by(self, verdicts: Mapping[ErrorKey, Verdict]) -> "Queue":
        return self if verdicts is self.verdicts else replace(self, verdicts=verdicts)

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def items(self) -> Items:
        return self.candidates if self.query.verdict is None else self.candidates[self._shown]

    @cached_property
    def is_judged(self) -> Mask:
        mask: Mask = self._decisions[self._shown] != _UNJUDGED
        return mask

    @property
    def progress(self) -> tuple[int, int]:
        """How many candidates have a verdict, and how many there are."""
        return int(np.count_nonzero(self._decisions != _UNJUDGED)), len(self.candidates)

    @cached_property
    def cleared(self) -> int:
        """In a queue of all errors: how many have left it by being mended or ignored."""
        if replace(self.query, order=Order.IMAGE, reverse=False, verdict=None) != Query():
            return 0
        settling = DECISIONS.index(Decision.LABEL_WRONG), DECISIONS.index(Decision.IGNORE_REGION)
        given = sum(decision in settling for decision in self._given.values())
        return given - int(np.isin(self._decisions, settling).sum())

    def box_key(self, index: int) -> BoxKey:
        return BoxKey(bool(self.items.is_label[index]), int(self.items.id[index]))

    def error_key(self, box: BoxKey) -> ErrorKey:
        return ErrorKey(self.run, self.label_set, *box)

    def verdict_at(self, index: int) -> Verdict | None:
        return self.verdicts.get(self.error_key(self.box_key(index)))

    def index_of(self, box: BoxKey | None) -> int | None:
        found = np.flatnonzero(self._codes == (2 * box.id + box.is_label if box else -1))
        return int(found[0]) if len(found) else None

    def next_unjudged(self, start: int, passing: Sequence[BoxKey] = ()) -> int | None:
        """From `start` on, and then round from the beginning."""
        passed = np.isin(self._codes, [2 * box.id + box.is_label for box in passing])
        waiting = np.flatnonzero(~self.is_judged & ~passed)
        return (
            int(waiting[np.searchsorted(waiting, start) % len(waiting)]) if len(waiting) else None
        )

    def place_of_image(self, images: Images, image: int, otherwise: int) -> int:
        """Where to start from an image: its first box without a verdict, or the next image's."""
        here = self.items.image == image
        if not here.any() and self.query.order is Order.IMAGE and not self.query.reverse:
            turn = np.argsort(images.by_name)
            here = turn[self.items.image] > turn[image]
        if not here.any():
            return otherwise
        waiting = self.next_unjudged(first := int(here.argmax()))
        return waiting if waiting is not None and here[waiting] else first

    def place_after(self, earlier: "Queue", index: int) -> int:
        """Where the earlier queue's item is now or, if it has gone, the next one that has not."""
        later = earlier._codes[index:]
        surviving = later[np.isin(later, self._codes, assume_unique=True)]
        return int(np.argmax(self._codes == surviving[0])) if len(surviving) else len(self)

    def places_of(self, earlier: "Queue", places: Ints) -> Ints:
        """Where those of the earlier queue's items are that are still here."""
        return (
            np.flatnonzero(np.isin(self._codes, earlier._codes[places])) if len(places) else places
        )

    @cached_property
    def _codes(self) -> Ints:
        return _codes(self.items)

    @cached_property
    def _given(self) -> dict[int, int]:
        return {
            2 * key.id + key.is_miss: DECISIONS.index(verdict.decision)
            for key, verdict in self.verdicts.items()
            if key.run == self.run and key.label_set == self.label_set
        }

    @cached_property
    def _decisions(self) -> Ints:
        codes, ours = _codes(self.candidates), self._given
        decisions = np.full(len(codes), _UNJUDGED)
        judged = np.isin(codes, list(ours))
        decisions[judged] = [ours[code] for code in codes[judged].tolist()]
        return decisions

    @cached_property
    def _shown(self) -> Mask:
        wanted = self.query.verdict
        if wanted is None:
            return np.ones(len(self.candidates), bool)
        code = DECISIONS.index(wanted) if wanted in DECISIONS else _UNJUDGED
        mask: Mask = self._decisions == code
        return mask


def shuffled(ids: Ints, is_label: Mask) -> Ints:
    """An order unrelated to the boxes, in which any two always keep their turn."""
    return np.argsort((2 * ids + is_label).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))


def _codes(items: Items) -> Ints:
    return 2 * items.id + items.is_label


def _picked_labels(query: Query, label_set: LabelSet) -> Ints:
    if query.pick is None or not query.pick.has_boxes:
        return np.arange(len(label_set.labels))
    rows = label_set.labels.rows_of(query.pick.label_ids)
    return rows[rows >= 0]


def _in_picked_images(query: Query, image: Ints, rows: Ints) -> Ints:
    if query.pick is None or query.pick.has_boxes:
        return rows
    return rows[np.isin(image[rows], query.pick.images)]


def _unscored(query: Query, label_set: LabelSet) -> Items:
    labels = label_set.labels
    return unscored_items(
        labels[_in_picked_images(query, labels.image, _picked_labels(query, label_set))]
    )


def _scored(query: Query, result: Result, slices: list[Sliced]) -> Items:
    labels: Ints = np.empty(0, np.int64)
    predictions = labels
    if query.pick and query.pick.has_boxes:
        labels, predictions = _picked_labels(query, result.label_set), query.pick.prediction_rows
        predictions = predictions[predictions < len(result.predictions)]
    elif query.show is Show.LABELS:
        labels = np.arange(len(result.labels))
    elif query.show is Show.HITS:
        predictions = result.hits
    else:
        labels = labels if query.show is Show.FALSE_ALARMS else result.misses
        predictions = predictions if query.show is Show.MISSES else result.false_alarms
    for part in slices:
        labels, predictions = (
            labels[part.labels[labels]],
            predictions[part.predictions[predictions]],
        )
    return items_of(
        result,
        labels=_in_picked_images(query, result.labels.image, labels),
        predictions=_in_picked_images(query, result.predictions.image, predictions),
    )


def _order(items: Items, query: Query, images: Images) -> Ints:
    """Undefined values go last either way."""
    if query.order is Order.IMAGE:
        order = np.lexsort((items.box[:, 0], np.argsort(images.by_name)[items.image]))
        return order[::-1] if query.reverse else order
    if query.order is Order.RANDOM:
        return shuffled(items.id, items.is_label)
    values = {Order.SCORE: items.score, Order.SIZE: sizes(items.box), Order.OVERLAP: items.overlap}
    return np.argsort(values[query.order] * (1 if query.reverse else -1), kind="stable")
