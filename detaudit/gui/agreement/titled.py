"""A table or matrix on a card, with its title and its export button."""

from PySide6.QtWidgets import QFrame

from detaudit.gui.widgets.basics import STRETCH, card, row, text
from detaudit.gui.widgets.heat_map import HeatMap
from detaudit.gui.widgets.table import Table


def titled(title: str, content: Table | HeatMap) -> QFrame:
    """Content of a fixed height stays at the top; any other takes nearly all the room."""
    heading = row(text(title, "heading"), STRETCH, content.export_button())
    return card(heading, (content, 1000), STRETCH)
