"""What Review is showing: the queue, the place in it, and the selected box."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from detaudit.analysis.slices import sliced
from detaudit.boxes.arrays import Ints
from detaudit.editing.journal import Entry
from detaudit.evaluation.items import Items, items_of
from detaudit.evaluation.outcomes import Outcome
from detaudit.exceptions import InputError
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.images.views import Tone
from detaudit.progress import Progress
from detaudit.review.fixes import box_touched_by
from detaudit.review.overlay import USUAL_OUTCOMES, BoxKey
from detaudit.review.query import Order, Query
from detaudit.review.queue import Queue
from detaudit.review.sample import Sample

_PAUSE_MS = 90  # finding causes waits for a dragged slider to rest


class ReviewState(QObject):
    queue_changed = Signal()
    selection_changed = Signal()
    display_changed = Signal()
    zoom_requested = Signal(object)
    """A box to bring into view."""

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.query = Query.from_document(state.places.get("review"))
        self.queue: Queue | None = None
        self.sample: Sample | None = None
        self.selected: BoxKey | None = None
        self.marked: Ints = np.empty(0, int)
        """Places in the queue, when several are selected in the grid."""
        self.shown = USUAL_OUTCOMES
        self.tone = Tone()
        self._place = 0
        """Where the selected box is in the queue or, if it is not there, the next one to visit."""
        self._visited: int | None = None
        self._on_arrival: str | None = None
        self._item: tuple[object, BoxKey | None, Items | None] = None, None, None
        self._building = Job(self, "Finding causes")
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._build)
        state.dataset_changed.connect(self._pause.stop)  # a new result is on its way
        state.result_changed.connect(self._take_result)
        state.records_changed.connect(self._take_verdicts)
        state.replayed.connect(self._return_to)
        self._pause.start()

    @property
    def index(self) -> int | None:
        """The selected box's place in the queue."""
        return self.queue.index_of(self.selected) if self.queue else None

    @property
    def item(self) -> Items | None:
        """The selected box as the current result sees it, in a table of one row."""
        result, key = self.state.result, self.selected
        if self._item[0] is not result or self._item[1] != key:
            item = None
            if result and key and key.is_label:
                rows = result.labels.rows_of([key.id])
                item = items_of(result, labels=rows) if rows[0] >= 0 else None
            elif result and key and key.id < len(result.predictions):
                item = items_of(result, predictions=np.array([key.id]))
            self._item = result, key, item
        return self._item[2]

    def select(self, key: BoxKey | None) -> None:
        if key != self.selected:
            self.selected, self.marked = key, self.marked[:0]
            if (index := self.index) is not None:
                self._place = index
            self.selection_changed.emit()

    def mark(self, places: Ints) -> None:
        self.marked = places
        self.selection_changed.emit()

    def mark_all(self) -> None:
        self.mark(np.arange(len(self.queue or ())))

    def go_to(self, index: int) -> None:
        assert self.queue is not None
        items, key = self.queue.items, self.queue.box_key(index)
        self.marked = self.marked[:0]
        self._visited = int(items.image[index])
        self.state.show_image(self._visited)
        self.select(key)
        self.zoom_requested.emit(items.box[index])

    def step(self, step: int) -> None:
        """To the next or previous box of the queue."""
        if self.queue is None:
            self._on_arrival = "go"
        elif not len(self.queue):
            self.state.notify("The queue is empty.")
        else:
            on_it = self.index is not None
            if not on_it and self.state.image != self._visited:
                self._place = self.queue.place_of_image(
                    self.state.dataset.images, self.state.image, self._place
                )
            self.go_to((self._place + (step if on_it or step < 0 else 0)) % len(self.queue))

    def advance(self, *, labels_changed: bool, mended: Sequence[BoxKey] = ()) -> None:
        """To the next box without a verdict. An edit may clear that one too: then look again."""
        index = self.queue.next_unjudged(self._place, mended) if self.queue else None
        if index is None:
            self.state.notify("Every box in this queue has a verdict.")
        else:
            self.go_to(index)
        self._on_arrival = "stay in the queue" if labels_changed else None

    def images_ahead(self, count: int) -> Sequence[int]:
        following = self.queue.items.image[self._place : self._place + 40] if self.queue else ()
        return list(dict.fromkeys(map(int, following)))[:count]

    def ask(self, query: Query, *, go: bool = False) -> None:
        if self.sample and query.pick is not self.query.pick:
            self.sample = None
        self.query, self._on_arrival = query, "go" if go else None
        self._keep_query()
        self._build()

    def narrow(self, **fields: Any) -> None:
        self.ask(replace(self.query, **fields))

    def toggle_sample(self) -> None:
        """The same queue gives the same sample again, so that it can be finished another day."""
        queue, result = self.queue, self.state.result
        if self.sample or not queue or result is None:
            self.ask(Query())
            return
        whole = replace(queue.query, verdict=None, order=Order.RANDOM, reverse=False)
        sample = Sample.of(queue)
        if whole.pick is None:
            conditions = (
                self.state.slice,
                whole,
                result.settings.rules.name,
                result.match.iou,
                result.settings.nms,
                result.score,
            )
            name = f"sample/{queue.run}/{queue.label_set}/{conditions}"
            if self.state.project.recall(name) is None:
                self.state.remember(name, msgspec.to_builtins(sample))
            sample = msgspec.convert(
                self.state.project.recall(name, sample), Sample, from_attributes=True
            )
        self.ask(Query(order=Order.RANDOM, pick=sample.pick), go=True)
        self.sample = sample

    def set_shown(self, outcome: Outcome, shown: bool) -> None:
        self.shown = self.shown | {outcome} if shown else self.shown - {outcome}
        self.display_changed.emit()

    def set_tone(self, tone: Tone) -> None:
        self.tone = tone
        self.display_changed.emit()

    def _return_to(self, entry: Entry) -> None:
        """So that the next key goes to the box whose edit or verdict was just taken back."""
        state, self._on_arrival = self.state, None
        key = box_touched_by(state.project.edit_of(entry), state.label_set, state.run_name)
        if key is not None:
            labels = state.label_set.labels
            box = (
                labels.box[labels.rows_of(key.id)]
                if key.is_label
                else state.dataset.run(state.run_name).predictions.box[key.id]
            )
            moved, self._visited = key != self.selected, state.image
            self.select(key)
            if moved:
                self.zoom_requested.emit(box)

    def _take_result(self) -> None:
        self._pause.start(0 if self._on_arrival else _PAUSE_MS)

    def _build(self) -> None:
        state = self.state
        if state.result is None and state.run_name is not None:
            return  # the first result is on its way
        result, part, verdicts = state.result, state.sliced, state.project.snapshot.verdicts
        label_set = result.label_set if result else state.label_set
        self._drop_foreign_pick(result.run.name if result else "", label_set.name)
        dataset, class_ = (result or state).dataset, self.query.class_
        if class_ is not None:  # it may have been merged away, or its creation undone
            merged_into = dataset.classes.merged_into
            self.query = replace(
                self.query,
                class_=int(merged_into[class_]) if 0 <= class_ < len(merged_into) else None,
            )
        query = self.query

        def work(progress: Progress) -> Queue:
            slices = [part] if part and not (query.pick and query.pick.has_boxes) else []
            if query.slice and result:
                slices.append(sliced(result, state.parse_slice(query.slice), progress=progress))
            queue = Queue.of(query, dataset, label_set, result, slices, verdicts)
            _ = queue.is_judged
            return queue

        is_current = label_set is state.label_set and (
            result is None or result.run.name == state.run_name
        )
        self._building.start(work, lambda queue: self._show(queue, is_current), self._refuse)

    def _drop_foreign_pick(self, run: str, label_set: str) -> None:
        """Ids mean nothing in another run or label set."""
        queue, pick = self.queue, self.query.pick
        if queue and pick and pick is queue.query.pick and pick.has_boxes:
            wanted = pick.run or queue.run, pick.label_set or queue.label_set
            if wanted != (run, label_set) and wanted == (queue.run, queue.label_set):
                self.query, self.sample = Query(), None

    def _refuse(self, error: InputError) -> None:
        self.state.notify(str(error), problem=True)
        if self.query.slice:
            self.narrow(slice="")

    def _show(self, queue: Queue, is_current: bool = False) -> None:
        earlier, self.queue = self.queue, queue.judged_by(self.state.project.snapshot.verdicts)
        if earlier is not None and (earlier.run, earlier.label_set) != (queue.run, queue.label_set):
            earlier, self.selected = None, None
            self.selection_changed.emit()
        same_list = earlier is not None and earlier.query == queue.query
        if earlier is not None and same_list:
            self._place = self.queue.place_after(earlier, self._place)
            self.marked = self.queue.places_of(earlier, self.marked)
        else:
            self._place, self.marked = self.queue.next_unjudged(0) or 0, self.marked[:0]
        if (index := self.index) is not None and (same_list or self._on_arrival != "go"):
            self._place = index
        self.queue_changed.emit()
        if is_current:
            self._arrive()

    def _arrive(self) -> None:
        wish, self._on_arrival = self._on_arrival, None
        if self.queue and wish == "go":
            self.go_to(self._place % len(self.queue))
        elif self.queue and wish and self.index is None:
            self.advance(labels_changed=False)

    def _take_verdicts(self) -> None:
        if (
            self.queue is not None
            and self.queue.verdicts is not self.state.project.snapshot.verdicts
        ):
            self._show(self.queue)

    def _keep_query(self) -> None:
        if self.query.pick is None:
            self.state.keep_place("review", self.query.as_document())
