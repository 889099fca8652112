"""Which score threshold to use: a goal to choose it by, and what it does to each figure."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox

from detaudit.analysis.operating_point import Aim, Goal, OperatingPoint, choose
from detaudit.analysis.score_curves import (
    Calibration,
    CountingError,
    ScoreCurves,
    calibration,
    counting_error,
    score_curves,
    score_figures,
)
from detaudit.analysis.slices import Sliced
from detaudit.boxes.arrays import Floats
from detaudit.gui.jobs import Job
from detaudit.gui.metrics.tab import Later, ScoredTab, ap_conditions
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import Choice, ElidedText, button, column, row, text
from detaudit.gui.widgets.plot import UNIT, Plot
from detaudit.gui.widgets.series import Line, Points, Rule
from detaudit.review.picks import Pick
from detaudit.review.styles import series_colour
from detaudit.wording import counted, figure, percent, score_text


class _Field(NamedTuple):
    title: str
    usual: float = 0
    most: float = 0
    decimals: int = 0
    suffix: str = ""


_FIELDS = {
    Aim.BEST_F1: _Field("the best F1"),
    Aim.FALSE_ALARMS: _Field("a false-alarm budget", 100, 1e9, 0, " in all"),
    Aim.FALSE_ALARMS_PER_IMAGE: _Field("a budget per image", 0.1, 1e4, 4, " per image"),
    Aim.RECALL: _Field("a required recall", 0.9, 1, 3),
    Aim.PRECISION: _Field("a required precision", 0.9, 1, 3),
    Aim.LEAST_COST: _Field("the cost of a miss", 5, 1e6, 2, " false alarms"),
}
_FALSE_ALARM_RATES = (1e-3, 10.0)


class _Curves(NamedTuple):
    """What does not depend on the threshold in force."""

    rates: ScoreCurves
    counting: CountingError
    calibration: Calibration | None


class ScoreTab(ScoredTab):
    needs_scores = True

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.aim = Choice([(one.title, aim) for aim, one in _FIELDS.items()], self._show_field)
        self.value, self.per_class = QDoubleSpinBox(), QCheckBox("For each class")
        self.apply, self.outcome = button("Set the score", self._choose, "primary"), ElidedText()
        self.rates = Plot("Precision, recall and F1", "Score threshold", "Rate", y_range=UNIT)
        self.miss_rate = Plot(
            "", "False alarms per image", "Miss rate", x_range=_FALSE_ALARM_RATES, log_x=True
        )
        self.counting = Plot("", "Score threshold", "Objects per image")
        self.calibration = Plot("", "Mean score", "Precision", x_range=UNIT, y_range=UNIT)
        self._part: Sliced | None = None
        self._shown: tuple[Sliced, dict[str, float | None]] | None = None
        self._job, self._choosing = Job(self, keeps_up=True), Job(self, "Choosing the score")
        self._curves: Later[_Curves] = Later(self, "Tracing the curves", self._draw)
        self._lay_out()
        self._show_field(Aim.BEST_F1)
        for plot in (self.rates, self.miss_rate, self.counting):
            plot.picked.connect(partial(self._set_score, plot))
        self.calibration.picked.connect(self._open_bin)

    def show_part(self, part: Sliced) -> None:
        self._part = part
        self._job.start(lambda _: (part, score_figures(part)), self._take)
        self._curves.ask(
            (ap_conditions(part), part.result.settings.match_iou),
            lambda _: _Curves(score_curves(part), counting_error(part), calibration(part, 0)),
        )

    def _lay_out(self) -> None:
        self.aim.setMinimumContentsLength(18)
        self.value.setFixedWidth(160)
        self.value.lineEdit().returnPressed.connect(self._choose)
        goal = text("Choose the score by", "muted"), self.aim, self.value, self.per_class
        self.set_content(
            column(
                row(*goal, self.apply, (self.outcome, 1)),
                (row((self.rates, 1), (self.miss_rate, 1)), 1),
                (row((self.counting, 1), (self.calibration, 1)), 1),
            )
        )

    def _show_field(self, aim: Aim) -> None:
        field = _FIELDS[aim]
        self.value.setVisible(aim is not Aim.BEST_F1)
        self.value.setDecimals(field.decimals)
        self.value.setRange(0, field.most)
        self.value.setSingleStep(0.01 if field.usual < 1 else 1)
        self.value.setSuffix(field.suffix)
        self.value.setValue(field.usual)

    def _choose(self) -> None:
        self.value.interpretText()
        goal = self.aim.value, self.value.value(), self.per_class.isChecked()
        if part := self._part:
            self._choosing.start(lambda _: choose(part, Goal(*goal)), self._use)

    def _use(self, point: OperatingPoint) -> None:
        """A goal that the engine can follow by itself stays in force; others fix the score."""
        state, goal, chosen = self.state, point.goal, point.result.settings
        follows = not goal.per_class and not state.slice
        if follows and goal.aim is Aim.BEST_F1:
            state.change_settings(score=None)
        elif follows and goal.aim is Aim.FALSE_ALARMS:
            state.change_settings(fp_budget=int(goal.value))
        else:
            state.change_settings(score=chosen.score, class_scores=chosen.class_scores)
        for note in point.notes:
            state.notify(note, problem=True)

    def _take(self, shown: tuple[Sliced, dict[str, float | None]]) -> None:
        self._shown = shown
        self._draw()

    def _draw(self) -> None:
        curves = self._curves.latest
        if self._shown is None or curves is None:
            return
        part, figures = self._shown
        result, rates = part.result, part.rates
        per_image = part.counts["fp"] / max(int(part.images.sum()), 1)
        now = [] if result.settings.class_scores else [Rule(x=result.score, name="current score")]
        score = "A score per class" if not now else f"Score {score_text(result.score)}"
        self.outcome.setText(
            f"{score}: precision {figure(rates['precision'])}, recall {figure(rates['recall'])}, "
            f"{counted(part.counts['fp'], 'false alarm')} ({per_image:.3g} per image)"
        )
        self._draw_rates(curves.rates, now)
        self._draw_miss_rate(curves.rates, per_image, rates["recall"], figures)
        self._draw_counting(curves.counting, now, figures)
        self._draw_calibration(curves.calibration, figures["calibration_error"])

    def _draw_rates(self, curves: ScoreCurves, now: list[Rule]) -> None:
        named = {"precision": curves.precision, "recall": curves.recall, "F1": curves.f1}
        lines = [
            Line(curves.score, values, name, series_colour(index), _read_out(curves.score, named))
            for index, (name, values) in enumerate(named.items())
        ]
        self.rates.show_series([*lines, *now])

    def _draw_miss_rate(
        self,
        curves: ScoreCurves,
        per_image: float,
        recall: float | None,
        figures: dict[str, float | None],
    ) -> None:
        x, y = curves.false_alarms_per_image, 1 - curves.recall
        describe = _read_out(curves.score, {"miss rate": y, "false alarms per image": x})
        average = percent(figures["log_average_miss_rate"], 2)
        self.miss_rate.set_titles(f"Miss rate: log-average {average}")
        self.miss_rate.set_ranges(_FALSE_ALARM_RATES, UNIT)
        self.miss_rate.set_x_ticks([(10.0**power, f"{10.0**power:g}") for power in range(-3, 2)])
        point = Points([per_image], 1 - np.array([recall], float), "current score", "text")
        self.miss_rate.show_series([Line(x, y, "miss rate", describe=describe), point])

    def _draw_counting(
        self, curves: CountingError, now: list[Rule], figures: dict[str, float | None]
    ) -> None:
        named = {"mean error": curves.mean_absolute, "bias (too many is above 0)": curves.bias}
        lines = [
            Line(curves.score, values, name, series_colour(index), _read_out(curves.score, named))
            for index, (name, values) in enumerate(named.items())
        ]
        # At the lowest scores the count runs away; the range stays where a choice would be made.
        reach = max(-float(curves.bias.min(initial=0)), float(curves.mean_absolute[:1].sum()), 1)
        self.counting.set_titles(f"Counting: off by {figure(figures['count_error'], 2)} per image")
        self.counting.set_ranges(None, (-reach, reach))
        self.counting.show_series([*lines, *now])

    def _draw_calibration(self, bins: Calibration | None, error: float | None) -> None:
        if bins is None:
            self.calibration.set_titles("Calibration: these scores are not probabilities")
            self.calibration.show_series([])
            return

        def describe(point: int) -> str:
            return (
                f"{counted(len(bins.rows[point]), 'prediction')}\n"
                f"Mean score {figure(bins.mean_score[point])}\n"
                f"Precision {figure(bins.precision[point])}\nClick to see them"
            )

        self.calibration.set_titles(f"Calibration: error {figure(error)} above the threshold")
        self.calibration.show_series(
            [
                Line([0, 1], [0, 1], "calibrated", "muted", dashed=True, width=1),
                Line(bins.mean_score, bins.precision, "this run", describe=describe),
                Points(bins.mean_score, bins.precision, describe=describe, size=7),
            ]
        )

    def _set_score(self, plot: Plot, series: int, point: int) -> None:
        if (curves := self._curves.latest) and isinstance(plot.series[series], Line):
            scores = curves.counting.score if plot is self.counting else curves.rates.score
            self.state.change_settings(score=float(scores[point]))

    def _open_bin(self, series: int, point: int) -> None:
        if series and (curves := self._curves.latest) and (bins := curves.calibration):
            title = f"Predictions with a score near {score_text(bins.mean_score[point])}"
            self.state.open_boxes(Pick(title, prediction_rows=bins.rows[point]))


def _read_out(score: Floats, named: dict[str, Floats]) -> Callable[[int], str]:
    def describe(point: int) -> str:
        lines = (f"{name[0].upper()}{name[1:]} {figure(one[point])}" for name, one in named.items())
        return "\n".join([f"Score {score_text(score[point])}", *lines, "Click to use this score"])

    return describe
