"""The options that choose slices and an operating point."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from detaudit.analysis.breakdown import parse_edges
from detaudit.analysis.operating_point import Aim, Goal
from detaudit.api.project import Project
from detaudit.cli.options import Seed
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError


@dataclass(frozen=True)
class SliceOptions:
    slice: Annotated[
        list[str] | None,
        Option(help="A slice, such as 'size<16' or 'class=car & weather=night'. May be repeated."),
    ] = None
    by: Annotated[
        list[str] | None,
        Option(help="One slice for each class, size or value of an attribute. May be repeated."),
    ] = None
    size_edges: Annotated[
        str | None, Option(help="Where sizes are divided, in pixels. Default: 16,32,64.")
    ] = None
    ignore: Annotated[
        str | None, Option(help="Treat the labels of this slice as ignore regions.")
    ] = None
    resample: Annotated[
        str, Option(help="What is taken as independent: auto, image, or an image attribute.")
    ] = "auto"
    seed: Seed = 0

    def applied_to(self, project: Project, reference: str | None) -> Project:
        if not self.ignore:
            return project
        copy = project.ignoring(self.ignore, label_set=reference)
        copy.notes = project.notes
        return copy

    @property
    def has_slices(self) -> bool:
        return bool(self.slice or self.by or self.size_edges is not None)

    @property
    def arguments(self) -> dict[str, Any]:
        """For `Project.slices` and `Project.compare`."""
        return {
            "slices": self.slice or (),
            "by": self.by or (),
            "size_edges": None if self.size_edges is None else parse_edges(self.size_edges),
            "resample": self.resample,
            "seed": self.seed,
        }


@dataclass(frozen=True)
class GoalOptions:
    fp_per_image: Annotated[
        float | None, Option(help="Like --fp-budget, but so many false alarms per image.")
    ] = None
    min_recall: Annotated[
        float | None, Option(help="Take the highest score that reaches this recall.")
    ] = None
    min_precision: Annotated[
        float | None, Option(help="Take the score with the most hits at this precision.")
    ] = None
    miss_cost: Annotated[
        float | None, Option(help="Take the cheapest score if a miss costs so many false alarms.")
    ] = None
    per_class: Annotated[
        bool, Option("--per-class", help="Choose a score threshold for each class.")
    ] = False

    def goal(self, settings: Settings) -> Goal | None:
        """None when `settings` say it all."""
        offered = {
            "--fp-budget": (Aim.FALSE_ALARMS, settings.fp_budget),
            "--fp-per-image": (Aim.FALSE_ALARMS_PER_IMAGE, self.fp_per_image),
            "--min-recall": (Aim.RECALL, self.min_recall),
            "--min-precision": (Aim.PRECISION, self.min_precision),
            "--miss-cost": (Aim.LEAST_COST, self.miss_cost),
        }
        goals = {
            option: Goal(aim, value, self.per_class)
            for option, (aim, value) in offered.items()
            if value is not None
        }
        given = list(goals) or (["--per-class"] if self.per_class else [])
        given += [] if settings.score is None else ["--score"]
        if len(given) > 1:
            raise InputError(
                f"{' and '.join(given)} each fix the operating point",
                remedy="Give only one of them.",
            )
        if self == GoalOptions():
            return None
        return next(iter(goals.values()), Goal(per_class=True))
