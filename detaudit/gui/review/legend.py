"""The legend under the canvas. Each entry counts an outcome in this image and switches it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolButton

from detaudit.evaluation.outcomes import MISS, Outcome
from detaudit.gui.canvas.painting import pen_for
from detaudit.gui.review.review_state import ReviewState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import STRETCH, row, styled
from detaudit.review.styles import OUTCOME_STYLES, OUTCOME_TITLES, Style

_NAMES = {
    Outcome.HIT: "Hits",
    Outcome.FALSE_ALARM: "False alarms",
    Outcome.MISS: "Misses",
    Outcome.IGNORED: "Ignored",
    Outcome.SUPPRESSED: "Suppressed",
    Outcome.BELOW_SCORE: "Low score",
}
_SWATCH = QSize(20, 15)


class Legend(View):
    def __init__(self, review: ReviewState) -> None:
        super().__init__(review.state)
        self.chips: dict[Outcome, QToolButton] = {}
        for outcome in _NAMES:
            chip = self.chips[outcome] = styled(QToolButton(), "chip")
            chip.setIcon(_swatch(OUTCOME_STYLES[outcome]))
            chip.setIconSize(_SWATCH)
            chip.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            chip.setToolTip(f"{OUTCOME_TITLES[outcome]}: click to show or hide")
            chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            chip.setCheckable(True)
            chip.setChecked(outcome in review.shown)
            chip.toggled.connect(partial(review.set_shown, outcome))
        styled(self, "bottom").setLayout(
            row(*self.chips.values(), STRETCH, spacing=2, margin=(4, 3))
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.follow(self.state.result_changed, self.state.image_changed)

    def refresh(self) -> None:
        result, image = self.state.result, self.state.image
        for chip in self.chips.values():
            chip.setVisible(result is not None)
        if result is None or image >= len(result.dataset.images):
            return
        predicted = result.prediction_outcome[result.ranking.by_image.of(image)]
        labelled = result.label_outcome[result.labels.image == image]
        counts = np.bincount(
            np.r_[predicted, labelled[labelled != Outcome.HIT]], minlength=MISS + 1
        )
        for outcome, chip in self.chips.items():
            chip.setText(
                f"{_NAMES[outcome]} {counts[outcome]:,}" if counts[outcome] else _NAMES[outcome]
            )


def _swatch(style: Style) -> QIcon:
    pixmap = QPixmap(_SWATCH * 2)
    pixmap.setDevicePixelRatio(2)
    pixmap.fill(QColor(40, 44, 52))
    with QPainter(pixmap) as painter:
        painter.setPen(pen_for(style))
        painter.drawRect(QRectF(3, 3, _SWATCH.width() - 6, _SWATCH.height() - 6))
    return QIcon(pixmap)
