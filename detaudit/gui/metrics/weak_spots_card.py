"""The slices that do worse than the rest."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from detaudit.analysis.slices import Sliced
from detaudit.analysis.weak_spots import WeakSpot, weak_spots
from detaudit.gui.metrics.tab import Later, ScoredTab, dependence_in
from detaudit.gui.widgets.basics import STRETCH, button, column, row, styled, text
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.wording import figure

_TIP = (
    "Every class, attribute and box measure is tried, alone and in pairs. Grey rows may be "
    "chance, given their size and how many slices were tried. Size is in pixels, edge is the "
    "distance to the frame's edge, aspect is width / height, crowding is labels per image, "
    "overlap is the IoU with another label, and x and y run from 0 to 1 across and down."
)


class WeakSpotsCard(QFrame):
    def __init__(self, tab: ScoredTab) -> None:
        super().__init__()
        self._tab = tab
        self.table = Table("weak-spots")
        self._page, self._caption = OrEmpty(self.table), text("", "caption")
        self._narrow = button("Narrow to it", self._narrow_to_current, "link")
        self._spots: Later[list[WeakSpot]] = Later(self, "Looking for weak spots", self._draw)
        heading = row(
            text("Weak spots", "heading"),
            self._caption,
            STRETCH,
            self._narrow,
            self.table.export_button(),
        )
        styled(self, "card").setLayout(column(heading, self._page, margin=10))
        self._page.show_empty("", "Looking…")
        self._narrow.hide()
        self.table.opened.connect(self._open)
        self.table.row_chosen.connect(self._draw)

    def show_part(self, part: Sliced, size_edges: Sequence[float]) -> None:
        self._spots.ask(
            (part.result, part.slice, size_edges),
            lambda progress: weak_spots(part, dependence_in(part), size_edges, progress),
        )

    def _draw(self) -> None:
        spots = self._spots.latest or []

        def colour(place: int) -> str | None:
            return None if spots[place].beyond_chance else "muted"

        self.table.show_columns(
            [
                Column("Slice", [one.slice.title for one in spots], tip=_TIP, colour=colour),
                Column("Labels", [one.labels for one in spots], colour=colour),
                Column("Recall", [one.recall for one in spots], _two_places, colour=colour),
                Column(
                    "Others",
                    [one.rest_recall for one in spots],
                    _two_places,
                    "The recall of all other labels",
                    colour,
                ),
            ]
        )
        chosen = self.table.current_row is not None
        doubtful = not all(one.beyond_chance for one in spots)
        self._caption.setText("grey may be chance" * (doubtful and not chosen))
        self._narrow.setVisible(chosen)
        if spots:
            self._page.show_content()
        else:
            self._page.show_empty("", "No slice has a clearly lower recall than the rest.")

    def _open(self, place: int, section: int) -> None:
        if section and self._spots.latest:
            title = "Labels" if section == 1 else "Recall"
            self._tab.open_behind(title, self._spots.latest[place].slice.text)

    def _narrow_to_current(self) -> None:
        if (place := self.table.current_row) is not None and self._spots.latest:
            self._tab.narrow_to(self._spots.latest[place].slice)


def _two_places(value: float) -> str:
    return figure(value, 2)
