"""`detaudit agree`."""

from collections.abc import Sequence
from typing import Annotated

from typer import Option

from detaudit.agreement.habits import Habits
from detaudit.agreement.notes import SHARED_ERRORS, notes_on
from detaudit.agreement.pairwise import GroupScore
from detaudit.agreement.study import Agreement
from detaudit.agreement.summary import agreement_summary
from detaudit.analysis.bootstrap import USUAL_RESAMPLES
from detaudit.analysis.breakdown import parse_edges
from detaudit.cli.options import (
    Json,
    OneSlice,
    Seed,
    SettingOptions,
    SourceOptions,
    joined,
    with_option_groups,
)
from detaudit.cli.output import print_json, print_notes, print_table, say
from detaudit.wording import counted, figure, interval, percent

Annotators = Annotated[
    list[str] | None,
    Option("--annotator", help="A label set to compare. May be repeated. Default: all annotators."),
]
SessionName = Annotated[str | None, Option("--session", help="The session, by name.")]
SizeEdges = Annotated[str | None, Option(help="Where size bands meet, in pixels: 16,32,64.")]

_MOST_ROWS = 10


@with_option_groups
def command(
    sources: SourceOptions,
    options: SettingOptions,
    annotators: Annotators = None,
    session: SessionName = None,
    run: Annotated[str | None, Option(help="A run to place beside the annotators.")] = None,
    gold: Annotated[str | None, Option(help="A trusted label set to hold them against.")] = None,
    slices: OneSlice = None,
    size_edges: SizeEdges = None,
    bootstrap: Annotated[int, Option(help="Resamples of the images; 0: none.")] = USUAL_RESAMPLES,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Measure how well annotators agree, and the AP that their noise leaves to a detector."""
    settings, edges = options.settings, parse_edges(size_edges) if size_edges else None
    with sources.open() as project:
        if run is None and sources.pred:
            run = project.dataset.runs[-len(sources.pred)].name
        agreement = project.agree(
            settings,
            annotators=annotators,
            session=session,
            run=run,
            gold=gold,
            within=joined(slices),
            bootstrap=bootstrap,
            seed=seed,
        )
    if json:
        print_json({**agreement_summary(agreement, edges), "slice": joined(slices)})
        return
    if slices:
        say(f"Slice: {joined(slices)}")
    _print_headline(agreement)
    _print_habits(agreement)
    _print_groups("class", agreement.by_class())
    _print_groups("size", agreement.by_size(edges))
    _print_worst(agreement)
    print_notes([*notes_on(agreement), SHARED_ERRORS])


def _print_headline(agreement: Agreement) -> None:
    panel, pairwise, ceiling = agreement.panel, agreement.pairwise, agreement.ceiling
    say(
        f"{counted(len(panel.names), 'annotator')}, {counted(len(panel.images), 'image')}, "
        f"{counted(len(panel.boxes), 'box', 'boxes')}, Match IoU {agreement.match_iou:g}"
    )
    say()
    alpha = "alpha, pooled" if agreement.alpha_is_meaningful else "alpha (one class: go by F1)"
    rows = [
        ("pairwise F1", agreement.f1, agreement.f1_ci),
        ("  existence: F1 with classes ignored", pairwise.existence, None),
        ("  class: the same, among matches", pairwise.class_agreement, None),
        ("  location: median IoU of matches", pairwise.median_iou, None),
        (alpha, agreement.alpha, agreement.alpha_ci),
        ("alpha, KaLOS mean", agreement.alpha_kalos_mean, None),
        ("AP ceiling, unranked", ceiling.unranked, ceiling.unranked_ci),
        ("  allowing for blunders and unequal care", ceiling.refined, None),
        ("AP ceiling, size-ranked", ceiling.size_ranked, ceiling.size_ranked_ci),
    ]
    print_table(
        ["", "value", "95% interval"],
        [[name, figure(value), interval(ends) if ends else ""] for name, value, ends in rows],
    )
    _section(
        ["Match IoU", "F1", "alpha"],
        [[f"{at.match_iou:.2f}", figure(at.f1), figure(at.alpha)] for at in agreement.by_iou()],
    )


def _print_habits(agreement: Agreement) -> None:
    def cells(one: Habits) -> list[object]:
        on_gold = [figure(one.gold.f1 if one.gold else None)] if agreement.gold else []
        shares = figure(one.f1), percent(one.missed), percent(one.added)
        return [one.name, one.images, one.boxes, *shares, *on_gold, one.remark]

    gold = ["F1 on gold"] if agreement.gold else []
    header = ["annotator", "images", "boxes", "F1", "missed", "added", *gold, "stands out"]
    _section(header, [cells(one) for one in agreement.habits], most=None)


def _print_groups(title: str, scores: Sequence[GroupScore]) -> None:
    rows = [
        [
            one.name,
            one.boxes,
            figure(one.f1),
            *map(percent, (one.other_class, one.loose, one.unpaired)),
        ]
        for one in scores
    ]
    _section([title, "boxes", "F1", "other class", "loose", "unpaired"], rows)


def _print_worst(agreement: Agreement) -> None:
    pairs = sorted((pair for pair in agreement.pairs if pair.boxes), key=lambda pair: pair.f1 or 0)
    _section(
        ["pair, least agreement first", "images", "F1"],
        [[f"{pair.a} / {pair.b}", pair.images, figure(pair.f1)] for pair in pairs],
    )
    _section(
        ["confused classes", "pairs of boxes"],
        [[f"{one.a} / {one.b}", one.pairs] for one in agreement.pairwise.confusions],
    )
    paths, ranked = agreement.dataset.images.path, agreement.pairwise.ranked_images()
    _section(
        ["image", "disputed boxes", "F1"],
        [[paths[key], figure(n, 1), figure(f1)] for key, n, f1 in zip(*ranked, strict=True) if n],
    )


def _section(
    header: Sequence[str], rows: Sequence[Sequence[object]], most: int | None = _MOST_ROWS
) -> None:
    if rows:
        say()
        print_table(header, rows[:most])
        if most and len(rows) > most:
            say(f"and {len(rows) - most:,} more, which --json lists")
