"""The report as A4 pages. Lengths are in millimetres."""

import io
from collections.abc import Sequence

import numpy as np
from fpdf import FPDF, FontFace

from detaudit.report import charts
from detaudit.report.document import (
    INK,
    WASH,
    Banner,
    Block,
    Bullets,
    Cell,
    Charts,
    Document,
    Gallery,
    Heading,
    Listing,
    Paragraph,
    Table,
    Tone,
)
from detaudit.report.pdf_fonts import Fonts

_MARGIN, _GAP, _LINE = 17, 2.5, 4.6
_TEXT, _RULE = "#1c2127", "#d5d9de"
_CROPS_ABREAST = 6
_LONGEST_CELL = 600  # a row cannot continue on the next page


def as_pdf(document: Document) -> bytes:
    pages = _Pages()
    pages.lay_out(document.reworded(pages.faces.printable))
    return bytes(pages.output())


class _Pages(FPDF):
    def __init__(self) -> None:
        super().__init__(format="A4")
        self.faces = Fonts(self)
        self.alias_nb_pages("")  # or a user's "{nb}" would turn into the number of pages
        self.set_margin(_MARGIN)
        self.c_margin = 0
        self._running_title = ""

    def lay_out(self, document: Document) -> None:
        self._running_title = document.title[:90]
        self.set_title(document.title)
        self.set_creator("detaudit")
        self.add_page()
        self.set_draw_color(_RULE)
        self._text(document.title, size=19, bold=True)
        self._text(document.subtitle, size=8.5, colour=INK[Tone.MUTED])
        for section in document.sections:
            self._keep(92 if any(isinstance(one, Charts) for one in section.blocks[:2]) else 48)
            self.ln(4)
            self.start_section(section.title)
            self._text(section.title, size=13.5, bold=True)
            self.line(self.l_margin, self.y - 1.5, self.l_margin + self.epw, self.y - 1.5)
            self.ln(1.5)
            for block in section.blocks:
                self._block(block)

    def footer(self) -> None:
        self.set_y(-12)
        self._pen(7.5, colour=INK[Tone.MUTED])
        self.cell(self.epw - 20, text=self._running_title)
        self.cell(20, text=str(self.page_no()), align="R")

    def _block(self, block: Block) -> None:
        match block:
            case Banner():
                wash, pad = WASH[block.tone], (3, 4, 0)
                self._text(block.headline, 15, True, INK[block.tone], wash, pad, gap=0)
                self._text(block.text, 10, wash=wash, padding=(1, 4, 3), gap=4)
            case Heading(text):
                self._keep(48)
                self.ln(1.5)
                self._text(text, size=10.5, bold=True, gap=1.5)
            case Paragraph(text, muted):
                self._text(text, 8.5 if muted else 9.5, colour=INK[Tone.MUTED] if muted else _TEXT)
            case Bullets(items):
                self._bullets(items)
            case Listing(text):
                self._text(text, size=8.5, wash=WASH[Tone.MUTED], padding=(0, 3, 0))
            case Table():
                self._table(block)
            case Charts():
                self._charts(block)
            case Gallery():
                self._gallery(block)

    def _pen(self, size: float, bold: bool = False, colour: str = _TEXT) -> None:
        self.set_font(self.faces.main, "B" if bold else "", size)
        self.set_text_color(colour)

    def _text(
        self,
        text: str,
        size: float = 9.5,
        bold: bool = False,
        colour: str = _TEXT,
        wash: str | None = None,
        padding: tuple[int, int, int] = (0, 0, 0),
        gap: float = _GAP,
    ) -> None:
        """`padding` is above, beside and below."""
        self._pen(size, bold, colour)
        self.set_fill_color(wash or "#ffffff")
        height = size * _LINE / 9.5
        self.multi_cell(0, height, text, align="L", fill=bool(wash), padding=padding)
        self.set_y(self.y + gap)

    def _keep(self, height: float) -> None:
        """Turn the page unless so much room is left."""
        if self.will_page_break(height):
            self.add_page()

    def _bullets(self, items: Sequence[str]) -> None:
        for item in items:
            self._keep(2 * _LINE)
            self._pen(9.5)
            self.cell(4, _LINE, "•")
            self._text(item, gap=1)
        self.ln(_GAP - 1)

    def _table(self, table: Table) -> None:
        self._keep(20 if len(table.rows) > 5 else 8 + 6 * len(table.rows))
        self._pen(8)
        self.set_fill_color("#ffffff")
        rows = [table.header, *table.rows] if table.header else list(table.rows)
        columns = range(len(rows[0]))
        with self.table(
            col_widths=self._widths(rows) if table.header else (27, 73),
            text_align=["RIGHT" if column in table.numeric else "LEFT" for column in columns],
            first_row_as_headings=bool(table.header),
            borders_layout="HORIZONTAL_LINES",
            line_height=3.8,
            padding=(1.1, 1.3),
            v_align="TOP",
        ) as drawn:
            for cells in rows:
                row = drawn.row()
                for cell in cells:
                    row.cell(_words(cell), style=_style(cell))
        self.ln(_GAP + 1)

    def _widths(self, rows: Sequence[Sequence[Cell]]) -> list[float]:
        """As a browser does: each column gets its longest word, and the rest goes by need."""

        def widest(texts: list[str]) -> float:
            return 3 + 1.1 * max(map(self.get_string_width, texts), default=0)

        least, most = [], []
        for title, *cells in zip(*rows, strict=True):
            texts = [_words(cell) for cell in cells]
            least.append(min(widest(" ".join([_words(title), *texts]).split()), 40))
            whole = widest(texts)
            least[-1] = max(least[-1], whole if whole < 32 else 0)
            most.append(max(least[-1], min(whole, 150), widest([_words(title)])) + 3)
        need = np.subtract(most, least)
        widths: list[float] = (least + max(0, self.epw - sum(least)) * need / need.sum()).tolist()
        return widths

    def _charts(self, block: Charts) -> None:
        wide = len(block.charts) == 1
        width = self.epw if wide else (self.epw - 6) / 2
        height = width * charts.HEIGHT / charts.width_of(wide)
        for first in range(0, len(block.charts), 2):
            self._keep(height)
            for column, chart in enumerate(block.charts[first : first + 2]):
                svg = io.BytesIO(charts.chart_svg(chart, wide, self.faces.best_for).encode())
                self.image(svg, self.l_margin + column * (width + 6), self.y, width, height)
            self.ln(height + 3)

    def _gallery(self, gallery: Gallery) -> None:
        pitch = (self.epw + 2) / _CROPS_ABREAST
        side = pitch - 2
        self._keep(side + 24)
        self._text(gallery.title, size=9, bold=True, gap=1)
        self._pen(6.5, colour=INK[Tone.MUTED])
        top = bottom = self.y
        for column, crop in enumerate(gallery.crops[:_CROPS_ABREAST]):
            left = self.l_margin + column * pitch
            self.image(io.BytesIO(crop.jpeg), left, top, side, side, keep_aspect_ratio=True)
            self.set_xy(left, top + side + 0.8)
            self.multi_cell(side, 2.8, crop.caption, align="L")
            bottom = max(bottom, self.y)
        self.set_y(bottom + _GAP)


def _words(cell: Cell) -> str:
    text = cell if isinstance(cell, str) else cell.text
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"


def _style(cell: Cell) -> FontFace | None:
    if isinstance(cell, str):
        return None
    return FontFace(emphasis="BOLD", color=INK[cell.tone], fill_color=WASH[cell.tone])
