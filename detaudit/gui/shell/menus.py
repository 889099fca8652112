"""Qt's actions and menus, made from the action table and routed to whichever view handles them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow

from detaudit.gui.actions import MENUS, Action, Handlers
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.keymap import keys_of


class Menus(QObject):
    def __init__(self, window: QMainWindow, handlers: Callable[[], Handlers]) -> None:
        super().__init__(window)
        self._window, self._handlers = window, handlers
        self._actions: list[tuple[Action, int, QAction]] = []
        self.rebuild()
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:  # a key is about to be looked up
            self.update()
        return False

    def rebuild(self) -> None:
        """After the keys have changed."""
        for *_, made in self._actions:
            self._window.removeAction(made)
            made.deleteLater()
        self._actions = []
        self._window.menuBar().clear()
        for title, actions in MENUS.items():
            menu, group = self._window.menuBar().addMenu(title), ""
            menu.aboutToShow.connect(self.update)
            for action in actions:
                keys = [QKeySequence(key) for key in keys_of(action.id)]
                if action.numbered:
                    for number, key in enumerate(keys):
                        self._add(action, number, [key])
                    continue
                if group and not action.id.startswith(group):
                    menu.addSeparator()
                group = action.id.partition(".")[0]
                menu.addAction(self._add(action, 0, keys))
        self.update()

    def update(self) -> None:
        """Enable what is handled now. Views that are never shown together may share a key."""
        handlers, in_canvas = self._handlers(), isinstance(QApplication.focusWidget(), Canvas)
        for action, _, made in self._actions:
            usable = action.id in handlers and (in_canvas or not action.needs_canvas)
            outranked = action.id == "class.digit" and "dispute.take" in handlers
            made.setEnabled(usable and not outranked)

    def _add(self, action: Action, number: int, keys: list[QKeySequence]) -> QAction:
        made = QAction(action.title, self)
        made.setShortcuts(keys)
        made.triggered.connect(partial(self._trigger, action, number))
        self._window.addAction(made)
        self._actions.append((action, number, made))
        return made

    def _trigger(self, action: Action, number: int, checked: bool = False) -> None:
        if handler := self._handlers().get(action.id):
            handler(number) if action.numbered else handler()
