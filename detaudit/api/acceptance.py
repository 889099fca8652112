"""Judging runs against requirements, and writing the report."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from detaudit.api.importing import PathName
from detaudit.api.scoring import settings_from
from detaudit.api.seals import SealMethods, SealSource
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent

if TYPE_CHECKING:
    from detaudit.acceptance.judging import Acceptance
    from detaudit.acceptance.provenance import RunRecord
    from detaudit.acceptance.requirements import Spec
    from detaudit.acceptance.spec_file import SpecSource
    from detaudit.acceptance.verification import Verification
    from detaudit.api.project import Project

REQUIREMENTS = "requirements"
"""The project document that holds them, with the keys of the TOML file."""


class AcceptanceMethods(SealMethods):
    def requirements(self) -> "Spec":
        """Those kept in the project; empty if there are none."""
        from detaudit.acceptance.spec_file import spec_from

        return spec_from(self.recall(REQUIREMENTS, {}))

    def set_requirements(self, spec: "SpecSource") -> None:
        """Keep a TOML file's requirements, or those of a dict with its keys, in the project."""
        from detaudit.acceptance.spec_file import as_document, spec_from

        self.remember(REQUIREMENTS, as_document(spec_from(spec)) or None)

    def accept(
        self,
        spec: "SpecSource | None" = None,
        settings: Settings | None = None,
        *,
        run: str | None = None,
        label_set: str | None = None,
        seal: "SealSource | None" = None,
        bootstrap: int = 1000,
        seed: int = 0,
        record: bool = True,
        progress: Progress = silent,
        **options: Any,
    ) -> "Acceptance":
        """Judge a run. `spec` and `seal` are by default the project's own.

        The settings fill in what the requirements leave open. A sealed set is verified first, its
        open sample is left out, and the run is recorded.
        """
        from detaudit.acceptance.judging import judge, settings_under
        from detaudit.acceptance.spec_file import spec_from
        from detaudit.analysis.bootstrap import Bootstrap
        from detaudit.analysis.dependence import dependence_of

        spec = self.requirements() if spec is None else spec_from(spec)
        settings = settings_under(spec, settings_from(settings, options))
        sealed = seal is not None or self.sealed
        verification = self.verify(seal, label_set=label_set, progress=progress) if sealed else None
        scored = self._scored_part(verification, label_set)
        ceiling = (
            scored.ceiling(spec.noise_px, settings, label_set=label_set, seed=seed)
            if spec.noise_px
            else scored.ceiling_in_force(settings, label_set=label_set)
        )
        acceptance = judge(
            spec,
            scored.evaluate(settings, run=run, label_set=label_set),
            Bootstrap(dependence_of(scored.dataset, label_set), bootstrap, seed),
            self.run_record(run),
            ceiling,
            progress,
        )
        if verification:
            uses = self.seal_uses(verification.seal.digest, _as_path(seal))
            acceptance = replace(acceptance, verification=verification, earlier_uses=uses)
        if record:
            self.record_acceptance(acceptance, _as_path(seal))
        return acceptance

    def report(
        self,
        path: PathName,
        spec: "SpecSource | None" = None,
        settings: Settings | None = None,
        *,
        slices: Sequence[str] = (),
        by: Sequence[str] = (),
        size_edges: Sequence[float] | None = None,
        pictures: bool | None = None,
        record: bool = True,
        progress: Progress = silent,
        **options: Any,
    ) -> "Acceptance":
        """Write an HTML or PDF file, by its suffix. The other options are those of `accept`.

        `slices`, and those made `by` attributes, join the usual ones. Example crops are shown
        unless the set is sealed, or as `pictures` says.
        """
        from detaudit.analysis.breakdown import SIZE_EDGES
        from detaudit.report.compose import renderer_for, write_report
        from detaudit.report.dossier import Dossier

        renderer_for(Path(path))
        acceptance = self.accept(spec, settings, record=False, progress=progress, **options)
        result, verification = acceptance.result, acceptance.verification
        scored, agreement = self._scored_part(verification, result.label_set.name), None
        with suppress(InputError):  # there may be one label set, or two with no image in common
            agreement = scored.agree(result.settings, seed=acceptance.bootstrap.seed)
        # The project's other runs may be other people's, and have no place in this report.
        alone = replace(result.dataset, label_sets=(result.label_set,), runs=(result.run,))
        alone = replace(alone, reference=None)
        dossier = Dossier(
            acceptance,
            findings=type(scored)(alone).check(progress=progress),
            agreement=agreement,
            slices=[slices] if isinstance(slices, str) else slices,
            by=[by] if isinstance(by, str) else by,
            size_edges=size_edges or SIZE_EDGES,
            pictures=verification is None if pictures is None else pictures,
            progress=progress,
        )
        write_report(dossier, Path(path))
        if record:
            self.record_acceptance(acceptance, _as_path(options.get("seal")))
        return acceptance

    def record_acceptance(self, acceptance: "Acceptance", manifest: PathName | None = None) -> None:
        """Keep the run's hashes and, for a sealed set, the use: beside `manifest`, or else here."""
        from msgspec.structs import asdict

        from detaudit.acceptance.ledger import LEDGER, append_to_ledger, ledger_beside

        if acceptance.use and manifest:
            append_to_ledger(ledger_beside(Path(manifest)), acceptance.use)
        elif acceptance.use:
            self.remember(LEDGER, [*self.recall(LEDGER, ()), asdict(acceptance.use)])
        with suppress(InputError):  # a project that is open elsewhere can still be judged
            self.keep_run_record(acceptance.record)

    def run_record(self, run: str | None = None) -> "RunRecord":
        """A run's hashes, and what was stated about its model."""
        from detaudit.acceptance.provenance import RUN_RECORDS, run_record

        return run_record(self.dataset, self.dataset.run(run), self.recall(RUN_RECORDS, {}))

    def keep_run_record(self, record: "RunRecord") -> None:
        from msgspec.structs import asdict

        from detaudit.acceptance.provenance import RUN_RECORDS

        known = self.recall(RUN_RECORDS, {})
        if known.get(record.predictions_sha256) != asdict(record):
            self.remember(RUN_RECORDS, {**known, record.predictions_sha256: asdict(record)})

    def describe_run(
        self,
        run: str | None = None,
        *,
        model: str | None = None,
        weights: PathName | None = None,
        input_size: int | None = None,
    ) -> "RunRecord":
        """State what made a run. `weights` is a file or its SHA-256; "" or 0 takes a value back."""
        from msgspec.structs import replace as with_values

        from detaudit.acceptance.provenance import weights_hash

        if input_size is not None and input_size < 0:
            raise InputError(f"The input size must be a number of pixels, not {input_size}")
        stated = {
            "model": model,
            "weights_sha256": weights and weights_hash(weights),
            "input_size": input_size,
        }
        changes = {name: value or None for name, value in stated.items() if value is not None}
        record = with_values(self.run_record(run), **changes)
        self.keep_run_record(record)
        return record

    def _scored_part(self, verification: "Verification | None", label_set: str | None) -> "Project":
        from detaudit.api.project import Project

        dataset = self.dataset
        part = verification.without_open_sample(dataset, label_set) if verification else dataset
        if part is dataset and isinstance(self, Project):
            return self
        copy = Project()
        copy.snapshot = replace(self.snapshot, dataset=part)
        return copy


def _as_path(seal: object) -> PathName | None:
    return seal if isinstance(seal, str | os.PathLike) else None
