"""The project: every part of the API on one object."""

from typing import Any

from detaudit.api.acceptance import AcceptanceMethods
from detaudit.api.agreement import AgreementMethods
from detaudit.api.analysis import AnalysisMethods
from detaudit.api.checks import CheckMethods
from detaudit.api.importing import PathName
from detaudit.api.review import ReviewMethods
from detaudit.progress import Progress, silent


class Project(ReviewMethods, CheckMethods, AnalysisMethods, AgreementMethods, AcceptanceMethods):
    """Images, classes, label sets and runs, in memory or in one `.detaudit` file."""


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
