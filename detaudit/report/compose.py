"""The report's sections in order, and writing them to a file."""

import os
import re
from collections.abc import Callable
from datetime import date
from pathlib import Path

from detaudit.atomic import write_atomically
from detaudit.boxes.dataset import Dataset
from detaudit.exceptions import InputError
from detaudit.images.pictures import PictureFile
from detaudit.report.cause_section import cause_blocks
from detaudit.report.checklist import checklist_blocks
from detaudit.report.document import Document, Section
from detaudit.report.dossier import Dossier
from detaudit.report.label_section import label_blocks
from detaudit.report.record_section import record_blocks
from detaudit.report.result_sections import alarm_blocks, curve_blocks, range_blocks, slice_blocks
from detaudit.report.untested import untested_blocks
from detaudit.report.verdict_section import verdict_blocks
from detaudit.wording import counted

_SECTIONS = {
    "Verdict": verdict_blocks,
    "Results by slice": slice_blocks,
    "Curves": curve_blocks,
    "Range": range_blocks,
    "Alarms": alarm_blocks,
    "Causes of errors": cause_blocks,
    "The labels": label_blocks,
    "What was not tested": untested_blocks,
    "Ways a score flatters a model": checklist_blocks,
    "To reproduce this report": record_blocks,
}
_FOLDERS = re.compile(r"(?<![\w.:/\\)\]<*-])(?:[A-Za-z]:|\\)?[/\\](?:[^\s/\\<>]+[/\\])+")
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def write_report(dossier: Dossier, path: Path) -> None:
    render = renderer_for(path)
    document = compose(dossier)
    dossier.progress("Writing the report", None)
    write_atomically(path, render(document))


def renderer_for(path: Path) -> Callable[[Document], bytes]:
    if path.suffix.lower() == ".pdf":
        from detaudit.report.as_pdf import as_pdf

        return as_pdf
    if path.suffix.lower() in (".html", ".htm"):
        from detaudit.report.as_html import as_html

        return as_html
    raise InputError("A report is HTML or PDF", file=path, remedy="End its name in .html or .pdf.")


def compose(dossier: Dossier) -> Document:
    result = dossier.result
    sections: list[Section] = []
    for title, blocks_of in _SECTIONS.items():
        dossier.progress(f"Composing: {title}", len(sections) / len(_SECTIONS))
        if blocks := list(blocks_of(dossier)):
            sections.append(Section(title, blocks))
    images = counted(int(result.label_set.covered.sum()), "image")
    subtitle = (
        f"“{result.run.name}” against “{result.label_set.name}” · {images}, "
        f"{counted(dossier.whole.label_count, 'target')} · {date.today().isoformat()}"
    )
    spec = dossier.acceptance.spec
    title = spec.title or ("Acceptance report" if spec.require else "Evaluation report")
    return Document(title, subtitle, sections).reworded(_for_strangers(result.dataset))


def _for_strangers(dataset: Dataset) -> Callable[[str], str]:
    """Messages may quote a file's path, which would show the author's folders and user name."""
    sources = [one.source for one in dataset.label_sets] + [run.source for run in dataset.runs]
    paths = [source.get("path") or "" for source in sources]
    paths += [one.path for one in dataset.images.picture if isinstance(one, PictureFile)]
    nearest = {Path.home(), *map(Path, set(map(os.path.dirname, paths)))}
    folders = {each for one in nearest if one.is_absolute() for each in (one, *one.parents)}
    # The general pattern cannot tell where a name with spaces ends, so those go by name.
    spaced = {each for one in folders if " " in str(one) for each in (str(one), one.as_posix())}

    def reword(text: str) -> str:
        for folder in sorted(spaced, key=len, reverse=True):
            text = text.replace(folder, "/folder")
        return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", _FOLDERS.sub("", text))

    return reword
