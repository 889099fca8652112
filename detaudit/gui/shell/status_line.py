"""The whole set's counts, the latest message, and any slow work with its Cancel."""

import time
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from detaudit.gui.jobs import Job, activity
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import ElidedText, button, row, styled, text
from detaudit.review.query import Query, Show
from detaudit.wording import counted, figure

_PATIENCE = 0.4
_MESSAGE_MS, _SETTLE_MS, _CHECK_MS = 7000, 120, 900


class Figures(View):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.counts = {
            key: button("", partial(state.open_boxes, Query(show=show)), "link", f"Show the {show}")
            for key, show in (("tp", Show.HITS), ("fp", Show.FALSE_ALARMS), ("fn", Show.MISSES))
        }
        self.rates, self.overall = text(), text()
        self.findings = button("", partial(state.workspace_requested.emit, "checks"), "link")
        self.setLayout(row(*self.counts.values(), self.rates, self.overall, self.findings))

        # The slower figures wait until a dragged slider or a burst of edits has paused.
        self._ladder, self._checking = Job(self, keeps_up=True), Job(self)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._compute_overall)
        state.dataset_changed.connect(self._settle.stop)
        state.settings_changed.connect(self._settle.stop)
        self._recheck = QTimer(self, singleShot=True, interval=_CHECK_MS)
        self._recheck.timeout.connect(self._count_findings)
        state.dataset_changed.connect(self._recheck.start)
        self._recheck.start()
        self.follow(state.result_changed)

    def refresh(self) -> None:
        state = self.state
        result, shown = state.result, state.sliced or state.result
        for widget in (*self.counts.values(), self.overall):
            widget.setVisible(result is not None)
        if result is None or shown is None:
            labels = counted(len(state.label_set.labels), "label")
            self.rates.setText(f"{labels} on {counted(len(state.dataset.images), 'image')}")
            return
        nouns = {"tp": ("hit", None), "fp": ("false alarm", None), "fn": ("miss", "misses")}
        for key, widget in self.counts.items():
            widget.setText(f"{counted(shown.counts[key], *nouns[key])} ({key.upper()})")
        self.rates.setText(
            f"P {figure(shown.rates['precision'])} · R {figure(shown.rates['recall'])} · "
            f"AP{result.settings.match_iou * 100:g} {figure(shown.ap_at_match_iou)}"
        )
        self._settle.start()

    def _compute_overall(self) -> None:
        result, part = self.state.result, self.state.sliced
        if result is None:
            return

        def describe() -> str:
            from detaudit.evaluation.notes import accepted_labels

            capped = None if part else result.capped_metrics
            words = f"· AP {figure((part or result).metrics['AP'])} ({result.settings.rules.name}"
            differs = capped and figure(capped["AP"]) != figure(result.metrics["AP"])
            words += f"; coco {figure(capped['AP'])})" if capped and differs else ")"
            if accepted := accepted_labels(result):
                words += f" · {counted(accepted, 'label')} from this run"
            return words

        self._ladder.start(lambda _: describe(), self.overall.setText)

    def _count_findings(self) -> None:
        project = self.state.project.in_memory()

        def show(count: int) -> None:
            self.findings.setText(counted(count, "finding") if count else "")

        self._checking.start(
            lambda progress: sum(
                finding.severity != "info"
                for finding in project.check(pictures=False, progress=progress)
            ),
            show,
        )


class StatusLine(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.figures: Figures | None = None
        self.message = ElidedText("", "muted")
        self._bar = QProgressBar()
        self._bar.setFixedWidth(110)
        self._bar.setTextVisible(False)
        self._step = text("", "muted")
        self.cancel = button("Cancel", self._cancel, "link")
        self._row = row(
            (self.message, 1), self._step, self._bar, self.cancel, spacing=12, margin=(10, 2)
        )
        styled(self, "bottom").setLayout(self._row)
        self.setFixedHeight(self.fontMetrics().height() + 14)

        self._slow: Job | None = None
        self._fade = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._fade.timeout.connect(lambda: self.message.setText(""))
        self._poll = QTimer(self, interval=150)
        self._poll.timeout.connect(self._show_activity)
        self._poll.start()
        self._show_activity()

    def show_state(self, state: AppState | None) -> None:
        if self.figures:
            self.figures.hide()
            self.figures.deleteLater()
        self.figures = Figures(state) if state else None
        if self.figures:
            self._row.insertWidget(0, self.figures)

    def tell(self, message: str) -> None:
        self.message.setText(message)
        self._fade.start()

    def _show_activity(self) -> None:
        slow = (
            (job, request)
            for job, request in activity().running.items()
            if job.title
            and not request.cancelled
            and time.monotonic() - request.started > _PATIENCE
        )
        self._slow, request = next(slow, (None, None))
        self._step.setVisible(request is not None)
        self._bar.setVisible(request is not None)
        self.cancel.setVisible(self._slow is not None and not self._slow.keeps_up)
        if self._slow and request:
            self._step.setText((request.step or self._slow.title)[:60])
            self._bar.setRange(0, 0 if request.share is None else 100)
            self._bar.setValue(round(100 * (request.share or 0)))

    def _cancel(self) -> None:
        if self._slow:
            self._slow.cancel()
            self.tell("Cancelled.")
            self._show_activity()
