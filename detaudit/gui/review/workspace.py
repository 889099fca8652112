"""Review: lists on the left, the editor in the middle, the selected box on the right."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QTabWidget

from detaudit.editing.snapshot import ImageKey
from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.loader import picture_loader
from detaudit.gui.editor.editor import BoxEditor
from detaudit.gui.keymap import hint
from detaudit.gui.review.commands import ReviewCommands
from detaudit.gui.review.history_panel import HistoryPanel
from detaudit.gui.review.images_panel import ImagesPanel
from detaudit.gui.review.inspector import Inspector
from detaudit.gui.review.legend import Legend
from detaudit.gui.review.live_curve import LiveCurve
from detaudit.gui.review.queue_panel import QueuePanel
from detaudit.gui.review.review_state import ReviewState
from detaudit.gui.review.suspects_panel import SuspectsPanel
from detaudit.gui.state import AppState
from detaudit.gui.views import Workspace
from detaudit.gui.widgets.basics import ElidedText, column, frame, icon_button, text
from detaudit.review.overlay import (
    Layer,
    item_layers,
    label_layers,
    result_layers,
)
from detaudit.review.query import Query

_ROOM_FOR_CURVE = 560


class ReviewWorkspace(Workspace):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.review = review = ReviewState(state, self)
        self.commands = ReviewCommands(review)
        self.images, self.queue = ImagesPanel(review), QueuePanel(review)
        self.suspects, self.history = SuspectsPanel(review), HistoryPanel(state)
        self.editor, self.legend = BoxEditor(state, layers=self._layers), Legend(review)
        self.inspector, self.curve = Inspector(review, self.commands), LiveCurve(state)
        self.tabs = QTabWidget()
        self._name, self._mark = ElidedText(), text("", "good")
        self._lay_out()
        self._connect()

    def handlers(self) -> Handlers:
        handlers = {
            **self.images.commands(),
            **self.commands.handlers(),
            **self.inspector.commands(),
        }
        handlers["focus.next"] = self._move_focus
        if self.queue.isVisible():
            handlers["verdict.mark_all"] = self.review.mark_all
        handlers["error.next"] = partial(self._step_in_queue, 1)
        handlers["error.previous"] = partial(self._step_in_queue, -1)
        return handlers | self.suspects.commands() if self.suspects.isVisible() else handlers

    def refresh(self) -> None:
        state, images = self.state, self.state.dataset.images
        if not len(images):
            return
        self._name.setText(images.path[state.image])
        mark = state.project.snapshot.marks.get(ImageKey(state.label_set.name, state.image))
        has_boxes = state.image in state.label_set.labels.image
        self._mark.setText("" if mark is None else "✓ checked" if has_boxes else f"✓ {mark.state}")
        ahead = [self.images.neighbour(step) for step in (1, 2, -1)]
        if self.queue.isVisible():
            ahead = [*self.review.images_ahead(4), *ahead[:1]]
        picture_loader().prefetch([images.picture[image] for image in ahead if image is not None])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.curve.setVisible(self.height() >= _ROOM_FOR_CURVE)

    def _lay_out(self) -> None:
        panels = {
            "Images": self.images,
            "Errors": self.queue,
            "Suspects": self.suspects,
            "History": self.history,
        }
        for title, panel in panels.items():
            self.tabs.addTab(panel, title)
        self.tabs.setCurrentIndex(int(self.state.places.get("review tab", 0)))
        toolbar = self.editor.toolbar
        for place, (name, step) in enumerate((("previous", -1), ("next", 1))):
            toolbar.insertWidget(
                place, icon_button(name, hint(f"image.{name}"), partial(self.images.step, step))
            )
        toolbar.insertWidget(2, self._name, 1)
        toolbar.insertWidget(3, self._mark)

        splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(frame(column(self.tabs), "panel"))
        splitter.addWidget(frame(column((self.editor, 1), self.legend, spacing=0)))
        splitter.addWidget(frame(column((self.inspector, 3), (self.curve, 2), spacing=0), "panel"))
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([310, 700, 260])
        self.setLayout(column(splitter))
        self.setFocusProxy(self.editor)

    def _connect(self) -> None:
        state, review, editor = self.state, self.review, self.editor
        editor.selection_changed.connect(lambda: review.select(editor.selected))
        editor.tone_button.changed.connect(review.set_tone)
        review.selection_changed.connect(self._show_selection)
        review.zoom_requested.connect(editor.canvas.zoom_to)
        editor.follow(state.result_changed, review.display_changed, self.suspects.proposal_changed)
        self.inspector.typing_finished.connect(editor.setFocus)
        self.images.table.clicked.connect(lambda: editor.setFocus())
        self.tabs.currentChanged.connect(self._change_tab)
        state.review_requested.connect(self._open)
        state.records_changed.connect(self._hold_score)
        self._edits_seen = len(state.project.history)
        self.follow(state.image_changed, state.records_changed)

    def _layers(self, image: int) -> Sequence[Layer]:
        state, result = self.state, self.state.result
        if result is None or image >= len(result.dataset.images):
            labels = state.label_set.labels
            return label_layers(labels[labels.image == image], state.dataset.classes)
        within = (state.sliced.labels, state.sliced.predictions) if state.sliced else None
        layers = result_layers(result, image, self.review.shown, within)
        item = self.review.item
        in_focus = self.suspects.proposal_layers(image)
        if item is not None and item.image[0] == image:
            in_focus = item_layers(result, item, 0) + in_focus
        return [*(replace(layer, faded=bool(in_focus)) for layer in layers), *in_focus]

    def _show_selection(self) -> None:
        if self.editor.selected != self.review.selected:
            self.editor.select(self.review.selected)
        self.editor.invalidate()

    def _step_in_queue(self, step: int) -> None:
        if self.images.isVisible():
            self.tabs.setCurrentWidget(self.queue)
        self.review.step(step)
        self.editor.setFocus()

    def _move_focus(self) -> None:
        if self.editor.canvas.hasFocus():
            self.tabs.setFocus()
            self.focusNextChild()
        else:
            self.editor.setFocus()

    def _change_tab(self, index: int) -> None:
        self.state.keep_place("review tab", index)
        self.editor.invalidate()
        self.editor.setFocus()

    def _open(self, query: Query) -> None:
        only_images = (
            query.pick is not None and not query.pick.has_boxes and len(query.pick.images) > 0
        )
        self.review.ask(query, go=not only_images)
        self.tabs.setCurrentWidget(self.images if only_images else self.queue)
        if query.pick and only_images:
            self.state.show_image(int(query.pick.images[0]))

    def _hold_score(self) -> None:
        """The best-F1 score would drift with each edit, and reshuffle the queue under the user."""
        state, edits = self.state, len(self.state.project.history)
        edited_here, self._edits_seen = edits > self._edits_seen and self.isVisible(), edits
        settings, result = state.settings, state.result
        automatic = (
            settings.score is None and settings.fp_budget is None and not settings.class_scores
        )
        if (
            edited_here
            and automatic
            and result
            and result.run.scored
            and result.counts["tp"]
            and self.review.selected
        ):
            state.change_settings(score=result.score)
