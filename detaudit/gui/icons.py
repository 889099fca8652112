"""Line icons, drawn in the theme's colour at the moment of painting."""

from PySide6.QtCore import QByteArray, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from detaudit.gui.theme import RESOURCES, colours

# Paths on a 24 × 24 grid.
_PATHS = {
    "review": "M3 8V4h5M16 4h5v4M21 16v4h-5M8 20H3v-4M8.5 9h7v6h-7z",
    "metrics": "M4 3v17h17M7 7c7 0 10 2 12 9",
    "checks": "M3 6l2 2 3-4M12 6h9M3 13l2 2 3-4M12 13h9M4 19.5h3M12 19.5h9",
    "agreement": "M3 4h12v11H3zM9 9h12v11H9z",
    "accept": "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM8.5 12l2.5 2.5 4.5-5",
    "draw": "M4 4h12v6M4 4v12h6M17 13v8M13 17h8",
    "fit": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
    "tone": "M12 4a8 8 0 1 0 .01 0zM12 4v16M12 8h6M12 12h8M12 16h6",
    "export": "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
    "options": "M4 7h9M17 7h3M15 4.5v5M4 17h3M11 17h9M9 14.5v5",
    "close": "M6 6l12 12M18 6L6 18",
    "previous": "M15 5l-7 7 7 7",
    "next": "M9 5l7 7-7 7",
    "reverse": "M8 4v16M4 16l4 4 4-4M16 20V4M12 8l4-4 4 4",
    "keys": "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14.5h8",
}


class _LineIcon(QIconEngine):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def clone(self) -> QIconEngine:
        return _LineIcon(self._name)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        colour = colours().accent if state == QIcon.State.On else colours().muted
        drawing = (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">'
            f'<path d="{_PATHS[self._name]}" fill="none" stroke="{colour}" stroke-width="1.8" '
            'stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        QSvgRenderer(QByteArray(drawing.encode())).render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap


def icon(name: str) -> QIcon:
    return QIcon(_LineIcon(name))


def application_icon() -> QIcon:
    return QIcon(str(RESOURCES / "detaudit.svg"))
