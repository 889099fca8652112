"""Sealing a test set, verifying it, and handing out its open sample."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from detaudit.api.importing import ImportMethods, PathName
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent

if TYPE_CHECKING:
    from detaudit.acceptance.ledger import Use
    from detaudit.acceptance.seal import Seal
    from detaudit.acceptance.verification import Verification

SealSource: TypeAlias = "Seal | Verification | PathName"


class SealMethods(ImportMethods):
    @property
    def sealed(self) -> bool:
        from detaudit.acceptance.ledger import SEAL

        return self.recall(SEAL) is not None

    def seal(
        self,
        path: PathName | None = None,
        *,
        label_set: str | None = None,
        open_share: float = 0.0,
        seed: int = 0,
        progress: Progress = silent,
    ) -> "Seal":
        """Seal the set as it is now. The project keeps the manifest; `path` gets a copy."""
        from detaudit.acceptance.seal import make_seal, write_seal

        seal = make_seal(
            self.dataset, label_set, open_share=open_share, seed=seed, progress=progress
        )
        if path is not None:
            write_seal(seal, Path(path))
        self.keep_seal(seal)
        return seal

    def keep_seal(self, seal: "Seal | None") -> None:
        """None lifts the seal. The record of its uses stays."""
        import msgspec

        from detaudit.acceptance.ledger import SEAL

        self.remember(SEAL, msgspec.json.decode(msgspec.json.encode(seal)))

    def verify(
        self,
        seal: "SealSource | None" = None,
        *,
        label_set: str | None = None,
        progress: Progress = silent,
    ) -> "Verification":
        """Compare the set with a manifest, by default the project's. A verification is reused."""
        import msgspec

        from detaudit.acceptance.ledger import SEAL
        from detaudit.acceptance.seal import Seal, read_seal
        from detaudit.acceptance.verification import Verification, verify

        if isinstance(seal, Verification):
            return seal
        if seal is None and not self.sealed:
            raise InputError("There is no seal to verify", remedy="Give its file with --seal.")
        if seal is None:
            seal = msgspec.convert(self.recall(SEAL), Seal)
        manifest = seal if isinstance(seal, Seal) else read_seal(Path(seal))
        return verify(manifest, self.dataset, label_set, progress)

    def write_open_sample(
        self,
        folder: PathName,
        seal: "SealSource | None" = None,
        *,
        label_set: str | None = None,
        progress: Progress = silent,
    ) -> int:
        """Write the open sample's pictures and COCO labels to a new folder. Returns how many."""
        from detaudit.api.open_sample import write_open_sample

        verification = self.verify(seal, label_set=label_set, progress=progress)
        return write_open_sample(verification, self.dataset, label_set, Path(folder), progress)

    def seal_uses(self, digest: str, manifest: PathName | None = None) -> "list[Use]":
        """The acceptance runs on a sealed set: the project's, and those beside a manifest file."""
        from detaudit.acceptance.ledger import LEDGER, Use, ledger_beside, read_ledger

        uses = [Use(**entry) for entry in self.recall(LEDGER, ())]
        uses += read_ledger(ledger_beside(Path(manifest))) if manifest else []
        return sorted((use for use in uses if use.seal == digest), key=lambda use: use.time)
