"""Everything that a project holds at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from detaudit.boxes.dataset import Dataset


class Decision(StrEnum):
    MODEL_WRONG = "model_wrong"
    LABEL_WRONG = "label_wrong"
    AMBIGUOUS = "ambiguous"
    IGNORE_REGION = "ignore_region"


class ErrorKey(NamedTuple):
    """Names one error, whatever the thresholds."""

    run: str
    label_set: str
    is_miss: bool
    id: int
    """The label's id for a miss, the prediction's row for a false alarm."""


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    tags: tuple[str, ...] = ()
    note: str = ""

    @classmethod
    def noted(cls, decision: Decision, typed: str) -> "Verdict":
        """Words that begin with # are tags, and the rest is the note."""
        words = typed.split()
        is_tag = [word.startswith("#") and len(word) > 1 for word in words]
        tags = dict.fromkeys(word[1:] for word, tag in zip(words, is_tag, strict=True) if tag)
        note = " ".join(word for word, tag in zip(words, is_tag, strict=True) if not tag)
        return cls(decision, tuple(tags), note)

    @property
    def typed(self) -> str:
        return " ".join([*(f"#{tag}" for tag in self.tags), self.note]).strip()


class ImageState(StrEnum):
    CHECKED = "checked"
    EMPTY = "empty"
    """Checked, and there is nothing to label."""
    SKIPPED = "skipped"


class ImageKey(NamedTuple):
    label_set: str
    image: int


@dataclass(frozen=True)
class Mark:
    state: ImageState
    seconds: float = 0.0
    """Time spent on the image."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    dataset: Dataset = field(default_factory=Dataset)
    verdicts: Mapping[ErrorKey, Verdict] = field(default_factory=dict)
    marks: Mapping[ImageKey, Mark] = field(default_factory=dict)
    documents: Mapping[str, Any] = field(default_factory=dict)
    """Small JSON-ready records by name: saved slices, sessions, requirements, the view."""
