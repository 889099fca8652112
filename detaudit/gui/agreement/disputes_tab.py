"""Adjudication: the consensus's open disputes, one key press each."""

from functools import partial
from itertools import count

import numpy as np
from PySide6.QtWidgets import QProgressBar, QSplitter

from detaudit.agreement.adjudication import Dispute, dispute_of, follow_majority, open_ids
from detaudit.agreement.consensus import build_consensus
from detaudit.agreement.panel import is_consensus
from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import LabelSet
from detaudit.editing.changes import Edit
from detaudit.editing.set_edits import add_label_set, choose_reference
from detaudit.gui.actions import Handlers
from detaudit.gui.agreement.offers_panel import OffersPanel
from detaudit.gui.agreement.study_state import StudyState
from detaudit.gui.agreement.study_view import NO_ANNOTATORS
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.canvas.tone_button import ToneButton
from detaudit.gui.editor.mouse_tool import MouseTool
from detaudit.gui.jobs import Job
from detaudit.gui.keymap import hint
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import (
    ElidedText,
    button,
    column,
    frame,
    icon_button,
    row,
    styled,
    text,
)
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.review.overlay import Layer
from detaudit.review.styles import GREY, Line, Style
from detaudit.wording import counted

_SETTLED = Style(GREY, width=1, prominent=False)
_WAITING = Style(GREY, Line.DOTTED, width=1, prominent=False)
_MEDIAN = Style("#FFFFFF", width=1, prominent=False)


