"""One finding: what it means, its boxes, and what a repair would do to them."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from detaudit.boxes.dataset import Dataset
from detaudit.checks.checklist import MISREADINGS
from detaudit.checks.findings import Finding, Severity
from detaudit.checks.hygiene.leaks import DUPLICATE_CODES
from detaudit.editing.changes import Edit
from detaudit.editing.snapshot import Snapshot
from detaudit.evaluation.result import evaluate
from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.checks.audit import Audit
from detaudit.gui.checks.previews import finding_layers
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import (
    STRETCH,
    Choice,
    ElidedText,
    button,
    column,
    frame,
    icon_button,
    row,
    styled,
    text,
)
from detaudit.progress import Progress
from detaudit.review.picks import Pick
from detaudit.wording import figure

SEVERITY_COLOURS = {Severity.ERROR: "bad", Severity.WARNING: "warning", Severity.INFO: "muted"}


class FindingPanel(QFrame):
    def __init__(self, state: AppState, audit: Audit) -> None:
        super().__init__()
        self._state, self._audit, self._job = state, audit, Job(self, "Previewing the repair")
        self._finding: Finding | None = None
        self._repaired: tuple[Dataset, Edit, Dataset] | None = None
        self._example = 0
        self.title, self.message = ElidedText("", "title"), text(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.review = button("Open in Review", self.open_boxes)
        self.compare = button("Compare side by side", self._compare, "primary")
        self.before, self.after = Canvas(), Canvas()
        self.before.link_with(self.after)
        self._caption = ElidedText("", "muted")
        self._after = frame(column(text("After the repair", "caption"), (self.after, 1), spacing=3))
        now = column(text("Now", "caption"), (self.before, 1), spacing=3)
        turns = [
            icon_button(name, f"{name.capitalize()} image", partial(self._turn, step))
            for name, step in (("previous", -1), ("next", 1))
        ]
        self._pictures = frame(
            column(
                (column((now, 1), (self._after, 1)), 1), row((self._caption, 1), *turns), spacing=3
            )
        )
        self.repairs = Choice(chosen=lambda _: self._preview(), tip="The repair to preview")
        self.repairs.setMinimumContentsLength(26)
        self.effect, self.apply = ElidedText("", "muted"), button("Repair", self._apply, "primary")
        self._repair_bar = frame(row(self.repairs, (self.effect, 1), self.apply))
        heading = row((self.title, 1), self.compare, self.review)
        layout = column(
            heading, self.message, (self._pictures, 1000), self._repair_bar, STRETCH, margin=10
        )
        styled(self, "card").setLayout(layout)

    def handlers(self) -> Handlers:
        return {"image.next": partial(self._turn, 1), "image.previous": partial(self._turn, -1)}

    def present(self, finding: Finding) -> None:
        earlier, self._finding = self._finding, finding
        if earlier is None or (earlier.code, earlier.subject) != (finding.code, finding.subject):
            self._example = 0
        self.title.setText(finding.title)
        self.message.setText(finding.description)
        self.review.setVisible(len(finding.images) > 0)
        self.compare.setVisible(finding.code in (*MISREADINGS, *DUPLICATE_CODES))
        repairs = () if finding.code in MISREADINGS else finding.repairs
        self.repairs.set_options((repair.title, place) for place, repair in enumerate(repairs))
        self._repair_bar.setVisible(bool(repairs))
        self._after.setVisible(bool(repairs))
        self._preview()

    def open_boxes(self) -> None:
        if (finding := self._finding) is None or not len(finding.images):
            return
        subject, pick = finding.subject, partial(Pick, finding.title, images=finding.images)
        if subject is None:
            self._state.open_boxes(pick())
        elif subject.is_run:
            self._state.open_boxes(pick(prediction_rows=finding.ids, run=subject.name))
        else:
            self._state.open_boxes(pick(label_ids=finding.ids, label_set=subject.name))

    def _compare(self) -> None:
        is_misreading = self._finding is not None and self._finding.code in MISREADINGS
        self._audit.tab_requested.emit("Readings" if is_misreading else "Duplicates")

    def _preview(self) -> None:
        self._repaired = None
        self._job.cancel()
        self.apply.setEnabled(False)
        self.effect.setText("")
        self._draw()
        state, finding, dataset = self._state, self._finding, self._audit.dataset
        if finding is None or dataset is None or self.repairs.value is None:
            return
        repair, settings, run = finding.repairs[self.repairs.value], state.settings, state.run_name
        subject = finding.subject
        label_set = subject.name if subject and not subject.is_run else None

        def work(progress: Progress) -> tuple[Edit, Dataset, str]:
            edit = repair.edit(dataset)
            after = edit.apply(Snapshot(dataset)).dataset
            if run is None or dataset is not state.dataset:
                return edit, after, edit.description
            old, new = (
                figure(
                    evaluate(
                        each, replace(settings, class_scores=()), run=run, label_set=label_set
                    ).metrics["AP"]
                )
                for each in (dataset, after)
            )
            return edit, after, f"{edit.description}: AP {old} → {new}"

        def show(answer: tuple[Edit, Dataset, str]) -> None:
            self._repaired = dataset, answer[0], answer[1]
            self.effect.setText(answer[2])
            self.apply.setEnabled(True)
            self._draw()

        self._job.start(work, show)

    def _apply(self) -> None:
        if self._repaired and self._repaired[0] is self._state.dataset:
            edit = self._repaired[1]
            if self._state.apply(edit):
                self._state.notify(f"{edit.description}. Undo takes it back.")

    def _turn(self, step: int) -> None:
        self._example += step
        self._draw()

    def _draw(self) -> None:
        finding, dataset = self._finding, self._audit.dataset
        self._pictures.setVisible(finding is not None and len(finding.images) > 0)
        if finding is None or dataset is None or not len(finding.images):
            return
        place = self._example % len(finding.images)
        image = int(finding.images[place])
        self._caption.setText(
            f"{dataset.images.path[image]} ({place + 1:,} of {len(finding.images):,})"
        )
        after = self._repaired[2] if self._repaired else dataset
        for canvas, shown in ((self.after, after), (self.before, dataset)):
            canvas.show_image(shown.images, image)
            canvas.show_layers(finding_layers(shown, finding.subject, finding.ids, image))
        boxes = self.before.layers[-1].box
        is_small = len(boxes) == 1 and np.abs(boxes[0, 2:]).max() < self.before.frame.max() / 6
        if len(finding.ids) and (is_small or (len(boxes) and finding.code == "outside_frame")):
            self.before.zoom_to(boxes[0])
