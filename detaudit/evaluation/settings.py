"""The conditions of an evaluation."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from detaudit.evaluation.protocols import Protocol, protocol_named
from detaudit.exceptions import InputError

LOWEST_MATCH_IOU = 0.01


class NmsMethod(StrEnum):
    HARD = "hard"
    LINEAR = "linear"
    GAUSSIAN = "gaussian"
    """Soft-NMS that decays every overlapping box; the NMS IoU only switches it on."""


class Nms(NamedTuple):
    iou: float
    method: NmsMethod = NmsMethod.HARD
    agnostic: bool = False


@dataclass(frozen=True)
class Settings:
    protocol: str | Protocol = "full"
    match_iou: float = 0.5
    nms_iou: float | None = None
    nms_method: NmsMethod = NmsMethod.HARD
    nms_agnostic: bool = False
    score: float | None = None
    """Predictions at or above it count. None means by `fp_budget`, or else the best F1."""
    fp_budget: int | None = None
    class_scores: tuple[tuple[str, float], ...] = ()
    """Thresholds that replace `score` for the named classes."""

    def __post_init__(self) -> None:
        _ = self.rules
        if not LOWEST_MATCH_IOU <= self.match_iou <= 1:
            raise InputError(f"Match IoU must be from 0.01 to 1, not {self.match_iou}")
        if self.nms_iou is not None and not 0 <= self.nms_iou <= 1:
            raise InputError(f"NMS IoU must be from 0 to 1, not {self.nms_iou}")
        if self.nms_method not in tuple(NmsMethod):
            raise InputError(f"The NMS method must be one of {', '.join(NmsMethod)}")
        if self.score is not None and not math.isfinite(self.score):
            raise InputError(f"The score threshold must be a finite number, not {self.score}")
        if self.fp_budget is not None and self.fp_budget < 0:
            raise InputError(f"A false-alarm budget cannot be negative, as {self.fp_budget} is")
        if self.score is not None and self.fp_budget is not None:
            raise InputError(
                "A score threshold and a false-alarm budget each fix the operating point",
                remedy="Give only one of them.",
            )

    @property
    def rules(self) -> Protocol:
        return protocol_named(self.protocol) if isinstance(self.protocol, str) else self.protocol

    @property
    def nms(self) -> Nms | None:
        if self.nms_iou is None:
            return None
        return Nms(float(self.nms_iou), NmsMethod(self.nms_method), self.nms_agnostic)
