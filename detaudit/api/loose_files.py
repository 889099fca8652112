"""The project behind files that are opened in the window, so that no edit lives only in memory.

Labels decide which project it is. Predictions join it as runs, so one set of edits and verdicts
serves every model that is tried against those labels.
"""

import hashlib
import re
from dataclasses import replace
from typing import NamedTuple

from detaudit.api.project import Project
from detaudit.boxes.dataset import Dataset
from detaudit.exceptions import InputError
from detaudit.folders import user_folder
from detaudit.formats.fingerprint import fingerprint
from detaudit.formats.sources import Sources
from detaudit.progress import Progress

_ORIGINS = "origins"


class Reopened(NamedTuple):
    project: Project
    since: Dataset
    """What it held before these files were added."""
    run: str | None
    """The run of the first predictions given."""
    news: str


def project_for(sources: Sources, progress: Progress, *, repair: bool = False) -> Reopened:
    sources = _absolute(sources)
    labels = replace(sources, pred=(), pred_box=None) if sources.gt or sources.images else sources
    family = f"{_title(sources)}-{_digest(repr(labels))}"
    path = (
        user_folder("projects")
        / family
        / _digest(fingerprint(labels))
        / f"{_title(sources)}.detaudit"
    )
    if path.exists():
        project = Project.open(path, progress)
        try:
            return add_runs(project, sources, progress, repair=repair)
        except BaseException:
            project.close()
            raise

    earlier = sorted(path.parents[1].glob("*/*.detaudit"), key=lambda file: file.stat().st_mtime)
    project = Project()
    project.add(sources, repair=repair, screen=False, progress=progress)
    names = [run.name for run in project.dataset.runs]
    project.remember(_ORIGINS, dict(zip(_run_keys(sources), names, strict=False)))
    project.save_as(path, progress)
    news = ""
    if earlier:
        news = f"The labels have changed and were read afresh. Earlier edits are in {earlier[-1]}"
    return Reopened(project, Dataset(), next(iter(names), None), news)


def add_runs(
    project: Project, sources: Sources, progress: Progress, *, repair: bool = False
) -> Reopened:
    """Add those of the predictions that the project does not hold as they are now."""
    since, origins = project.dataset, dict(project.recall(_ORIGINS, {}))
    held, keys, added = {run.name for run in since.runs}, _run_keys(sources), []
    for key, path in zip(keys, sources.pred, strict=True):
        if origins.get(key) not in held:
            only_run = replace(sources, gt=(), pred=(path,), images=None, meta=None)
            project.add(only_run, repair=repair, screen=False, progress=progress)
            origins[key] = project.dataset.runs[-1].name
            project.remember(_ORIGINS, origins)
            added.append(f"“{origins[key]}”")
    news = f"New or changed predictions were added as {', '.join(added)}." if added else ""
    return Reopened(project, since, origins[keys[0]] if keys else None, news)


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
    name = first.name if first.is_dir() else f"{first.parent.name} {first.stem}"
    return re.sub(r"[^\w -]+", "", name).strip()[:60] or "project"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
