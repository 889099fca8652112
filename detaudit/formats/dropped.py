"""Deciding what dropped files are: labels, predictions, pictures, class names or attributes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch, Head
from detaudit.formats.catalogue import Format, Spread, recognise
from detaudit.formats.class_names import is_names_file
from detaudit.formats.codecs import yolo_layout
from detaudit.formats.columns import layout_of, roles_of
from detaudit.formats.delimited import Sheet
from detaudit.formats.discovery import RUN_WORDS, description_in, discover, formats_in
from detaudit.formats.filenames import base_name, common_folder, is_picture, parent, suffix
from detaudit.formats.files import Archive, Files, open_source
from detaudit.formats.sources import Sources
from detaudit.formats.splits import split_in
from detaudit.progress import Progress, silent

_LABEL_WORDS = re.compile(r"(?:^|[/_. -])(?:gts?|ground|truth|annotations?|instances)", re.I)
_LABELS_OR_RUNS = ("yolo", "text", "csv", "kitti", "visdrone", "mot", "crowdhuman")
_MOST_RIVALS = 12  # more folders of the same file names than this are clips, not label sets


@dataclass
class _Piles:
    gt: list[str] = field(default_factory=list)
    pred: list[str] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    meta: list[str] = field(default_factory=list)


def sort_dropped(paths: Sequence[Path], progress: Progress = silent) -> Sources:
    """The sources that some files, folders and archives amount to."""
    piles = _Piles()
    loose: dict[tuple[Format, str], list[str]] = {}
    for position, dropped in enumerate(paths):
        progress("Looking at the files", position / len(paths))
        files, path = open_source(dropped)
        if files.is_folder(path):
            _sort_folder(files, path, piles)
        elif format := _sort_side_file(files, path, piles):
            together = parent(path) if format.spread is Spread.FILE_PER_IMAGE else path
            loose.setdefault((format, together), []).append(path)
    for (format, folder), members in loose.items():
        source = folder if len(members) > 1 else members[0]
        _pile_for(Files(), format, members, base_name(source), piles).append(source)
    pictures = common_folder(f"{folder}/" for folder in piles.pictures)
    if not (piles.gt or piles.pred or pictures or piles.meta):
        raise InputError("There are no labels, predictions or pictures here", remedy="Drop some.")
    return Sources(
        gt=tuple(map(Path, dict.fromkeys(piles.gt))),
        pred=tuple(map(Path, dict.fromkeys(piles.pred))),
        images=Path(pictures) if pictures else None,
        names=next(map(Path, piles.names), None),
        meta=next(map(Path, piles.meta), None),
    )


def _sort_side_file(files: Files, path: str, piles: _Piles) -> Format | None:
    """Put a file without boxes on its pile. For one with boxes, return its format."""
    if is_picture(path):
        piles.pictures.append(parent(path))
        return None
    head = Head.of(files, path, alone=True)
    format = recognise(head)
    if yolo_layout.recognises(head):
        has_labels = yolo_layout.Description.read(files, path).batches(path)
        (piles.gt if has_labels else piles.names).append(path)
    elif format is None and is_names_file(path):
        piles.names.append(path)
    elif _is_attribute_sheet(head, format):
        piles.meta.append(path)
    elif format or head.text:
        return format or discover(Path(path), as_run=False).format  # which says what is wrong
    return None


def _is_attribute_sheet(head: Head, format: Format | None) -> bool:
    """A CSV with titles that name no box, and one row for each image."""
    if suffix(head.path) not in (".csv", ".tsv") or (format and format.name != "csv"):
        return False
    sheet = Sheet.parse(head.text, head.path, lenient=True)
    if not sheet.header or layout_of(roles_of(sheet.header)):
        return False
    names = sheet.column(roles_of(sheet.header).get("image", 0))
    return format is None or (
        len(set(names)) == len(names) and "image" in map(str.lower, sheet.header)
    )


def _sort_folder(files: Files, folder: str, piles: _Piles) -> None:
    found = formats_in(files, folder)
    description = description_in(files, folder)
    batches = description.batches(folder) if description else []
    if not found and not batches:
        if not files.pictures(folder):
            discover(Path(folder), as_run=False)  # which says what is wrong
        piles.pictures.append(folder)
        return
    own = _Piles()
    if description and batches:
        own.gt.append(description.path)
    described = {path for batch in batches for path in batch.paths}
    for format, paths in found.items():
        for members in _sets(format, [path for path in paths if path not in described], folder):
            is_file = len(members) == 1 and format.spread is not Spread.FILE_PER_IMAGE
            source = members[0] if is_file else common_folder(members)
            name = source.removeprefix(folder) or base_name(folder)
            _pile_for(files, format, members, name, own).append(source)
    if isinstance(files, Archive):  # its parts have no paths of their own
        own.gt, own.pred = [folder] * bool(own.gt), [folder] * bool(own.pred)
    else:
        piles.meta += filter(_is_named_as_attributes, files.inside(folder))
    piles.gt += own.gt[:1] if batches else _originals(own.gt, folder)
    piles.pred += _originals(own.pred, folder)


def _sets(format: Format, paths: list[str], folder: str) -> Iterator[list[str]]:
    """The files of one format as separate label sets or runs."""
    is_file_each = format.spread is Spread.ONE_FILE or format.name == "mot"
    groups: dict[tuple[bool, str], list[str]] = {}
    for path in paths:
        inner = path.removeprefix(folder + "/")
        is_run = format.only_predictions or RUN_WORDS.search(
            inner if is_file_each else parent(inner)
        )
        top = "" if "/" not in inner else inner.partition("/")[0]
        is_part = split_in(inner, own_name=is_file_each) is not None and not is_run
        groups.setdefault((is_part, "" if is_part else top), []).append(path)
    for (are_splits, _), members in groups.items():
        if is_file_each:
            splits = {split_in(path.removeprefix(folder), own_name=True) for path in members}
            is_one_set = are_splits and len(splits) > 1
            yield from [members] if is_one_set else ([path] for path in members)
            continue
        folders: dict[str, list[str]] = {}
        for path in members:
            folders.setdefault(parent(path), []).append(path)
        are_rivals = 1.5 * len(set(map(base_name, members))) < len(members)
        is_one_set = are_splits or not are_rivals or len(folders) > _MOST_RIVALS
        yield from [members] if is_one_set else folders.values()


def _pile_for(
    files: Files, format: Format, paths: list[str], name: str, piles: _Piles
) -> list[str]:
    """Scores make predictions. Where a run may have none, the name decides."""
    is_named_labels = _LABEL_WORDS.search(name) is not None
    if format.name == "coco":
        is_run = b'"score"' in files.read(paths[0]) and not is_named_labels
    elif format.name in _LABELS_OR_RUNS:
        is_named_run = RUN_WORDS.search(name) is not None
        is_run = not is_named_labels and (is_named_run or _has_scores(files, format, paths))
    else:
        is_run = format.only_predictions
    return piles.pred if is_run else piles.gt


def _has_scores(files: Files, format: Format, paths: list[str]) -> bool:
    """Several of these formats give labels a flag of 0 or 1 in the score's place."""
    with suppress(InputError):
        batch = Batch(files, paths[:50], paths[0], as_run=True)
        with batch.cursor.naming_faults():
            score = format.read(batch).readings[0].score
        return score is not None and not np.isin(score, (0, 1)).all()
    return False


def _originals(sources: list[str], folder: str) -> list[str]:
    """Copies and conversions usually lie deeper than a source at the top of the folder."""
    on_top = [each for each in sources if folder in (each, parent(each))]
    return sorted(on_top or sources, key=lambda each: (not suffix(each), each))


def _is_named_as_attributes(path: str) -> bool:
    return base_name(path).lower() in ("meta.csv", "metadata.csv", "attributes.csv")
