"""Controls that each show and edit one key of the requirements."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtWidgets import QFormLayout, QLayout, QLineEdit, QWidget

from detaudit.analysis.expressions import number_in
from detaudit.gui.accept.draft import Draft, KeyPath
from detaudit.gui.widgets.basics import Choice, text, tooltip


def number(words: str) -> object:
    """What is not a number stays text, so that the message can quote it."""
    value = number_in(words)
    return words if value is None else int(value) if value.is_integer() else value


def sizes_by_class(words: str) -> object:
    """`0.35`, or `drone=0.35, bird=0.5`."""
    if "=" not in words:
        return number(words)
    pairs = (part.rpartition("=") for part in words.split(",") if part.strip())
    return {name.strip(): number(size.strip()) for name, _, size in pairs}


class Field(QLineEdit):
    def __init__(
        self,
        draft: Draft,
        path: KeyPath | Callable[[], KeyPath],
        hint: str = "",
        tip: str = "",
        parse: Callable[[str], object] = number,
    ) -> None:
        """`hint` says what holds while it is empty."""
        super().__init__()
        self._draft, self._parse = draft, parse
        self._path = path if callable(path) else lambda: path
        self.setPlaceholderText(hint)
        self.setToolTip(tooltip(tip))
        self.setMinimumWidth(48)
        self.editingFinished.connect(self._commit)
        draft.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        words = _words(self._draft.get(self._path()))
        if words != self.text() and not (self.hasFocus() and self.isModified()):
            self.setText(words)
            self.setCursorPosition(0)

    def _commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            words = self.text().strip()
            self._draft.put({self._path(): self._parse(words) if words else None})


class KeyChoice(Choice):
    """Its first option stands for the key being left out."""

    def __init__(
        self, draft: Draft, path: KeyPath, options: Iterable[tuple[str, Any]], tip: str = ""
    ) -> None:
        super().__init__(options, lambda value: draft.put({path: value}), tip)
        self._draft, self._path = draft, path
        draft.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        self.set_value(self._draft.get(self._path))


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setVerticalSpacing(5)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, control in rows:
        layout.addRow(text(name, "muted"), control)
        if isinstance(control, QWidget):
            control.setAccessibleName(name)
    return layout


def _words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_words(size)}" for name, size in value.items())
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
