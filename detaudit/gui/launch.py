"""Starting the window."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from detaudit.gui.preflight import check_desktop

if TYPE_CHECKING:
    from detaudit.gui.shell.opener import Opener


def launch(
    begin: "Callable[[Opener], object] | None" = None, screenshot: Path | None = None
) -> None:
    """Run the window until it is closed. `begin` says what to open."""
    check_desktop(only_screenshot=screenshot is not None)
    from detaudit.gui.application import run

    run(begin, screenshot)
