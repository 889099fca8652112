"""Saving a plot as PNG or SVG."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect, QSize
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from detaudit.atomic import write_atomically
from detaudit.gui.theme import colours
from detaudit.gui.widgets.files import ask_where_to_save, save_in_background

Draw = Callable[[QPainter], object]
_PNG_SCALE = 2


def ask_and_save_figure(widget: QWidget, name: str, size: QSize, draw: Draw) -> None:
    file_name = "".join(letter if letter.isalnum() else "-" for letter in name.lower()) or "plot"
    if path := ask_where_to_save(widget, f"{file_name}.png", "PNG (*.png);;SVG (*.svg)"):
        data = figure_bytes(widget, path, size, draw)
        save_in_background(widget, path, lambda path, _: write_atomically(path, data))


def figure_bytes(widget: QWidget, path: Path, size: QSize, draw: Draw) -> bytes:
    """SVG if the path says so, otherwise PNG."""
    buffer, area = QBuffer(), QRect(QPoint(), size)
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QSvgGenerator | QImage
    if path.suffix.lower() == ".svg":
        device = QSvgGenerator()
        device.setOutputDevice(buffer)
        device.setSize(size)
        device.setViewBox(area)
        device.setResolution(widget.logicalDpiX())  # at any other, axes and curves part company
    else:
        device = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
        device.setDevicePixelRatio(_PNG_SCALE)
    with QPainter(device) as painter:
        painter.setFont(widget.font())
        painter.fillRect(area, QColor(colours().panel))
        draw(painter)
    if isinstance(device, QImage):
        device.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())
