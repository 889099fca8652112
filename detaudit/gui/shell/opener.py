"""Opening projects and files, and adding to the project that is open, all in the background."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from detaudit.api.project import Project
from detaudit.boxes.dataset import Dataset
from detaudit.exceptions import InputError
from detaudit.formats.sources import Sources
from detaudit.gui.actions import Handlers
from detaudit.gui.jobs import Job
from detaudit.gui.shell.column_step import ColumnStep
from detaudit.gui.state import AppState
from detaudit.gui.widgets.files import ask_for_files, ask_for_folder, ask_where_to_save
from detaudit.progress import Progress
from detaudit.wording import counted

_PROJECTS = "detaudit project (*.detaudit)"


@dataclass(frozen=True)
class Opened:
    project: Project
    run: str | None = None
    doubt: bool = False
    """The diagnosis thinks that something just read may be misread."""
    news: str = ""
    earlier: Path | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    slice: str = ""


class Opener(QObject):
    """While it is busy, the window lets nothing else change the open project."""

    opened = Signal(object)
    failed = Signal(str)
    busy_changed = Signal(bool)
    about_to_change = Signal()

    def __init__(self, window: QWidget, state: Callable[[], AppState | None]) -> None:
        super().__init__(window)
        self._window, self._state = window, state
        self._job = Job(self, "Opening")
        self._job.finished.connect(lambda: self.busy_changed.emit(self._job.busy))
        self.column_step = ColumnStep()
        self.view: dict[str, Any] = {}
        """Fields of `Opened` that the command line gave, for the next project."""

    @property
    def busy(self) -> bool:
        return self._job.busy

    def handlers(self) -> Handlers:
        window = self._window
        handlers: Handlers = {
            "file.open": lambda: self.open_paths(ask_for_files(window, "Open files or a project")),
            "file.open_folder": lambda: self.open_paths([ask_for_folder(window, "Open a folder")]),
            "file.demo": self.open_demo,
        }
        if (state := self._state()) and state.project.recall("pack") is None:
            handlers |= {
                "file.add_labels": lambda: self.add(
                    Sources(gt=tuple(ask_for_files(window, "Add labels")))
                ),
                "file.add_run": lambda: self.add(
                    Sources(pred=tuple(ask_for_files(window, "Add predictions")))
                ),
                "file.relink": lambda: self.relink(ask_for_folder(window, "The pictures' folder")),
            }
        if state:
            handlers["file.save_as"] = lambda: self.save_as(
                ask_where_to_save(window, "audit.detaudit", _PROJECTS)
            )
        return handlers

    def open_paths(self, chosen: Sequence[Path | None]) -> None:
        """Whatever was dropped or chosen. Predictions alone join the project that is open."""
        paths = [path for path in chosen if path]
        if len(paths) == 1 and paths[0].suffix == ".detaudit":
            self.open_project(paths[0])
        elif paths:
            self._start(partial(_sort, paths), self._open_sorted)

    def open_project(self, path: Path, extra: Sources | None = None, repair: bool = False) -> None:
        def work(progress: Progress) -> Opened:
            project = Project.open(path, progress)
            return _with(project, extra, repair, progress) if extra else Opened(project)

        self._start(work, self._deliver)

    def open_sources(self, sources: Sources, repair: bool = False) -> None:
        def work(progress: Progress) -> Opened:
            from detaudit.api.loose_files import project_for

            project, since, run, news, earlier = project_for(sources, progress, repair=repair)
            news = " ".join([news, *project.notes]).strip()
            return Opened(project, run, _has_doubt(project, since), news, earlier)

        self._start(
            work,
            self._deliver,
            lambda columns: self.open_sources(replace(sources, columns=columns), repair),
        )

    def open_demo(self) -> None:
        def work(progress: Progress) -> Opened:
            from detaudit.demo.project import demo_project

            return Opened(demo_project(progress))

        self._start(work, self._deliver)

    def add(self, sources: Sources) -> None:
        if sources != Sources():
            self._change(
                lambda project, progress: _with(project, sources, False, progress),
                lambda columns: self.add(replace(sources, columns=columns)),
            )

    def relink(self, folder: Path | None) -> None:
        def work(project: Project, progress: Progress) -> Opened:
            assert folder is not None
            return Opened(
                project, news=f"Found {counted(project.relink(folder, progress), 'picture')}."
            )

        if folder:
            self._change(work)

    def save_as(self, path: Path | None) -> None:
        def work(project: Project, progress: Progress) -> Opened:
            assert path is not None
            from detaudit.api.loose_files import move_out

            move_out(project, path, progress)
            return Opened(project, news=f"You are now working in {path}")

        if path:
            self._change(work)

    def _open_sorted(self, sources: Sources) -> None:
        if self._state() and sources.pred and not sources.gt:
            self.add(replace(sources, images=None))
        else:
            self.open_sources(sources)

    def _change(
        self,
        work: Callable[[Project, Progress], Opened],
        retry: Callable[[Mapping[str, str]], None] | None = None,
    ) -> None:
        if state := self._state():
            self._start(partial(work, state.project), self._deliver, retry)

    def _start(
        self,
        work: Callable[[Progress], Any],
        done: Callable[[Any], None],
        retry: Callable[[Mapping[str, str]], None] | None = None,
    ) -> None:
        def fail(error: InputError) -> None:
            from detaudit.formats.columns import UndecidedColumns

            if retry and isinstance(error, UndecidedColumns):
                self.column_step.ask(error, retry)
                error = InputError(error.cause, file=error.file)  # its remedy is for the command
            self.view = self.view if self.column_step.isVisible() else {}
            self.failed.emit(str(error))

        view = self.view

        def prepared(progress: Progress) -> Any:
            answer = work(progress)
            if isinstance(answer, Opened):  # what the first views would stall on
                _ = answer.project.dataset.images.by_name, answer.project.dataset.images.tie_rank
                if "run" in view:
                    answer.project.dataset.run(view["run"])
                import_module("detaudit.gui.review.workspace")
            return answer

        self.column_step.hide()
        self.about_to_change.emit()
        self._job.start(prepared, done, fail)
        self.busy_changed.emit(True)

    def _deliver(self, opened: Opened) -> None:
        view, self.view = self.view, {}
        self.opened.emit(replace(opened, **view))


def _sort(paths: Sequence[Path], progress: Progress) -> Sources:
    from detaudit.formats.dropped import sort_dropped

    return sort_dropped(paths, progress)


def _with(project: Project, sources: Sources, repair: bool, progress: Progress) -> Opened:
    from detaudit.api.loose_files import with_runs

    since = project.dataset
    if sources.gt or sources.images or sources.meta:
        project.add(replace(sources, pred=()), repair=repair, screen=False, progress=progress)
    reopened = with_runs(project, sources, progress, repair)
    return Opened(project, reopened.run, _has_doubt(project, since), " ".join(project.notes))


def _has_doubt(project: Project, since: Dataset) -> bool:
    diagnoses = project.diagnose(since=since, pictures=False, ap=False)
    return any(diagnosis.suggestion for diagnosis in diagnoses)
