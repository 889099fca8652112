"""One requirement's verdict, with its interval drawn against the limit."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QWidget

from detaudit.acceptance import phrases
from detaudit.acceptance.judgement import Judgement
from detaudit.acceptance.requirements import Verdict
from detaudit.gui.theme import colours
from detaudit.gui.widgets.basics import STRETCH, button, column, row, styled, text
from detaudit.wording import counted

COLOURS = {Verdict.PASS: "good", Verdict.INCONCLUSIVE: "warning", Verdict.FAIL: "bad"}
"""Both a field of the theme's colours and a role of text."""
MARKS = {Verdict.PASS: "✓", Verdict.INCONCLUSIVE: "?", Verdict.FAIL: "✗"}


class IntervalBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._judgement: Judgement | None = None
        self.setFixedSize(250, 40)
        self.setToolTip("The dot is the estimate, the bar its 95% interval, the line the limit")

    def show_judgement(self, judgement: Judgement) -> None:
        self._judgement = judgement
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (judgement := self._judgement) is None:
            return
        limit, is_rate = judgement.requirement.limit, judgement.requirement.quantity.is_rate
        top = 1.1 * max(limit, *(judgement.ci or (0,))) if is_rate else 1.0

        def at(value: float) -> QPointF:
            return QPointF(8 + (self.width() - 16) * value / top, 26)

        def pen(colour: str, width: float) -> QPen:
            return QPen(QColor(colour), width, c=Qt.PenCapStyle.RoundCap)

        own = getattr(colours(), COLOURS[judgement.verdict])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(colours().border, 3))
            painter.drawLine(at(0), at(top))
            if judgement.ci:
                painter.setPen(pen(own, 4))
                painter.drawLine(at(judgement.ci[0]), at(judgement.ci[1]))
            if judgement.value is not None:
                painter.setPen(pen(own, 11))
                painter.drawPoint(at(judgement.value))
            painter.setPen(pen(colours().text, 1.5))
            painter.drawLine(at(limit) - QPointF(0, 8), at(limit) + QPointF(0, 8))
            painter.setPen(QColor(colours().muted))
            room = QRectF(min(max(at(limit).x() - 30, 0), self.width() - 60), 0, 60, 17)
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter, phrases.limit_text(judgement))


class JudgementCard(QFrame):
    def __init__(self, open_boxes: Callable[[], object]) -> None:
        super().__init__()
        self.verdict, self.title = text(), text("", "heading", wrap=True)
        self.figure, self.detail = text("", "figure"), text("", "muted")
        self.advice, self.bar = text("", "muted", wrap=True), IntervalBar()
        self.door = button("", open_boxes, "link", "Show these boxes in Review")
        heading = row((self.title, 1), self.verdict)
        figures = row(self.figure, self.detail, self.door, STRETCH, self.bar, spacing=10)
        styled(self, "card").setLayout(column(heading, figures, self.advice, spacing=0, margin=10))

    def show_judgement(self, judgement: Judgement, remark: str) -> None:
        verdict, measured = judgement.verdict, judgement.measured
        styled(self.verdict, COLOURS[verdict]).setText(f"{MARKS[verdict]} {verdict.capitalize()}")
        self.title.setText(phrases.title(judgement))
        self.figure.setText(phrases.value_text(judgement))
        interval = f"{phrases.interval_text(judgement)} · " * (judgement.ci is not None)
        self.detail.setText(interval + phrases.evidence_text(judgement))
        self.advice.setText(remark)
        self.advice.setVisible(bool(remark))
        self.bar.show_judgement(judgement)
        errors = sum(
            len(rows) for rows in (measured.labels, measured.predictions) if rows is not None
        )
        self.door.setText(f"See {counted(errors, 'error')}")
        self.door.setVisible(errors > 0)
