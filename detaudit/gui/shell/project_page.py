"""An open project: the top bar, the rail of workspaces, and the one that is shown."""

from functools import partial
from importlib import import_module

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QApplication, QStackedWidget, QTabWidget, QToolButton

from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.icons import icon
from detaudit.gui.jobs import Job
from detaudit.gui.keymap import hint
from detaudit.gui.shell.top_bar import TopBar
from detaudit.gui.state import AppState
from detaudit.gui.views import View, Workspace
from detaudit.gui.widgets.basics import STRETCH, column, frame, row, styled

WORKSPACES = ("review", "metrics", "checks", "agreement", "accept")
"""Each is the class `<Name>Workspace` in `gui/<name>/workspace.py`, built when first shown."""
_HOMES = {"file.export": "checks", "file.report": "accept"}
_BREATH_MS = 3


class ProjectPage(View):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        state.setParent(self)
        self.top_bar = TopBar(state)
        self._stack = QStackedWidget()
        self._workspaces: dict[str, Workspace] = {}
        self._buttons = {name: self._rail_button(name) for name in WORKSPACES}
        self._rail = frame(column(*self._buttons.values(), STRETCH, spacing=4, margin=5), "rail")
        self.setLayout(
            column(self.top_bar, (row(self._rail, (self._stack, 1), spacing=0), 1), spacing=0)
        )
        state.workspace_requested.connect(self.show_workspace)
        state.blind_changed.connect(self.set_blind)
        state.result_changed.connect(self._preload, Qt.ConnectionType.SingleShotConnection)
        QTimer.singleShot(_BREATH_MS, self, self._begin)

    @property
    def is_pack(self) -> bool:
        return self.state.project.recall("pack") is not None

    def show_workspace(self, name: str) -> Workspace:
        workspace = self._workspace(name)
        if self._stack.indexOf(workspace) < 0:
            self._stack.addWidget(workspace)
        self._stack.setCurrentWidget(workspace)
        self._stack.setFocusProxy(workspace)
        for each, widget in self._buttons.items():
            widget.setChecked(each == name)
        workspace.setFocus()
        return workspace

    def set_blind(self, blind: bool) -> None:
        """Hide everything that would show an annotator the reference or a run."""
        self.top_bar.setVisible(not blind)
        self._rail.setVisible(not blind)

    def handlers(self) -> Handlers:
        handlers: Handlers = {
            "edit.undo": self.state.undo,
            "edit.redo": self.state.redo,
            "go.tab": self._next_tab,
            "focus.next": self._move_focus,
        }
        if self._rail.isVisible():
            handlers |= {f"go.{name}": partial(self.show_workspace, name) for name in WORKSPACES}
            handlers |= {action: partial(self._hand_over, action) for action in _HOMES}
        # Parents come before their children in this list, and an outer view's handler wins.
        for view in reversed(self.findChildren(View)):
            if view.isVisible():
                handlers |= view.handlers()
        return handlers

    def _begin(self) -> None:
        """Review is built, then shown: in one go, the window would stall."""
        if not self._workspaces:
            self._workspace("review")
            QTimer.singleShot(_BREATH_MS, self, self._begin)
        elif not self._stack.count():
            self.show_workspace("review")

    def _workspace(self, name: str) -> Workspace:
        """A pack has only its labelling view, whatever is asked for."""
        name = "labelling" if self.is_pack else name
        if name not in self._workspaces:
            self._workspaces[name] = self._build(name)
        return self._workspaces[name]

    def _preload(self) -> None:
        """So that the first visit to a workspace does not wait for its imports."""
        modules = [f"detaudit.gui.{name}.workspace" for name in WORKSPACES]
        Job(self).start(lambda _: list(map(import_module, modules)), lambda _: None)

    def _build(self, name: str) -> Workspace:
        module, title = f"detaudit.gui.{name}.workspace", f"{name.capitalize()}Workspace"
        if name == "labelling":
            module, title = "detaudit.gui.agreement.labelling", "LabellingView"
            self.state.blind_changed.emit(True)
        workspace: Workspace = getattr(import_module(module), title)(self.state)
        workspace.setParent(self._stack)
        return workspace

    def _rail_button(self, name: str) -> QToolButton:
        widget = styled(QToolButton(), "nav")
        widget.setText(name.capitalize())
        widget.setIcon(icon(name))
        widget.setIconSize(QSize(22, 22))
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        widget.setToolTip(hint(f"go.{name}"))
        widget.setCheckable(True)
        widget.setFixedWidth(70)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.clicked.connect(lambda: self.show_workspace(name))
        return widget

    def _hand_over(self, action: str) -> None:
        if handler := self.show_workspace(_HOMES[action]).handlers().get(action):
            handler()

    def _next_tab(self) -> None:
        for tabs in self._stack.findChildren(QTabWidget):
            if tabs.isVisible():
                tabs.setCurrentIndex((tabs.currentIndex() + 1) % tabs.count())
                return

    def _move_focus(self) -> None:
        if isinstance(QApplication.focusWidget(), Canvas):
            self.focusPreviousChild()
        else:
            self._stack.setFocus()
