"""The selected box: what it is, why it has its outcome, and the verdict on it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit

from detaudit.boxes.arrays import Floats
from detaudit.editing.review_edits import DECISION_TITLES
from detaudit.editing.snapshot import Decision
from detaudit.evaluation.cause_names import Cause
from detaudit.evaluation.explanations import explain
from detaudit.gui.actions import Handlers
from detaudit.gui.keymap import hint, keys_of
from detaudit.gui.review.commands import ReviewCommands
from detaudit.gui.review.review_state import ReviewState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import STRETCH, ElidedText, button, column, frame, literal, text
from detaudit.review.styles import OUTCOME_TITLES
from detaudit.wording import counted, score_text

_SHORT_TITLES = {
    Decision.MODEL_WRONG: "Model wrong",
    Decision.LABEL_WRONG: "Label wrong",
    Decision.AMBIGUOUS: "Ambiguous",
    Decision.IGNORE_REGION: "Ignore",
}
_MOST_FACTS = 5


class Inspector(View):
    typing_finished = Signal()

    def __init__(self, review: ReviewState, commands: ReviewCommands) -> None:
        super().__init__(review.state)
        self._review, self._commands = review, commands
        self._noted_for: object = None
        self.heading, self.outcome = ElidedText("", "title"), text("", "heading", wrap=True)
        self.reason, self.facts = text(wrap=True), text("", "muted", wrap=True)
        self.verdicts = {
            decision: button(
                hint(f"verdict.{decision}", title),
                partial(self._decide, decision),
                tip=DECISION_TITLES[decision],
            )
            for decision, title in _SHORT_TITLES.items()
        }
        grid = QGridLayout()
        grid.setSpacing(4)
        for place, widget in enumerate(self.verdicts.values()):
            widget.setCheckable(True)
            widget.setStyleSheet("padding: 5px 2px")
            grid.addWidget(widget, *divmod(place, 2))
        self.fix = button("", self._fix, "primary", "The label is wrong: mend it, and go on")
        self.fix.setMinimumWidth(10)
        self.note = QLineEdit()
        self.note.setPlaceholderText(hint("verdict.note", "Note and #tags"))
        self.note.editingFinished.connect(self._save_note)
        self.note.returnPressed.connect(self.typing_finished)
        self._judging = frame(column(self.fix, grid, self.note, spacing=4))
        parts = self.heading, self.outcome, self.reason, self.facts, STRETCH, self._judging
        self.setLayout(column(*parts, spacing=6, margin=10))
        self.follow(
            review.selection_changed,
            self.state.result_changed,
            self.state.records_changed,
            self.state.image_changed,
        )

    def commands(self) -> Handlers:
        """Verdicts, carrying whatever note has been typed for them."""
        if self.state.result is None:
            return {}
        return {
            **{f"verdict.{decision}": partial(self._decide, decision) for decision in Decision},
            "verdict.fix": self._fix,
            "verdict.note": self.note.setFocus,
        }

    def refresh(self) -> None:
        targets, verdict, fix = self._commands.targets, self._commands.verdict, self._commands.fix
        self._judging.setVisible(bool(targets))
        for decision, widget in self.verdicts.items():
            widget.setChecked(verdict is not None and verdict.decision is decision)
        self.fix.setVisible(fix is not None)
        self.fix.setText(literal(hint("verdict.fix", fix.title[:24])) if fix else "")
        if self._noted_for != (targets, verdict):
            self._noted_for = targets, verdict
            self.note.setText(verdict.typed if verdict else "")
        lines = self._about_many(len(targets)) or self._about_box() or self._about_image()
        for label, words in zip(
            (self.heading, self.outcome, self.reason, self.facts), lines, strict=True
        ):
            label.setText(words)
            label.setVisible(bool(words))

    def _about_many(self, errors: int) -> list[str] | None:
        if len(self._review.marked) <= 1:
            return None
        return [
            counted(len(self._review.marked), "box", "boxes"),
            "",
            f"A verdict goes to {counted(errors, 'error')}.",
            "",
        ]

    def _about_box(self) -> list[str] | None:
        state, key, item = self.state, self._review.selected, self._review.item
        result, labels = state.result, state.label_set.labels
        label = labels[labels.id == key.id] if key and key.is_label else None
        facts = []
        if label:
            facts += [f"{name}: {value}" for name, value in (label.attributes[0] or {}).items()][
                :_MOST_FACTS
            ]
            facts += [f"Taken from the run “{name}”" for name in label.accepted_from if name]
        if result is None or item is None:
            if not label:
                return None
            kind = "Label" if label.is_object[0] else "Ignored label"
            return [
                state.dataset.classes.name_of(label.class_[0]),
                kind,
                f"{hint('class.choose', 'Set its class')}. {hint('image.checked', 'Finish')}.",
                "\n".join([_geometry(label.box[0]), *facts]),
            ]

        outcome, cause = OUTCOME_TITLES[item.outcome[0]], Cause(item.cause[0])
        side = "Label" if item.is_label[0] else "Prediction"
        if not item.is_label[0] and result.run.scored:
            side += f", score {score_text(item.score[0])}"
        if (other := item.other[0]) >= 0:
            table, name = (
                (result.predictions, "Prediction") if item.is_label[0] else (result.labels, "Label")
            )
            facts.insert(0, f"{name}: {_geometry(table.box[other])}")
        return [
            result.dataset.classes.name_of(item.class_[0]),
            f"{outcome} · {cause.title.lower()}" if cause else outcome,
            explain(result, item, 0),
            "\n".join([side, _geometry(item.box[0]), *facts]),
        ]

    def _about_image(self) -> list[str]:
        images, image = self.state.dataset.images, self.state.image
        if not len(images):
            return ["No images", "", "Add some with File ▸ Add labels.", ""]
        width, height = images.frame[image]
        facts = [f"{width:g} × {height:g} px" if width else "Size unknown"]
        facts += [
            f"{name}: {cells[image]}"
            for name, cells in images.attributes.items()
            if cells[image] is not None
        ]
        first_step = "error.next" if self.state.run_name else "box.draw"
        goal = "go to the next error" if self.state.run_name else "draw one"
        advice = f"Click a box, or press {' '.join(keys_of(first_step)[:1])} to {goal}."
        return ["This image", "", advice, "\n".join(facts[: _MOST_FACTS + 1])]

    def _typed_note(self) -> str | None:
        return self.note.text() if self.note.isModified() else None

    def _decide(self, decision: Decision) -> None:
        self._commands.decide(decision, self._typed_note())
        self.refresh()

    def _fix(self) -> None:
        self._commands.apply_fix(self._typed_note())

    def _save_note(self) -> None:
        note = self._typed_note()
        if note is not None and not self._commands.annotate(note):
            self.state.notify("The note will be saved with this error's verdict.")


def _geometry(box: Floats) -> str:
    x, y, w, h = box
    return f"{w:.0f} × {h:.0f} px at {x:.0f}, {y:.0f}"
