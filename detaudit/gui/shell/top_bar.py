"""The conditions that every workspace shares: run, labels, slice and the three thresholds."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QLineEdit, QMenu, QVBoxLayout, QWidget

from detaudit.editing.set_edits import choose_reference, remove_run
from detaudit.evaluation.protocols import PROTOCOLS
from detaudit.evaluation.settings import NmsMethod
from detaudit.gui.actions import Handlers
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import (
    Choice,
    button,
    column,
    icon_button,
    row,
    styled,
    text,
    tooltip,
)
from detaudit.gui.widgets.threshold import Threshold
from detaudit.review.score_stops import score_stops
from detaudit.wording import counted, score_text

if TYPE_CHECKING:
    from detaudit.evaluation.suppression import EarlierNms

_HUNDREDTHS = np.arange(1, 101) / 100
_MOST_SUGGESTED = 2000
_NMS_TIP = "Of two predictions that overlap by more than this, only the better one stays."
_NMS_METHODS = {
    NmsMethod.HARD: "Hard NMS",
    NmsMethod.LINEAR: "Linear Soft-NMS",
    NmsMethod.GAUSSIAN: "Gaussian Soft-NMS",
}


class TopBar(View):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.run = Choice(
            chosen=lambda name: state.choose(run=name), tip="The predictions to score"
        )
        self.reference = Choice(chosen=self._choose_reference, tip="The labels taken as the truth")
        self._reference_title = text("Reference", "caption")
        self.slice = self._slice_field()
        self.match_iou = Threshold(
            "Match IoU",
            "How much a prediction must overlap a label to be a hit.",
            _HUNDREDTHS,
            "{:.2f}".format,
        )
        self.nms_iou = Threshold(
            "NMS IoU", _NMS_TIP, _HUNDREDTHS[:-1], "{:.2f}".format, unset="off"
        )
        self._earlier_nms = text("", "caption")
        self.nms_iou.heading.addWidget(self._earlier_nms)
        self.score = Threshold(
            "Score",
            "Predictions at or above it count. AP does not depend on it.",
            np.zeros(1),
            score_text,
        )
        self._best_f1 = button(
            "", partial(self._set, "score", None), "link", "Use the best F1's score"
        )
        self.score.heading.addWidget(self._best_f1)
        self._scores_of: object = None
        self._nms_check = Job(self)

        self._options = QMenu(self)
        self._options.aboutToShow.connect(self._fill_options)
        layout = row(
            (_titled(text("Run", "caption"), self.run), 3),
            (_titled(self._reference_title, self.reference), 3),
            (_titled(text("Slice", "caption"), self.slice), 3),
            (self.match_iou, 3),
            (self.nms_iou, 4),
            (self.score, 4),
            icon_button("options", "Protocol and NMS method", self._options),
            spacing=14,
            margin=(12, 6),
        )
        styled(self, "top").setLayout(layout)
        self.match_iou.changed.connect(lambda value: self._set("match_iou", value or 0.5))
        self.nms_iou.changed.connect(partial(self._set, "nms_iou"))
        self.score.changed.connect(partial(self._set, "score"))
        self.follow(state.settings_changed, state.result_changed, state.dataset_changed)

    def handlers(self) -> Handlers:
        state = self.state
        handlers: Handlers = {"focus.slice": self._focus_slice}
        if (run := state.run_name) is not None:
            handlers["file.remove_run"] = lambda: state.apply(remove_run(state.dataset, run))
        for name in ("score", "match_iou", "nms_iou"):
            if (control := getattr(self, name)).isEnabled():
                handlers[f"{name}.lower"] = partial(control.step, -1)
                handlers[f"{name}.raise"] = partial(control.step, 1)
        return handlers

    def refresh(self) -> None:
        state, settings, dataset = self.state, self.state.settings, self.state.dataset
        self.run.set_options([(run.name, run.name) for run in dataset.runs] or [("none", None)])
        self.run.set_value(state.run_name)
        self.reference.set_options((each.name, each.name) for each in dataset.label_sets)
        self.reference.set_value(state.label_set.name)
        is_reference = state.label_set is dataset.label_set()
        self._reference_title.setText("Reference" if is_reference else "Labels (not the reference)")
        if not self.slice.isModified():
            self.slice.setText(state.slice)
        self.run.setEnabled(bool(dataset.runs))
        self.nms_iou.setEnabled(bool(dataset.runs))
        self.match_iou.setEnabled(bool(dataset.runs) or len(dataset.label_sets) > 1)
        self.match_iou.show_value(settings.match_iou)
        self.nms_iou.show_value(settings.nms_iou)
        self._show_score()

    def _show_score(self) -> None:
        result, settings = self.state.result, self.state.settings
        self.score.setEnabled(result is not None and result.run.scored)
        automatic = (
            settings.score is None and settings.fp_budget is None and not settings.class_scores
        )
        rule = (
            "per class · "
            if settings.class_scores
            else "budget · " * (settings.fp_budget is not None)
        )
        self._best_f1.setText("best F1" if automatic else f"{rule}reset")
        self._best_f1.setEnabled(not automatic)
        if result is None or not result.run.scored:
            self._best_f1.setText("no scores saved" if result else "")
        if result is None:
            self.score.show_value(None)
            return
        if self._scores_of != (result.ranking, settings.nms_agnostic):
            self._scores_of = result.ranking, settings.nms_agnostic
            self.score.set_stops(score_stops(result.ranking.levels[0]))
            suppression, agnostic = result.evaluator.suppression, settings.nms_agnostic
            self._nms_check.start(lambda _: suppression.earlier(agnostic), self._show_earlier_nms)
        score = result.score if settings.score is None else settings.score
        self.score.show_value(score if result.run.scored else None)

    def _show_earlier_nms(self, earlier: "EarlierNms | None") -> None:
        self.nms_iou.mark_idle_above(earlier.iou if earlier else None)
        self._earlier_nms.setText(f"done at {earlier.iou:.2f}" if earlier else "")
        tip = _NMS_TIP
        if earlier:
            effect = (
                f"only {counted(earlier.exceptions, 'pair')}" if earlier.exceptions else "nothing"
            )
            tip += f" This run has been through NMS: above {earlier.iou:.2f} it changes {effect}."
        self.nms_iou.setToolTip(tooltip(tip))

    def _set(self, name: str, value: Any) -> None:
        self.state.attempt(lambda: self.state.change_settings(**{name: value}))

    def _choose_reference(self, name: str) -> None:
        state = self.state
        if name != state.dataset.label_set().name:
            state.apply(choose_reference(state.dataset, name))
        state.follow_reference()

    def _slice_field(self) -> QLineEdit:
        field = QLineEdit()
        field.setPlaceholderText("all boxes")
        field.setClearButtonEnabled(True)
        field.setToolTip(tooltip("Such as size<16, or class=car & weather=night"))
        self._suggestions = QStringListModel(self)
        completer = QCompleter(self._suggestions, field)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.activated.connect(self._apply_slice, Qt.ConnectionType.QueuedConnection)
        field.setCompleter(completer)
        field.returnPressed.connect(self._apply_slice)
        field.textEdited.connect(self._slice_edited)
        return field

    def _slice_edited(self, typed: str) -> None:
        if not typed:
            self.state.set_slice("")
        elif len(typed) == 1 or not self._suggestions.rowCount():
            self._suggest_slices()

    def _suggest_slices(self) -> None:
        from detaudit.analysis.expressions import quoted

        dataset = self.state.dataset
        choices = {"class": dataset.classes.key_of} | {
            name: dict.fromkeys(cells.tolist()) for name, cells in dataset.images.attributes.items()
        }
        terms = [
            f"{quoted(name)}={quoted(value)}"
            for name, values in choices.items()
            for value in values
            if isinstance(value, str) and len(values) <= _MOST_SUGGESTED
        ]
        saved = map(quoted, self.state.project.saved_slices)
        self._suggestions.setStringList([*saved, "size<16", "size<32", "size>=96", *terms])

    def _focus_slice(self) -> None:
        self._suggest_slices()
        self.slice.setFocus()
        self.slice.selectAll()

    def _apply_slice(self) -> None:
        if self.state.attempt(lambda: self.state.set_slice(self.slice.text().strip())):
            self.slice.setModified(False)
            self.slice.clearFocus()

    def _fill_options(self) -> None:
        settings, menu = self.state.settings, self._options

        def offer(title: str, name: str, value: Any, checked: bool) -> None:
            action = menu.addAction(title, partial(self._set, name, value))
            action.setCheckable(True)
            action.setChecked(checked)

        menu.clear()
        for name, protocol in PROTOCOLS.items():
            offer(f"{name}: {protocol.summary}", "protocol", name, settings.protocol == name)
        menu.addSeparator()
        for method, title in _NMS_METHODS.items():
            offer(title, "nms_method", method, settings.nms_method == method)
        menu.addSeparator()
        offer(
            "Classes suppress each other",
            "nms_agnostic",
            not settings.nms_agnostic,
            settings.nms_agnostic,
        )


def _titled(title: QWidget, control: QWidget) -> QVBoxLayout:
    return column(title, control, spacing=2)
