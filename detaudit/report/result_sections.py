"""The figures: slices, curves, range and alarms."""

from collections.abc import Iterator, Sequence

import numpy as np

from detaudit.acceptance import phrases, tables
from detaudit.acceptance.ranging import RangeCurve
from detaudit.analysis.intervals import Interval
from detaudit.analysis.quantities import Scope
from detaudit.analysis.slice_figures import THIN_BELOW
from detaudit.analysis.slices import Sliced
from detaudit.report.charts import MOST_SERIES
from detaudit.report.document import (
    Block,
    Chart,
    Charts,
    Heading,
    Level,
    Paragraph,
    Series,
    Table,
)
from detaudit.report.dossier import MOST_CLASSES, Dossier
from detaudit.wording import UNDEFINED, figure, percent


def grid_table(grid: tables.Grid) -> Table:
    return Table(*grid, numeric=range(1, len(grid.header)))


def slice_blocks(dossier: Dossier) -> Iterator[Block]:
    rows = [
        [
            phrases.slice_words(part["name"]) + " *" * (part["thin"] and part["labels"] > 0),
            f"{part['labels']:,}",
            _share(part["recall"], part["recall_ci"]),
            _share(part["precision"], part["precision_ci"]),
            _with_interval(part["AP50"], part["AP50_ci"]),
            _with_interval(part["AP"], part["AP_ci"]),
        ]
        for part in dossier.figures
    ]
    yield Paragraph(
        "Recall is the share of targets that are found, and precision the share of predictions "
        "that are real; both are at the operating point. AP50 sums up all thresholds at Match IoU "
        "0.5, and AP also demands tight boxes (0.5 to 0.95). Size is the side in pixels of a "
        "square of the box's area. 95% intervals are in brackets."
    )
    yield grid_table(tables.Grid(["Slice", "Targets", "Recall", "Precision", "AP50", "AP"], rows))
    notes = [dossier.acceptance.bootstrap.dependence.describe()]
    if any(part["thin"] and part["labels"] for part in dossier.figures):
        notes.append(f"* Thin: worth fewer than {THIN_BELOW} independent targets.")
    if np.count_nonzero(dossier.whole.required_per_class) > MOST_CLASSES:
        notes.append(f"Only the {MOST_CLASSES} classes with the most targets are listed.")
    if any(part["tp"] and part["precision"] is None for part in dossier.figures):
        notes.append("A slice by an attribute of the labels has only a recall.")
    yield Paragraph(" ".join(notes), muted=True)


def curve_blocks(dossier: Dossier) -> Iterator[Block]:
    if not dossier.result.run.scored or not dossier.whole.label_count:
        return
    by_size = [dossier.whole, *(part for part in dossier.by_size if part.label_count)]
    charts = [_precision_recall("size", by_size), _recall_by_false_alarms(dossier, by_size)]
    divisions = {"class": dossier.by_class} | {
        name: parts
        for name, parts in dossier.by_condition.items()
        if Scope.LABEL not in parts[0].membership.scopes
    }
    charts += [_precision_recall(*each) for each in divisions.items() if len(each[1]) > 1]
    yield Charts(charts[:4])
    yield Paragraph(
        "Each curve follows the score threshold from strict to lenient, with all classes ranked "
        "together. Higher is better.",
        muted=True,
    )


def range_blocks(dossier: Dossier) -> Iterator[Block]:
    if (curve := dossier.acceptance.range) is None:
        return
    yield Paragraph(phrases.range_sentence(curve))
    if curve.bands:
        yield Charts([_recall_by_range(curve)])
        yield grid_table(tables.range_bands(curve))
    yield Paragraph(phrases.range_basis(curve), muted=True)
    if curve.landmarks:
        yield Heading("What the optics allow")
        yield grid_table(tables.landmarks(curve))
        yield Paragraph(phrases.LANDMARKS, muted=True)


def alarm_blocks(dossier: Dossier) -> Iterator[Block]:
    if (study := dossier.acceptance.alarms) is None:
        return
    yield Paragraph(tables.rate_sentence(study))
    yield grid_table(tables.alarm_prices(study))
    yield Heading("Background footage, without a false alarm, that would prove a budget")
    yield grid_table(tables.footage_needed(study))
    yield Heading(f"With confirmation on {study.rule.n} of {study.rule.m} frames")
    yield Paragraph(tables.rule_sentence(study))
    if study.measured:
        yield grid_table(tables.confirmations(study))
        yield Paragraph(phrases.CONFIRMATIONS, muted=True)


def _share(value: float | None, ci: Interval | None) -> str:
    if value is None or ci is None:
        return UNDEFINED
    return f"{percent(value, 1)} ({figure(100 * ci[0], 1)}–{figure(100 * ci[1], 1)})"


def _with_interval(value: float | None, ci: Interval | None) -> str:
    if value is None:
        return UNDEFINED
    return figure(value) + (f" ({figure(ci[0], 2)}–{figure(ci[1], 2)})" if ci else "")


def _precision_recall(name: str, parts: Sequence[Sliced]) -> Chart:
    series = []
    for part in [part for part in parts if part.label_count][:MOST_SERIES]:
        curve = part.pooled_curves.curve()
        precision = np.r_[curve.envelope[:1], curve.envelope]
        series.append(
            Series(
                phrases.slice_words(part.name), np.r_[0, curve.recall][: len(precision)], precision
            )
        )
    return Chart(f"Precision and recall, by {name}", "Recall", "Precision", series, x_limits=(0, 1))


def _recall_by_false_alarms(dossier: Dossier, parts: Sequence[Sliced]) -> Chart:
    watch = dossier.acceptance.point.watch
    false_alarms = watch.sweep.false_alarms
    shown = false_alarms > 0
    series = [
        Series(
            phrases.slice_words(part.name),
            false_alarms[shown].astype(float),
            part.sweep.hits[shown] / part.label_count,
        )
        for part in parts[:MOST_SERIES]
    ]
    axis = f"False alarms allowed on {watch.describe()}"
    return Chart("What more false alarms would buy", axis, "Recall", series, log_x=True)


def _recall_by_range(curve: RangeCurve) -> Chart:
    metres, recall, low, high = curve.points
    series = Series("Recall, with its 95% interval", metres, recall, (low, high), dots=True)
    level = Level(curve.recall, f"{100 * curve.recall:g}%")
    return Chart("Detection against range", "Range (m)", "Recall", [series], level=level)
