"""One look per annotator, in the canvas and on buttons."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap

from detaudit.gui.canvas.painting import pen_for
from detaudit.review.styles import SERIES_COLOURS, Line, Style, series_colour

_LINES = tuple(Line)


def seats_of(everyone: Sequence[str], present: Sequence[str]) -> dict[str, int]:
    """A few annotators keep their seats from image to image; a crowd is seated afresh."""
    order = everyone if len(everyone) <= len(SERIES_COLOURS) else present
    return {name: order.index(name) for name in present}


def rater_style(seat: int) -> Style:
    """The line differs too, for those who cannot tell the colours apart."""
    line = _LINES[(seat + seat // len(SERIES_COLOURS)) % len(_LINES)]
    return Style(series_colour(seat), line)


def swatch(style: Style) -> QIcon:
    pixmap = QPixmap(16, 16)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(pen_for(style))
        painter.drawRect(QRectF(1, 2, 14, 12))
    return QIcon(pixmap)
