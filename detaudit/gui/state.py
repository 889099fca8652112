"""What the window is showing. Widgets draw this and call its methods, never each other."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from detaudit.api.project import Project
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.editing.changes import Edit
from detaudit.editing.journal import Entry
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.gui.jobs import Job
from detaudit.progress import Progress
from detaudit.review.picks import Pick
from detaudit.review.query import Query

if TYPE_CHECKING:
    from detaudit.analysis.slices import Slice, Sliced
    from detaudit.evaluation.result import Result


class AppState(QObject):
    """The state of one open project. Opening another makes a new state and new workspaces."""

    dataset_changed = Signal()
    """Labels, classes, runs or the reference changed. The new result follows."""
    records_changed = Signal()
    """Verdicts, marks, documents or the history changed."""
    settings_changed = Signal()
    """The settings, run, label set or slice changed. The new result follows."""
    result_changed = Signal()
    image_changed = Signal()
    place_changed = Signal()
    replayed = Signal(object)
    """An `Entry` on the current image has been undone or redone."""
    message = Signal(str, bool)
    """A sentence for the user, and whether it reports a problem."""
    review_requested = Signal(object)
    """A `Query` for Review to show."""
    workspace_requested = Signal(str)
    blind_changed = Signal(bool)
    """While an annotator works, the bars that would give the reference away are hidden."""

    def __init__(self, project: Project, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = project
        self.settings = Settings()
        self.slice = ""
        self.image = 0
        self.places: dict[str, Any] = {}
        """Where each view was, by a name of its own. Kept in the project."""
        self.result: Result | None = None
        """None without a run, and at first. It lags an edit by a moment: use its own `dataset`."""
        self.sliced: Sliced | None = None
        """The result within the top bar's slice, if there is one."""
        self._announced = project.snapshot
        self._run: str | None = None
        self._label_set: str | None = None
        self._scoring = Job(self, "Scoring", keeps_up=True)

    @property
    def dataset(self) -> Dataset:
        return self.project.dataset

    @property
    def run_name(self) -> str | None:
        names = [run.name for run in self.dataset.runs]
        return self._run if self._run in names else next(iter(names), None)

    @property
    def label_set(self) -> LabelSet:
        """The set being looked at: the reference, unless another was chosen."""
        exists = any(label_set.name == self._label_set for label_set in self.dataset.label_sets)
        return self.dataset.label_set(self._label_set if exists else None)

    def resume(
        self, settings: Settings, run: str | None, slice: str, image: int, places: dict[str, Any]
    ) -> None:
        """Before any view is built."""
        self.settings, self._run, self.slice, self.places = settings, run, slice, places
        self.image = image if 0 <= image < len(self.dataset.images) else 0

    def keep_place(self, name: str, place: Any) -> None:
        self.places = {**self.places, name: place}
        self.place_changed.emit()

    def change_settings(self, **changes: Any) -> None:
        """Takes fields of `Settings`. A new `score` replaces a budget and per-class thresholds."""
        if "score" in changes or "fp_budget" in changes:
            changes = {"score": None, "fp_budget": None, "class_scores": (), **changes}
        settings = replace(self.settings, **changes)
        if settings != self.settings:
            self.settings = settings
            self._settings_changed()

    def choose(self, *, run: str | None = None, label_set: str | None = None) -> None:
        """Look at another run or label set. A fixed score stays behind: scales differ by model."""
        if run is not None and run != self.run_name:
            self._run, self.settings = run, replace(self.settings, score=None, class_scores=())
        self._label_set = label_set or self._label_set
        self._settings_changed()

    def follow_reference(self) -> None:
        self._label_set = None
        self._settings_changed()

    def set_slice(self, expression: str) -> None:
        """Raises `InputError` for an expression that cannot be read."""
        if expression != self.slice:
            if expression:
                self.parse_slice(expression)
            self.slice = expression
            self._settings_changed()

    def parse_slice(self, expression: str) -> "Slice":
        """With the project's saved slices known by name."""
        from detaudit.analysis.slices import SAVED_SLICES, parse_slice

        return parse_slice(expression, saved=self.project.recall(SAVED_SLICES))

    def show_image(self, image: int) -> None:
        if image != self.image:
            self.image = image
            self.image_changed.emit()

    def open_boxes(self, boxes: Pick | Query) -> None:
        """Show the boxes behind a number in Review."""
        query = Query(pick=boxes) if isinstance(boxes, Pick) else boxes
        if query.pick and (query.pick.run or query.pick.label_set):
            self.choose(run=query.pick.run, label_set=query.pick.label_set)
        self.workspace_requested.emit("review")
        self.review_requested.emit(query)

    def notify(self, text: str, *, problem: bool = False) -> None:
        self.message.emit(text, problem)

    def apply(self, edit: Edit) -> bool:
        return self.attempt(lambda: self.project.apply(edit))

    def remember(self, name: str, document: Any) -> bool:
        return self.attempt(lambda: self.project.remember(name, document))

    def undo(self) -> None:
        self._step(self.project.next_undo, self.project.undo, "Undone")

    def redo(self) -> None:
        self._step(self.project.next_redo, self.project.redo, "Redone")

    def attempt(self, change: Callable[[], object]) -> bool:
        """Change the project and announce it. An `InputError` becomes a message, and False."""
        try:
            change()
        except InputError as error:
            self.notify(str(error), problem=True)
            return False
        finally:
            self.catch_up()
        return True

    def catch_up(self) -> None:
        """Announce whatever has changed in the project since the last announcement."""
        before, self._announced = self._announced, self.project.snapshot
        if self.dataset is not before.dataset:
            self._drop_scores_of_lost_classes()
            self.rescore()
            self.dataset_changed.emit()
        if self._announced is not before:
            self.records_changed.emit()

    def rescore(self) -> None:
        project, settings, expression = self.project, self.settings, self.slice
        run, label_set = self.run_name, self.label_set.name

        def work(progress: Progress) -> "tuple[Result | None, Sliced | None]":
            if run is None:
                return None, None
            progress("Scoring (the first time, this compiles the engine)", None)
            result = project.evaluate(settings, run=run, label_set=label_set)
            _ = result.counts, result.counts_per_image, result.ap_at_match_iou, result.match.sweep
            if not expression:
                return result, None
            from detaudit.analysis.slices import sliced

            part = sliced(result, self.parse_slice(expression), progress=progress)
            _ = part.counts, part.ap_at_match_iou, part.sweep
            return result, part

        self._scoring.start(work, self._show_result, self._refuse_settings)

    def _show_result(self, answer: "tuple[Result | None, Sliced | None]") -> None:
        self.result, self.sliced = answer
        self.result_changed.emit()

    def _refuse_settings(self, error: InputError) -> None:
        """Go back to conditions that work, so that controls and figures never disagree."""
        self.notify(str(error), problem=True)
        if self.slice:
            self.set_slice("")
        elif self.settings != Settings():
            working = self.result.settings if self.result else Settings()
            self.settings = Settings() if working == self.settings else working
            self._settings_changed()
        else:
            self._show_result((None, None))

    def _settings_changed(self) -> None:
        self.rescore()
        self.settings_changed.emit()

    def _drop_scores_of_lost_classes(self) -> None:
        names = self.dataset.classes.key_of
        kept = tuple(entry for entry in self.settings.class_scores if entry[0] in names)
        self.settings = replace(self.settings, class_scores=kept)

    def _step(self, entry: Entry | None, step: Callable[[], object], verb: str) -> None:
        if entry is None:
            self.notify("There is nothing more to undo or redo.")
        elif self.attempt(step):
            if entry.image is not None:
                self.show_image(entry.image)
                self.replayed.emit(entry)
            self.notify(f"{verb}: {entry.description}")
