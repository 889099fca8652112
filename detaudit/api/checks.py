"""Checking a project's files, repairing them, and exporting labels."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from detaudit.api.importing import ImportMethods, PathName
from detaudit.boxes.dataset import Dataset, Images
from detaudit.exceptions import InputError
from detaudit.formats.sources import Sources
from detaudit.progress import Progress, silent

if TYPE_CHECKING:
    from detaudit.checks.diagnosis.rivals import Diagnosis, Rival
    from detaudit.checks.findings import Finding
    from detaudit.checks.headers import Headers
    from detaudit.checks.hygiene.duplicates import Duplicates

DISMISSED = "checks.dismissed"
"""The document that lists the suggestions which the user has turned down, by `Rival.key`."""
_ALL_SPLITS: WeakKeyDictionary[Images, Images] = WeakKeyDictionary()


class CheckMethods(ImportMethods):
    def screen(
        self, *, repair: bool = False, since: Dataset | None = None, progress: Progress = silent
    ) -> list[str]:
        """Raise `InputError` if a label set or run that is new `since` is surely misread.

        With `repair`, apply an undoable edit instead. Returns sentences for the user: the repairs
        that were made, doubts that are too weak to act on, and labels that cannot be scored.
        """
        from detaudit.checks.diagnosis.diagnose import diagnose
        from detaudit.checks.diagnosis.rereading import repair_note
        from detaudit.checks.diagnosis.screening import (
            label_notes,
            may_repair,
            must_refuse,
            refusal,
            remedy_for,
        )

        def is_repaired(rival: "Rival") -> bool:
            return repair and may_repair(rival, dataset)

        notes, dataset, dismissed = [], self.dataset, self.recall(DISMISSED, ())
        diagnoses = diagnose(
            dataset, since=since, dismissed=dismissed, presume=is_repaired, progress=progress
        )
        for rival in filter(None, [diagnosis.suggestion for diagnosis in diagnoses]):
            if is_repaired(rival):
                self.apply(rival.edit(self.dataset))
                notes += [repair_note(each, rival.reading, rival.images) for each in rival.subjects]
            elif must_refuse(rival, dataset):
                raise refusal(rival, dataset)
            else:
                notes.append(f"{rival.claim} {remedy_for(rival, dataset)}")
        return notes + label_notes(self.dataset, since)

    def diagnose(
        self,
        *,
        since: Dataset | None = None,
        pictures: bool = True,
        ap: bool = True,
        progress: Progress = silent,
    ) -> list["Diagnosis"]:
        """The rival readings of each run and label set beside the reference, with their evidence.

        With `ap`, the usual conventions are listed too, and the given reading is scored; so are its
        rivals, if there is a suggestion. To take one, `project.apply(rival.edit(project.dataset))`.
        """
        from detaudit.checks.diagnosis.comparison import with_metrics, with_runners_up

        diagnoses = self._diagnoses(since, self._headers(pictures, progress), progress)
        return [with_metrics(with_runners_up(each), progress) if ap else each for each in diagnoses]

    def check(self, *, pictures: bool = True, progress: Progress = silent) -> list["Finding"]:
        """Everything that is amiss, errors first. Without `pictures` it is quick."""
        from detaudit.checks.checklist import all_findings

        dataset, headers = self.dataset, self._headers(pictures, progress)
        diagnoses = self._diagnoses(None, headers, progress)
        duplicates = self.duplicates(pictures=pictures, progress=progress)
        return all_findings(dataset, diagnoses, duplicates, headers, progress)

    def repair(self, finding: "Finding", choice: int = 0) -> None:
        """Apply one of a finding's `repairs`, as an edit that can be undone."""
        if choice not in range(len(finding.repairs)):
            raise InputError(f"There is no such repair for “{finding.title}”")
        self.apply(finding.repairs[choice].edit(self.dataset))

    def duplicates(self, *, pictures: bool = True, progress: Progress = silent) -> "Duplicates":
        """Identical and similar pictures, and leaks between splits.

        With `pictures`, the splits that were left unread beside the reference are searched too.
        """
        from detaudit.checks.hygiene.duplicates import find_duplicates

        images, problem = self.dataset.images, None
        try:
            images = self._images_of_all_splits(progress) if pictures else images
        except InputError as error:
            problem = f"Leaks were not looked for, since the other splits cannot be read. {error}"
        found = find_duplicates(self.dataset, images, pictures=pictures, progress=progress)
        return replace(found, problem=problem)

    def export(
        self,
        format: str,
        path: PathName,
        *,
        label_set: str | None = None,
        progress: Progress = silent,
    ) -> list[str]:
        """Write a label set, by default the reference. Returns what the format could not hold."""
        from detaudit.formats.export import export_labels

        return export_labels(
            self.dataset, format, Path(path), label_set=label_set, progress=progress
        )

    def _diagnoses(
        self, since: Dataset | None, headers: "Headers | None", progress: Progress
    ) -> list["Diagnosis"]:
        from detaudit.checks.diagnosis.diagnose import diagnose

        dismissed = self.recall(DISMISSED, ())
        return list(
            diagnose(
                self.dataset, since=since, pictures=headers, dismissed=dismissed, progress=progress
            )
        )

    def _headers(self, pictures: bool, progress: Progress) -> "Headers | None":
        from detaudit.checks.headers import Headers

        return Headers(self.dataset.images, progress).read() if pictures else None

    def _images_of_all_splits(self, progress: Progress) -> Images:
        """The project's images, followed by those of the splits that were left unread."""
        from detaudit.checks.hygiene.duplicates import followed_by
        from detaudit.formats.reading import read_sources

        dataset = self.dataset
        sources = [each.source for each in dataset.label_sets if "splits" in each.source]
        read = {split for source in sources for split in source["split"].split(",")}
        unread = [
            split for source in sources[:1] for split in source["splits"] if split not in read
        ]
        if unread and dataset.images not in _ALL_SPLITS:
            folders = filter(Path.is_dir, map(Path, sources[0].get("read_with", ())))
            others = Sources(
                (Path(sources[0]["path"]),), images=next(folders, None), split=",".join(unread)
            )
            found = read_sources(others, Dataset(), progress).images
            _ALL_SPLITS[dataset.images] = followed_by(dataset.images, found)
        return _ALL_SPLITS[dataset.images] if unread else dataset.images
