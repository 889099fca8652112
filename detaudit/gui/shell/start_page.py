"""What the window shows until a project is open."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QWidget

from detaudit.folders import user_folder
from detaudit.gui.icons import application_icon
from detaudit.gui.preferences import recent_projects
from detaudit.gui.widgets.basics import STRETCH, button, column, frame, row, text

_FORMATS = (
    "COCO, YOLO, Ultralytics output, Pascal VOC, CVAT, Label Studio, LabelMe, CSV and more, "
    "also as zip archives. Your files are never written to."
)


class StartPage(QFrame):
    action_chosen = Signal(str)
    project_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(application_icon().pixmap(56, 56))
        name = column(
            text("detaudit", "hero"),
            text("See what your detector and your labels get wrong.", "muted"),
            spacing=0,
        )
        self.buttons: Mapping[str, QPushButton] = {
            action: button(title, partial(self.action_chosen.emit, action), role)
            for action, title, role in (
                ("file.open_folder", "Open a folder…", "primary"),
                ("file.open", "Open files or a project…", ""),
                ("file.demo", "Try the demo", ""),
            )
        }
        self.invitation = text("", "title")
        formats = text(_FORMATS, "muted", wrap=True)
        for label in (self.invitation, formats):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        choices = row(STRETCH, *self.buttons.values(), STRETCH)
        self._drop = frame(
            column(self.invitation, formats, choices, spacing=16, margin=(40, 40)), "drop"
        )
        self._recent: QWidget = QWidget()
        self._column = column(
            STRETCH,
            row(logo, name, STRETCH, spacing=14),
            self._drop,
            self._recent,
            STRETCH,
            spacing=22,
        )
        centre = frame(self._column)
        centre.setFixedWidth(700)
        self.setLayout(row(STRETCH, centre, STRETCH))
        self.show_opening(False)

    def show_opening(self, opening: bool) -> None:
        waiting = "Drop labels, predictions and pictures here, or their folder"
        self.invitation.setText("Opening…" if opening else waiting)

    def showEvent(self, event: QShowEvent) -> None:
        links = [
            button(
                self.fontMetrics().elidedText(
                    _recent_title(path), Qt.TextElideMode.ElideRight, 660
                ),
                partial(self.project_chosen.emit, path),
                "link",
                str(path),
            )
            for path in recent_projects()
        ]
        heading = [text("Recent projects", "heading")] if links else []
        recent = frame(column(*heading, *links, spacing=4))
        self._column.replaceWidget(self._recent, recent)
        self._recent.deleteLater()
        self._recent = recent


def _recent_title(path: Path) -> str:
    """The folder of a project that detaudit placed itself would say nothing."""
    where = "" if path.is_relative_to(user_folder().resolve()) else f"  ·  {path.parent}"
    return f"{path.stem}  ·  {datetime.fromtimestamp(path.stat().st_mtime):%d %b %H:%M}{where}"
