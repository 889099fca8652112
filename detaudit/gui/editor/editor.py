"""A canvas on which one label set's boxes are selected and edited, on the state's image."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Signal

from detaudit.boxes.arrays import Floats, Mask
from detaudit.boxes.dataset import LabelSet
from detaudit.boxes.tables import ANY_CLASS, LabelKind, Labels
from detaudit.editing.geometry import WHOLE_BOX, dragged
from detaudit.editing.label_edits import add_labels, change_labels, delete_labels
from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.canvas.tone_button import ToneButton
from detaudit.gui.editor.class_button import ClassButton
from detaudit.gui.editor.mouse_tool import MouseTool
from detaudit.gui.keymap import hint
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import column, frame, icon_button, row
from detaudit.review.overlay import BoxKey, Layer, boxes_at, boxes_in_order, label_layers

_DIRECTIONS = np.array([[-1.0, 0], [1, 0], [0, -1], [0, 1]])
_NEAR_EDGES, _FAR_EDGES = np.array([[1, 1, 0, 0], [0, 0, 1, 1]], bool)
_CLICK_REACH, _COPY_OFFSET = 4, 12


class BoxEditor(View):
    """By default it edits the state's label set, and shows nothing else."""

    selection_changed = Signal()

    def __init__(
        self,
        state: AppState,
        *,
        label_set: Callable[[], LabelSet] | None = None,
        layers: Callable[[int], Sequence[Layer]] | None = None,
        fixed_classes: bool = False,
    ) -> None:
        """`layers` gives what to draw on an image; call `invalidate` when its answer changes."""
        super().__init__(state)
        self._label_set = label_set or (lambda: state.label_set)
        self._layers = layers or self._own_labels
        self._shown: tuple[object, int] | None = None
        self._clicked: Floats | None = None
        self.selected: BoxKey | None = None

        self.canvas = Canvas()
        self._mouse = MouseTool(self.canvas)
        self._classes = ClassButton(state, fixed_classes=fixed_classes)
        self._draw = icon_button("draw", hint("box.draw"), self.toggle_drawing)
        self._draw.setCheckable(True)
        self.tone_button = ToneButton(self.canvas)
        fit = icon_button("fit", hint("view.fit"), self.canvas.fit)
        self.toolbar = row(
            self._draw, self._classes, self.tone_button, fit, spacing=4, margin=(6, 4)
        )
        """Insert widgets of your own at its start."""
        self.setLayout(column(frame(self.toolbar, "top"), (self.canvas, 1), spacing=0))
        self.setFocusProxy(self.canvas)

        self.canvas.clicked.connect(self._select_at)
        self._mouse.drawn.connect(self._add_drawn)
        self._mouse.reshaped.connect(lambda box: self._change("Reshape", box=box))
        self._classes.chosen.connect(self._reclassify)
        self.follow(state.image_changed, state.dataset_changed)

    @property
    def selected_label(self) -> Labels | None:
        """As it is now, in a table of one row."""
        if self.selected is None or not self.selected.is_label:
            return None
        labels = self._label_set().labels
        rows = labels.rows_of([self.selected.id])
        return labels[rows] if rows[0] >= 0 and labels.image[rows[0]] == self.state.image else None

    @property
    def selected_box(self) -> Floats | None:
        if self.selected is None or self.selected.is_label:
            label = self.selected_label
            return None if label is None else label.box[0]
        for layer in self.canvas.layers:
            if layer.id is not None and not layer.is_label and self.selected.id in layer.id:
                box: Floats = layer.box[layer.id == self.selected.id][0]
                return box
        return None

    def select(self, key: BoxKey | None) -> None:
        self.selected, self._clicked = key, None
        label = self.selected_label
        if label is not None and label.class_[0] != ANY_CLASS:
            self._classes.show_class(int(label.class_[0]))
        self.selection_changed.emit()
        self._show_selection()

    def toggle_drawing(self) -> None:
        self.set_drawing(not self._mouse.drawing)

    def set_drawing(self, drawing: bool) -> None:
        self._mouse.set_drawing(drawing)
        self._draw.setChecked(drawing)
        self.canvas.setFocus()

    def refresh(self) -> None:
        images, image = self.state.dataset.images, self.state.image
        if not len(images):
            return
        moved = self._shown is not None and self._shown[1] != image
        if self._shown != (images, image):
            self.canvas.show_image(images, image, keep_view=not moved)
            self._shown = images, image
            self._mouse.abandon_drag()
        lost = self.selected and self.selected.is_label and self.selected_label is None
        if self.selected and (moved or lost):
            self.select(None)
        self.canvas.show_layers(self._layers(image))
        self._show_selection()

    def handlers(self) -> Handlers:
        return {
            **self.canvas.handlers(),
            **self._classes.handlers(),
            **self.tone_button.handlers(),
            "box.draw": self.toggle_drawing,
            "box.cancel": self._cancel,
            "box.delete": self._delete,
            "box.duplicate": self._duplicate,
            "box.ignore": self._toggle_ignored,
            "box.nudge": partial(self._nudge, WHOLE_BOX, 1),
            "box.nudge_far": partial(self._nudge, WHOLE_BOX, 10),
            "box.far_edge": partial(self._nudge, _FAR_EDGES, 1),
            "box.near_edge": partial(self._nudge, _NEAR_EDGES, 1),
            "box.next": partial(self._select_along, 1),
            "box.previous": partial(self._select_along, -1),
            "box.beneath": self._select_beneath,
            "view.zoom_box": self.zoom_to_selection,
        }

    def zoom_to_selection(self) -> None:
        if (box := self.selected_box) is not None:
            self.canvas.zoom_to(box)

    def _own_labels(self, image: int) -> Sequence[Layer]:
        labels = self._label_set().labels
        return label_layers(labels[labels.image == image], self.state.dataset.classes)

    def _show_selection(self) -> None:
        self._mouse.show_selection(self.selected_box, self.selected_label is not None)

    def _select_at(self, x: float, y: float) -> None:
        """Clicking the same spot again reaches the box beneath."""
        point, reach = np.array([x, y]), _CLICK_REACH / self.canvas.view.scale
        keys = boxes_at(self.canvas.layers, x, y, reach)
        again = self._clicked is not None and np.abs(point - self._clicked).max() <= reach
        self.select(_following(keys, self.selected if again else None, 1))
        self._clicked = point

    def _select_beneath(self) -> None:
        if (box := self.selected_box) is not None:
            self._clicked = box[:2] + box[2:] / 2 if self._clicked is None else self._clicked
            self._select_at(*self._clicked.tolist())

    def _select_along(self, step: int) -> None:
        self.select(_following(boxes_in_order(self.canvas.layers), self.selected, step))
        box = self.selected_box
        if box is not None and not self.canvas.rect().contains(
            self.canvas.to_widget(*box[:2]).toPoint()
        ):
            self.canvas.zoom_to(box)

    def _cancel(self) -> None:
        if not self._mouse.drawing and self.canvas.hasFocus():
            self.select(None)
        self.set_drawing(False)

    def _add_drawn(self, box: Floats) -> None:
        is_first_class = self._classes.key is None
        if (class_ := self._classes.key_for_new_box()) is not None:
            self._add_label("Draw", box=box, class_=class_)
            if is_first_class:
                self._classes.ask_new_name()

    def _add_label(self, verb: str, **columns: Any) -> None:
        label_set = self._label_set()
        if self.state.apply(add_labels(label_set, image=self.state.image, verb=verb, **columns)):
            self.select(BoxKey(True, label_set.next_id))

    def _label_to_edit(self) -> Labels | None:
        if (label := self.selected_label) is None:
            which = "That is a prediction. " if self.selected else ""
            self.state.notify(f"{which}Select a label first: click it, or press Tab.")
        return label

    def _change(self, verb: str, **columns: Any) -> None:
        if (label := self._label_to_edit()) is not None:
            edit = partial(change_labels, self._label_set(), label.id, verb=verb, **columns)
            self.state.attempt(lambda: self.state.project.apply(edit()))

    def _reclassify(self, class_: int) -> None:
        label = self.selected_label
        if label is not None and label.class_[0] != class_:
            self._change("Reclassify", class_=class_)
        self.canvas.setFocus()

    def _nudge(self, edges: Mask, distance: int, direction: int) -> None:
        if (label := self._label_to_edit()) is not None:
            box = dragged(label.box[0], edges, _DIRECTIONS[direction] * distance, self.canvas.frame)
            if not np.array_equal(box, label.box[0]):
                self._change("Nudge", box=box)

    def _delete(self) -> None:
        if (label := self._label_to_edit()) is not None:
            self.state.apply(delete_labels(self._label_set(), label.id))

    def _duplicate(self) -> None:
        if (label := self._label_to_edit()) is not None:
            step = np.full(2, round(_COPY_OFFSET / self.canvas.view.scale, 2))
            box = dragged(label.box[0], WHOLE_BOX, step, self.canvas.frame)
            self._add_label("Duplicate", box=box, class_=label.class_, kind=label.kind)

    def _toggle_ignored(self) -> None:
        if (label := self._label_to_edit()) is not None and label.is_object[0]:
            self._change("Ignore", kind=LabelKind.IGNORED)
        elif label is not None:
            self._change("Count", kind=LabelKind.OBJECT)


def _following(keys: Sequence[BoxKey], current: BoxKey | None, step: int) -> BoxKey | None:
    if current in keys:
        return keys[(keys.index(current) + step) % len(keys)]
    return keys[0 if step > 0 else -1] if keys else None
