"""`detaudit eval`."""

from detaudit.cli.options import (
    Json,
    Reference,
    RunName,
    SettingOptions,
    SourceOptions,
    with_option_groups,
)
from detaudit.cli.output import print_json, print_notes, print_table, say
from detaudit.evaluation.notes import notes_on
from detaudit.evaluation.summary import conditions, summary_of
from detaudit.wording import counted, figure


@with_option_groups
def command(
    sources: SourceOptions,
    options: SettingOptions,
    run: RunName = None,
    reference: Reference = None,
    json: Json = False,
) -> None:
    """Score a run against its labels."""
    settings = options.settings
    result = sources.open().evaluate(settings, run=run, label_set=reference)
    if json:
        print_json({**summary_of(result), "slices": []})
        return
    images = counted(int(result.label_set.covered.sum()), "image")
    say(
        f"{result.run.name} ({counted(len(result.predictions), 'prediction')}) against "
        f"{result.label_set.name} ({counted(len(result.labels), 'label')}, {images})"
    )
    say(conditions(result))
    say()
    counts = [result.counts[name] for name in ("tp", "fp", "fn")]
    print_table(
        ["hits (TP)", "false alarms (FP)", "misses (FN)", "precision", "recall", "F1"],
        [[*counts, *map(figure, result.rates.values())]],
    )
    for family in ("AP", "AR"):
        names = [name for name in result.metrics if name.startswith(family)]
        titles = [name.replace("_at_match_iou", f"@{settings.match_iou:g}") for name in names]
        say()
        print_table(titles, [[figure(result.metrics[name]) for name in names]])
    print_notes(notes_on(result))
