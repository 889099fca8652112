"""`detaudit check`."""

from collections import Counter
from typing import Annotated

import typer

from detaudit.boxes.dataset import Dataset
from detaudit.checks.checklist import MISREADINGS
from detaudit.checks.findings import Finding, Severity
from detaudit.cli.options import Json, SourceOptions, with_option_groups
from detaudit.cli.output import print_json, progress_bar, say
from detaudit.wording import counted

Pictures = Annotated[
    bool, typer.Option(help="Open the pictures, to find damaged ones, duplicates and leaks.")
]


@with_option_groups
def command(sources: SourceOptions, pictures: Pictures = True, json: Json = False) -> None:
    """Check labels, predictions and pictures. Exits 1 if there are errors."""
    project = sources.open(screen=False)
    with progress_bar() as progress:
        if sources.repair and not sources.has_files:
            project = project.in_memory()
            project.notes = project.screen(repair=True, progress=progress)
        findings = project.check(pictures=pictures, progress=progress)
    dataset = project.dataset
    totals = {
        "images": len(dataset.images),
        "labels": len(dataset.label_set().labels) if dataset.label_sets else 0,
        "predictions": sum(len(run.predictions) for run in dataset.runs),
    }
    if json:
        described = [_describe(finding, dataset) for finding in findings]
        print_json({**totals, "findings": described, "notes": project.notes})
    else:
        _print(findings, totals)
    if any(finding.severity is Severity.ERROR for finding in findings):
        raise typer.Exit(1)


def _describe(finding: Finding, dataset: Dataset) -> dict[str, object]:
    subject = finding.subject
    return {
        "code": finding.code,
        "severity": finding.severity,
        "count": finding.count,
        "message": finding.message,
        "label_set": subject.name if subject and not subject.is_run else None,
        "run": subject.name if subject and subject.is_run else None,
        "images": [dataset.images.path[key] for key in finding.images.tolist()],
        "repairs": [repair.title for repair in finding.repairs],
    }


def _print(findings: list[Finding], totals: dict[str, int]) -> None:
    say(", ".join(counted(count, noun[:-1]) for noun, count in totals.items() if count) or "Empty")
    for finding in findings:
        say()
        say(f"{finding.severity}: {finding.title} [{finding.code}]")
        say(f"  {finding.message}")
        if finding.repairs and finding.code not in MISREADINGS:
            offered = " or ".join(f"“{repair.title}”" for repair in finding.repairs)
            say(f"  The window's Checks workspace offers {offered}.")
    tally = Counter(finding.severity for finding in findings)
    say()
    say(", ".join(counted(tally[each], each) for each in (Severity.ERROR, Severity.WARNING)))
