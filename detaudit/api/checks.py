"""Checking a project's files, repairing them, and exporting labels."""

from typing import TYPE_CHECKING

from detaudit.api.importing import ImportMethods
from detaudit.boxes.dataset import Dataset
from detaudit.progress import Progress, silent

if TYPE_CHECKING:
    from detaudit.checks.diagnosis.rivals import Diagnosis


class CheckMethods(ImportMethods):
    def screen(
        self, *, repair: bool = False, since: Dataset | None = None, progress: Progress = silent
    ) -> list[str]:
        """Raise `InputError` if a label set or run that is new `since` is surely misread.

        With `repair`, apply an undoable edit instead. Returns sentences for the user: the repairs
        that were made, and doubts that are too weak to act on.
        """
        from detaudit.checks.diagnosis.diagnose import diagnose
        from detaudit.checks.diagnosis.screening import may_repair, must_refuse, refusal, remedy_for

        notes, left_alone = [], set()
        for diagnosis in diagnose(self.dataset, since=since, progress=progress):
            rival, dataset = diagnosis.suggestion, self.dataset
            if rival is None or left_alone & set(diagnosis.subjects):
                continue
            if repair and may_repair(rival, dataset):
                self.apply(rival.edit(dataset))
                notes.append(f"Repaired. {rival.claim}")
            elif must_refuse(rival, dataset):
                raise refusal(rival, dataset)
            else:
                notes.append(f"{rival.claim} {remedy_for(rival, dataset)}")
                left_alone.update(rival.subjects)
        return notes

    def diagnose(
        self,
        *,
        since: Dataset | None = None,
        pictures: bool = True,
        ap: bool = True,
        progress: Progress = silent,
    ) -> list["Diagnosis"]:
        from detaudit.checks.diagnosis.diagnose import diagnose

        return list(diagnose(self.dataset, since=since, pictures=pictures, progress=progress))

    def check(self, *, pictures: bool = True, progress: Progress = silent) -> list[object]:
        return []
