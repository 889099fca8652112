"""The project behind files that are opened in the window, so that no edit lives only in memory.

Labels decide which project it is. Predictions join it as runs, so one set of edits and verdicts
serves every model that is tried against those labels.
"""

import hashlib
import os
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from detaudit.api.project import Project
from detaudit.atomic import write_atomically
from detaudit.boxes.dataset import Dataset
from detaudit.exceptions import InputError
from detaudit.folders import user_folder
from detaudit.formats.fingerprint import fingerprint
from detaudit.formats.reading import read_sources
from detaudit.formats.sources import Sources
from detaudit.progress import Progress
from detaudit.wording import counted

_LABELS, _RUNS = "origin of labels", "origin of runs"
_FORWARDING = "continued-in.txt"


class Reopened(NamedTuple):
    project: Project
    since: Dataset
    """What it held before these files were added."""
    run: str | None
    """The run of the first predictions given."""
    news: str = ""
    earlier: Path | None = None
    """A project with edits to the labels as they were before their files changed."""


def project_for(sources: Sources, progress: Progress, *, repair: bool = False) -> Reopened:
    sources = _absolute(sources)
    labels = replace(sources, pred=(), pred_box=None) if sources.gt or sources.images else sources
    title, files = _title(sources), fingerprint(labels)
    family = user_folder("projects") / f"{title}-{_digest(repr(labels))}"
    versions = sorted(family.glob("*/*.detaudit"), reverse=True)

    fresh, earlier = None, None
    for path in map(_where_it_went, versions):
        with ExitStack() as unless_kept:
            project = unless_kept.enter_context(Project.open(path, progress))
            origin, news = project.recall(_LABELS, {}), ""
            if origin.get("files") != files:  # times change with a copy, so the boxes decide
                fresh = fresh or _read(sources, progress, repair)
                if origin.get("boxes") != _boxes_digest(fresh):
                    earlier = earlier or (path if project.history else None)
                    continue
                news = _take_images(project, fresh.dataset, progress)
                project.remember(_LABELS, {**origin, "files": files})
            reopened = with_runs(project, sources, progress, repair)
            unless_kept.pop_all()
            return reopened._replace(news=f"{news} {reopened.news}".strip())

    project = fresh or _read(sources, progress, repair)
    names = [run.name for run in project.dataset.runs]
    project.remember(_LABELS, {"files": files, "boxes": _boxes_digest(project)})
    project.remember(_RUNS, dict(zip(_run_keys(sources), names, strict=False)))
    number = int(versions[0].parent.name) + 1 if versions else 1
    project.save_as(family / f"{number:04}" / f"{title}.detaudit", progress)
    news = "The label files have changed. Your edits to the old ones are in their own project."
    return Reopened(project, Dataset(), next(iter(names), None), news if earlier else "", earlier)


def move_out(project: Project, path: Path, progress: Progress) -> None:
    """Save the project elsewhere, and have its files lead there from now on."""
    old_path = project.path
    project.save_as(path, progress)
    if old_path and old_path.is_relative_to(user_folder("projects").resolve()):
        write_atomically(old_path.with_name(_FORWARDING), os.fsencode(path.resolve()))


def _where_it_went(path: Path) -> Path:
    note = path.with_name(_FORWARDING)
    moved = Path(os.fsdecode(note.read_bytes())) if note.exists() else path
    return moved if moved.exists() else path


def _read(sources: Sources, progress: Progress, repair: bool) -> Project:
    project = Project()
    project.add(sources, repair=repair, screen=False, progress=progress)
    return project


def with_runs(project: Project, sources: Sources, progress: Progress, repair: bool) -> Reopened:
    """Add those of the predictions that the project does not hold as they are now."""
    since, origins = project.dataset, dict(project.recall(_RUNS, {}))
    held, keys, added = {run.name for run in since.runs}, _run_keys(sources), []
    for key, path in zip(keys, sources.pred, strict=True):
        if origins.get(key) in held:
            continue
        only_run = replace(sources, gt=(), pred=(path,), images=None, meta=None)
        dataset = read_sources(only_run, project.dataset, progress)
        *others, run = dataset.runs
        same = [other.name for other in others if other.predictions.equals(run.predictions)]
        if not same:
            project.extend(dataset, progress)
            added.append(f"“{project.dataset.runs[-1].name}”")
        origins[key] = same[0] if same else project.dataset.runs[-1].name
        project.remember(_RUNS, origins)
    if repair:
        project.notes = project.screen(repair=True, progress=progress)
    news = f"New or changed predictions were added as {', '.join(added)}." if added else ""
    return Reopened(project, since, origins[keys[0]] if keys else None, news)


def _take_images(project: Project, fresh: Dataset, progress: Progress) -> str:
    """The boxes are as they were, but there may be new images, pictures and attributes."""
    dataset, known = project.dataset, len(project.dataset.images)
    images = dataset.images.updated_from(fresh.images)
    added = [fresh.images.key_of[path] for path in images.path[known:]]
    covering = {each.name: each.covered[added] for each in fresh.label_sets}
    label_sets = tuple(
        replace(
            each,
            covered=np.append(each.covered, covering.get(each.name, np.zeros(len(added), bool))),
        )
        for each in dataset.label_sets
    )
    project.extend(replace(dataset, images=images, label_sets=label_sets), progress)
    return f"Added {counted(len(added), 'new image')}." if added else ""


def _boxes_digest(project: Project) -> str:
    """Of the labels as imported. Images without boxes have no part in it."""
    dataset, digest = project.snapshot_before().dataset, hashlib.sha256()
    for label_set in dataset.label_sets:
        labels = label_set.labels
        for keys, names in (
            (labels.image, dataset.images.path),
            (labels.class_, dataset.classes.name),
        ):
            used, places = np.unique(keys, return_inverse=True)
            digest.update(repr([names[key] for key in used.tolist() if key >= 0]).encode())
            digest.update(places.tobytes())
        digest.update(labels.box.tobytes() + labels.kind.tobytes())
    return digest.hexdigest()


def _run_keys(sources: Sources) -> list[str]:
    return [
        _digest(f"{path} {sources.pred_box} {fingerprint(Sources(pred=(path,)))}")
        for path in sources.pred
    ]


def _absolute(sources: Sources) -> Sources:
    return replace(
        sources,
        gt=tuple(path.resolve() for path in sources.gt),
        pred=tuple(path.resolve() for path in sources.pred),
        images=sources.images and sources.images.resolve(),
        names=sources.names and sources.names.resolve(),
        meta=sources.meta and sources.meta.resolve(),
    )


def _title(sources: Sources) -> str:
    first = next(filter(None, (*sources.gt, sources.images, *sources.pred)), None)
    if first is None:
        raise InputError("There is nothing to open", remedy="Give labels or a folder of pictures.")
    folder = next((part for part in first.parent.parts[::-1] if part != first.stem), "")
    return re.sub(r"[^\w -]+", "", f"{folder} {first.stem}").strip()[-60:] or "project"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
