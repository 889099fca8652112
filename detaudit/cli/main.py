"""The `detaudit` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from detaudit.cli.output import warn
from detaudit.exceptions import InputError

# Command → the module that defines `command`, a function or a Typer group. Only the one that is
# run is imported.
COMMANDS = {
    "demo": "demo",
    "view": "view",
    "import": "import_",
    "eval": "evaluate",
    "errors": "errors",
    "suspects": "suspects",
    "check": "check",
    "export": "export",
    "render": "render",
    "compare": "compare",
    "agree": "agree",
    "ceiling": "ceiling",
    "session": "session",
    "seal": "seal",
    "accept": "accept",
    "report": "report",
}


def build_app(names: Sequence[str] = tuple(COMMANDS)) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(_without_command)
    for name in names:
        command = import_module(f"detaudit.cli.{COMMANDS[name]}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def run() -> None:
    """The process's entry point."""
    # Most of a short command is importing, which leaves no garbage but has the collector looking.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Our matrices are small: BLAS threads would only spin, and take a core from our own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    main()


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits 0 when done, 1 when a check or acceptance fails, and 2 for input that is unusable."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if len(arguments) == 1 and arguments[0].endswith(".detaudit"):
        arguments.insert(0, "view")  # as a file manager starts us
    wanted = [name for name in arguments[:1] if name in COMMANDS]
    try:
        build_app(wanted or tuple(COMMANDS) if arguments else ())(arguments, prog_name="detaudit")
    except InputError as error:
        warn(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        warn(f"Error: {InputError(error.strerror or str(error), file=error.filename)}")
        sys.exit(2)


def _without_command(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Audit an object detector and its labels. With no command, open the window."""
    if version:
        from importlib.metadata import version as version_of

        print(f"detaudit {version_of('detaudit')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from detaudit.gui.launch import launch

        launch()
