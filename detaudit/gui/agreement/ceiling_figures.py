"""Everything that the Ceiling tab shows, worked out off the UI thread."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from detaudit.agreement.ceiling import Ceiling
from detaudit.agreement.summary import ceiling_summary
from detaudit.analysis.intervals import Interval
from detaudit.analysis.slices import parse_slice, sliced
from detaudit.api.project import Project
from detaudit.evaluation.curves import defined_mean
from detaudit.evaluation.result import Result
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.progress import Progress


class Question(NamedTuple):
    noise_px: float | None
    settings: Settings
    label_set: str
    annotators: Sequence[str]
    within: str


@dataclass(frozen=True, eq=False)
class Figures:
    ceiling: Ceiling
    summary: dict[str, Any]
    typical: tuple[float | None, Interval | None] | None
    """The size-ranked ceiling against one annotator, if it was measured."""
    run: str | None = None
    run_ap: dict[str, float | None] | None = None
    """Under `AP`, and under `class NAME` and `size BAND`."""
    run_by_iou: Sequence[float | None] = ()


def answer(
    question: Question, project: Project, result: Result | None, progress: Progress
) -> Figures:
    ceiling = project.ceiling(**question._asdict())
    summary, typical = ceiling_summary(ceiling), None
    if ceiling.measured:
        with suppress(InputError):  # the annotators may overlap only with the reference
            own = project.agree(annotators=question.annotators, within=question.within).ceiling
            typical = own.size_ranked, own.size_ranked_ci
    if result is None or not result.run.scored or result.label_set is not ceiling.label_set:
        return Figures(ceiling, summary, typical)
    part = sliced(result, parse_slice(question.within, project.saved_slices), progress=progress)
    per_class = zip(result.dataset.classes.name, part.average_precision.mean(axis=1), strict=True)
    bands = [band["name"] for band in summary["by_size"]]
    run_ap = {
        "AP": part.metrics["AP"],
        **{f"class {name}": value for name, value in per_class},
        **{f"size {band}": part.narrower(band).metrics["AP"] for band in bands},
    }
    by_iou = [defined_mean(values) for values in part.average_precision.T]
    return Figures(ceiling, summary, typical, result.run.name, run_ap, by_iou)
