"""Keeps the judgement of the chosen run up to date, off the UI thread."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from detaudit.acceptance.judging import Acceptance, settings_under
from detaudit.acceptance.ledger import SEAL
from detaudit.acceptance.provenance import RUN_RECORDS
from detaudit.acceptance.verification import Verification
from detaudit.api.agreement import ASSUMED_NOISE
from detaudit.api.project import Project
from detaudit.boxes.arrays import Ints
from detaudit.editing.snapshot import Snapshot
from detaudit.evaluation.result import Result
from detaudit.exceptions import InputError
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.progress import Progress, tracked
from detaudit.review.picks import Pick


class Standing(NamedTuple):
    """Another run under the same requirements."""

    acceptance: Acceptance
    ap: float | None


class Judge(QObject):
    changed = Signal()
    rivals_changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.acceptance: Acceptance | None = None
        self.verification: Verification | None = None
        self.rivals: list[Standing] = []
        """Every run. Empty for a sealed set, where each look counts as a use."""
        self.problem = ""
        self._job, self._rivals_job = Job(self, "Judging"), Job(self, "Judging the other runs")
        # Each job keeps a project of its own, and with it the matches that it has worked out.
        self._bench, self._rivals_bench = Project(), Project()
        self._asked: object = None
        self._answered = False
        self._verified: object = None

    def update(self) -> None:
        """Judge again, if anything that the verdict rests on has changed."""
        state, project = self._state, self._state.project
        snapshot, run = project.snapshot, state.run_name
        try:
            spec, label_set = project.requirements(), state.label_set
        except InputError as error:
            self._asked = None
            self._fail(error)
            return
        settings = settings_under(spec, state.settings)
        if spec.budget:
            settings = replace(settings, score=None, fp_budget=None, class_scores=())
        dataset = snapshot.dataset
        sealed = label_set, dataset.images, dataset.classes, project.recall(SEAL)
        records = project.recall(RUN_RECORDS), project.recall(ASSUMED_NOISE)
        asked = dataset, run, spec, settings, sealed, records
        if asked == self._asked and (self._job.busy or self._answered):
            return
        self._asked, self._answered, bench = asked, False, self._bench
        known = self.verification if sealed == self._verified else None
        options: dict[str, Any] = {"spec": spec, "settings": settings, "record": False}
        options["label_set"] = label_set.name

        def work(progress: Progress) -> tuple[Verification | None, Acceptance | None]:
            bench.snapshot, verification = snapshot, known
            if bench.sealed and verification is None:
                verification = bench.verify(label_set=label_set.name, progress=progress)
            if run is None:
                return verification, None
            acceptance = bench.accept(run=run, seal=verification, progress=progress, **options)
            acceptance.summary()  # so that nothing is left to work out on the UI thread
            return verification, acceptance

        def done(answer: tuple[Verification | None, Acceptance | None]) -> None:
            self.verification, self.acceptance = answer
            self._verified, self._answered, self.problem = sealed, True, ""
            self.changed.emit()
            self._judge_rivals(snapshot, options)
            self.record(self.acceptance, only_if_new=True)

        self._job.start(work, done, self._fail)

    def verify_again(self) -> None:
        self._asked = self._verified = None
        self.update()

    def record(self, acceptance: Acceptance | None, *, only_if_new: bool = False) -> None:
        project = self._state.project
        if acceptance is None:
            return
        if only_if_new and (use := acceptance.use):
            tried = {one.attempt for one in project.seal_uses(use.seal)}
            if use.attempt in tried:
                return
        self._state.attempt(lambda: project.record_acceptance(acceptance))

    def open_boxes(
        self,
        title: str,
        result: Result,
        labels: Ints | None = None,
        predictions: Ints | None = None,
    ) -> None:
        """The top bar takes on the conditions, so that Review shows each box as it was judged."""
        none = np.empty(0, int)
        ids = none if labels is None else result.labels.id[labels]
        pick = Pick(title, ids, none if predictions is None else predictions)
        if not pick.has_boxes:
            self._state.notify("There are no boxes behind this figure.")
            return
        self._state.choose(run=result.run.name)
        self._state.change_settings(**vars(result.settings))
        self._state.open_boxes(pick)

    def _judge_rivals(self, snapshot: Snapshot, options: dict[str, Any]) -> None:
        bench, runs = self._rivals_bench, snapshot.dataset.runs
        if self.verification or len(runs) < 2 or not options["spec"].require:
            self._rivals_job.cancel()
            self._show_rivals([])
            return

        def work(progress: Progress) -> list[Standing]:
            bench.snapshot = snapshot
            judged = (bench.accept(run=run.name, **options) for run in tracked(runs, "", progress))
            return [Standing(one, one.result.metrics["AP"]) for one in judged]

        self._rivals_job.start(work, self._show_rivals)

    def _show_rivals(self, rivals: list[Standing]) -> None:
        self.rivals = rivals
        self.rivals_changed.emit()

    def _fail(self, error: InputError) -> None:
        self.acceptance, self.verification, self.problem = None, None, str(error)
        self._answered, self._verified = True, None
        self._rivals_job.cancel()
        self._show_rivals([])
        self.changed.emit()
