"""The plan of a new session."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QSpinBox

from detaudit.agreement.planning import BY_CLASS, advise
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import STRETCH, Choice, button, card, column, row, text, tooltip

_GOLD_TIP = "Further images whose reference labels you trust. Everyone gets them, unannounced."


class SessionForm(View):
    created = Signal(str)

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.name = _field("Optional")
        self.annotators = _field("Two or more names, with commas between")
        self.classes = _field("")
        self.images = _number(1, "How many images to draw at random")
        self.overlap = _number(1, "Annotators per image")
        self.overlap.setSpecialValueText("everyone")
        self.gold, self.seed = (
            _number(0, _GOLD_TIP),
            _number(0, "The same seed draws the same sample"),
        )
        self.stratify = Choice(
            tip="Each value gets its share of the sample, and at least one image"
        )
        self.advice, self.guideline = text("", "muted", wrap=True), QPlainTextEdit()
        self.guideline.setPlaceholderText(
            "Guideline: what counts as an object, how tight a box is, "
            "and what to do with objects that are hidden or cut off."
        )
        self.guideline.setTabChangesFocus(True)
        self.submit = button("Create the session", self._create, "primary")
        self._lay_out()
        self._advised = False
        self.images.valueChanged.connect(self._show_advice)
        self.classes.editingFinished.connect(self._show_advice)
        self.follow(state.dataset_changed)

    def refresh(self) -> None:
        dataset = self.state.dataset
        advice = advise(dataset)
        self.submit.setEnabled(advice.available > 0)
        self.images.setMaximum(max(advice.available, 1))
        if not self._advised:
            self.images.setValue(advice.images)
            self._advised = advice.available > 0
        names = ", ".join(list(dataset.classes.key_of)[:12])
        self.classes.setPlaceholderText(f"All: {names}" if names else "Names, with commas between")
        choices = [(name, name) for name in (BY_CLASS, *dataset.images.attributes)]
        self.stratify.set_options([("nothing", None), *choices])
        self._show_advice()

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Annotators", self.annotators)
        form.addRow("Classes", self.classes)
        form.addRow("Images", row((self.images, 1), text("stratified by"), (self.stratify, 1)))
        form.addRow("", self.advice)
        form.addRow("Each image by", self.overlap)
        form.addRow("Gold images", row((self.gold, 1), text("Seed"), (self.seed, 1)))
        parts = form, (self.guideline, 1), row(STRETCH, self.submit)
        self.setLayout(column(card(*parts, title="New session")))

    def _show_advice(self) -> None:
        advice = advise(self.state.dataset, _listed(self.classes))
        self.advice.setText(
            advice.on(self.images.value())
            if advice.available
            else "Annotators need pictures: add them with File ▸ Find the pictures."
        )

    def _create(self) -> None:
        state, gold = self.state, self.gold.value()

        def create() -> None:
            room = self.images.maximum() - gold  # gold images come out of the same pictures
            session = state.project.create_session(
                _listed(self.annotators),
                name=self.name.text(),
                images=max(min(self.images.value(), room), 1),
                overlap=self.overlap.value() if self.overlap.value() > 1 else None,
                classes=_listed(self.classes),
                guideline=self.guideline.toPlainText(),
                stratify=self.stratify.value,
                gold=gold,
                seed=self.seed.value(),
            )
            self.name.clear()
            self.created.emit(session.name)

        state.attempt(create)


def _field(placeholder: str) -> QLineEdit:
    field = QLineEdit()
    field.setPlaceholderText(placeholder)
    return field


def _number(lowest: int, tip: str) -> QSpinBox:
    field = QSpinBox()
    field.setRange(lowest, 999_999)
    field.setToolTip(tooltip(tip))
    return field


def _listed(field: QLineEdit) -> list[str]:
    return [name for part in field.text().split(",") if (name := part.strip())]
