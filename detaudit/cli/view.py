"""`detaudit view`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from detaudit.cli.options import (
    OneSlice,
    RunName,
    Screenshot,
    SettingOptions,
    SourceOptions,
    joined,
    with_option_groups,
)
from detaudit.evaluation.settings import Settings
from detaudit.gui.launch import launch

if TYPE_CHECKING:
    from detaudit.gui.shell.opener import Opener


@with_option_groups
def command(
    sources: SourceOptions,
    options: SettingOptions,
    run: RunName = None,
    slice: OneSlice = None,
    screenshot: Screenshot = None,
) -> None:
    """Open the window on a project or on files."""
    sources.require_some()
    defaults = asdict(Settings())
    given = {
        name: value for name, value in asdict(options.settings).items() if value != defaults[name]
    }

    def begin(opener: "Opener") -> None:
        opener.view = {"settings": given, "slice": joined(slice), **({"run": run} if run else {})}
        if sources.project is None:
            opener.open_sources(sources.sources, sources.repair)
        elif sources.has_files:
            opener.open_project(sources.project, sources.sources, sources.repair)
        else:
            opener.open_paths([sources.project])

    launch(begin, screenshot)
