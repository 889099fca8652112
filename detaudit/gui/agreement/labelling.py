"""What an annotator sees: the editor, the guideline, and nothing of anyone else's labels."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QWidget

from detaudit.agreement.pack import brief_of
from detaudit.agreement.stopwatch import Stopwatch
from detaudit.editing.review_edits import mark_image
from detaudit.editing.snapshot import ImageKey, ImageState, Mark
from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.loader import picture_loader
from detaudit.gui.editor.editor import BoxEditor
from detaudit.gui.keymap import hint, keys_of
from detaudit.gui.state import AppState
from detaudit.gui.views import Workspace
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
from detaudit.wording import counted

_STATES = {
    ImageState.CHECKED: ("image.checked", "Done", "✓ done"),
    ImageState.EMPTY: ("image.empty", "Nothing to label", "✓ nothing to label"),
    ImageState.SKIPPED: ("image.skip", "Skip", "skipped"),
}
_KEY_HELP = {
    "box.draw": "draw",
    "box.delete": "delete",
    "edit.undo": "undo",
    "view.zoom_box": "zoom to the box",
    "help.keys": "all keys",
}


class LabellingView(Workspace):
    """`state` is that of a pack."""

    turn_ended = Signal()

    def __init__(self, state: AppState, *, in_turn: bool = False) -> None:
        super().__init__(state)
        self._brief, self._in_turn = brief_of(state.project.snapshot, state.project.path), in_turn
        self._watch = Stopwatch()
        self.editor = BoxEditor(state, fixed_classes=True)
        self.position, self._mark = ElidedText(), text("", "good")
        self.progress, self._bar, self.advice = text(), QProgressBar(), text(wrap=True)
        self._banner = frame(column(self.advice, margin=8), "banner")
        self.buttons = {
            mark: button(hint(action, title), partial(self._finish, mark))
            for mark, (action, title, _) in _STATES.items()
        }
        styled(self.buttons[ImageState.CHECKED], "primary")
        self.end_turn = button("End my turn", self.turn_ended.emit, tip="You can carry on later.")
        self._lay_out()

        for signal in (state.image_changed, state.records_changed, self.editor.canvas.view_changed):
            signal.connect(self._note_activity)
        self.follow(state.image_changed, state.records_changed)
        state.show_image(self._next_to_do(state.image))
        self.editor.set_drawing(True)

    def handlers(self) -> Handlers:
        return {
            **{action: partial(self._finish, mark) for mark, (action, *_) in _STATES.items()},
            "image.next": partial(self._step, 1),
            "image.previous": partial(self._step, -1),
            "edit.undo": self.state.undo,
            "edit.redo": self.state.redo,
            "box.ignore": partial(self.state.notify, "In a session, every box counts."),
        }

    def refresh(self) -> None:
        state, images = self.state, self.state.dataset.images
        marks = [self._mark_of(image) for image in range(len(images))]
        skipped = sum(mark is not None and mark.state is ImageState.SKIPPED for mark in marks)
        seen, mark = len(images) - marks.count(None), marks[state.image]
        self.position.setText(f"Image {state.image + 1:,} of {len(images):,}")
        self._mark.setText(f"{_STATES[mark.state][2]} · {mark.seconds:.0f} s" if mark else "")
        styled(self._mark, "warning" if mark and mark.state is ImageState.SKIPPED else "good")
        words = f"{seen - skipped:,} of {counted(len(images), 'image')} finished"
        self.progress.setText(f"{words}, {skipped:,} skipped" if skipped else words)
        self._bar.setValue(100 * seen // len(images))
        self._banner.setVisible(seen == len(images))
        picture_loader().prefetch(images.picture[state.image + 1 : state.image + 3])
        self._note_activity()

    def hideEvent(self, event: QHideEvent) -> None:
        self._watch.note(None)

    def _lay_out(self) -> None:
        toolbar = self.editor.toolbar
        for place, (name, step) in enumerate((("previous", -1), ("next", 1))):
            arrow = icon_button(name, hint(f"image.{name}"), partial(self._step, step))
            toolbar.insertWidget(place, arrow)
        toolbar.insertWidget(2, self.position, 1)
        toolbar.insertWidget(3, self._mark)
        self.setLayout(row((self.editor, 1), self._side_panel(), spacing=1))
        self.end_turn.setVisible(self._in_turn)
        self.setFocusProxy(self.editor)

    def _side_panel(self) -> QWidget:
        guideline = QPlainTextEdit(self._brief.guideline or "Draw a tight box around each object.")
        guideline.setReadOnly(True)
        guideline.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        classes = zip(keys_of("class.digit"), self.state.dataset.classes.name, strict=False)
        keys = [hint(action, words) for action, words in _KEY_HELP.items()]
        self.advice.setText(
            "That was the last image. End your turn to hand your work in."
            if self._in_turn
            else f"That was the last image, and all is saved. Send this file back:\n"
            f"{self.state.project.path}"
        )
        self.advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        parts = column(
            ElidedText(self._brief.annotator, "title"),
            self.progress,
            self._bar,
            self._banner,
            text("Guideline", "heading"),
            (guideline, 1),
            text("Classes: " + " · ".join(f"{name} ({key})" for key, name in classes), wrap=True),
            text(" · ".join(keys), "caption", wrap=True),
            *self.buttons.values(),
            self.end_turn,
            margin=12,
        )
        panel = frame(parts, "panel")
        panel.setFixedWidth(310)
        return panel

    def _mark_of(self, image: int) -> Mark | None:
        return self.state.project.snapshot.marks.get(ImageKey(self._brief.annotator, image))

    def _note_activity(self) -> None:
        self._watch.note(self.state.image)

    def _next_to_do(self, start: int) -> int:
        """The first image from `start` on, going round, that has no mark; or else `start`."""
        images = len(self.state.dataset.images)
        ahead = ((start + step) % images for step in range(images))
        return next((image for image in ahead if self._mark_of(image) is None), start)

    def _step(self, step: int) -> None:
        self.state.show_image((self.state.image + step) % len(self.state.dataset.images))

    def _finish(self, outcome: ImageState) -> None:
        state, image = self.state, self.state.image
        if outcome is ImageState.CHECKED and image not in state.label_set.labels.image:
            # An empty image is evidence, so a slip of the thumb must not make one.
            empty = hint(*_STATES[ImageState.EMPTY][:2])
            state.notify(f"This image has no boxes. If that is right, choose {empty}.")
            return
        earlier = self._mark_of(image)
        seconds = self._watch.take(image) + (earlier.seconds if earlier else 0)
        edit = partial(mark_image, state.project.snapshot, state.label_set, image)
        if state.attempt(lambda: state.project.apply(edit(Mark(outcome, round(seconds, 1))))):
            state.show_image(self._next_to_do(image))
