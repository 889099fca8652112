"""The options that commands share, declared once."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from detaudit.api.project import Project
from detaudit.boxes.conventions import Convention
from detaudit.cli.output import print_notes, progress_bar
from detaudit.evaluation.protocols import PROTOCOLS
from detaudit.evaluation.settings import NmsMethod, Settings
from detaudit.exceptions import InputError
from detaudit.formats.sources import Sources

Json = Annotated[bool, Option("--json", help="Print JSON, at full precision.")]
RunName = Annotated[str | None, Option("--run", help="The run to use. Default: the first.")]
Reference = Annotated[
    str | None,
    Option("--reference", help="The label set to use. Default: the project's reference."),
]
Seed = Annotated[int, Option(min=0, help="The seed of all random draws.")]
OneSlice = Annotated[
    list[str] | None,
    Option("--slice", help="Only boxes such as 'size<16'. If repeated, all apply."),
]
Screenshot = Annotated[Path | None, Option(help="Save the window here once loaded, and exit.")]


@dataclass(frozen=True)
class FileOptions:
    gt: Annotated[
        list[Path] | None, Option(help="Labels: a file, folder, zip or data.yaml. May be repeated.")
    ] = None
    pred: Annotated[list[Path] | None, Option(help="Predictions. May be repeated.")] = None
    images: Annotated[Path | None, Option(help="The pictures, if not beside the labels.")] = None
    names: Annotated[Path | None, Option(help="Class names, for formats with indices.")] = None
    split: Annotated[str | None, Option(help="The split. Default: validation.")] = None
    meta: Annotated[Path | None, Option(help="A CSV of image attributes.")] = None
    name_pattern: Annotated[
        str | None, Option(help="Image attributes from paths, as in {weather}/{clip}_{frame}.")
    ] = None
    column: Annotated[
        list[str] | None, Option(help="ROLE=COLUMN, for a CSV whose header does not decide.")
    ] = None
    gt_box: Annotated[Convention | None, Option(help="The labels' box convention.")] = None
    pred_box: Annotated[Convention | None, Option(help="The predictions' box convention.")] = None
    repair: Annotated[
        bool, Option("--repair", help="Apply the repairs that the diagnosis is sure of.")
    ] = False

    @property
    def sources(self) -> Sources:
        columns = dict(pair.partition("=")[::2] for pair in self.column or ())
        return Sources(
            gt=tuple(self.gt or ()),
            pred=tuple(self.pred or ()),
            images=self.images,
            names=self.names,
            split=self.split,
            meta=self.meta,
            gt_box=self.gt_box,
            pred_box=self.pred_box,
            columns=columns,
            name_pattern=self.name_pattern,
        )

    @property
    def has_files(self) -> bool:
        return self.sources != Sources()


@dataclass(frozen=True)
class SourceOptions(FileOptions):
    project: Annotated[
        Path | None, Argument(help="A .detaudit file, in place of --gt.", show_default=False)
    ] = None

    def open(self, *, screen: bool = True) -> Project:
        """Files and repairs given beside a project apply to this command only."""
        self.require_some()
        with progress_bar() as progress:
            project = Project.open(self.project, progress) if self.project else Project()
            if self.has_files:
                project = project.in_memory()
                project.add(self.sources, repair=self.repair, screen=screen, progress=progress)
            elif screen and not project.is_cleared:
                project = project.in_memory() if self.repair else project
                project.notes = project.screen(repair=self.repair, progress=progress)
        print_notes(project.notes)
        return project

    def protect(self, output: Path) -> None:
        """Refuse to write over one of the files that were given."""
        given = (self.project, *(self.gt or ()), *(self.pred or ()), self.names, self.meta)
        if output.exists() and any(path and output.samefile(path) for path in given):
            raise InputError(
                "This is one of the sources", file=output, remedy="Choose another name."
            )

    def require_some(self) -> None:
        if self.project is None and not self.has_files:
            remedy = "Give a .detaudit file, or labels with --gt and predictions with --pred."
            raise InputError("There is nothing to read", remedy=remedy)


@dataclass(frozen=True)
class SettingOptions:
    protocol: Annotated[str, Option(help=f"One of: {', '.join(PROTOCOLS)}.")] = "full"
    match_iou: Annotated[float, Option(help="The overlap that makes a hit.")] = 0.5
    nms_iou: Annotated[float | None, Option(help="Apply NMS at this IoU. Default: off.")] = None
    nms_method: Annotated[NmsMethod, Option(help="Hard NMS, or Soft-NMS.")] = NmsMethod.HARD
    nms_agnostic: Annotated[
        bool, Option("--nms-agnostic", help="Let classes suppress each other.")
    ] = False
    score: Annotated[
        float | None, Option(help="Count predictions at or above this. Default: best F1.")
    ] = None
    fp_budget: Annotated[
        int | None, Option(help="Take the lowest score that leaves at most so many false alarms.")
    ] = None

    @property
    def settings(self) -> Settings:
        return Settings(**asdict(self))


def joined(slices: list[str] | None) -> str:
    """One expression for the boxes that are in all the slices."""
    return (
        slices[0]
        if slices and len(slices) == 1
        else " & ".join(f"({each})" for each in slices or ())
    )


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Offer each field of a dataclass parameter as an option of its own."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def grouped(**values: Any) -> None:
        built = {
            name: group(**{field: values.pop(field) for field in group.__dataclass_fields__})
            for name, group in groups.items()
        }
        command(**built, **values)

    flat = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    vars(grouped)["__signature__"] = inspect.Signature(flat)
    grouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return grouped
