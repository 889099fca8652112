"""The queue as a grid of crops, with its filters, progress and export."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QGridLayout, QLineEdit, QMenu, QProgressBar

from detaudit.editing.review_edits import DECISION_TITLES
from detaudit.editing.snapshot import Decision
from detaudit.evaluation.cause_names import Cause
from detaudit.evaluation.items import Items
from detaudit.formats.spreadsheet import write_csv
from detaudit.gui.review.crop_grid import Cell, CropGrid, Crops
from detaudit.gui.review.review_state import ReviewState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import (
    Choice,
    button,
    column,
    frame,
    icon_button,
    row,
    text,
    tooltip,
)
from detaudit.gui.widgets.files import ask_for_folder, ask_where_to_save, save_in_background
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.review.query import UNJUDGED, Order, Query, Show
from detaudit.review.queue import Queue
from detaudit.review.records import as_table, item_records
from detaudit.review.styles import OUTCOME_TITLES, style_of
from detaudit.wording import counted

_BADGES = {
    Decision.MODEL_WRONG: "model wrong",
    Decision.LABEL_WRONG: "label wrong",
    Decision.AMBIGUOUS: "ambiguous",
    Decision.IGNORE_REGION: "ignored",
}


class QueuePanel(View):
    def __init__(self, review: ReviewState) -> None:
        super().__init__(review.state)
        self._review = review
        verdicts = [("Any verdict", None), ("No verdict yet", UNJUDGED)]
        self.choices = {
            "show": self._choice("show", [(show.capitalize(), show) for show in Show]),
            "cause": self._choice(
                "cause", [("Any cause", None), *((c.title, c) for c in Cause if c)]
            ),
            "class_": self._choice("class_", []),
            "verdict": self._choice(
                "verdict", verdicts + [(t, d) for d, t in DECISION_TITLES.items()]
            ),
            "order": self._choice("order", [(f"By {order}", order) for order in Order]),
        }
        self.slice = QLineEdit()
        self.slice.setPlaceholderText("size<16, occluded…")
        self.slice.setToolTip(tooltip("Narrow by size or attribute, as in the Slice box"))
        self.slice.editingFinished.connect(self._apply_slice)
        reverse = icon_button("reverse", "Reverse the order", self._reverse)
        filters = QGridLayout()
        filters.setSpacing(4)
        for place, widget in enumerate([*list(self.choices.values())[:4], self.slice]):
            filters.addWidget(widget, *divmod(place, 2))
        filters.addLayout(row((self.choices["order"], 1), reverse, spacing=0), 2, 1)
        filters.setColumnStretch(0, 1)
        filters.setColumnStretch(1, 1)

        self.title = text(wrap=True)
        leave = icon_button("close", "Back to all errors", lambda: review.ask(Query()))
        self._banner = frame(row((self.title, 1), leave, margin=(8, 4)), "banner")
        self.progress, self._bar = text("", "muted"), QProgressBar()
        self.sample = button(
            "Sample",
            review.toggle_sample,
            "flat",
            "Estimate, from a random sample, what share of these errors are the labels' fault",
        )
        exports = self.exports = QMenu(self)
        exports.addAction("Save as CSV…", self._export_table)
        exports.addAction("Save the crops…", self._export_crops)
        export = icon_button("export", "Save the marked boxes, or the whole queue", exports)

        self.grid = CropGrid()
        self._content = OrEmpty(self.grid)
        counts = row((self.progress, 1), self.sample, export, spacing=2)
        controls = column(filters, self._banner, counts, self._bar, spacing=4, margin=6)
        self.setLayout(column(controls, (self._content, 1), spacing=0))
        self.grid.chosen.connect(review.go_to)
        self.grid.marked.connect(review.mark)
        review.selection_changed.connect(self._show_selection)
        self.follow(review.queue_changed, review.display_changed)

    def refresh(self) -> None:
        review, queue, dataset = self._review, self._review.queue, self.state.dataset
        self.choices["class_"].set_options([("Any class", None), *dataset.classes.key_of.items()])
        for name, choice in self.choices.items():
            choice.set_value(getattr(review.query, name))
        if not self.slice.isModified():
            self.slice.setText(review.query.slice)
        pick = review.query.pick
        self._banner.setVisible(pick is not None)
        self.choices["show"].setEnabled(
            bool(queue is not None and queue.run and not (pick and pick.has_boxes))
        )
        self.sample.setVisible(bool(queue and queue.run and not review.sample))
        if queue is None:
            self._content.show_empty("", "Scoring…")
            return
        estimate = (
            review.sample
            and review.sample.estimate(queue.verdicts, self.state.label_set.labels).describe()
        )
        self.title.setText(estimate or (pick.title if pick else ""))
        cleared = 0 if self.state.slice else queue.cleared
        judged, total = (count + cleared for count in queue.progress)
        self.progress.setText(
            f"{judged:,} of {total:,} reviewed" if queue.run else counted(total, "label")
        )
        self._bar.setRange(0, max(total, 1))
        self._bar.setValue(judged)
        cell, describe = partial(self._cell, queue), partial(self._describe, queue)
        self.grid.show_crops(Crops(dataset.images, queue.items, cell, describe, review.tone))
        self._show_selection()
        if len(queue):
            self._content.show_content()
        elif queue.run:
            self._content.show_empty(
                "Nothing here", "Loosen the filters above, or move a threshold."
            )
        else:
            self._content.show_empty(
                "No labels yet", "Press W and drag on the picture to draw one."
            )

    def _choice(self, field: str, options: Sequence[tuple[str, object]]) -> Choice:
        return Choice(options, lambda value: self._review.narrow(**{field: value}))

    def _apply_slice(self) -> None:
        if self.slice.isModified():
            self.slice.setModified(False)
            self._review.narrow(slice=self.slice.text().strip())
            self.grid.setFocus()

    def _reverse(self) -> None:
        self._review.narrow(reverse=not self._review.query.reverse)

    def _show_selection(self) -> None:
        self.grid.show_selection(self._review.index, self._review.marked)

    def _cell(self, queue: Queue, index: int) -> Cell:
        items, verdict = queue.items, queue.verdict_at(index)
        cause = Cause(items.cause[index])
        caption = cause.title if cause else self._class_name(queue, index)
        return Cell(
            style_of(items.outcome[index]), caption, _BADGES[verdict.decision] if verdict else ""
        )

    def _describe(self, queue: Queue, index: int) -> str:
        outcome = OUTCOME_TITLES[queue.items.outcome[index]]
        path = self.state.dataset.images.path[queue.items.image[index]]
        return f"{self._class_name(queue, index)} · {outcome}\n{path}"

    def _class_name(self, queue: Queue, index: int) -> str:
        classes, key = self.state.dataset.classes, queue.items.class_[index]
        return classes.name_of(key) if key < len(classes) else ""  # an undo is ahead of the queue

    def _to_export(self, queue: Queue) -> Items:
        return queue.items[self._review.marked] if len(self._review.marked) > 1 else queue.items

    def _export_table(self) -> None:
        if queue := self._review.queue:
            records = partial(
                item_records,
                self.state.dataset,
                self._to_export(queue),
                queue.run,
                queue.label_set,
                queue.verdicts,
            )
            path = ask_where_to_save(self, "errors.csv", "CSV (*.csv)")
            save_in_background(self, path, lambda path, _: write_csv(path, *as_table(records())))

    def _export_crops(self) -> None:
        from detaudit.report.overlay import write_crops

        if queue := self._review.queue:
            images, items = self.state.dataset.images, self._to_export(queue)
            folder = ask_for_folder(self, "Save the crops in")
            save_in_background(
                self, folder, lambda folder, progress: write_crops(folder, images, items, progress)
            )
