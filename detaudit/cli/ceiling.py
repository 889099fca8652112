"""`detaudit ceiling`."""

from typing import Annotated

from typer import Option

from detaudit.agreement.ceiling import Limits
from detaudit.agreement.summary import ceiling_summary
from detaudit.analysis.breakdown import parse_edges
from detaudit.cli.agree import Annotators, SizeEdges
from detaudit.cli.options import (
    Json,
    OneSlice,
    Reference,
    Seed,
    SettingOptions,
    SourceOptions,
    joined,
    with_option_groups,
)
from detaudit.cli.output import print_json, print_notes, print_table, say
from detaudit.wording import counted, figure

_TITLES = ["upper bound (AR)", "size-ranked", "unranked"]


@with_option_groups
def command(
    sources: SourceOptions,
    options: SettingOptions,
    noise_px: Annotated[
        float | None,
        Option(help="Each edge is off by up to this. Default: as measured from the annotators."),
    ] = None,
    reference: Reference = None,
    annotators: Annotators = None,
    slices: OneSlice = None,
    size_edges: SizeEdges = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Give the AP that a perfect detector would score against noisy labels."""
    settings, edges = options.settings, parse_edges(size_edges) if size_edges else None
    with sources.open() as project:
        ceiling = project.ceiling(
            noise_px,
            settings,
            label_set=reference,
            annotators=annotators,
            within=joined(slices),
            seed=seed,
        )
    summary = ceiling_summary(ceiling, edges)
    if json:
        at_match_iou = ceiling.limits(iou=settings.match_iou)._asdict()
        conditions = {"noise_px": noise_px, "slice": joined(slices), "seed": seed}
        print_json({**summary, **conditions, "at_match_iou": at_match_iou})
        return
    say(f"A perfect detector against {summary['label_set']}, {ceiling.basis}:")
    say()
    print_table(
        ["", *_TITLES],
        [
            [f"AP over {counted(summary['labels'], 'label')}", *map(figure, ceiling.limits())],
            [f"AP@{settings.match_iou:g}", *map(figure, ceiling.limits(iou=settings.match_iou))],
        ],
    )
    for title in ("size", "class"):
        say()
        print_table(
            [title, "labels", *_TITLES],
            [
                [row["name"], row["labels"], *(figure(row[name]) for name in Limits._fields)]
                for row in summary[f"by_{title}"]
            ],
        )
    say()
    print_table(
        ["Match IoU", *_TITLES],
        [[f"{iou:.2f}", *map(figure, limits)] for iou, limits in ceiling.by_iou().items()],
    )
    print_notes(summary["notes"])
