"""The base of every panel that follows the state."""

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from detaudit.gui.actions import Handlers
from detaudit.gui.state import AppState


class View(QFrame):
    """Redraws when a signal that it follows fires, or, if it is hidden then, when next shown."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self._stale = True

    def follow(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.invalidate)

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def refresh(self) -> None:
        """Draw the state. Anything slow goes through a `Job`."""

    def handlers(self) -> Handlers:
        """The actions that this view carries out while it is shown. An outer view's come first."""
        return {}

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self._stale = False
            self.refresh()


class Workspace(View):
    """A view that fills the window."""
