"""The class that new boxes get, and the commands on classes."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton

from detaudit.editing.class_edits import create_class, merge_classes, rename_class
from detaudit.gui.actions import Handlers
from detaudit.gui.editor.class_prompt import ClassPrompt
from detaudit.gui.keymap import hint
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import literal, tooltip

_FIRST_CLASS = "object"


class ClassButton(QPushButton):
    chosen = Signal(int)

    def __init__(self, state: AppState, *, fixed_classes: bool) -> None:
        super().__init__()
        self._state, self._fixed, self._key = state, fixed_classes, 0
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip(tooltip(hint("class.choose", "The class of the selected or next box")))
        self.clicked.connect(self._ask)
        state.dataset_changed.connect(self._show_name)
        self._show_name()

    @property
    def key(self) -> int | None:
        classes = self._state.dataset.classes
        return int(classes.merged_into[min(self._key, len(classes) - 1)]) if len(classes) else None

    def key_for_new_box(self) -> int | None:
        if self.key is None:
            self._state.apply(create_class(self._state.dataset.classes, _FIRST_CLASS))
        return self.key

    def show_class(self, key: int) -> None:
        self._key = key
        self._show_name()

    def handlers(self) -> Handlers:
        handlers: Handlers = {"class.digit": self._choose_nth, "class.choose": self._ask}
        if not self._fixed and self.key is not None:
            handlers |= {"class.rename": self.ask_new_name, "class.merge": self._ask_merge}
        return handlers

    def _name(self) -> str:
        return "no class yet" if self.key is None else self._state.dataset.classes.name[self.key]

    def _show_name(self) -> None:
        name = self.fontMetrics().elidedText(self._name(), Qt.TextElideMode.ElideRight, 110)
        self.setText(literal(f"{name} ▾"))

    def _choose(self, key: int) -> None:
        self.show_class(key)
        self.chosen.emit(key)

    def _choose_nth(self, place: int) -> None:
        if place < len(keys := self._state.dataset.classes.in_use):
            self._choose(int(keys[place]))

    def _ask(self) -> None:
        state = self._state

        def choose(name: str) -> None:
            classes = state.dataset.classes
            if name in classes.key_of or state.apply(create_class(classes, name)):
                self._choose(state.dataset.classes.key_of[name])

        names = list(state.dataset.classes.key_of)
        ClassPrompt(self, "Type a class", names, choose, new_name="" if self._fixed else "Create")

    def ask_new_name(self) -> None:
        state, key = self._state, self.key or 0

        def rename(name: str) -> None:
            state.attempt(
                lambda: state.project.apply(rename_class(state.dataset.classes, key, name))
            )

        ClassPrompt(self, f"New name for “{self._name()}”", (), rename, new_name="Rename to")

    def _ask_merge(self) -> None:
        state, key = self._state, self.key or 0
        others = {
            name: other for name, other in state.dataset.classes.key_of.items() if other != key
        }
        ClassPrompt(
            self,
            f"Merge “{self._name()}” into",
            list(others),
            lambda name: state.apply(merge_classes(state.dataset, key, others[name])),
        )
