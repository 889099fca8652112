"""What a diagnosis says."""

from dataclasses import dataclass, field
from enum import IntEnum

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset
from detaudit.checks.diagnosis.readings import BoxReading, Reading
from detaudit.checks.diagnosis.rereading import reread, title_of
from detaudit.checks.subjects import Subject
from detaudit.editing.changes import Edit
from detaudit.editing.snapshot import Snapshot


class Confidence(IntEnum):
    UNLIKELY = 0
    POSSIBLE = 1
    """Worth a look, but never grounds to refuse or repair a file."""
    SURE = 2


@dataclass(frozen=True, eq=False)
class Rival:
    """Another way to read one label set or run, or two that share a fault."""

    subjects: tuple[Subject, ...]
    reading: Reading
    confidence: Confidence = Confidence.UNLIKELY
    evidence: tuple[str, ...] = ()
    images: Ints | None = None
    """The images that it concerns, when it is only some."""
    is_harmless: bool = False
    """Whether the figures hardly depend on it, so that they may be given all the same."""
    other_side: Subject | None = None
    """The set in which the opposite fault would look just the same."""
    metrics: dict[str, float | None] = field(default_factory=dict)
    """`AP` and `AP50` under this reading, when they were asked for and there is a run."""

    @property
    def is_sure(self) -> bool:
        return self.confidence is Confidence.SURE

    @property
    def code(self) -> str:
        if isinstance(self.reading, BoxReading):
            return "pixel_offset" if self.reading.origin else "box_convention"
        return self.reading.part.replace(" ", "_")

    @property
    def title(self) -> str:
        return title_of(self.reading, self.images)

    @property
    def key(self) -> str:
        """Names it from one diagnosis to the next."""
        return f"{' and '.join(map(str, self.subjects))}: {self.reading.title}"

    @property
    def options(self) -> str | None:
        """The command-line options that state this reading, if any can."""
        reading = self.reading
        if self.images is None and isinstance(reading, BoxReading) and reading.is_convention:
            return " ".join(f"{subject.option} {reading.convention}" for subject in self.subjects)
        return None

    @property
    def headline(self) -> str:
        return f"{self._what} {'are' if self.is_sure else 'may be'} misread"

    @property
    def claim(self) -> str:
        """What seems to be so, and why."""
        claim = f"{self._what} {'are evidently' if self.is_sure else 'may be'} {self.title}."
        if self.evidence:
            claim += f" Read so, {'; '.join(self.evidence)}."
        if self.other_side:
            claim += f" The opposite fault in {self.other_side} would look the same."
        return claim

    @property
    def _what(self) -> str:
        return f"The {self.reading.part} of {' and '.join(map(str, self.subjects))}"

    def edit(self, dataset: Dataset) -> Edit:
        return reread(dataset, self.subjects, self.reading, self.images)

    def applied_to(self, dataset: Dataset) -> Dataset:
        return self.edit(dataset).apply(Snapshot(dataset)).dataset


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The readings of a label set, alone or beside a run or a second label set."""

    dataset: Dataset
    """As it was weighed: with the sure suggestions of earlier diagnoses applied."""
    subjects: tuple[Subject, ...]
    evidence: tuple[str, ...]
    """For the reading as given."""
    rivals: tuple[Rival, ...]
    """Best first."""
    metrics: dict[str, float | None] = field(default_factory=dict)

    @property
    def suggestion(self) -> Rival | None:
        """The first rival, if the evidence prefers it to the reading as given."""
        return self.rivals[0] if self.rivals and self.rivals[0].confidence else None
