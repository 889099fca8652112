"""Controls for a reading of the user's own."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QSpinBox

from detaudit.boxes.dataset import Dataset
from detaudit.checks.diagnosis.readings import LAYOUTS, ORIENTATIONS, BoxReading, Fit, Resize, Unit
from detaudit.checks.subjects import Subject, convention_of
from detaudit.gui.widgets.basics import Choice, row, text, tooltip

_FITS = {
    "the picture": None,
    "a letterboxed input": Fit.LETTERBOX,
    "a stretched input": Fit.STRETCH,
    "a longer side": Fit.LONGER_SIDE,
    "a shorter side": Fit.SHORTER_SIDE,
}


class ReadingForm(QFrame):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._dataset = Dataset()
        self.subject = Choice(chosen=lambda _: self._start_over(), tip="Whose boxes to read anew")
        self.layout_choice = Choice(
            [(title, each) for each, title in LAYOUTS.items()], self._change
        )
        self.unit = Choice([(str(each), each) for each in Unit], self._change)
        self.fit = Choice(_FITS.items(), self._change, "What the numbers are measured on")
        self.side = QSpinBox(minimum=32, maximum=16_384, singleStep=32, value=640, suffix=" px")
        self.side.setKeyboardTracking(False)
        self.side.setToolTip(tooltip("The size of the network's input"))
        self.side.valueChanged.connect(self._change)
        self.orientation = Choice(
            [(title, each) for each, title in ORIENTATIONS.items()],
            self._change,
            "How the picture lay when the boxes were made",
        )
        self.setLayout(
            row(
                *(text("Or read", "muted"), (self.subject, 4)),
                *(text("as", "muted"), (self.layout_choice, 4)),
                *(text("in", "muted"), (self.unit, 2)),
                *(text("of", "muted"), (self.fit, 3), self.side),
                (self.orientation, 5),
            )
        )

    @property
    def reading(self) -> BoxReading | None:
        """None while the controls say how the boxes are read already."""
        fit, side = self.fit.value, self.side.value()
        resize = fit and Resize(fit, side, side if fit is Fit.STRETCH else 0)
        reading = BoxReading(
            self.layout_choice.value, self.unit.value, self.orientation.value, resize
        )
        return None if reading == self._given() else reading

    def offer(self, dataset: Dataset, subjects: Sequence[Subject]) -> None:
        """The controls keep their place unless the boxes have changed."""
        earlier = self.subject.value and self.subject.value.find(self._dataset)
        self._dataset = dataset
        self.subject.set_options([(str(each), each) for each in reversed(subjects)])
        if self.subject.value.find(dataset) is not earlier:
            self._show(self._given())

    def _given(self) -> BoxReading:
        return BoxReading.of(convention_of(self.subject.value.find(self._dataset)))

    def _show(self, reading: BoxReading) -> None:
        self.layout_choice.set_value(reading.layout)
        self.unit.set_value(reading.unit)
        self.fit.set_value(None)
        self.side.setEnabled(False)
        self.orientation.set_value(reading.orientation)

    def _start_over(self) -> None:
        self._show(self._given())
        self.changed.emit()

    def _change(self, _: object) -> None:
        self.side.setEnabled(self.fit.value is not None)
        self.changed.emit()
