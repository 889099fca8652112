"""What a check reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset, Images
from detaudit.checks.subjects import Subject
from detaudit.editing.changes import Edit
from detaudit.wording import listed

_EXAMPLES = 3


class Severity(StrEnum):
    ERROR = "error"
    """Figures computed from these files would be wrong."""
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True)
class Repair:
    title: str
    edit: Callable[[Dataset], Edit]
    """Builds the edit for the dataset as it is now, which other repairs may have changed."""


def _none() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Finding:
    code: str
    severity: Severity
    count: int
    title: str
    message: str
    subject: Subject | None = None
    ids: Ints = field(default_factory=_none)
    """The subject's boxes that it concerns: label ids, or rows of a run."""
    images: Ints = field(default_factory=_none)
    """The keys of the images that it concerns."""
    repairs: tuple[Repair, ...] = ()
    """Alternatives, the usual one first."""
    advice: str = ""
    """The end of the `message`, if it tells users of the command line what to do."""

    @property
    def description(self) -> str:
        """The message for the window, which has buttons in place of the advice."""
        return self.message.removesuffix(self.advice).rstrip()


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(Severity).index(finding.severity))


def example_images(images: Images, keys: Ints) -> str:
    return listed([images.path[key] for key in keys[:_EXAMPLES]], total=len(keys))
