"""From the files that a user names to a dataset."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from detaudit.boxes.arrays import Mask
from detaudit.boxes.conventions import Convention
from detaudit.boxes.dataset import Dataset
from detaudit.exceptions import InputError
from detaudit.formats.class_names import Names, read_names
from detaudit.formats.collector import Collector
from detaudit.formats.discovery import Found, discover
from detaudit.formats.files import open_source
from detaudit.formats.image_attributes import add_attributes
from detaudit.formats.linking.image_keys import ImageRegister
from detaudit.formats.linking.linker import Linker, Stated
from detaudit.formats.loading import load
from detaudit.formats.naming import name_label_classes, names_near, set_names
from detaudit.formats.picture_search import Folder, attach, locate, read_frames
from detaudit.formats.sources import Sources
from detaudit.formats.splits import ALL_SPLITS, usual_spelling, wanted_splits
from detaudit.formats.table import Remarks, SourceImage, Table
from detaudit.progress import Progress, silent

_EMPTY = Dataset()


def read_sources(sources: Sources, into: Dataset = _EMPTY, progress: Progress = silent) -> Dataset:
    """Append the sources' label sets and runs to a dataset, whose keys keep their meaning."""
    linker = Linker(into)
    pictures = Folder.given(sources.images) if sources.images else None
    names = read_names(*open_source(sources.names)) if sources.names else None
    labels, predictions = _discover(sources, progress)
    is_alone = not (labels or linker.has_labels)
    with _paused_collector():
        runs = [load(each, sources.split, pictures, with_pictures=is_alone) for each in predictions]
        tables = [load(each, sources.split, pictures, runs=runs) for each in labels]
        side_files = [os.path.abspath(path) for path in (sources.names, sources.meta) if path]
        for table in (*tables, *runs):
            table.source |= {"read_with": side_files} if side_files else {}
            read_frames(table.images, table.remarks, progress)

        titles = set_names(sources.gt, [each.name for each in into.label_sets])
        for found, table, title in zip(labels, tables, titles, strict=True):
            name_label_classes(table, found, names)
            linker.add_labels(table, title, Stated(sources.gt_box, None, sources.columns))
        if pictures and not labels:
            _add_pictures(linker, pictures, not predictions, progress)

        taken = [each.name for each in into.label_sets] + [each.name for each in into.runs]
        titles = set_names(sources.pred, [*titles, *taken])
        for found, table, title in zip(predictions, runs, titles, strict=True):
            progress(f"Placing {title}", None)
            own = names or _own_names(found, table, is_alone)
            linker.add_run(table, title, Stated(sources.pred_box, own, sources.columns))

        remarks = (tables or runs)[0].remarks if tables or runs else Remarks()
        add_attributes(linker.images.entries, sources, remarks)
        is_split_by_folder = all(each.batches[0].split for each in labels)
        return linker.dataset(None if is_split_by_folder else _in_split(linker.images, sources))


@contextmanager
def _paused_collector() -> Iterator[None]:
    """Reading makes millions of small objects and no cycles; collecting would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _discover(sources: Sources, progress: Progress) -> tuple[list[Found], list[Found]]:
    progress("Looking at the files", None)
    labels = [discover(path, as_run=False) for path in sources.gt]
    predictions = [discover(path, as_run=True) for path in sources.pred]
    shapes = [found.description.keypoints() for found in labels if found.description]
    for found in (*labels, *predictions):
        for batch in found.batches:
            batch.progress, batch.columns = progress, sources.columns
            batch.keypoints = next(filter(None, shapes), None)
    return labels, predictions


def _own_names(found: Found, table: Table, is_alone: bool) -> Names | None:
    """A list of names among a run's files, or beside them when no labels can say better."""
    if all(each.name for each in table.classes):
        return None
    names, _, is_own = next(names_near(found), (None, "", False))
    return names if is_own or is_alone else None


def _add_pictures(linker: Linker, folder: Folder, to_label: bool, progress: Progress) -> None:
    """Give the dataset's images their pictures; failing that, start an empty label set on them."""
    known = [SourceImage(str(entry)) for entry in linker.images.entries]
    attach(known, folder, locate(known, folder, None))
    pairs = zip(known, linker.images.entries, strict=True)
    read_frames([image for image, entry in pairs if not all(entry.frame)], Remarks(), progress)
    for key, image in enumerate(known):
        linker.images.complete(key, image)
    if to_label and not (linker.has_labels and any(image.picture for image in known)):
        table = Collector().table(Convention.XYWH)
        table.images = [folder.image(path) for path in folder.paths]
        table.source = {"path": folder.root, "format": "pictures"}
        read_frames(table.images, table.remarks, progress)
        linker.add_labels(table, set_names([Path(folder.root)], [])[0], Stated())


def _in_split(images: ImageRegister, sources: Sources) -> Mask | None:
    """Where the split is a field of the images rather than a folder."""
    if sources.split is None or sources.split.lower() == ALL_SPLITS:
        return None
    splits = [usual_spelling(str(entry.attributes.get("split", ""))) for entry in images.entries]
    chosen = np.isin(splits, wanted_splits(sources.split))
    if not chosen.any():
        known = ", ".join(sorted(set(splits) - {""}))
        remedy = f"Choose from {known}." if known else "Leave --split out."
        raise InputError(f"It has no split {sources.split!r}", file=sources.gt[0], remedy=remedy)
    return chosen
