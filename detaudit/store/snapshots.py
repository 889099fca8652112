"""Reading a whole project, and writing what an import or an edit changed."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Connection, Table, bindparam, delete, select, update

from detaudit.boxes.dataset import Dataset, Images, LabelSet, Run
from detaudit.editing import changes
from detaudit.editing.snapshot import ErrorKey, ImageKey, Mark, Snapshot, Verdict
from detaudit.progress import Progress
from detaudit.store import image_rows, label_rows, run_rows, schema
from detaudit.store.database import Database
from detaudit.store.rows import from_json, put_rows, to_json
from detaudit.threads import both

_WORTH_SORTING_AHEAD = 1_000_000


def read_snapshot(
    connection: Connection, database: Database, folder: Path, progress: Progress
) -> Snapshot:
    def read_rows() -> tuple[Images, list[LabelSet]]:
        progress("Reading images", None)
        images = image_rows.read_images(connection, database, folder)
        return images, label_rows.read_label_sets(connection, len(images), progress)

    def read_runs() -> list[Run]:
        # The caller's transaction keeps writers out, so a second one sees the same file.
        with database.transaction() as beside:
            runs = run_rows.read_runs(beside)
        if runs and len(runs[0].predictions) > _WORTH_SORTING_AHEAD:
            _ = runs[0].predictions.best_first  # while the labels are still being read
        return runs

    rows, runs = both(read_rows, read_runs)
    images, label_sets = rows
    dataset = Dataset(
        images,
        image_rows.read_classes(connection),
        tuple(label_sets),
        tuple(runs),
        connection.execute(select(schema.project.c.reference)).scalar_one(),
    )
    return Snapshot(
        dataset,
        {ErrorKey(*key): value for key, value in _records(connection, schema.verdicts, Verdict)},
        {ImageKey(*key): value for key, value in _records(connection, schema.marks, Mark)},
        {key[0]: value for key, value in _records(connection, schema.documents, object)},
    )


def write_additions(
    connection: Connection, before: Dataset, after: Dataset, progress: Progress
) -> None:
    """Store the classes, label sets and runs that an import appended."""
    image_rows.write_classes(connection, after.classes)
    for label_set in after.label_sets[: len(before.label_sets)]:
        label_rows.update_label_set(connection, label_set)
    for label_set in after.label_sets[len(before.label_sets) :]:
        label_rows.add_label_set(connection, label_set, progress)
    for run in after.runs[len(before.runs) :]:
        run_rows.add_run(connection, run, progress)
    _write_order(connection, after)


def write_records(connection: Connection, snapshot: Snapshot) -> None:
    """Store every verdict, mark and document."""
    _put(connection, schema.verdicts, snapshot.verdicts, snapshot.verdicts.values())
    _put(connection, schema.marks, snapshot.marks, snapshot.marks.values())
    _put(connection, schema.documents, zip(snapshot.documents), snapshot.documents.values())


def write_changes(connection: Connection, steps: Sequence[changes.Change], after: Snapshot) -> None:
    """Make the file hold `after`, which is what it holds now with `steps` applied."""
    dataset = after.dataset
    touched_sets, reclassed_runs = set(), set()
    for change in steps:
        match change:
            case changes.LabelChange():
                label_rows.remove_labels(connection, change.label_set, change.before.id)
                label_rows.put_labels(connection, change.label_set, change.after)
                touched_sets.add(change.label_set)
            case changes.CoverageChange():
                touched_sets.add(change.label_set)
            case changes.PredictionClassChange():
                reclassed_runs.add(change.run)
            case _:
                _write_change(connection, change, dataset)
    for label_set in dataset.label_sets:
        if label_set.name in touched_sets:
            label_rows.update_label_set(connection, label_set)
    for run in dataset.runs:
        if run.name in reclassed_runs:
            run_rows.remove_run(connection, run.name)
            run_rows.add_run(connection, run)
            _write_order(connection, dataset)


def _write_change(connection: Connection, change: changes.Change, dataset: Dataset) -> None:
    match change:
        case changes.ClassChange():
            image_rows.write_classes(connection, dataset.classes)
        case changes.RunChange():
            if change.before:
                run_rows.remove_run(connection, change.before.name)
            if change.after:
                run_rows.add_run(connection, change.after)
            _write_order(connection, dataset)
        case changes.LabelSetChange():
            if change.before:
                label_rows.remove_label_set(connection, change.before.name)
            if change.after:
                label_rows.add_label_set(connection, change.after)
            _write_order(connection, dataset)
        case changes.ReferenceChange():
            _write_order(connection, dataset)
        case changes.FrameChange():
            statement = update(schema.images).where(schema.images.c.id == bindparam("key"))
            for key, (width, height) in zip(change.images, change.after.tolist(), strict=True):
                connection.execute(statement, {"key": int(key), "width": width, "height": height})
        case changes.VerdictChange():
            _put(connection, schema.verdicts, change.keys, change.after)
        case changes.MarkChange():
            _put(connection, schema.marks, change.keys, change.after)
        case changes.DocumentChange():
            _put(connection, schema.documents, [(change.name,)], [change.after])
        case _:
            raise TypeError(f"cannot store a {type(change).__name__}")


def _write_order(connection: Connection, dataset: Dataset) -> None:
    connection.execute(update(schema.project).values(reference=dataset.reference))
    for table, names in (
        (schema.label_sets, [label_set.name for label_set in dataset.label_sets]),
        (schema.runs, [run.name for run in dataset.runs]),
    ):
        for position, name in enumerate(names):
            connection.execute(update(table).filter_by(name=name).values(position=position))


def _put(
    connection: Connection, table: Table, keys: Iterable[Sequence[Any]], values: Iterable[object]
) -> None:
    """Set the `details` under each key; None deletes the row."""
    names = [column.name for column in table.primary_key]
    kept, gone = [], []
    for key, value in zip(keys, values, strict=True):
        plain_key = msgspec.json.decode(to_json(key))  # SQLite would store NumPy integers as blobs
        if value is None:
            gone.append(dict(zip(names, plain_key, strict=True)))
        else:
            kept.append((*plain_key, to_json(value)))
    put_rows(connection, table, kept)
    if gone:
        connection.execute(
            delete(table).filter_by(**{name: bindparam(name) for name in names}), gone
        )


def _records(connection: Connection, table: Table, kind: type) -> Iterable[tuple[Any, Any]]:
    rows = connection.execute(select(table)).all()
    values: list[Any] = from_json([row.details for row in rows], kind)
    return zip((row[:-1] for row in rows), values, strict=True)
