"""One image with layers of boxes. The wheel zooms, dragging pans, and a tool may take the mouse."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from detaudit.boxes.arrays import Floats
from detaudit.boxes.dataset import Images, Picture
from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.loader import picture_loader
from detaudit.gui.canvas.painting import as_image, paint_layers
from detaudit.gui.theme import colours
from detaudit.images.crops import BLANK_GREY
from detaudit.images.views import Pyramid, Tone, Window
from detaudit.review.overlay import Layer, extent_of

_MOST_ZOOM, _ZOOM_STEP = 64.0, 1.25
_CLICK_SLACK = 4
_SURROUNDINGS = 70


class Tool(Protocol):
    """Points are in the image's pixels."""

    def press(self, point: Floats) -> bool:
        """Whether the tool takes this drag. If not, the canvas pans."""

    def move(self, point: Floats | None) -> None:
        """None when the mouse leaves."""

    def release(self, point: Floats, dragged: bool) -> None: ...

    def paint(self, painter: QPainter) -> None: ...


class Canvas(QWidget):
    view_changed = Signal()
    clicked = Signal(float, float)

    def __init__(self, *, captions: bool = True) -> None:
        super().__init__()
        self.layers: Sequence[Layer] = ()
        self.tool: Tool | None = None
        self.tone = Tone()
        self.boxes_hidden = False
        self._captions = captions
        self._picture: Picture | None = None
        self._decoded: Pyramid | ValueError | None = None
        self._declared = np.zeros(2)
        self._focus: Floats | None = None  # the area to keep in view; None is the whole image
        self._backdrop: tuple[object, QImage] = None, QImage()
        self._pressed_at: QPointF | None = None
        self._last = QPointF()
        self._panning = self._dragged = False
        self.setMinimumSize(120, 90)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        picture_loader().loaded.connect(self._take_picture)

    def show_image(self, images: Images, image: int, *, keep_view: bool = False) -> None:
        self._picture, self._declared, self._decoded = (
            images.picture[image],
            images.frame[image],
            None,
        )
        if self._picture is not None:
            picture_loader().request(self._picture)
        self._take_picture()
        self._look_at(self._focus if keep_view else None)

    def show_layers(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        self.update()

    def set_tone(self, tone: Tone) -> None:
        self.tone = tone
        self.update()

    def handlers(self) -> Handlers:
        middle = QRectF(self.rect()).center
        return {
            "view.fit": self.fit,
            "view.zoom_in": lambda: self._zoom(_ZOOM_STEP**2, middle()),
            "view.zoom_out": lambda: self._zoom(_ZOOM_STEP**-2, middle()),
            "view.hide": self.toggle_boxes,
        }

    @property
    def is_loading(self) -> bool:
        return self._picture is not None and self._decoded is None

    @property
    def frame(self) -> Floats:
        """The image's width and height: the picture's, or as declared, or enough for the boxes."""
        if isinstance(self._decoded, Pyramid):
            return np.array([self._decoded.width, self._decoded.height], float)
        return self._declared if self._declared.all() else extent_of(self.layers)

    @property
    def view(self) -> Window:
        x, y, w, h = (0, 0, *self.frame) if self._focus is None else self._focus
        margin = 16 if self._focus is None else 0
        scale = float(min((self.width() - margin) / w, (self.height() - margin) / h, _MOST_ZOOM))
        left, top = x + (w - self.width() / scale) / 2, y + (h - self.height() / scale) / 2
        return Window(float(left), float(top), scale)

    def to_image(self, position: QPointF) -> Floats:
        view = self.view
        return np.array([view.x + position.x() / view.scale, view.y + position.y() / view.scale])

    def to_widget(self, x: float, y: float) -> QPointF:
        view = self.view
        return QPointF((x - view.x) * view.scale, (y - view.y) * view.scale)

    def fit(self) -> None:
        self._look_at(None)

    def zoom_to(self, box: Floats) -> None:
        """Show the box with its surroundings, or the whole image if that is no smaller."""
        room, frame = np.array([self.width(), self.height()]), self.frame
        span = room * ((np.abs(box[2:]) * 2 + _SURROUNDINGS) / room).max()
        centre = box[:2] + box[2:] / 2
        is_inside = ((centre >= 0) & (centre <= frame)).all()
        if not np.isfinite(box).all() or (is_inside and (span >= frame).all()):
            self.fit()
            return
        corner = centre - span / 2
        if is_inside:  # little of what lies beyond the picture, but enough to see a box's edge
            beyond = span / 8
            kept_in = corner.clip(-beyond, np.abs(frame - span) + beyond)
            corner = np.where(span < frame, kept_in, (frame - span) / 2)
        self._look_at(np.r_[corner, span])

    def toggle_boxes(self) -> None:
        self.boxes_hidden = not self.boxes_hidden
        self.update()

    def link_with(self, other: "Canvas") -> None:
        """Zoom and pan the two together."""
        self.view_changed.connect(lambda: other._look_at(self._focus))
        other.view_changed.connect(lambda: self._look_at(other._focus))

    def paintEvent(self, event: QPaintEvent) -> None:
        view = self.view
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().canvas))
            self._paint_picture(painter, view)
            if not self.boxes_hidden:
                paint_layers(painter, self.layers, view, self.size(), self._captions)
            if self.tool:
                self.tool.paint(painter)
            self._paint_notice(painter)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(_ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            self._pressed_at = self._last = event.position()
            tool = self.tool if event.button() == Qt.MouseButton.LeftButton else None
            self._panning = not (tool and tool.press(self.to_image(event.position())))
            self._dragged = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._pressed_at is not None:
            self._dragged |= (position - self._pressed_at).manhattanLength() > _CLICK_SLACK
            if not self._dragged:
                return
            if self._panning:
                step, view = position - self._last, self.view
                self._last = position
                self._move_to(
                    view._replace(
                        x=view.x - step.x() / view.scale, y=view.y - step.y() / view.scale
                    )
                )
                return
        if self.tool:
            self.tool.move(self.to_image(position))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None or event.buttons() != Qt.MouseButton.NoButton:
            return
        self._pressed_at, point = None, self.to_image(event.position())
        if self.tool and not self._panning:
            self.tool.release(point, self._dragged)
        if not self._dragged and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(*point.tolist())

    def leaveEvent(self, event: QEvent) -> None:
        if self.tool:
            self.tool.move(None)

    def _take_picture(self) -> None:
        if self._picture is not None and self._decoded is None:
            self._decoded = picture_loader().peek(self._picture)
            self.update()

    def _zoom(self, factor: float, anchor: QPointF) -> None:
        smallest = 0.2 * min(self.width() / self.frame[0], self.height() / self.frame[1])
        scale = min(max(self.view.scale * factor, smallest), _MOST_ZOOM)
        x, y = self.to_image(anchor)
        self._move_to(Window(x - anchor.x() / scale, y - anchor.y() / scale, scale))

    def _move_to(self, view: Window) -> None:
        self._look_at(
            np.array([view.x, view.y, self.width() / view.scale, self.height() / view.scale])
        )

    def _look_at(self, focus: Floats | None) -> None:
        self.update()
        if focus is not self._focus:
            self._focus = focus
            self.view_changed.emit()

    def _paint_picture(self, painter: QPainter, view: Window) -> None:
        outline = QRectF(self.to_widget(0, 0), self.to_widget(*self.frame))
        area = (outline & QRectF(self.rect())).toRect()
        if area.isEmpty() or not isinstance(self._decoded, Pyramid):
            painter.fillRect(area, QColor(BLANK_GREY, BLANK_GREY, BLANK_GREY))
            return
        ratio = self.devicePixelRatioF()
        key = self._decoded, view, area, ratio, self.tone
        if self._backdrop[0] != key:
            x, y = self.to_image(QPointF(area.topLeft()))
            size = round(area.width() * ratio), round(area.height() * ratio)
            pixels = self._decoded.view(Window(x, y, view.scale * ratio), *size)
            image = as_image(self.tone.apply(pixels))
            image.setDevicePixelRatio(ratio)
            self._backdrop = key, image
        painter.drawImage(area.topLeft(), self._backdrop[1])

    def _paint_notice(self, painter: QPainter) -> None:
        notice = "Boxes are hidden" if self.boxes_hidden else ""
        if isinstance(self._decoded, ValueError):
            notice = f"{self._decoded}. If the pictures have moved, use File ▸ Find the pictures."
        elif self._picture is None and self.width() > 420:
            notice = notice or "No picture for this image. File ▸ Find the pictures adds them."
        if notice:
            painter.setFont(self.font())
            flags = (
                Qt.AlignmentFlag.AlignBottom
                | Qt.AlignmentFlag.AlignHCenter
                | Qt.TextFlag.TextWordWrap
            )
            rect: QRect = painter.boundingRect(self.rect().adjusted(16, 0, -16, -12), flags, notice)
            painter.fillRect(rect.adjusted(-8, -4, 8, 4), QColor(0, 0, 0, 170))
            painter.setPen(Qt.GlobalColor.white)
            painter.drawText(rect, flags, notice)
