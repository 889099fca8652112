"""`detaudit view`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from typer import Context

from detaudit.cli.options import (
    OneSlice,
    RunName,
    Screenshot,
    SettingOptions,
    SourceOptions,
    joined,
    with_option_groups,
)
from detaudit.gui.launch import launch

if TYPE_CHECKING:
    from detaudit.gui.shell.opener import Opener


@with_option_groups
def command(
    context: Context,
    sources: SourceOptions,
    options: SettingOptions,
    run: RunName = None,
    slice: OneSlice = None,
    screenshot: Screenshot = None,
) -> None:
    """Open the window on a project or on files."""
    sources.require_some()
    given = {
        name: value
        for name, value in asdict(options.settings).items()
        if getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
    }

    def begin(opener: "Opener") -> None:
        opener.view = {"settings": given, "slice": joined(slice), **({"run": run} if run else {})}
        if sources.project is None:
            opener.open_sources(sources.sources, sources.repair)
        elif sources.project.is_dir():
            opener.open_paths([sources.project])
        else:
            extra = sources.sources if sources.has_files or sources.repair else None
            opener.open_project(sources.project, extra, sources.repair)

    launch(begin, screenshot)