class DisputesTab(View):
    def __init__(self, study: StudyState) -> None:
        super().__init__(study.app)
        self._study, self._job = study, Job(self, "Building the consensus")
        self.dispute: Dispute | None = None
        self._open: Ints = np.empty(0, int)
        self.canvas, self.offers = Canvas(), OffersPanel()
        self._mouse, self._tone = MouseTool(self.canvas), ToneButton(self.canvas)
        self._name, self.progress, self._bar = ElidedText(), text(), QProgressBar()
        self.build = button("Build the consensus", self._build, "primary")
        self.rebuild = button("Build another", self._build, tip="Start afresh; this one stays.")
        self.majority = button(
            "Settle the rest by majority", self._follow_majority, tip="Ties stay open."
        )
        self.make_reference = button("Make it the reference", self._make_reference)
        self.body = OrEmpty(self._lay_out(), self.build)
        actions = row(
            (self.progress, 1), self.rebuild, self.majority, self.make_reference, margin=(10, 6)
        )
        self._footer = frame(column(self._bar, frame(actions, "bottom"), spacing=0))
        self.setLayout(column((self.body, 1), self._footer, spacing=0))
        self.setFocusProxy(self.canvas)
        self.offers.chosen.connect(lambda action: self.handlers()[action]())
        self.offers.taken.connect(self._take)
        self._mouse.drawn.connect(self._take_drawn)
        self.follow(study.changed)

    @property
    def consensus(self) -> LabelSet | None:
        """The latest."""
        return next(filter(is_consensus, reversed(self.state.dataset.label_sets)), None)

    def handlers(self) -> Handlers:
        if (dispute := self.dispute) is None:
            return {}
        project = self.state.project
        return {
            **self.canvas.handlers(),
            **self._tone.handlers(),
            "dispute.take": self._take,
            "dispute.median": partial(self._settle, None),
            "dispute.redraw": self._toggle_drawing,
            "dispute.reject": lambda: self.state.attempt(partial(project.reject, dispute)),
            "box.cancel": partial(self._mouse.set_drawing, False),
            "error.next": partial(self._step, 1),
            "error.previous": partial(self._step, -1),
            "view.zoom_box": lambda: self.canvas.zoom_to(np.array(dispute.box)),
        }

    def refresh(self) -> None:
        consensus, earlier = self.consensus, self._open
        self._open = earlier[:0] if consensus is None else open_ids(consensus)
        self._show_progress(consensus)
        if consensus is None or not len(self._open):
            self.dispute = None
            self._show_empty(consensus)
            return
        reopened = np.setdiff1d(self._open, earlier)  # by undo, or by a new consensus
        wanted = reopened[0] if len(reopened) else self.dispute.label_id if self.dispute else 0
        self._show_dispute(consensus, int(np.searchsorted(self._open, wanted)))

    def _lay_out(self) -> QSplitter:
        toolbar = row(
            icon_button("previous", hint("error.previous", "Previous"), partial(self._step, -1)),
            icon_button("next", hint("error.next", "Leave it for later"), partial(self._step, 1)),
            (self._name, 1),
            self._tone,
            icon_button("fit", hint("view.fit"), self.canvas.fit),
            spacing=6,
            margin=(6, 4),
        )
        splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(frame(column(frame(toolbar, "top"), (self.canvas, 1), spacing=0)))
        splitter.addWidget(self.offers)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([960, 320])
        return splitter

    def _show_progress(self, consensus: LabelSet | None) -> None:
        can_build = bool(self._study.raters())
        self.build.setVisible(can_build and consensus is None)
        self.rebuild.setEnabled(can_build)
        self.majority.setVisible(len(self._open) > 0)
        self._footer.setVisible(consensus is not None)
        if consensus is None:
            return
        agreed, disputed = consensus.source["agreed"], consensus.source["disputed"]
        settled = disputed - len(self._open)
        self.progress.setText(
            f"{counted(agreed, 'object')} agreed · {settled:,} of {counted(disputed, 'dispute')} "
            "settled" + (" · open ones are ignored in scoring" if len(self._open) else "")
        )
        self._bar.setValue(100 * settled // disputed if disputed else 100)
        self.make_reference.setEnabled(consensus is not self.state.dataset.label_set())
        styled(self.make_reference, "" if len(self._open) else "primary")

    def _show_empty(self, consensus: LabelSet | None) -> None:
        if consensus is not None:
            is_reference = consensus is self.state.dataset.label_set()
            standing = "is the reference" if is_reference else "is ready to become the reference"
            advice = f"“{consensus.name}” {standing}. The annotators' own labels stay as they were."
            self.body.show_empty("No dispute is open", advice)
        elif self._study.raters():
            self.body.show_empty(
                "Build one label set from the annotators' work",
                "An object that most of them drew alike is taken at their median. "
                "The others come here, to be settled with one key each.",
            )
        else:
            self.body.show_empty(*NO_ANNOTATORS)

    def _show_dispute(self, consensus: LabelSet, place: int) -> None:
        dataset, place = self.state.dataset, place % len(self._open)
        earlier, dispute = self.dispute, dispute_of(dataset, consensus, int(self._open[place]))
        self.dispute = dispute
        self.body.show_content()
        self._name.setText(
            f"{place + 1:,} of {len(self._open):,} · {dataset.images.path[dispute.image]}"
        )
        self.offers.show_dispute(dispute, consensus.source["consensus_of"], dataset.classes)
        others = consensus.labels[consensus.labels.image == dispute.image]
        others = others[others.id != dispute.label_id]
        self.canvas.show_layers(
            [
                Layer(others.box[others.is_object], _SETTLED),
                Layer(others.box[~others.is_object], _WAITING),
                *self.offers.layers(),
                *([Layer(np.array([dispute.box]), _MEDIAN)] if len(dispute.offers) > 1 else ()),
            ]
        )
        if dispute != earlier:
            self._mouse.set_drawing(False)
            self.canvas.show_image(dataset.images, dispute.image)
            self.canvas.zoom_to(np.array(dispute.box))
            self.canvas.setFocus()

    def _step(self, step: int) -> None:
        if self.dispute and (consensus := self.consensus):
            place = int(np.searchsorted(self._open, self.dispute.label_id))
            self._show_dispute(consensus, place + step)

    def _take(self, seat: int) -> None:
        if (annotator := self.offers.annotator_at(seat)) is None:
            self.state.notify("That annotator has no box here.")
        else:
            self._settle(annotator)

    def _toggle_drawing(self) -> None:
        self._mouse.set_drawing(not self._mouse.drawing)
        self.canvas.setFocus()
        if self._mouse.drawing:
            self.state.notify("Drag the right box.")

    def _take_drawn(self, box: Floats) -> None:
        self._settle(None, box)

    def _settle(self, take: str | None, box: Floats | None = None) -> None:
        if (dispute := self.dispute) is not None:
            class_ = None if take else self.offers.class_.value
            settle = partial(self.state.project.settle, take=take, box=box, class_=class_)
            self.state.attempt(partial(settle, dispute))

    def _build(self) -> None:
        dataset, raters = self.state.dataset, self._study.raters()
        taken = {one.name for one in dataset.label_sets}
        names = ("consensus" if number == 1 else f"consensus-{number}" for number in count(1))
        name = next(name for name in names if name not in taken)
        self._job.start(lambda _: build_consensus(dataset, raters, name), self._add)

    def _add(self, consensus: LabelSet) -> None:
        self._open, state = self._open[:0], self.state
        state.attempt(lambda: state.project.apply(add_label_set(state.dataset, consensus)))

    def _follow_majority(self) -> None:
        if (consensus := self.consensus) is None:
            return
        dataset = self.state.dataset

        def apply(edit: Edit | None) -> None:
            if edit is None:
                self.state.notify("Only ties are left, and they need your decision.")
            elif self.consensus is consensus and self.state.apply(edit):
                self.state.notify(f"{edit.description}.")

        self._job.start(lambda _: follow_majority(dataset, consensus), apply)

    def _make_reference(self) -> None:
        state = self.state
        if self.consensus and state.apply(choose_reference(state.dataset, self.consensus.name)):
            state.follow_reference()
