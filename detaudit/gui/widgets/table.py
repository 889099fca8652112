"""A sortable table over columns of any length, with CSV export."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView, QToolButton

from detaudit.boxes.arrays import Ints
from detaudit.formats.spreadsheet import write_csv
from detaudit.gui.theme import colours
from detaudit.gui.widgets.basics import icon_button, tooltip
from detaudit.gui.widgets.files import ask_where_to_save, save_in_background
from detaudit.wording import UNDEFINED, figure

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_TEXT, _ALIGNMENT = int(_Role.DisplayRole), int(_Role.TextAlignmentRole)
_COLOUR, _TIP = int(_Role.ForegroundRole), int(_Role.ToolTipRole)
_LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
_RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: Sequence[Any] | np.ndarray
    """Sorted and exported as they are. None and NaN are undefined."""
    format: Callable[[Any], str] | None = None
    """By default, text as it is, integers with separators and other numbers to three places."""
    tip: str = ""
    colour: Callable[[int], str | None] | None = None
    """Given a row, the name of a field of `theme.Colours`, such as `bad` or `muted`."""

    @property
    def is_text(self) -> bool:
        return len(self.values) > 0 and isinstance(self.values[0], str)

    def value_at(self, row: int) -> Any:
        value = self.values[row]
        value = value.item() if isinstance(value, np.generic) else value
        return None if isinstance(value, float) and math.isnan(value) else value

    def text_at(self, row: int) -> str:
        value = self.value_at(row)
        if value is None:
            return UNDEFINED
        if self.format:
            return self.format(value)
        if isinstance(value, int):
            return f"{value:,}"
        return figure(value) if isinstance(value, float) else str(value)

    def order(self, rows: Ints, descending: bool) -> Ints:
        """Undefined values go last either way."""
        if self.is_text:
            return np.array(
                sorted(rows, key=lambda row: str(self.values[row]), reverse=descending), int
            )
        values = self.values
        if not isinstance(values, np.ndarray):
            values = [value[0] if isinstance(value, tuple | list) else value for value in values]
        keys = np.asarray(values, float)[rows]
        return rows[np.argsort(-keys if descending else keys, kind="stable")]


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.rows: Ints = np.empty(0, int)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _ALIGNMENT, _COLOUR, _TIP):
            return None
        column, row = self.columns[index.column()], int(self.rows[index.row()])
        if role == _TEXT:
            return self._indent(index.column()) + column.text_at(row)
        if role == _ALIGNMENT:
            return _LEFT if column.is_text else _RIGHT
        if role == _TIP:
            return tooltip(column.text_at(row)) if column.is_text else None
        name = column.colour(row) if column.colour else None
        return QColor(getattr(colours(), name)) if name else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == _ALIGNMENT:
            return _LEFT if column.is_text else _RIGHT
        if role == _TEXT:
            return self._indent(section) + column.title
        return tooltip(column.tip) if role == _TIP else None

    def _indent(self, section: int) -> str:
        """Text that starts where a number ends would touch it."""
        columns = self.columns
        return "\N{EM SPACE}" * (
            section > 0 and columns[section].is_text > columns[section - 1].is_text
        )


class Table(QTableView):
    """Signals and methods speak of rows of the columns, whatever the order on screen."""

    opened = Signal(int, int)
    """Row and column of a cell that was clicked, or entered with the keyboard."""
    row_chosen = Signal(int)
    """The user moved to this row."""

    def __init__(
        self, name: str = "table", *, stretch: int | None = 0, sortable: bool = True
    ) -> None:
        """`name` is that of the exported file; the column `stretch` takes the spare width."""
        super().__init__()
        self._name, self._stretch, self._quiet = name, stretch, False
        self._model = _Model()
        self._included: Ints = np.empty(0, int)
        self.setModel(self._model)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(24)
        header.setSectionsClickable(sortable)
        header.setSortIndicatorShown(sortable)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        self.clicked.connect(self._open)

    @property
    def rows(self) -> Ints:
        """In the order shown."""
        return self._model.rows

    @property
    def current_row(self) -> int | None:
        index = self.currentIndex()
        return int(self.rows[index.row()]) if index.isValid() else None

    def show_columns(self, columns: Sequence[Column], rows: Ints | None = None) -> None:
        """Show all rows, or only `rows`. Sorting, scrolling and the current row are kept."""
        self._included = (
            np.arange(len(columns[0].values) if columns else 0) if rows is None else rows
        )
        self._present(columns)

    def set_current_row(self, row: int | None, *, scroll: bool = True) -> None:
        """Emits nothing."""
        place = np.flatnonzero(self.rows == row)
        self._quiet = True
        self.setAutoScroll(scroll)
        self.setCurrentIndex(self._model.index(int(place[0]), 0) if len(place) else QModelIndex())
        self.setAutoScroll(True)
        self._quiet = False

    def fit_height(self, most_rows: int = 12) -> None:
        """Be as tall as the rows, for a table on a scrolling page."""
        rows = min(max(len(self.rows), 1), most_rows) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + 10)

    def export_button(self) -> QToolButton:
        return icon_button("export", "Save the table as CSV", self.export)

    def export(self) -> None:
        columns, rows = self._model.columns, self.rows.tolist()
        header = [column.title or column.tip for column in columns]
        cells = ([column.value_at(row) for column in columns] for row in rows)
        path = ask_where_to_save(self, f"{self._name}.csv", "CSV (*.csv)")
        save_in_background(self, path, lambda path, _: write_csv(path, header, cells))

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if not self._quiet and current.isValid() and current.row() != previous.row():
            self.row_chosen.emit(int(self.rows[current.row()]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.addAction("Save as CSV…", self.export)
        menu.popup(event.globalPos())

    def _open(self, index: Index) -> None:
        self.opened.emit(int(self.rows[index.row()]), index.column())

    def _sort(self) -> None:
        self._present(self._model.columns)

    def _present(self, columns: Sequence[Column]) -> None:
        model, header, current = self._model, self.horizontalHeader(), self.current_row
        rows = self._included
        if 0 <= header.sortIndicatorSection() < len(columns):
            column = columns[header.sortIndicatorSection()]
            first_click = header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
            rows = column.order(rows, descending=first_click != column.is_text)
        titles = [column.title for column in columns]
        same_titles = titles == [column.title for column in model.columns]
        if same_titles and len(rows) == len(model.rows):
            model.columns, model.rows = columns, rows
            self.viewport().update()
        else:
            scrolled = self.verticalScrollBar().value()
            model.beginResetModel()
            model.columns, model.rows = columns, rows
            model.endResetModel()
            self.verticalScrollBar().setValue(scrolled)
        self._fit_columns(may_shrink=not same_titles)
        self.set_current_row(current, scroll=False)

    def _fit_columns(self, *, may_shrink: bool) -> None:
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        sample = self.rows[:: 1 + len(self.rows) // 24].tolist()
        for section, column in enumerate(self._model.columns):
            if section == self._stretch and len(self._model.columns) <= 7:
                header.setSectionResizeMode(section, QHeaderView.ResizeMode.Stretch)
                continue
            header.setSectionResizeMode(section, QHeaderView.ResizeMode.Interactive)
            longest = max([column.title, *map(column.text_at, sample)], key=len)
            width = min(metrics.horizontalAdvance(longest) + 22 + 10 * column.is_text, 320)
            if may_shrink or width > header.sectionSize(section):
                header.resizeSection(section, width)
