"""`detaudit report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from detaudit.analysis.breakdown import parse_edges
from detaudit.cli.accept import JudgingOptions
from detaudit.cli.options import Json, SettingOptions, SourceOptions, with_option_groups
from detaudit.cli.output import print_json, progress_bar, say
from detaudit.report.compose import renderer_for


@with_option_groups
def command(
    sources: SourceOptions,
    judging: JudgingOptions,
    options: SettingOptions,
    output: Annotated[Path, Option("--output", "-o", help="The report: .html or .pdf.")],
    slice: Annotated[list[str] | None, Option(help="A further slice. May be repeated.")] = None,
    by: Annotated[list[str] | None, Option(help="Further slices, by this attribute.")] = None,
    size_edges: Annotated[str, Option(help="Where sizes are divided, in pixels.")] = "16,32,64",
    pictures: Annotated[
        bool | None, Option(help="Show example crops. Default: unless the set is sealed.")
    ] = None,
    json: Json = False,
) -> None:
    """Write one self-contained report, with or without requirements. Exits 0 on any verdict."""
    renderer_for(output)
    sources.protect(output)
    edges = parse_edges(size_edges)
    project, arguments = judging.open(sources, options.settings)
    with judging.naming_the_file(), progress_bar() as progress:
        acceptance = project.report(
            output,
            settings=options.settings,
            slices=slice or (),
            by=by or (),
            size_edges=edges,
            pictures=pictures,
            record=False,
            progress=progress,
            **arguments,
        )
    judging.record(acceptance, project, sources)
    verdict = acceptance.verdict if acceptance.requirements else None
    if json:
        print_json({"file": str(output), "verdict": verdict})
    else:
        say(f"Wrote {output}." + (f" {verdict.upper()}: {acceptance.headline}" if verdict else ""))
