"""Any number of runs on the same labels, at an equal false-alarm budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median_low
from typing import TypedDict

import numpy as np

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.dependence import Dependence
from detaudit.analysis.differences import Difference, Estimate, difference, estimates_of
from detaudit.analysis.resampled_ap import ap_interval
from detaudit.analysis.score_curves import log_average_miss_rate
from detaudit.analysis.slice_figures import SliceFigures, figures_of
from detaudit.analysis.slices import Slice, Sliced
from detaudit.boxes.arrays import Ints
from detaudit.evaluation.notes import accepted_note
from detaudit.evaluation.result import Result
from detaudit.evaluation.summary import conditions
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent, step_of
from detaudit.wording import counted, figure


class RunFigures(SliceFigures):
    """`name` is the run's."""

    score: float | None
    log_average_miss_rate: float | None
    slices: list[SliceFigures]


class SliceDifferences(TypedDict):
    name: str
    AP: Difference
    AP50: Difference
    recall: Difference


class Pair(TypedDict):
    a: str
    b: str
    AP: Difference
    AP50: Difference
    recall: Difference
    only_a: int
    """The labels that a finds and b misses."""
    only_b: int
    slices: list[SliceDifferences]


class Disagreement(TypedDict):
    """A slice in which the run with the best AP does not have the best recall."""

    slice: str
    best_by_ap: str
    best_by_recall: str
    beyond_chance: bool
    message: str


@dataclass(frozen=True, eq=False)
class Comparison:
    fp_budget: int | None
    """None when one score threshold was given for all."""
    runs: list[RunFigures]
    pairs: list[Pair]
    disagreements: list[Disagreement]
    notes: list[str]
    dependence: Dependence
    slices: Sequence[Slice]
    parts: list[Sliced]
    """Each run's result at its own threshold."""

    @property
    def conditions(self) -> str:
        text = conditions(self.parts[0].result)
        if self.fp_budget is None:
            return text
        budget = f"each run at its own score, with at most {counted(self.fp_budget, 'false alarm')}"
        return f"{text.rpartition(' · ')[0]} · {budget}"


