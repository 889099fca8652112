"""Drives the main window with real key and mouse events."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from detaudit.api.project import Project
from detaudit.boxes.dataset import Dataset
from detaudit.gui.application import wait_until_idle
from detaudit.gui.shell.window import MainWindow

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, size=(1366, 768)):
        self.window = MainWindow()
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)

    @property
    def state(self):
        return self.window.page.state

    def open(self, project):
        """A `Project` or a `Dataset`. Returns the Review workspace."""
        self.window.show_project(Project(project) if isinstance(project, Dataset) else project)
        return self.workspace("review")

    def workspace(self, name):
        workspace = self.window.page.show_workspace(name)
        self.settle()
        return workspace

    def settle(self, quiet=0.14):
        """Until no job has run for longer than the views' own pauses."""
        wait_until_idle(quiet)

    def press(self, *keys, settle=True):
        """Keys as the action table writes them, sent to whatever has the focus."""
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self._focused(), combination.key(), combination.keyboardModifiers())
            self.settle(0)
        if settle:
            self.settle()

    def type(self, words):
        QTest.keyClicks(self._focused(), words)

    def click(self, widget, position=None, modifier=PLAIN):
        QTest.mouseClick(widget, LEFT, modifier, position or widget.rect().center())
        self.settle()

    def click_image(self, canvas, x, y):
        self.click(canvas, canvas.to_widget(x, y).toPoint())

    def drag(self, widget, start, end):
        QTest.mousePress(widget, LEFT, PLAIN, start)
        QTest.mouseMove(widget, (start + end) / 2)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, PLAIN, end)
        self.settle()

    def drag_image(self, canvas, start, end):
        """Between two points in the image's own pixels."""
        self.drag(canvas, canvas.to_widget(*start).toPoint(), canvas.to_widget(*end).toPoint())

    def screenshot(self, path):
        self.settle(0.3)
        self.window.grab().save(str(path))

    def _focused(self):
        popup = QApplication.activePopupWidget()
        if not popup and not QApplication.activeWindow():  # offscreen, closing a popup does this
            self.window.activateWindow()
            QTest.qWaitForWindowActive(self.window)
        return (popup and popup.focusWidget()) or QApplication.focusWidget() or self.window
