"""`detaudit render`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from detaudit.cli.options import (
    Json,
    OneSlice,
    Reference,
    RunName,
    SettingOptions,
    SourceOptions,
    joined,
    with_option_groups,
)
from detaudit.cli.output import print_json, progress_bar, say
from detaudit.wording import counted


@with_option_groups
def command(
    sources: SourceOptions,
    options: SettingOptions,
    output: Annotated[Path, Option("--output", "-o", help="The folder to write to.")],
    crops: Annotated[
        bool, Option("--crops", help="A crop per error, not a picture per image.")
    ] = False,
    only_errors: Annotated[
        bool, Option("--only-errors", help="Skip images without errors.")
    ] = False,
    limit: Annotated[int | None, Option(min=0, help="Write at most this many.")] = None,
    run: RunName = None,
    reference: Reference = None,
    slice: OneSlice = None,
    json: Json = False,
) -> None:
    """Write overlay pictures, or crops of the errors."""
    settings, project = options.settings, sources.open()
    with progress_bar() as progress:
        written = project.render(
            output,
            settings,
            crops=crops,
            only_errors=only_errors,
            slice=joined(slice),
            limit=limit,
            run=run,
            label_set=reference,
            progress=progress,
        )
    if json:
        print_json({"files": [str(path) for path in written]})
    else:
        say(f"Wrote {counted(len(written), 'picture')} to {output}")