def compare(
    whole: Sliced,
    results: Sequence[Result],
    slices: Sequence[Slice],
    dependence: Dependence,
    bootstrap: Bootstrap | None,
    *,
    resample_slice_ap: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """Compare `results`, which share their labels and settings, inside the slice `whole`."""
    if len(results) < 2:
        raise InputError("A comparison needs two runs or more", remedy="Repeat --pred for each.")
    budget, results = _at_equal_budget(results)
    parts = [whole.under(result) for result in results]
    runs: list[RunFigures] = []
    estimates: list[list[dict[str, Estimate]]] = []
    for done, part in enumerate(parts):
        report = step_of(progress, f"Scoring {part.result.run.name}", done, len(parts))
        report("", 0)
        estimates.append([estimates_of(part, bootstrap, resample_ap=True, progress=report)])
        figures = []
        for narrow in map(part.narrower, slices):
            stay = step_of(report, "", 1, 1)
            estimates[-1].append(
                estimates_of(narrow, bootstrap, resample_ap=resample_slice_ap, progress=stay)
            )
            figures.append(figures_of(narrow, dependence, bootstrap, resample_ap=False))
        runs.append(_run_figures(part, figures, estimates[-1][0], dependence, bootstrap))

    scopes = [whole, *map(whole.narrower, slices)]
    pairs = []
    for a, b in combinations(range(len(parts)), 2):
        overall, *by_slice = (
            _differences(scope, first, second, bootstrap)
            for scope, first, second in zip(scopes, estimates[a], estimates[b], strict=True)
        )
        pairs.append(_pair(parts[a], parts[b], overall, by_slice))
    notes = [*_notes(results, budget, dependence), *(note for one in scopes for note in one.notes)]
    disagreements = list(_disagreements(runs, pairs))
    unique_notes = list(dict.fromkeys(notes))
    return Comparison(budget, runs, pairs, disagreements, unique_notes, dependence, slices, parts)


def found_only_by(finder: Sliced, other: Sliced) -> Ints:
    """The rows of the labels that one run finds and the other misses."""
    return np.setdiff1d(other.misses, finder.misses, assume_unique=True)


def _at_equal_budget(results: Sequence[Result]) -> tuple[int | None, Sequence[Result]]:
    """Unless told otherwise: the middle of the budgets at which each run has its best F1."""
    settings = results[0].settings
    if settings.score is not None:
        return None, results
    budget = settings.fp_budget
    if budget is None:
        budget = median_low(result.changed(class_scores=()).counts["fp"] for result in results)
    return budget, [result.changed(fp_budget=budget, class_scores=()) for result in results]


def _run_figures(
    part: Sliced,
    slices: list[SliceFigures],
    estimates: dict[str, Estimate],
    dependence: Dependence,
    bootstrap: Bootstrap | None,
) -> RunFigures:
    figures, run = figures_of(part, dependence, bootstrap, resample_ap=False), part.result.run
    figures["name"] = run.name
    figures["AP_ci"], figures["AP50_ci"] = (
        None
        if bootstrap is None or samples is None
        else ap_interval(value, samples, part.required_per_image, bootstrap)
        for value, samples, _ in (estimates["AP"], estimates["AP50"])
    )
    score, miss_rate = part.result.score if run.scored else None, log_average_miss_rate(part)
    return RunFigures(**figures, score=score, log_average_miss_rate=miss_rate, slices=slices)


def _differences(
    scope: Sliced, a: dict[str, Estimate], b: dict[str, Estimate], bootstrap: Bootstrap | None
) -> SliceDifferences:
    ap, ap50, recall = (
        difference(a[name], b[name], scope.required_per_image, bootstrap)
        for name in ("AP", "AP50", "recall")
    )
    return SliceDifferences(name=scope.name, AP=ap, AP50=ap50, recall=recall)


def _pair(a: Sliced, b: Sliced, overall: SliceDifferences, slices: list[SliceDifferences]) -> Pair:
    return Pair(
        a=a.result.run.name,
        b=b.result.run.name,
        AP=overall["AP"],
        AP50=overall["AP50"],
        recall=overall["recall"],
        only_a=len(found_only_by(a, b)),
        only_b=len(found_only_by(b, a)),
        slices=slices,
    )


def _disagreements(runs: list[RunFigures], pairs: list[Pair]) -> Iterator[Disagreement]:
    leader = max(runs, key=lambda run: run["AP"] or 0)
    for index, own in enumerate(leader["slices"] if leader["AP"] else ()):
        finder = max(runs, key=lambda run: run["slices"][index]["tp"])
        best = finder["slices"][index]
        if best["tp"] > own["tp"]:
            names = {leader["name"], finder["name"]}
            pair = next(pair for pair in pairs if {pair["a"], pair["b"]} == names)
            sure = pair["slices"][index]["recall"]["verdict"] != "cannot tell"
            yield Disagreement(
                slice=own["name"],
                best_by_ap=leader["name"],
                best_by_recall=finder["name"],
                beyond_chance=sure,
                message=(
                    f"{leader['name']} has the best AP, but on {own['name']} {finder['name']} "
                    f"has the best recall: {figure(best['recall'])} against "
                    f"{figure(own['recall'])}{'' if sure else ', which may be chance'}."
                ),
            )


def _notes(results: Sequence[Result], budget: int | None, dependence: Dependence) -> Iterator[str]:
    if budget is None:
        yield (
            "The runs share one score threshold, but the scores of different models mean "
            "different things. A false-alarm budget is fairer."
        )
    for result in results:
        name = result.run.name
        if not result.run.scored:
            yield f"{name} was saved without scores: it has no AP, and no budget can limit it."
        elif budget and (most := result.match.sweep.false_alarms.max(initial=0)) < budget:
            yield f"{name} cannot use the whole budget: it has only {most:,} false alarms in all."
        yield from (f"{name}: {note}" for note in accepted_note(result))
    if dependence.dependent:
        yield dependence.describe()
