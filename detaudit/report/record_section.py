"""The settings, seeds and hashes from which the report can be made again."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import PureWindowsPath

import numpy as np

from detaudit.acceptance import tables
from detaudit.acceptance.provenance import labels_hash
from detaudit.acceptance.seal import describe_seal
from detaudit.acceptance.spec_file import as_toml
from detaudit.boxes.dataset import LabelSet, Run
from detaudit.evaluation.summary import settings_of
from detaudit.report.document import Block, Bullets, Heading, Listing, Table
from detaudit.report.dossier import Dossier

_MOST_USES = 30
_SETTINGS = {
    "protocol": "Protocol",
    "match_iou": "Match IoU",
    "nms_iou": "NMS IoU",
    "nms_method": "NMS method",
    "nms_agnostic": "NMS across classes",
    "score": "Score threshold",
    "fp_budget": "False-alarm budget",
    "class_scores": "Thresholds by class",
}


def record_blocks(dossier: Dossier) -> Iterator[Block]:
    acceptance, result = dossier.acceptance, dossier.result
    yield Table((), [*_settings(dossier), *_inputs(dossier)])
    if acceptance.notes:
        yield Heading("Notes")
        yield Bullets(acceptance.notes)
    if acceptance.uses:
        yield Heading(f"Uses of the sealed set: {len(acceptance.uses):,}")
        yield Table(*tables.seal_uses(acceptance.uses[-_MOST_USES:]))
    if toml := as_toml(acceptance.spec).strip():
        yield Heading(f"The requirements that “{result.run.name}” was judged by")
        yield Listing(toml)


def _settings(dossier: Dossier) -> Iterator[tuple[str, str]]:
    settings, bootstrap = settings_of(dossier.result), dossier.acceptance.bootstrap
    if settings["nms_iou"] is None:
        settings |= {"nms_iou": "off", "nms_method": None}
    for key, name in _SETTINGS.items():
        if (value := settings[key]) is not None and value is not False and value != {}:
            yield name, "yes" if value is True else str(value)
    unit = bootstrap.dependence.unit_name
    brief = f"{dossier.brief_bootstrap.resamples:,} for slices that were not asked for"
    yield (
        "Bootstrap",
        f"{bootstrap.resamples:,} resamples by {unit} ({brief}), seed {bootstrap.seed}",
    )
    yield "Software", f"detaudit {version('detaudit')}, NumPy {np.__version__}"


def _inputs(dossier: Dossier) -> Iterator[tuple[str, str]]:
    acceptance, result = dossier.acceptance, dossier.result
    yield "Run", _origin(result.run)
    yield from tables.run_facts(acceptance.record)
    yield "Labels", _origin(result.label_set)
    yield "Labels SHA-256", labels_hash(result.dataset, result.label_set)
    if verification := acceptance.verification:
        state = "Intact" if verification.intact else "Broken"
        yield "Seal", f"{state}. {describe_seal(verification.seal)}"
        yield "Seal digest", verification.seal.digest
    else:
        yield "Seal", "none"


def _origin(source: LabelSet | Run) -> str:
    file = PureWindowsPath(source.source.get("path") or "").name  # it takes either kind of slash
    facts = [file, *(source.source.get(key) for key in ("format", "convention", "split"))]
    details = ", ".join(map(str, filter(None, facts)))
    return f"{source.name} ({details})" if details else source.name
