"""What a detector must achieve, and under which conditions. The fields are the file's keys."""

from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from detaudit.evaluation.settings import LOWEST_MATCH_IOU

USUAL_RECALL = 0.9
_LARGEST = 10**9  # also keeps out inf and nan, which TOML can spell
Share = Annotated[float, Meta(gt=0, le=1)]
MatchIou = Annotated[float, Meta(ge=LOWEST_MATCH_IOU, le=1)]
Positive = Annotated[float, Meta(ge=1e-9, le=_LARGEST)]
Count = Annotated[int, Meta(ge=0, le=_LARGEST)]
Frames = Annotated[int, Meta(ge=1, le=1000)]
JudgedBy = Literal["bound", "estimate"]


class Verdict(StrEnum):
    PASS = "pass"
    INCONCLUSIVE = "inconclusive"
    FAIL = "fail"


class Quantity(NamedTuple):
    key: str
    title: str
    is_rate: bool = False
    """A rate is an upper limit an hour; the others are shares with a lower limit."""
    is_area: bool = False
    """An area under a curve does not depend on the operating point."""


QUANTITIES = {
    quantity.key: quantity
    for quantity in (
        Quantity("recall", "Recall"),
        Quantity("precision", "Precision"),
        Quantity("ap", "AP", is_area=True),
        Quantity("ap50", "AP50", is_area=True),
        Quantity("alarms_per_hour", "False alarms an hour", is_rate=True),
        Quantity("track_recall", "Tracks detected"),
        Quantity("events_per_hour", "False events an hour", is_rate=True),
    )
}


class Table(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    def given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]


class Budget(Table, frozen=True, kw_only=True):
    """Fixes the operating point."""

    false_alarms: Count | None = None
    alarms_per_hour: Positive | None = None
    score: Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)] | None = None
    fps: Positive | None = None
    on: Literal["background", "all"] | None = None
    """The frames on which false alarms are counted. By default the background, if there is any
    to speak of."""
    slice: str = ""
    judge: JudgedBy = "bound"

    def __post_init__(self) -> None:
        if len(self.given("false_alarms", "alarms_per_hour", "score")) != 1:
            raise ValueError("Give exactly one of false_alarms, alarms_per_hour and score")


class Camera(Table, frozen=True, kw_only=True):
    target_m: Positive | dict[str, Positive]
    """The side of the square with the area of the target's box: for all classes, or by class."""
    focal_mm: Positive | None = None
    pixel_um: Positive | None = None
    fov_deg: Annotated[float, Meta(ge=1e-6, lt=180)] | None = None
    """Horizontal."""
    recall: Share = USUAL_RECALL
    """The recall for which the farthest range is reported."""

    def __post_init__(self) -> None:
        lens = self.given("focal_mm", "pixel_um", "fov_deg")
        if lens not in (["focal_mm", "pixel_um"], ["fov_deg"]):
            raise ValueError("Give either focal_mm and pixel_um, or fov_deg")
        if not self.target_m:
            raise ValueError("Give the target's size in metres as target_m")


class Confirm(Table, frozen=True, kw_only=True, omit_defaults=False):
    """An alarm is raised once one thing is seen on n of the last m frames."""

    n: Frames = 2
    m: Frames = 5

    def __post_init__(self) -> None:
        if self.n > self.m:
            raise ValueError(f"There cannot be {self.n} hits in {self.m} frames: n is above m")


class Requirement(Table, frozen=True, kw_only=True):
    name: str = ""
    slice: str = ""
    recall: Share | None = None
    precision: Share | None = None
    ap: Share | None = None
    ap50: Share | None = None
    alarms_per_hour: Positive | None = None
    track_recall: Share | None = None
    events_per_hour: Positive | None = None
    within_seconds: Positive | None = None
    """A track counts as detected only if its alarm comes so soon."""
    judge: JudgedBy = "bound"
    match_iou: MatchIou | None = None
    budget: Budget | None = None

    def __post_init__(self) -> None:
        if not self.given(*QUANTITIES):
            raise ValueError(f"Nothing is required. Give one of {', '.join(QUANTITIES)}")
        if self.within_seconds is not None and self.track_recall is None:
            raise ValueError("within_seconds applies only to track_recall")

    @property
    def quantity(self) -> Quantity:
        return QUANTITIES[self.given(*QUANTITIES)[0]]

    @property
    def limit(self) -> float:
        return float(getattr(self, self.quantity.key))

    def split(self) -> list["Requirement"]:
        """One requirement for each quantity that this one names."""

        def only(key: str) -> Requirement:
            others: dict[str, Any] = {other: None for other in QUANTITIES if other != key}
            within = self.within_seconds if key == "track_recall" else None
            return msgspec.structs.replace(self, **others, within_seconds=within)

        return [only(key) for key in self.given(*QUANTITIES)]


class Spec(Table, frozen=True, kw_only=True):
    """A requirements file. A condition that it leaves out comes from the caller's settings."""

    title: str = ""
    protocol: str | None = None
    match_iou: MatchIou | None = None
    nms_iou: Annotated[float, Meta(ge=0, le=1)] | None = None
    fps: Positive | None = None
    """Frames a second that the detector is given, and that the set's frames stand for."""
    noise_px: Annotated[float, Meta(gt=0, le=1000)] | None = None
    """The labels' assumed edge noise, for the ceiling. Without it, annotators measure it."""
    seal: Annotated[str, Meta(pattern=r"\A[0-9a-fA-F]{64}\Z")] | None = None
    """The digest of the set that must be used."""
    budget: Budget | None = None
    camera: Camera | None = None
    confirm: Confirm | None = None
    require: tuple[Requirement, ...] = ()

    def __post_init__(self) -> None:
        if len(self._stated_fps()) > 1:
            raise ValueError("fps is given twice, with different values")
        hourly = any(budget.alarms_per_hour for budget in self.budgets) or any(
            one.given("alarms_per_hour", "events_per_hour", "within_seconds")
            for one in self.require
        )
        if hourly and self.frame_rate is None:
            raise ValueError("Hours and seconds need the frame rate. Add it, as in fps = 5")

    @property
    def requirements(self) -> list[Requirement]:
        """Each with one quantity."""
        return [part for requirement in self.require for part in requirement.split()]

    @property
    def budgets(self) -> list[Budget]:
        return [budget for budget in (self.budget, *(one.budget for one in self.require)) if budget]

    @property
    def frame_rate(self) -> float | None:
        return next(iter(self._stated_fps()), None)

    def _stated_fps(self) -> set[float]:
        return {fps for fps in (self.fps, *(budget.fps for budget in self.budgets)) if fps}
