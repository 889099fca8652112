"""Reading one source into one table: the right splits, with pictures and class names."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detaudit.boxes.tables import objects
from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch
from detaudit.formats.catalogue import Spread
from detaudit.formats.discovery import Found
from detaudit.formats.filenames import base_name, relative_names, stem_key
from detaudit.formats.picture_search import Folder, find_pictures
from detaudit.formats.splits import ALL_SPLITS, by_preference, split_of, wanted_splits
from detaudit.formats.table import Reading, Remarks, Table, encoded, renumbered
from detaudit.wording import listed


def load(
    found: Found,
    split: str | None,
    pictures: Folder | None,
    *,
    runs: Sequence[Table] = (),
    with_pictures: bool = True,
) -> Table:
    """Without a `split`, take validation, unless the `runs` are plainly of another."""
    batches = {str(batch.split): batch for batch in found.batches}
    if len(batches) == 1 and (split is None or found.batches[0].as_run or "None" in batches):
        tables = {name: _read(found, batch) for name, batch in batches.items()}
    elif split is None:
        tables = _fitting_split(found, batches, runs)
    else:
        tables = {name: _read(found, batches[name]) for name in _named(found, batches, split)}
    for name, table in tables.items():
        if with_pictures:
            per_image = found.format.spread is Spread.FILE_PER_IMAGE
            find_pictures(table, batches[name], pictures, per_image=per_image)
        if batches[name].split and not batches[name].as_run:
            for image in table.images:
                image.attributes.setdefault("split", name)
    table = _joined(tables) if len(tables) > 1 else next(iter(tables.values()))
    if len(batches) > 1:
        table.source |= {"split": ",".join(tables), "splits": list(batches)}
        if split is None:
            table.remarks.notes.append(
                f"This is the {table.source['split']} split, of {', '.join(batches)}. "
                f"Choose another, or {ALL_SPLITS}, with --split."
            )
    return table


def _read(found: Found, batch: Batch) -> Table:
    if found.format.spread is Spread.ONE_FILE and len(batch.paths) > 1:
        boxes = [path for path in batch.paths if base_name(path).startswith("instances")]
        if len(boxes) != 1:
            names = listed([path.removeprefix(found.source + "/") for path in batch.paths])
            cause = f"It holds several {found.format.title} files: {names}"
            raise InputError(cause, file=found.source, remedy="Give the one that you mean.")
        batch.paths = boxes
    batch.cursor.enter(batch.paths[0] if batch.paths else found.source)
    batch.progress(batch.step, 0.0)
    with batch.cursor.naming_faults(), np.errstate(all="ignore"):  # boxes may not be finite
        table = found.format.read(batch)
    table.source = {"path": found.source, "format": found.format.name} | table.source
    if os.path.isfile(found.source):
        status = os.stat(found.source)
        table.source |= {"size": status.st_size, "mtime_ns": status.st_mtime_ns}
    if found.format.only_predictions and not batch.as_run:
        problem = "These labels are in a format for predictions; if they are a run, use --pred"
        table.remarks.find("labels_like_predictions", "warning", problem, [found.format.title])
    named = [image for image in table.images if image.name is not None]
    for image, name in zip(named, relative_names(list(map(str, named))), strict=True):
        image.name = name
    return table


def _named(found: Found, batches: dict[str, Batch], option: str) -> list[str]:
    if option.lower() == ALL_SPLITS:
        return [name for name in batches if name != "trainval" or "train" not in batches]
    wanted = [name if name in batches else split_of(name) or name for name in wanted_splits(option)]
    for name in wanted:
        if name not in batches:
            remedy = f"Choose from {', '.join(batches)}, or {ALL_SPLITS}."
            raise InputError(f"It has no split {name!r} here", file=found.source, remedy=remedy)
    return wanted


def _fitting_split(
    found: Found, batches: dict[str, Batch], runs: Sequence[Table]
) -> dict[str, Table]:
    predicted = {stem_key(str(image)) for run in runs for image in run.images}
    tried = []
    for name in by_preference(list(batches)):
        table = _read(found, batches[name])
        known = {stem_key(str(image)) for image in table.images}
        known |= {str(image.id) for image in table.images}
        shared = len(predicted & known)
        if 2 * shared >= min(len(predicted), len(table.images)) and (shared or not predicted):
            return {name: table}
        tried.append((shared, name, table))
    _, name, table = max(tried, key=lambda attempt: attempt[0])
    return {name: table}


def _joined(tables: dict[str, Table]) -> Table:
    """Several splits as one table. Names that repeat gain their split as a folder."""
    parts = list(tables.values())
    names = [str(image) for part in parts for image in part.images]
    if len(set(names)) < len(names):
        for split, part in tables.items():
            for image in part.images:
                image.name = f"{split}/{image}"
    classes = {each.name or each.id: each for part in parts[::-1] for each in part.classes}
    order, _ = encoded(each.name or each.id for part in parts for each in part.classes)
    place = {key: position for position, key in enumerate(order)}
    starts = np.cumsum([0, *(len(part.images) for part in parts)])
    return replace(
        parts[0],
        images=[image for part in parts for image in part.images],
        classes=[classes[key] for key in order],
        image=np.concatenate(
            [part.image + start for part, start in zip(parts, starts, strict=False)]
        ),
        class_=np.concatenate(
            [
                renumbered(part.class_, [place[each.name or each.id] for each in part.classes])
                for part in parts
            ]
        ),
        readings=_joined_readings(parts),
        details={
            name: np.concatenate(
                [part.details.get(name, objects(None, len(part))) for part in parts]
            )
            for name in {name for part in parts for name in part.details}
        },
        remarks=Remarks(
            list(dict.fromkeys(note for part in parts for note in part.remarks.notes)),
            [finding for part in parts for finding in part.remarks.findings],
        ),
    )


def _joined_readings(parts: list[Table]) -> list[Reading]:
    """The readings that every split with boxes allows."""
    filled = [part for part in parts if len(part)] or parts
    readings = []
    for reading in filled[0].readings:
        alike = [
            next((each for each in part.readings if each.convention is reading.convention), None)
            for part in filled
        ]
        if all(alike):
            own = list(filter(None, alike))
            score = np.concatenate(
                [np.full(len(it.numbers), np.nan) if it.score is None else it.score for it in own]
            )
            readings.append(
                reading._replace(
                    numbers=np.concatenate([each.numbers for each in own]),
                    score=None if np.isnan(score).all() else score,
                )
            )
    if not readings:
        cause = "Its splits write their boxes in different ways"
        raise InputError(cause, file=parts[0].source["path"], remedy="Read one --split at a time.")
    return readings
