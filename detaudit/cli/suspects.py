"""`detaudit suspects`."""

from typing import Annotated

from typer import Option

from detaudit.cli.options import Json, Reference, SourceOptions, with_option_groups
from detaudit.cli.output import print_json, print_table, progress_bar, say
from detaudit.wording import percent

_PRINTED = 20


@with_option_groups
def command(
    sources: SourceOptions,
    run: Annotated[list[str] | None, Option(help="A run to consult. Default: all.")] = None,
    reference: Reference = None,
    top: Annotated[int | None, Option(min=0, help="Default: 20, or all as JSON.")] = None,
    json: Json = False,
) -> None:
    """Rank likely label mistakes, worst first."""
    project = sources.open()
    top = _PRINTED if top is None and not json else top
    with progress_bar() as progress:
        suspects = project.suspects(runs=run, label_set=reference, top=top, progress=progress)
    if json:
        print_json({"suspects": suspects})
    elif suspects:
        print_table(
            ["suspicion", "kind", "image", "x y w h", "reason"],
            [
                [
                    percent(suspect["suspicion"]),
                    suspect["kind"],
                    suspect["image"],
                    " ".join(f"{number:.0f}" for number in suspect["box"]),
                    suspect["reason"],
                ]
                for suspect in suspects
            ],
        )
    else:
        say("The runs give no reason to doubt a label.")
