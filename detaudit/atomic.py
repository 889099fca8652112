"""Writing that either happens whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from detaudit.exceptions import InputError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, to be made a file or folder. It becomes `path`.

    A file replaces a file. A folder never replaces anything but an empty folder.
    """
    path = Path(os.path.realpath(path))
    scratch = path.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if scratch.is_file():
            with scratch.open("rb+") as stream:
                os.fsync(stream.fileno())
            if path.is_file():
                shutil.copymode(path, scratch)
        elif path.is_dir():
            path.rmdir()
        scratch.replace(path)
    except OSError as error:
        cause = f"It cannot be written: {error.strerror or error}"
        raise InputError(cause, file=path, remedy="Choose another place.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            scratch.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Text is written as UTF-8, with its line ends unchanged."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
