"""The ways in which one dispute can be settled."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton

from detaudit.agreement.adjudication import Dispute, Offer
from detaudit.boxes.dataset import Classes
from detaudit.gui.agreement.rater_styles import rater_style, seats_of, swatch
from detaudit.gui.keymap import hint, keys_of
from detaudit.gui.widgets.basics import (
    STRETCH,
    Choice,
    button,
    column,
    frame,
    literal,
    row,
    scrolling,
    styled,
    text,
)
from detaudit.review.overlay import Layer

_OTHER_WAYS = {
    "dispute.median": "Take the median",
    "dispute.redraw": "Redraw",
    "dispute.reject": "Reject: no such object",
}


class OffersPanel(QFrame):
    taken = Signal(int)
    """An annotator's seat, which is also the position of their key."""
    chosen = Signal(str)
    """The id of one of the other dispute actions."""

    def __init__(self) -> None:
        super().__init__()
        self.question, self.class_ = text("", "title", wrap=True), Choice()
        self._offers: dict[int, Offer] = {}
        self._buttons: list[QPushButton] = []
        self._list = column(spacing=4)
        others = [
            button(hint(action, title), partial(self.chosen.emit, action))
            for action, title in _OTHER_WAYS.items()
        ]
        page = column(
            self.question,
            text("Take an annotator's box", "muted"),
            self._list,
            text("Or", "muted"),
            *others,
            row(text("Class for median or redraw", "muted"), (self.class_, 1)),
            STRETCH,
            margin=12,
        )
        styled(self, "panel").setLayout(column(scrolling(frame(page, "panel"))))

    def show_dispute(self, dispute: Dispute, everyone: Sequence[str], classes: Classes) -> None:
        seats = seats_of(everyone, [offer.annotator for offer in dispute.offers])
        self._offers = {seats[offer.annotator]: offer for offer in dispute.offers}
        keys = keys_of("dispute.take")
        self.question.setText(dispute.question)
        self.class_.set_options((name, name) for name in classes.key_of)
        self.class_.set_value(classes.name[dispute.class_])
        while len(self._buttons) <= max(self._offers):
            self._buttons.append(button("", partial(self.taken.emit, len(self._buttons))))
            self._buttons[-1].setStyleSheet("text-align: left")
            self._list.addWidget(self._buttons[-1])
        for seat, widget in enumerate(self._buttons):
            widget.setVisible(seat in self._offers)
            if offer := self._offers.get(seat):
                key = f" ({keys[seat]})" if seat < len(keys) else ""
                words = f"{offer.annotator}: {classes.name[offer.class_]}"
                short = self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, 220)
                widget.setText(literal(short + key))
                widget.setIcon(swatch(rater_style(seat)))

    def annotator_at(self, seat: int) -> str | None:
        return self._offers[seat].annotator if seat in self._offers else None

    def layers(self) -> list[Layer]:
        return [Layer(np.array([one.box]), rater_style(seat)) for seat, one in self._offers.items()]
