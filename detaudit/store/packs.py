"""Packs as files. A pack is an ordinary project file with its pictures inside."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from detaudit.agreement.pack import ReturnedPack
from detaudit.editing.snapshot import Snapshot
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent
from detaudit.store.project_file import ProjectFile, create_project_file

_UNSAFE = re.compile(r"[^\w-]+")
_LONGEST_PART = 24  # characters, which may take four bytes each


def pack_names(session: str, annotators: Sequence[str]) -> dict[str, str]:
    """A file name for each annotator that is safe, and distinct, on every system."""
    stems = [f"{_plain(session)}-{_plain(annotator)}" for annotator in annotators]
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = [f"{stem}-{number}" for number, stem in enumerate(stems, 1)]
    return {name: f"{stem}.detaudit" for name, stem in zip(annotators, stems, strict=True)}


def write_packs(packs: Mapping[Path, Snapshot], progress: Progress = silent) -> None:
    """All or none. An existing file may hold someone's work, so it is never replaced."""
    for path in packs:
        if path.exists():
            remedy = "It may hold finished work. Choose another folder."
            raise InputError("This pack exists already", file=path, remedy=remedy)
    written: list[Path] = []

    def report(step: str, share: float | None) -> None:
        progress("Writing packs", (len(written) + (share or 0)) / len(packs))

    try:
        for path, snapshot in packs.items():
            create_project_file(path, snapshot, progress=report)
            written.append(path)
    except BaseException:
        for path in written:
            path.unlink(missing_ok=True)
        raise


def read_pack(path: Path, progress: Progress = silent) -> ReturnedPack:
    """Its pictures are never opened."""
    with closing(ProjectFile(path)) as file:
        snapshot, history = file.read(progress)
    return ReturnedPack(path, snapshot, history, file.revision)


def _plain(name: str) -> str:
    return _UNSAFE.sub("_", name).strip("_-")[:_LONGEST_PART] or "pack"
