"""What a check reports."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset, Images
from detaudit.checks.subjects import Subject
from detaudit.editing.changes import Edit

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


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(Severity).index(finding.severity))


def examples(names: Sequence[str], total: int | None = None) -> str:
    """`a, b, c and 12 more`."""
    more = (len(names) if total is None else total) - _EXAMPLES
    return ", ".join(names[:_EXAMPLES]) + (f" and {more:,} more" if more > 0 else "")


def example_images(images: Images, keys: Ints) -> str:
    return examples([images.path[key] for key in keys[:_EXAMPLES]], len(keys))
