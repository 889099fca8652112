"""Results go to standard output; progress and warnings to standard error."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import msgspec

from detaudit.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NUMERIC = re.compile(r"[-+−]?[\d.,]+%?( to .*)?|n/a|")
_QUIET_SECONDS = 1.0


def say(text: str = "") -> None:
    print(_printable(text))


def warn(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def print_json(document: object) -> None:
    """Full precision; NaN becomes null; NumPy values become plain ones."""
    encoded = msgspec.json.encode(document, enc_hook=lambda value: value.tolist())
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(encoded, indent=1) + b"\n")
    sys.stdout.flush()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain aligned text, never wrapped or cut, so that it can be piped. Numbers go right."""
    body = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    columns = []
    for title, *cells in zip(header, *body, strict=True):
        width = max(map(len, [title, *cells]))
        align = str.rjust if all(map(_NUMERIC.fullmatch, cells)) else str.ljust
        columns.append([align(cell, width) for cell in (title, *cells)])
    for line in zip(*columns, strict=True):
        say("  ".join(line).rstrip())


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        warn(f"Note: {note}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shown on a terminal, and only once the work has proved slow."""
    started = time.monotonic()
    bar: Any = None
    with ExitStack() as stack:

        def report(step: str, share: float | None) -> None:
            nonlocal bar
            if not sys.stderr.isatty() or time.monotonic() - started < _QUIET_SECONDS:
                return
            if bar is None:
                bar = stack.enter_context(_new_bar())
            bar.update(bar.task_ids[0], description=_printable(step), completed=share or 0)

        yield report


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    step = TextColumn("{task.description}", markup=False)
    bar = Progress(step, BarColumn(), console=Console(stderr=True), transient=True)
    bar.add_task("", total=1)
    return bar


def _printable(text: str) -> str:
    """Names come from other people's files, and must not steer the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)
