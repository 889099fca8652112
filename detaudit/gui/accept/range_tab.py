"""Detection against range, and the camera that turns pixels into metres."""

from PySide6.QtWidgets import QLineEdit, QSizePolicy

from detaudit.acceptance import phrases, tables
from detaudit.acceptance.ranging import RangeCurve
from detaudit.analysis.expressions import number_in
from detaudit.gui.accept.draft import Draft
from detaudit.gui.accept.fields import Field, form, sizes_by_class
from detaudit.gui.accept.judge import Judge
from detaudit.gui.accept.panes import GridCard, Tab
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import STRETCH, card, column, frame, text
from detaudit.gui.widgets.plot import UNIT, Plot
from detaudit.gui.widgets.series import Band, Line, Points, Rule


class RangeTab(Tab):
    def __init__(self, state: AppState, judge: Judge, draft: Draft) -> None:
        super().__init__(state, judge)
        self.sentence = text("", "heading", wrap=True)
        self.plot = Plot("Detection against range", "Range (m)", "Recall", y_range=UNIT)
        self.plot.setMinimumHeight(220)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.picked.connect(lambda _, band: self._open(band))
        self.bands = GridCard("Bands of range")
        self.bands.table.opened.connect(self._open)
        self.basis = text("", "muted", wrap=True)
        size = "The side of a square as large as the target's box: 0.35, or drone=0.35, bird=0.5"
        self.target = Field(draft, ("camera", "target_m"), "0.35", size, sizes_by_class)
        self.focal = Field(draft, ("camera", "focal_mm"))
        self.pitch = Field(draft, ("camera", "pixel_um"))
        camera = form(
            ("Target size (m)", self.target),
            ("Focal length (mm)", self.focal),
            ("Pixel pitch (µm)", self.pitch),
            ("Or field of view (°)", Field(draft, ("camera", "fov_deg"), tip="Horizontal")),
            ("Recall to hold", Field(draft, ("camera", "recall"), "0.9")),
        )
        self.metres, self.pixels = QLineEdit(), QLineEdit()
        self.metres.textEdited.connect(lambda: self._convert(self.metres, self.pixels))
        self.pixels.textEdited.connect(lambda: self._convert(self.pixels, self.metres))
        self._converter = card(
            form(("At this range (m)", self.metres), ("It covers (px)", self.pixels)),
            title="Convert",
        )
        self.landmarks = GridCard("What the optics allow", phrases.LANDMARKS)
        side = column(card(camera, title="Camera"), self._converter, self.landmarks, STRETCH)
        self.lay_out([self.sentence, (self.plot, 1), self.bands, self.basis], frame(side))

    @property
    def _curve(self) -> RangeCurve | None:
        return self.judge.acceptance.range if self.judge.acceptance else None

    def refresh(self) -> None:
        curve = self._curve
        self._converter.setVisible(bool(curve and curve.landmarks))
        self.landmarks.show_grid(tables.landmarks(curve) if curve else tables.Grid((), ()))
        if self.lacks_judgement():
            return
        if curve is None:
            advice = "Give the target's size and the lens on the right. Slices can then use range."
            self.results.show_empty("How far does it see?", advice)
            return
        self.sentence.setText(phrases.range_sentence(curve))
        self.basis.setText(phrases.range_basis(curve))
        grid = tables.range_bands(curve)
        self.bands.show_grid(grid)
        self._convert(self.metres, self.pixels)
        metres, recall, low, high = curve.points

        def describe(band: int) -> str:
            return "\n".join(map(": ".join, zip(grid.header, grid.rows[band], strict=True)))

        self.plot.show_series(
            [
                Band(metres, low, "95% interval", high=high),
                Rule(y=curve.recall, name="Recall to hold"),
                Line(metres, recall, "Recall", describe=describe),
                Points(metres, recall, describe=describe),
            ]
        )

    def _convert(self, typed: QLineEdit, other: QLineEdit) -> None:
        """For the first kind of target. Range times pixels is constant."""
        if (curve := self._curve) and curve.landmarks:
            mark, given = curve.landmarks[0], number_in(typed.text())
            product = mark.pixels * next(iter(mark.metres.values()))
            other.setText(f"{product / given:.2f}" if given and given > 0 else "")

    def _open(self, index: int) -> None:
        if (acceptance := self.judge.acceptance) and (curve := self._curve):
            band = curve.bands[index]
            title = f"Targets from {band.near:,g} to {band.far:,g} m"
            self.judge.open_boxes(title, acceptance.result, band.rows)
