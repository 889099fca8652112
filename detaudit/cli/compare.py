"""`detaudit compare`."""

from typing import Annotated

from typer import Option

from detaudit.analysis.comparison import Comparison
from detaudit.analysis.differences import describe
from detaudit.cli.options import Json, Reference, SettingOptions, SourceOptions, with_option_groups
from detaudit.cli.output import print_json, print_notes, print_table, progress_bar, say
from detaudit.cli.slice_options import SliceOptions
from detaudit.evaluation.summary import settings_of
from detaudit.wording import figure, interval, score_text


@with_option_groups
def command(
    sources: SourceOptions,
    options: SettingOptions,
    slicing: SliceOptions,
    bootstrap: Annotated[int, Option(min=0, help="How many times to resample.")] = 1000,
    run: Annotated[
        list[str] | None, Option(help="A run to compare. May be repeated. Default: all.")
    ] = None,
    reference: Reference = None,
    json: Json = False,
) -> None:
    """Compare runs at an equal false-alarm budget."""
    settings, chosen = options.settings, slicing.arguments
    project = slicing.applied_to(sources.open(), reference)
    with progress_bar() as progress:
        comparison = project.compare(
            settings,
            runs=run,
            label_set=reference,
            bootstrap=bootstrap,
            progress=progress,
            **chosen,
        )
    if not json:
        _print_runs(comparison)
        _print_pairs(comparison)
        print_notes([*(one["message"] for one in comparison.disagreements), *comparison.notes])
        return
    shared = settings_of(comparison.parts[0].result)
    del shared["run"]
    print_json(
        {
            "settings": shared
            | {"score": settings.score, "bootstrap": bootstrap, "seed": slicing.seed},
            "runs": comparison.runs,
            "pairs": comparison.pairs,
            "disagreements": comparison.disagreements,
            "dependence": comparison.dependence.summary(),
            "notes": [*project.notes, *comparison.notes],
        }
    )


def _print_runs(comparison: Comparison) -> None:
    runs = comparison.runs
    say(comparison.conditions)
    say()
    print_table(
        ["run", "score ≥", "TP", "FP", "FN", "recall", "AP50", "AP", "AP 95% CI"],
        (
            [
                run["name"],
                figure(None) if run["score"] is None else score_text(run["score"]),
                *(run["tp"], run["fp"], run["fn"]),
                *map(figure, (run["recall"], run["AP50"], run["AP"])),
                interval(run["AP_ci"]),
            ]
            for run in runs
        ),
    )
    say()
    print_table(
        ["recall in", "labels", *(run["name"] for run in runs)],
        (
            [row[0]["name"], row[0]["labels"], *(figure(cell["recall"]) for cell in row)]
            for row in zip(*(run["slices"] for run in runs), strict=True)
        ),
    )


def _print_pairs(comparison: Comparison) -> None:
    for pair in comparison.pairs:
        say()
        say(
            f"{pair['b']} against {pair['a']}: finds {pair['only_b']:,} that the other misses, "
            f"and misses {pair['only_a']:,} that the other finds"
        )
        rows = [["all", describe(pair["AP"]), describe(pair["recall"])]]
        rows += [
            [one["name"], describe(one["AP"]), describe(one["recall"])] for one in pair["slices"]
        ]
        print_table(["slice", "change in AP (95%)", "change in recall (95%)"], rows)
