"""Interface colours. Annotation colours are fixed, and live in `review.styles`."""

from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

RESOURCES = files("detaudit.gui") / "resources"


@dataclass(frozen=True)
class Colours:
    window: str
    panel: str
    raised: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    canvas: str
    good: str
    warning: str
    bad: str
    miss: str
    """The yellow of a miss, dark enough to read on `panel`."""


DARK = Colours(
    window="#15171c",
    panel="#1d2027",
    raised="#292d37",
    border="#343945",
    text="#e6e8ee",
    muted="#99a0af",
    accent="#56b4e9",
    on_accent="#0b1b26",
    selection="#27445a",
    canvas="#0e0f13",
    good="#2fc79b",
    warning="#e6b23c",
    bad="#f0803c",
    miss="#f0e442",
)
LIGHT = Colours(
    window="#f1f3f6",
    panel="#ffffff",
    raised="#e9ecf1",
    border="#d3d8e0",
    text="#1b1f27",
    muted="#5d6675",
    accent="#0072b2",
    on_accent="#ffffff",
    selection="#d3e8f6",
    canvas="#d9dde4",
    good="#00795a",
    warning="#946200",
    bad="#bd4a00",
    miss="#a08c00",
)


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours = DARK
        self.style_sheet = ""
        """For the window to take. On the application, it would slow every widget being built."""

    def use(self, name: str) -> None:
        """`light`, `dark`, or anything else to follow the desktop."""
        desktop_is_light = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        colours = {"light": LIGHT, "dark": DARK}.get(name, LIGHT if desktop_is_light else DARK)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        if colours is self.colours and self.style_sheet:
            return
        self.colours = colours
        sheet = Template((RESOURCES / "style.qss").read_text("utf-8"))
        if not self.style_sheet:
            application.setStyle("Fusion")
        application.setPalette(_palette(colours))
        folder = str(RESOURCES).replace("\\", "/")
        self.style_sheet = sheet.substitute(asdict(colours), resources=folder)
        self.changed.emit()


@cache
def theme() -> Theme:
    return Theme()


def colours() -> Colours:
    return theme().colours


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.raised), QColor(colours.window))
    for colour, roles in (
        (colours.panel, (role.Base, role.AlternateBase, role.ToolTipBase)),
        (colours.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (colours.text, (role.HighlightedText,)),
        (colours.selection, (role.Highlight,)),
        (colours.accent, (role.Link, role.Accent)),
        (colours.muted, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
    return palette
