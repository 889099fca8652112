"""Painting layers of boxes, in the widget's own coordinates."""

from collections.abc import Sequence
from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from detaudit.boxes.arrays import Floats, Ints, Pixels
from detaudit.boxes.conventions import centres, corners
from detaudit.images.views import Window
from detaudit.review.overlay import Layer
from detaudit.review.styles import Style

_CROWD = 250  # with more boxes in view, lines go thin: wide ones cost several times as much
_MOST_CAPTIONS, _FEW, _NARROW = 50, 12, 48
_FADED = 0.8
_TINY, _SMALL, _RING = 11, 18, 13
_OUTSIDE = np.array([-1, -1, 1, 1])  # lines go around the pixels that a box holds
_HALO = QColor(0, 0, 0, 105)


class _Stroke(NamedTuple):
    rects: Sequence[QRectF]
    style: Style
    thin: bool
    faded: bool


def as_image(pixels: Pixels) -> QImage:
    """A copy in the format that Qt paints fastest."""
    height, width, _ = pixels.shape
    wrapped = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return wrapped.convertToFormat(QImage.Format.Format_RGB32)


@cache
def pen_for(style: Style, thin: bool = False) -> QPen:
    colour = QColor(style.colour)
    colour.setAlphaF(style.opacity)
    pen = QPen(colour, 1 if thin else style.width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
    if style.line.value:
        pen.setDashPattern([length * (2 if pen.width() == 1 else 1) for length in style.line.value])
    return pen


def paint_boxes(painter: QPainter, rects: Sequence[QRectF], style: Style) -> None:
    _paint_strokes(painter, [_Stroke(rects, style, thin=False, faded=False)], halos=True)


def paint_layers(
    painter: QPainter, layers: Sequence[Layer], window: Window, size: QSize, captions: bool
) -> None:
    layers = [layer for layer in layers if len(layer.box)]
    placed = [_in_view(layer.box, window, size) for layer in layers]
    crowded = sum(len(rows) for rows, _ in placed) > _CROWD
    strokes = []
    for layer, (_, boxes) in zip(layers, placed, strict=True):
        # A wide line would hide what is in a small box.
        thin = (boxes[:, 2:].max(axis=1) < _SMALL) | crowded | layer.faded
        for is_thin in np.unique(thin).tolist():
            rects = list(starmap(QRectF, (boxes[thin == is_thin] + _OUTSIDE).tolist()))
            strokes.append(_Stroke(rects, layer.style, is_thin, layer.faded))
    _paint_strokes(painter, strokes, halos=not crowded)
    for layer, (rows, boxes) in zip(layers, placed, strict=True):
        if len(rows) and not crowded:
            _paint_details(painter, layer, rows, boxes, window)
    if captions:
        _paint_captions(painter, layers, placed, size)


def _paint_strokes(painter: QPainter, strokes: Sequence[_Stroke], *, halos: bool) -> None:
    """Dark halos keep lines legible on a bright picture. All go first, so as to darken no line."""
    for rects, style, thin, faded in strokes:
        if halos and style.opacity == 1 and not faded:
            painter.setPen(
                QPen(_HALO, (1 if thin else style.width) + 2, j=Qt.PenJoinStyle.MiterJoin)
            )
            painter.drawRects(rects)
    for rects, style, thin, faded in strokes:
        painter.setOpacity(_FADED if faded else 1)
        pen = QPen(pen_for(style, thin))
        pen.setCosmetic(not halos)  # in a crowd, one device pixel: the quickest line there is
        painter.setPen(pen)
        painter.drawRects(rects)
    painter.setOpacity(1)


def _in_view(boxes: Floats, window: Window, size: QSize) -> tuple[Ints, Floats]:
    """The rows that show, and their boxes cut to the view, since long dashed lines are slow."""
    with np.errstate(invalid="ignore", over="ignore"):
        ends = corners(window.place(boxes)).reshape(-1, 2, 2)
    low, high = np.minimum(ends[:, 0], ends[:, 1]), np.maximum(ends[:, 0], ends[:, 1])
    limit = np.array([size.width(), size.height()])
    rows = np.flatnonzero(((high >= 0) & (low <= limit)).all(axis=1))
    low, high = (np.clip(edge[rows], -8, limit + 8).round() for edge in (low, high))
    return rows, np.hstack([low, high - low])


def _paint_details(
    painter: QPainter, layer: Layer, rows: Ints, boxes: Floats, window: Window
) -> None:
    painter.save()
    painter.setOpacity(_FADED if layer.faded else 1)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(layer.style.colour), 1))
    if layer.tied_to is not None:
        own, tied = (corners(window.place(each[rows])) for each in (layer.box, layer.tied_to))
        for pair in ([0, 1], [2, 1], [0, 3], [2, 3]):
            lines = np.hstack([own[:, pair], tied[:, pair]])
            painter.drawLines([QLineF(*line) for line in lines.tolist()])
    if layer.style.prominent:
        for x, y in centres(boxes[boxes[:, 2:].max(axis=1) < _TINY]).tolist():
            for pen in (QPen(_HALO, 3), QPen(QColor(layer.style.colour), 1.5)):
                painter.setPen(pen)
                painter.drawEllipse(QPointF(x, y), _RING, _RING)
    painter.restore()


def _paint_captions(
    painter: QPainter, layers: Sequence[Layer], placed: Sequence[tuple[Ints, Floats]], size: QSize
) -> None:
    """Top layers and large boxes first; a caption that would cover another is left out."""
    font = painter.font()
    font.setPixelSize(11)
    painter.setFont(font)
    metrics, taken, tried = painter.fontMetrics(), list[QRectF](), 0
    for layer, (rows, boxes) in zip(layers[::-1], placed[::-1], strict=True):
        if layer.caption is None or layer.faded or not layer.style.prominent:
            continue
        fill = QColor(layer.style.colour)
        ink = Qt.GlobalColor.black if fill.lightnessF() > 0.44 else Qt.GlobalColor.white
        for index in np.argsort(-boxes[:, 2], kind="stable").tolist():
            x, y, w, h = boxes[index].tolist()
            if tried >= _MOST_CAPTIONS or (len(rows) > _FEW and w < _NARROW):
                break
            tried += 1
            words = metrics.elidedText(
                layer.caption(rows[index]), Qt.TextElideMode.ElideMiddle, 170
            )
            width, height = metrics.horizontalAdvance(words) + 6, metrics.height()
            top = y + h / 2 - _RING - 2 if max(w, h) < _TINY else y - 2
            left = min(max(x - 2, 0), size.width() - width)
            rect = QRectF(left, max(top - height, 0), width, height)
            if not any(map(rect.intersects, taken)):
                taken.append(rect)
                painter.fillRect(rect, fill)
                painter.setPen(ink)
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, words)
