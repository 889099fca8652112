import gc

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from tests.gui.driver import Driver


@pytest.fixture
def app(qtbot):
    """The real main window, with helpers that use it as a person would."""
    gc.disable()  # as in the application: widgets must not be freed by a worker thread
    driver = Driver()
    yield driver
    driver.window.close()
    driver.settle()
    driver.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()
