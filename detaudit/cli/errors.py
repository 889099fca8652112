"""`detaudit errors`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option

from detaudit.cli.options import (
    Json,
    OneSlice,
    Reference,
    RunName,
    SettingOptions,
    SourceOptions,
    joined,
    with_option_groups,
)
from detaudit.cli.output import print_json, print_table, say
from detaudit.wording import UNDEFINED, figure, score_text

_KINDS = {"fn": "miss", "fp": "false alarm"}


@with_option_groups
def command(
    sources: SourceOptions,
    options: SettingOptions,
    run: RunName = None,
    reference: Reference = None,
    slice: OneSlice = None,
    top: Annotated[int, Option(min=0, help="How many to print. JSON and CSV hold all.")] = 20,
    output: Annotated[Path | None, Option("--output", "-o", help="Write them as CSV.")] = None,
    json: Json = False,
) -> None:
    """List misses and false alarms, each with its cause."""
    from detaudit.evaluation.summary import conditions, settings_of
    from detaudit.formats.spreadsheet import write_csv
    from detaudit.review.records import as_table

    settings, project = options.settings, sources.open()
    result = project.evaluate(settings, run=run, label_set=reference)
    errors = project.errors(settings, slice=joined(slice), run=run, label_set=reference)
    costs = project.error_costs(settings, run=run, label_set=reference)
    if output:
        sources.protect(output)
        write_csv(output, *as_table(errors))
    if json:
        print_json({"settings": settings_of(result), "costs": costs, "errors": errors})
        return

    say(conditions(result))
    say()
    tally = Counter((_KINDS[error["kind"]], error["cause"]) for error in errors)
    print_table(["kind", "cause", "count"], [[*key, count] for key, count in tally.most_common()])
    say()
    print_table(
        [
            "type, at any score and in the whole set",
            "count",
            f"gain in AP@{settings.match_iou:g} if mended",
        ],
        [[name, cost["errors"], figure(cost["gain"])] for name, cost in costs.items()],
    )
    say()
    print_table(
        ["kind", "cause", "image", "class", "x y w h", "score"],
        [
            [
                _KINDS[error["kind"]],
                *(error[name] for name in ("cause", "image", "class")),
                " ".join(f"{number:.0f}" for number in error["box"]),
                UNDEFINED if error["score"] is None else score_text(error["score"]),
            ]
            for error in errors[:top]
        ],
    )
    if len(errors) > top:
        say(f"… and {len(errors) - top:,} more: see --top, --output and --json")
