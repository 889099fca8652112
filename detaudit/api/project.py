"""The project: every part of the API on one object."""

from collections.abc import Sequence
from typing import Any

from detaudit.api.acceptance import AcceptanceMethods
from detaudit.api.agreement import AgreementMethods
from detaudit.api.analysis import AnalysisMethods
from detaudit.api.checks import CheckMethods
from detaudit.api.importing import PathName, sources_from
from detaudit.api.review import ReviewMethods
from detaudit.editing.set_edits import with_free_names
from detaudit.formats.sources import Sources
from detaudit.progress import Progress, silent

_CLEARED = "cleared by the diagnosis"


class Project(ReviewMethods, CheckMethods, AnalysisMethods, AgreementMethods, AcceptanceMethods):
    """Images, classes, label sets and runs, in memory or in one `.detaudit` file."""

    notes: Sequence[str] = ()
    """What the diagnosis had to say of the files last added: repairs made, and doubts."""

    def add(
        self,
        sources: Sources | None = None,
        *,
        repair: bool = False,
        screen: bool = True,
        progress: Progress = silent,
        **options: Any,
    ) -> None:
        """Import files, all or nothing. `options` are those of `detaudit.load`.

        Files that are evidently misread are refused, or with `repair` mended by edits that can be
        undone. Without `screen` they are taken as they are.
        """
        from detaudit.formats.reading import read_sources

        was_cleared = self.is_cleared
        dataset = read_sources(sources or sources_from(**options), self.dataset, progress)
        dataset = with_free_names(self.snapshot, dataset)
        trial = Project(dataset)
        if screen or repair:
            self.notes = trial.screen(repair=repair, since=self.dataset, progress=progress)
        self.extend(dataset, progress)
        for entry in trial.history:
            self.apply(trial.edit_of(entry))
        if screen and not self.notes and was_cleared:
            self.remember(_CLEARED, self._contents())

    @property
    def is_cleared(self) -> bool:
        """Whether every label set and run passed the diagnosis without remark when it was added."""
        return self._contents() == list(self.recall(_CLEARED, ()))

    def _contents(self) -> list[str]:
        dataset = self.dataset
        return [*(each.name for each in dataset.label_sets), *(run.name for run in dataset.runs)]


def load(*paths: Any, progress: Progress = silent, **options: Any) -> Project:
    """Read files into a project in memory; `save_as` gives it a file.

    `gt` and `pred`, which may be given by position, are each a path or a list of paths. The
    other options are those of the commands: `images`, `names`, `split`, `meta`, `gt_box`,
    `pred_box`, `columns`, `name_pattern` and `repair`. With none, the project is empty.
    """
    project = Project()
    if options := dict(zip(("gt", "pred"), paths, strict=False), **options):
        project.add(progress=progress, **options)
    return project


def open(path: PathName, progress: Progress = silent) -> Project:
    """Open a `.detaudit` file. Reading it never blocks another program from editing it."""
    return Project.open(path, progress)
