"""The outcome of the checks, shared by the workspace's tabs."""

from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from detaudit.boxes.dataset import Dataset
from detaudit.checks.diagnosis.rivals import Diagnosis
from detaudit.checks.findings import Finding, worst_first
from detaudit.checks.hygiene.duplicates import Duplicates
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.progress import Progress


class _Outcome(NamedTuple):
    dataset: Dataset
    findings: list[Finding]
    diagnoses: list[Diagnosis]
    duplicates: Duplicates | None


class Audit(QObject):
    """Checks the boxes at once, and then the pictures, which takes longer and can be cancelled."""

    changed = Signal()
    tab_requested = Signal(str)

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.dataset: Dataset | None = None
        """The one that the findings are of; None until the first are in."""
        self.findings: list[Finding] = []
        self.diagnoses: list[Diagnosis] = []
        self.duplicates: Duplicates | None = None
        self.was_cancelled = False
        self._from_pictures: list[Finding] = []
        self._quick_codes: set[str] = set()
        self._quick, self._slow = Job(self, "Checking"), Job(self, "Checking the pictures")
        self._slow.finished.connect(self._notice_cancelling)
        self._awaits_pictures = False

    @property
    def is_looking(self) -> bool:
        return self._awaits_pictures or self._quick.busy

    def update(self) -> None:
        self._awaits_pictures = False
        self._slow.cancel()
        self._start(self._quick, pictures=False)

    def look_at_pictures(self) -> None:
        self.was_cancelled, self._awaits_pictures = False, True
        self._start(self._slow, pictures=True)
        self.changed.emit()

    def _start(self, job: Job, *, pictures: bool) -> None:
        project = self._state.project.in_memory()

        def work(progress: Progress) -> _Outcome:
            return _Outcome(
                project.dataset,
                project.check(pictures=pictures, progress=progress),
                project.diagnose(pictures=pictures, ap=False, progress=progress),
                project.duplicates(progress=progress) if pictures else None,
            )

        job.start(work, self._take_slow if pictures else self._take_quick)

    def _take_quick(self, outcome: _Outcome) -> None:
        # What only the pictures show stays listed until they have been looked at again.
        self._quick_codes = {finding.code for finding in outcome.findings}
        kept = [each for each in self._from_pictures if each.code not in self._quick_codes]
        self._take(outcome._replace(findings=worst_first([*outcome.findings, *kept])))
        if self.was_cancelled:
            self.changed.emit()
        else:
            self.look_at_pictures()

    def _take_slow(self, outcome: _Outcome) -> None:
        self._from_pictures = [
            each
            for each in outcome.findings
            if each.code not in self._quick_codes and each.subject is None
        ]
        self.duplicates, self.was_cancelled = outcome.duplicates, False
        self._take(outcome)
        self.changed.emit()

    def _take(self, outcome: _Outcome) -> None:
        self.dataset, self.findings = outcome.dataset, outcome.findings
        # The later diagnoses that presume an earlier repair wait until it has been made.
        self.diagnoses = [
            diagnosis
            for diagnosis in outcome.diagnoses
            if all(
                each.find(diagnosis.dataset) is each.find(outcome.dataset)
                for each in diagnosis.subjects
            )
        ]

    def _notice_cancelling(self) -> None:
        """An answer, if there is one, comes right after this and takes the suspicion back."""
        if self._awaits_pictures and not self._slow.busy:
            self._awaits_pictures, self.was_cancelled = False, True
            QTimer.singleShot(0, self, self._announce_cancelling)

    def _announce_cancelling(self) -> None:
        if self.was_cancelled:
            self.changed.emit()
