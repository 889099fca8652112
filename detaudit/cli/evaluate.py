"""`detaudit eval`."""

from typing import Annotated, Any

from typer import Option

from detaudit.analysis.operating_point import Goal
from detaudit.cli import slice_tables as tables
from detaudit.cli.options import (
    Json,
    Reference,
    RunName,
    SettingOptions,
    SourceOptions,
    with_option_groups,
)
from detaudit.cli.output import print_json, print_notes, print_table, progress_bar, say
from detaudit.cli.slice_options import GoalOptions, SliceOptions
from detaudit.evaluation.result import Result
from detaudit.evaluation.summary import conditions, summary_of
from detaudit.wording import counted, figure


@with_option_groups
def command(
    sources: SourceOptions,
    options: SettingOptions,
    goals: GoalOptions,
    slicing: SliceOptions,
    bootstrap: Annotated[
        int, Option(min=0, help="Resample so many times, for intervals of AP. 1000 is usual.")
    ] = 0,
    weak_spots: Annotated[
        bool, Option("--weak-spots", help="Rank the slices that do worse than the rest.")
    ] = False,
    score_figures: Annotated[
        bool,
        Option("--score-figures", help="Add log-average miss rate, count error and calibration."),
    ] = False,
    nms_sweep: Annotated[bool, Option("--nms-sweep", help="Try each NMS IoU.")] = False,
    protocols: Annotated[bool, Option("--protocols", help="Score under each protocol.")] = False,
    explain: Annotated[
        str | None,
        Option(metavar="PROTOCOL", help="Explain the gap to this protocol, rule by rule."),
    ] = None,
    run: RunName = None,
    reference: Reference = None,
    json: Json = False,
) -> None:
    """Score a run against its labels."""
    settings, chosen = options.settings, slicing.arguments
    goal, project = goals.goal(settings), slicing.applied_to(sources.open(), reference)
    notes: list[str] = []
    if goal:
        point = project.operating_point(goal, settings, run=run, label_set=reference)
        settings, notes = point.result.settings, point.notes
    result = project.evaluate(settings, run=run, label_set=reference)
    summary = summary_of(result)
    summary["settings"]["goal"] = goal.describe() if goal else None
    summary["slices"] = []
    sections: dict[str, tables.Section] = {}
    with progress_bar() as progress:
        scope: dict[str, Any] = {"run": run, "label_set": reference, "progress": progress}
        if slicing.has_slices or bootstrap:
            with_whole = {**chosen, "slices": ["", *chosen["slices"]]}
            table = project.slices(settings=settings, bootstrap=bootstrap, **with_whole, **scope)
            summary["overall"], *summary["slices"] = table.slices
            summary["dependence"], notes = table.dependence.summary(), notes + table.notes
            sections["slices"] = tables.slice_section(table.slices)
        if weak_spots:
            how = {name: chosen[name] for name in ("size_edges", "resample")}
            spots = project.weak_spots(settings, **how, **scope)
            sections["weak_spots"] = tables.weak_spot_section(spots)
        if score_figures:
            names = ["", *(entry["name"] for entry in summary["slices"])]
            parts = (project.slice(name, settings, **scope) for name in names)
            sections["score_figures"] = tables.score_section(parts)
        if nms_sweep:
            sections["nms_sweep"] = tables.nms_section(project.nms_sweep(settings, **scope))
        if protocols:
            figures = project.protocols(settings, **scope)
            sections["protocols"] = tables.protocol_section(figures, settings.match_iou)
        if explain:
            steps = project.protocol_gap(explain, settings, **scope)
            sections["protocol_gap"] = tables.gap_section(steps, settings.match_iou)
    summary["notes"] += notes
    if json:
        summary["notes"] = list(dict.fromkeys([*project.notes, *summary["notes"]]))
        print_json(summary | {key: one.entries for key, one in sections.items() if key != "slices"})
        return
    _print_result(result, goal)
    for section in (tables.class_score_section(settings.class_scores), *sections.values()):
        section.show()
    print_notes(note for note in summary["notes"] if note not in project.notes)


def _print_result(result: Result, goal: Goal | None) -> None:
    images = counted(int(result.label_set.covered.sum()), "image")
    say(
        f"{result.run.name} ({counted(len(result.predictions), 'prediction')}) against "
        f"{result.label_set.name} ({counted(len(result.labels), 'label')}, {images})"
    )
    say(conditions(result) + (f" ({goal.describe()})" if goal else ""))
    say()
    counts = [result.counts[name] for name in ("tp", "fp", "fn")]
    print_table(
        ["hits (TP)", "false alarms (FP)", "misses (FN)", "precision", "recall", "F1"],
        [[*counts, *map(figure, result.rates.values())]],
    )
    at_match_iou = f"@{result.settings.match_iou:g}"
    for family in ("AP", "AR"):
        names = [name for name in result.metrics if name.startswith(family)]
        titles = [name.replace("_at_match_iou", at_match_iou) for name in names]
        say()
        print_table(titles, [[figure(result.metrics[name]) for name in names]])
