"""Every acceptance run on a sealed set. A set that is tried again and again stops being a test."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from detaudit.exceptions import InputError
from detaudit.wording import counted

SEAL, LEDGER = "seal", "seal-uses"
"""The project documents that hold the manifest and these entries."""


class Use(msgspec.Struct, frozen=True):
    time: str
    seal: str
    run: str
    predictions_sha256: str
    requirements_sha256: str
    verdict: str

    @property
    def attempt(self) -> tuple[str, str]:
        """Judging the same predictions by the same requirements again teaches nobody anything."""
        return self.predictions_sha256, self.requirements_sha256


def ledger_beside(manifest: Path) -> Path:
    return manifest.with_suffix(".uses.jsonl")


def read_ledger(path: Path) -> list[Use]:
    if not path.exists():
        return []
    try:
        return msgspec.json.Decoder(Use).decode_lines(path.read_bytes())
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        cause = f"The record of acceptance runs is damaged: {error}"
        raise InputError(cause, file=path, remedy="Restore it from a copy.") from error


def append_to_ledger(path: Path, use: Use) -> None:
    try:
        with path.open("ab") as stream:
            stream.write(msgspec.json.encode(use) + b"\n")
    except OSError as error:
        cause = f"The acceptance run cannot be recorded: {error.strerror}"
        raise InputError(cause, file=path, remedy="Keep the seal in a writable folder.") from error


def is_reused(uses: Sequence[Use]) -> bool:
    return len({use.attempt for use in uses}) > 1


def reuse_text(uses: Sequence[Use]) -> str:
    runs = counted(len({use.predictions_sha256 for use in uses}), "run")
    specs = counted(len({use.requirements_sha256 for use in uses}), "version")
    return f"It has been used {counted(len(uses), 'time')}: {runs}, {specs} of the requirements."
