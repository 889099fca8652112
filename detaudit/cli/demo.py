"""`detaudit demo`."""

from detaudit.cli.options import Screenshot
from detaudit.gui.launch import launch


def command(screenshot: Screenshot = None) -> None:
    """Open the window on a simulated project."""
    launch(lambda opener: opener.open_demo(), screenshot)
