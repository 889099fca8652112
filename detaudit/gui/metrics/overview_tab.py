"""The first answer: the headline figures, COCO's twelve, each class, and the PR curves."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtWidgets import QHeaderView

from detaudit.analysis.expressions import quoted
from detaudit.analysis.intervals import Interval
from detaudit.analysis.slice_figures import THIN_BELOW, SliceFigures, ap_intervals, figures_of
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats
from detaudit.evaluation.curves import defined_mean
from detaudit.evaluation.notes import notes_on
from detaudit.evaluation.result import METRIC_NAMES
from detaudit.evaluation.summary import conditions
from detaudit.gui.agreement.ceiling_source import ceiling_source
from detaudit.gui.jobs import Job
from detaudit.gui.metrics.columns import CEILING_TIP, count_columns
from detaudit.gui.metrics.notes import Notes
from detaudit.gui.metrics.pr_series import NamedCurve, PrPlot
from detaudit.gui.metrics.tab import Later, ScoredTab, ap_conditions, bootstrap_in, dependence_in
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import STRETCH, ElidedText, button, card, column, row, text
from detaudit.gui.widgets.series import Rule
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.tiles import Tile
from detaudit.review.styles import series_colour
from detaudit.wording import counted, figure, interval, score_text

if TYPE_CHECKING:
    from detaudit.agreement.ceiling import Ceiling

_TILES = {
    "AP": "The mean over classes and over Match IoUs from 0.5 to 0.95.",
    "AP50": "The mean over classes at Match IoU 0.5.",
    "Precision": "The share of the predictions that count which are hits.",
    "Recall": "The share of the labels that are hit.",
    "Ceiling": CEILING_TIP,
}
_COCO_SIZES = {"small": "size<32", "medium": "32<=size<96", "large": "size>=96"}
_SIZE_TITLES = {"small": "under 32 px", "medium": "32 to 96 px", "large": "96 px and up"}


class _Figures(NamedTuple):
    part: Sliced
    whole: SliceFigures
    classes: list[Column]
    curve: NamedCurve
    by_size: list[NamedCurve]


class _Remarks(NamedTuple):
    notes: list[str]
    capped: dict[str, float | None] | None


class _Limits(NamedTuple):
    basis: str
    per_class: Floats
    recall: float | None


class OverviewTab(ScoredTab):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.tiles = {
            name: Tile(name, partial(self._open, name), tip) for name, tip in _TILES.items()
        }
        self.coco = Table("coco-figures", stretch=None, sortable=False)
        self.classes = Table("classes")
        self.curve, self.by_size = PrPlot(state, "All classes"), PrPlot(state, "By size")
        self.notes, self._conditions = Notes(), ElidedText("", "muted")
        self._all_classes = button("Show all classes", partial(self._choose_class, None), "link")
        self._class: int | None = None
        self._shown: _Figures | None = None
        self._job = Job(self, "Scoring", keeps_up=True)
        self._intervals: Later[tuple[Interval | None, ...]] = Later(self, "Resampling", self._draw)
        self._remarks: Later[_Remarks] = Later(self, "", self._draw)
        self._limits: Later[_Limits] = Later(self, "", self._draw)
        self._lay_out()
        self.coco.opened.connect(self._open_coco_figure)
        self.classes.opened.connect(self._open_class_figure)
        self.classes.row_chosen.connect(self._choose_class)
        self.follow(ceiling_source(state).changed)

    def show_part(self, part: Sliced) -> None:
        classes = part.result.dataset.classes
        if self._class is not None and self._class not in classes.in_use:
            self._class = None
        class_ = None if self._class is None else classes.name[self._class]
        self._job.start(lambda _: _work_out(part, class_), partial(self._take, class_))

    def _take(self, class_: str | None, figures: _Figures) -> None:
        self._shown, part = figures, figures.part
        self._intervals.ask(
            ap_conditions(part),
            lambda progress: ap_intervals(part, bootstrap_in(part), progress),
        )
        self._remarks.ask((part.result, part.slice), lambda _: _remarks_on(part))
        if ceiling := ceiling_source(self.state).ceiling_for(part.result.label_set):
            key = ceiling, part.slice, part.result.settings.match_iou, class_
            self._limits.ask(key, lambda _: _limits_of(ceiling, part, class_))
        else:
            self._limits.forget()
        self._draw()

    def _lay_out(self) -> None:
        coco = card(
            row(text("COCO figures", "heading"), (self._conditions, 1), self.coco.export_button()),
            self.coco,
        )
        heading = text("Classes", "heading")
        classes = card(
            row(heading, STRETCH, self._all_classes, self.classes.export_button()), self.classes
        )
        self.set_content(
            column(
                row(*((tile, 1) for tile in self.tiles.values())),
                coco,
                (row((classes, 9), (self.curve, 5), (self.by_size, 5)), 1),
                self.notes,
            )
        )

    def _draw(self) -> None:
        if (shown := self._shown) is None:
            return
        remarks, limits, part = self._remarks.latest, self._limits.answer, shown.part
        self._draw_tiles(shown, limits)
        self._draw_coco(part, remarks.capped if remarks else None)
        self.notes.show_notes(remarks.notes if remarks else [])
        ceiling = [Column("Ceiling", limits.per_class, tip=CEILING_TIP)] if limits else []
        present = np.flatnonzero(part.counts_per_class.any(axis=1))
        self.classes.show_columns([*shown.classes, *ceiling], present)
        self._all_classes.setVisible(self._class is not None)
        self.curve.set_titles(shown.curve.name)
        self.by_size.set_titles(f"{shown.curve.name}, by size")
        reach = limits.recall if limits else None
        rules = [] if reach is None else [Rule(x=reach, name="ceiling", colour="warning")]
        self.curve.show_curves([shown.curve], raw=True, rules=rules)
        self.by_size.show_curves(shown.by_size)

    def _draw_tiles(self, shown: _Figures, limits: _Limits | None) -> None:
        whole, tiles = shown.whole, self.tiles
        ap_ci, ap50_ci = self._intervals.answer or (None, None)
        for name, value, bounds in (
            ("AP", whole["AP"], ap_ci),
            ("AP50", whole["AP50"], ap50_ci),
            ("Precision", whole["precision"], whole["precision_ci"]),
            ("Recall", whole["recall"], whole["recall_ci"]),
        ):
            tiles[name].show_figure(figure(value), f"95%: {interval(bounds)}" if bounds else " ")
            within = "" if shown.part.slice.is_everything else f" in {shown.part.name}"
            tiles[name].name.setText(name + within)
        tiles["Ceiling"].name.setText("AP of a perfect detector")
        if limits:
            best = figure(defined_mean(limits.per_class), 2)
            tiles["Ceiling"].show_figure(f"about {best}", limits.basis)
        elif self._limits.is_asked:
            tiles["Ceiling"].show_figure("…", " ")
        else:
            tiles["Ceiling"].show_figure("not known", "Measure the labels' noise in Agreement")

    def _draw_coco(self, part: Sliced, capped: dict[str, float | None] | None) -> None:
        result = part.result
        rows = {f"All boxes, {result.settings.rules.name}": result.metrics}
        if capped and result.settings.rules.name == "full":
            rows["Capped at 100, coco"] = capped
        figures = [Column(name, [one[name] for one in rows.values()]) for name in METRIC_NAMES[:12]]
        self.coco.show_columns([Column("", list(rows), tip="Protocol"), *figures])
        self.coco.fit_height()
        for section in range(1, len(figures) + 1):
            self.coco.horizontalHeader().setSectionResizeMode(
                section, QHeaderView.ResizeMode.Stretch
            )
        labels = counted(int(result.required.sum()), "label")
        self._conditions.setText(f"{conditions(result)} · {labels}")

    def _choose_class(self, class_: int | None) -> None:
        self._class = class_
        self.classes.set_current_row(class_, scroll=False)
        self.invalidate()

    def _open(self, name: str) -> None:
        if name == "Ceiling":
            self.state.workspace_requested.emit("agreement")
        else:
            self.open_behind(name)

    def _open_coco_figure(self, _: int, place: int) -> None:
        if place:
            name = METRIC_NAMES[place - 1]
            size = next((text for key, text in _COCO_SIZES.items() if key[0] == name[-1]), "")
            self.open_behind("Recall" if name.startswith("AR") else name, size)

    def _open_class_figure(self, class_: int, place: int) -> None:
        if place and self._shown:
            titles = [one.title for one in self._shown.classes]
            self.open_behind(titles[place] if place < len(titles) else "", class_=class_)


def _work_out(part: Sliced, class_: str | None) -> _Figures:
    _ = part.result.metrics
    shown = part if class_ is None else part.narrower(f"class={quoted(class_)}")
    by_size = [
        NamedCurve.of(narrow, _SIZE_TITLES[size], series_colour(index))
        for index, (size, expression) in enumerate(_COCO_SIZES.items())
        if (narrow := shown.narrower(expression)).label_count
    ]
    curve = NamedCurve.of(shown, class_ or "All classes", "accent")
    whole = figures_of(part, dependence_in(part), bootstrap_in(part), resample_ap=False)
    return _Figures(part, whole, _class_columns(part), curve, by_size)


def _class_columns(part: Sliced) -> list[Column]:
    result, labels, ap = part.result, part.required_per_class, part.average_precision
    hits, false_alarms, misses = part.counts_per_class.T

    def thin(class_: int) -> str | None:
        return "muted" if labels[class_] < THIN_BELOW else None

    with np.errstate(invalid="ignore"):
        figures = {"Precision": hits / (hits + false_alarms), "Recall": hits / labels}
    figures |= {"AP50": ap[:, 0], "AP": ap.mean(axis=1)}
    columns = [
        Column("Class", result.dataset.classes.name, tip="Click a name to see its curves"),
        *count_columns(labels, hits, false_alarms, misses),
        *(Column(title, values, colour=thin) for title, values in figures.items()),
    ]
    own_scores = [Column("Score", result.class_scores, score_text)]
    return columns + own_scores * bool(result.settings.class_scores)


def _remarks_on(part: Sliced) -> _Remarks:
    dependence = dependence_in(part)
    notes = [*notes_on(part.result), *part.notes, *[dependence.describe()] * dependence.dependent]
    return _Remarks(notes, part.result.capped_metrics)


def _limits_of(ceiling: "Ceiling", part: Sliced, class_: str | None) -> _Limits:
    _, size_ranked, _ = ceiling.per_class(None if part.slice.is_everything else part.required)
    shown = part if class_ is None else part.narrower(f"class={quoted(class_)}")
    recall = ceiling.recall(part.result.settings.match_iou, shown.required)
    return _Limits(ceiling.basis, size_ranked, recall)
