"""The same few images side by side, under each reading."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Images
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.widgets.basics import STRETCH, button, column, frame, literal, row, styled, text
from detaudit.review.overlay import Layer
from detaudit.wording import figure

CARDS, IMAGES = 4, 2


class Shown(NamedTuple):
    badge: str
    title: str
    evidence: Sequence[str]
    metrics: Mapping[str, float | None]
    layers: Sequence[Sequence[Layer]]
    """For each image."""
    action: str = ""
    act: Callable[[], object] | None = None
    is_advised: bool = False


class Card:
    def __init__(self) -> None:
        self.shown: Shown | None = None
        self.badge, self.metrics = text(), text("", "heading")
        self.title, self.evidence = text(wrap=True), text("", "caption", wrap=True)
        self.canvases = [Canvas() for _ in range(IMAGES)]
        self.button = button("", lambda: self.shown and self.shown.act and self.shown.act())
        self.background = styled(QFrame(), "card")
        heading = column(row(self.badge, STRETCH, self.metrics), self.title, STRETCH, spacing=2)
        parts = (
            heading,
            column(*self.canvases, spacing=4),
            column(self.evidence, STRETCH),
            column(self.button),
        )
        self.rows = [frame(part) for part in parts]
        for index, part in enumerate(parts):
            part.setContentsMargins(9, 8 * (index == 0), 9, 9 * (index == len(parts) - 1))
        for label in (self.title, self.evidence):
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
            policy = label.sizePolicy()
            policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
            label.setSizePolicy(policy)

    def present(self, shown: Shown | None, images: Images, keys: Ints) -> None:
        self.shown = shown
        for widget in (self.background, *self.rows):
            widget.setVisible(shown is not None)
        if shown is None:
            return
        styled(self.badge, "good" if shown.is_advised else "muted").setText(shown.badge)
        self.title.setText(shown.title)
        self.evidence.setText("\n".join(f"• {each}" for each in shown.evidence))
        names = [name for name in ("AP", "AP50") if shown.metrics.get(name) is not None]
        names = names or [name for name in shown.metrics if name == "F1"]
        self.metrics.setText(" · ".join(f"{name} {figure(shown.metrics[name])}" for name in names))
        self.button.setText(literal(shown.action))
        styled(self.button, "primary" if shown.is_advised and shown.act else "")
        self.button.setEnabled(shown.act is not None)
        for place, canvas in enumerate(self.canvases):
            canvas.setVisible(place < len(keys))
            if place < len(keys):
                canvas.show_image(images, int(keys[place]))
                canvas.show_layers(shown.layers[place])


class ReadingCards(QWidget):
    """One grid holds the parts of all cards, so that their pictures line up."""

    def __init__(self) -> None:
        super().__init__()
        self.cards = [Card() for _ in range(CARDS)]
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(8)
        self._grid.setVerticalSpacing(6)
        self._grid.setRowStretch(1, 1)
        for place, card in enumerate(self.cards):
            self._grid.addWidget(card.background, 0, place, len(card.rows), 1)
            for line, part in enumerate(card.rows):
                self._grid.addWidget(part, line, place)
        for card in self.cards[1:]:
            for first, canvas in zip(self.cards[0].canvases, card.canvases, strict=True):
                first.link_with(canvas)

    def present(self, readings: Sequence[Shown], images: Images, keys: Ints) -> None:
        for place, card in enumerate(self.cards):
            card.present(readings[place] if place < len(readings) else None, images, keys)
            self._grid.setColumnStretch(place, int(place < len(readings)))
