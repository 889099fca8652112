"""Every check, in one list of findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from detaudit.boxes.dataset import Dataset, Images, Run
from detaudit.checks.box_rules import box_findings
from detaudit.checks.class_checks import class_findings
from detaudit.checks.diagnosis.rivals import Diagnosis
from detaudit.checks.diagnosis.screening import must_refuse, remedy_for
from detaudit.checks.findings import Finding, Repair, Severity, worst_first
from detaudit.checks.headers import Headers
from detaudit.checks.hygiene.duplicates import Duplicates
from detaudit.checks.hygiene.leaks import duplicate_findings
from detaudit.checks.picture_checks import missing_pictures, picture_findings
from detaudit.checks.run_checks import run_findings
from detaudit.checks.subjects import BoxSet, Subject, box_sets_of, ids_of, table_of
from detaudit.progress import Progress, tracked

MISREADINGS = {
    "box_convention": "Boxes misread",
    "pixel_offset": "Boxes one pixel off",
    "class_ids": "Class ids misread",
    "image_ids": "Image ids misread",
}
_KNOWN: WeakKeyDictionary[BoxSet, tuple[Images, list[Finding]]] = WeakKeyDictionary()
"""An edit replaces one label set, so what was found in the others still holds."""


def all_findings(
    dataset: Dataset,
    diagnoses: Sequence[Diagnosis],
    duplicates: Duplicates,
    headers: Headers | None,
    progress: Progress,
) -> list[Finding]:
    """Errors first. Without `headers`, pictures are not checked."""
    findings = list(_misreadings(dataset, diagnoses))
    misread = {
        subject
        for each in diagnoses
        if each.suggestion and each.suggestion.is_sure and each.suggestion.code == "box_convention"
        for subject in each.suggestion.subjects
    }
    for box_set in tracked(box_sets_of(dataset), "Checking boxes", progress):
        # Clipping or deleting misread boxes would destroy the numbers that a repair needs.
        is_misread = Subject.of(box_set) in misread
        findings += [
            replace(each, repairs=()) if is_misread else each
            for each in _of_boxes(dataset, box_set)
        ]
        findings += run_findings(dataset, box_set) if isinstance(box_set, Run) else ()
    findings += [
        *class_findings(dataset),
        *missing_pictures(dataset),
        *duplicate_findings(dataset, duplicates),
    ]
    if headers is not None:
        undecodable = {
            key: why for key, why in duplicates.undecodable.items() if key < len(dataset.images)
        }
        findings += picture_findings(dataset, headers, undecodable)
    codes = {finding.code for finding in findings}
    findings += [each for each in _of_readers(dataset) if each.code not in codes]
    return worst_first(findings)


def _misreadings(dataset: Dataset, diagnoses: Sequence[Diagnosis]) -> Iterator[Finding]:
    earlier: set[Subject] = set()
    for rival in filter(None, (diagnosis.suggestion for diagnosis in diagnoses)):
        subject = rival.subjects[0]
        table = table_of(subject.find(dataset))
        is_concerned = (
            np.ones(len(table), bool)
            if rival.images is None
            else np.isin(table.image, rival.images)
        )
        rows = np.flatnonzero(is_concerned)
        # A second fault was found with the first mended, so its repair has to wait for that.
        repairs = (
            (Repair(f"Read as {rival.title}", rival.edit),)
            if earlier.isdisjoint(rival.subjects)
            else ()
        )
        earlier.update(rival.subjects)
        advice = remedy_for(rival, dataset)
        yield Finding(
            rival.code,
            Severity.ERROR if must_refuse(rival, dataset) else Severity.WARNING,
            len(rows),
            MISREADINGS[rival.code],
            f"{rival.claim} {advice}",
            subject,
            ids_of(table, rows),
            np.unique(table.image[rows]),
            repairs,
            advice,
        )


def _of_boxes(dataset: Dataset, box_set: BoxSet) -> list[Finding]:
    known = _KNOWN.get(box_set)
    if known is None or known[0] is not dataset.images:
        known = _KNOWN[box_set] = dataset.images, list(box_findings(dataset, box_set))
    return known[1]


def _of_readers(dataset: Dataset) -> Iterator[Finding]:
    """What was noticed while the files were read. The annotators of one file share theirs."""
    said = set()
    for box_set in box_sets_of(dataset):
        for found in box_set.source.get("findings", ()):
            code, message = found["code"], found["message"]
            if message not in said:
                said.add(message)
                title = (
                    code.replace("_", " ")
                    .capitalize()
                    .replace("Yolo", "YOLO")
                    .replace("Exif", "EXIF")
                )
                severity = Severity(found["severity"])
                yield Finding(code, severity, found["count"], title, message, Subject.of(box_set))
