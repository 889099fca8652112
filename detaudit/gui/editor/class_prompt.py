"""A type-ahead list of classes, which drops down from a widget."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QWidget

from detaudit.gui.widgets.basics import column, styled

_MOST_LISTED = 200


class ClassPrompt(QFrame):
    def __init__(
        self,
        anchor: QWidget,
        question: str,
        names: Sequence[str],
        chosen: Callable[[str], object],
        *,
        new_name: str = "",
    ) -> None:
        """With `new_name`, such as `Create`, a name that is not listed can be chosen too."""
        super().__init__(anchor, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._names, self._chosen, self._new_name = names, chosen, new_name
        self._offered: list[str] = []
        self.field, self._list = QLineEdit(), QListWidget()
        self.field.setPlaceholderText(question)
        self.field.textChanged.connect(self._narrow)
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.itemClicked.connect(self._accept)
        styled(self, "card").setLayout(column(self.field, self._list, margin=6))
        self._narrow("")
        self.resize(280, 250 if names else 80)
        self.move(anchor.mapToGlobal(QPoint(0, anchor.height())))
        self.show()
        self.field.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._accept()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self._list.setCurrentRow((self._list.currentRow() + step) % max(self._list.count(), 1))
        else:
            super().keyPressEvent(event)

    def _narrow(self, typed: str) -> None:
        typed = typed.strip()
        folded = typed.casefold()
        digits = {name: (place + 1) % 10 for place, name in enumerate(self._names[:10])}
        self._offered = sorted(
            (name for name in self._names if folded in name.casefold()),
            key=lambda name: (name != typed, not name.casefold().startswith(folded)),
        )[:_MOST_LISTED]
        titles = [
            f"{name}   ({digits[name]})" if name in digits else name for name in self._offered
        ]
        if self._new_name and typed and typed not in self._names:
            self._offered.append(typed)
            titles.append(f"{self._new_name} “{typed}”")
        self._list.clear()
        self._list.addItems(titles)
        self._list.setCurrentRow(0)

    def _accept(self) -> None:
        if self._offered:
            name = self._offered[self._list.currentRow()]
            self.close()
            self._chosen(name)
