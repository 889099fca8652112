"""Which NMS IoU to use, and what no NMS IoU can avoid losing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detaudit.analysis.nms_sweep import NmsStep, nms_sweep
from detaudit.analysis.slices import Sliced
from detaudit.evaluation.settings import NmsMethod
from detaudit.gui.metrics.notes import Notes
from detaudit.gui.metrics.tab import Later, ScoredTab
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import Choice, ElidedText, card, column, row, text
from detaudit.gui.widgets.plot import UNIT, Plot
from detaudit.gui.widgets.series import Line, Rule
from detaudit.gui.widgets.table import Column, Table
from detaudit.progress import Progress
from detaudit.review.picks import Pick
from detaudit.review.styles import series_colour
from detaudit.wording import score_text

_METHODS = [
    ("hard NMS", NmsMethod.HARD),
    ("linear Soft-NMS", NmsMethod.LINEAR),
    ("Gaussian Soft-NMS", NmsMethod.GAUSSIAN),
]
_LOST = "Labels lost"
_LOST_TIP = "Labels that overlap another so much that hard NMS loses them, even from perfect boxes"
_OFF = 1.0


class _Sweep(NamedTuple):
    part: Sliced
    steps: list[NmsStep]
    notes: list[str]


class NmsTab(ScoredTab):
    needs_scores = True

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.method = Choice(_METHODS, lambda method: state.change_settings(nms_method=method))
        self.method.setMinimumContentsLength(16)
        self.table, self.notes = Table("nms-sweep", stretch=None), Notes()
        self.figures = Plot("Precision, recall and AP", "NMS IoU", "Figure", y_range=UNIT)
        self.kept = Plot("Boxes kept", "NMS IoU", "Predictions")
        self._caption = ElidedText("Trying each NMS IoU…", "muted")
        self._sweep: Later[_Sweep] = Later(self, "Trying each NMS IoU", self._draw)
        heading = text("Each NMS IoU", "heading"), (self._caption, 1), self.table.export_button()
        plots = column((self.figures, 3), (self.kept, 2))
        self.set_content(
            column(
                row(text("Method", "muted"), self.method, None),
                (row((card(row(*heading), self.table), 1), (plots, 1)), 1),
                self.notes,
            )
        )
        self.table.opened.connect(self._open)
        for plot in (self.figures, self.kept):
            plot.picked.connect(self._pick)

    def show_part(self, part: Sliced) -> None:
        result = part.result
        self.method.set_value(result.settings.nms_method)
        settings = replace(result.settings, nms_iou=None)
        conditions = result.dataset, result.run, result.label_set, settings, part.slice
        self._sweep.ask(conditions, lambda progress: _work_out(part, progress))
        self._draw()

    def _draw(self) -> None:
        if (sweep := self._sweep.latest) is None:
            return
        steps, in_force = sweep.steps, self.state.settings.nms_iou
        x = [step.nms_iou or _OFF for step in steps]
        figures = {
            "Precision": [step.precision for step in steps],
            "Recall": [step.recall for step in steps],
            "AP50": [step.AP50 for step in steps],
            "AP": [step.AP for step in steps],
        }
        best = max(range(len(steps)), key=lambda place: steps[place].AP or 0)
        self.table.show_columns(
            [
                Column("NMS IoU", x, _nms_text, "Click a row to use its NMS IoU"),
                Column("Boxes kept", [step.kept for step in steps]),
                *(Column(title, values) for title, values in figures.items() if title != "AP"),
                Column("AP", figures["AP"], colour=lambda place: "good" if place == best else None),
                Column(_LOST, [len(step.labels_lost) for step in steps], tip=_LOST_TIP),
            ]
        )
        self.table.set_current_row(x.index(in_force or _OFF) if (in_force or _OFF) in x else None)
        now = Rule(x=in_force or _OFF, name="current")
        lines = [
            Line(x, np.array(values, float), title, series_colour(index))
            for index, (title, values) in enumerate(figures.items())
        ]
        self.figures.show_series([*lines, now])
        self.kept.show_series([Line(x, [step.kept for step in steps], "at any score"), now])
        for plot in (self.figures, self.kept):
            plot.set_x_ticks([(tenth / 10, _nms_text(tenth / 10)) for tenth in range(1, 11)])
        self._caption.setText(
            f"precision and recall at score {score_text(sweep.part.result.score)}"
        )
        self.notes.show_notes(sweep.notes)

    def _pick(self, _: int, place: int) -> None:
        if sweep := self._sweep.latest:
            self.state.change_settings(nms_iou=sweep.steps[place].nms_iou)

    def _open(self, place: int, section: int) -> None:
        sweep = self._sweep.latest
        if sweep and section == self.table.model().columnCount() - 1:
            step = sweep.steps[place]
            if len(step.labels_lost):
                title = f"Labels that NMS at {step.nms_iou} must lose"
                self.state.open_boxes(Pick(title, sweep.part.result.labels.id[step.labels_lost]))
                return
        self._pick(section, place)


def _nms_text(nms_iou: float) -> str:
    return "off" if nms_iou == _OFF else f"{nms_iou:g}"


def _work_out(part: Sliced, progress: Progress) -> _Sweep:
    result, notes = part.result, []
    if result.settings.nms_method == NmsMethod.GAUSSIAN:
        notes.append("Gaussian Soft-NMS lowers every overlapping box, whatever the NMS IoU.")
    if earlier := result.evaluator.suppression.earlier(result.settings.nms_agnostic):
        notes.append(
            f"This run has been through NMS, at about {earlier.iou:.2f}. What that removed cannot "
            "come back: to try higher values, save the predictions without NMS."
        )
    return _Sweep(part, nms_sweep(part, progress=progress), notes)
