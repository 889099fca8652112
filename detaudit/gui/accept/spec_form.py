"""The requirements as a form."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from detaudit.acceptance.requirements import QUANTITIES
from detaudit.acceptance.spec_file import read_spec, write_spec
from detaudit.evaluation.protocols import PROTOCOLS
from detaudit.exceptions import InputError
from detaudit.gui.accept.draft import Draft, KeyPath
from detaudit.gui.accept.fields import Field, KeyChoice, form
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import STRETCH, Choice, button, card, column, row, styled, text
from detaudit.gui.widgets.files import ask_for_files, ask_where_to_save, save_in_background

_TOML = "Requirements (*.toml)"
_BUDGETS = {"false_alarms": "False alarms", "alarms_per_hour": "Alarms an hour", "score": "Score"}
_JUDGES = ("By the bound", None), ("By the estimate", "estimate")
_TOP_BAR = "as in the top bar"


class BudgetEditor(QWidget):
    def __init__(self, draft: Draft, path: KeyPath, without: str) -> None:
        super().__init__()
        self._draft, self._path = draft, path
        options = [(without, None), *((title, key) for key, title in _BUDGETS.items())]
        self.kind = Choice(options, self._choose, "What fixes the score threshold")
        self.amount = Field(draft, lambda: (*path, self._key or "false_alarms"))
        self.setLayout(row((self.kind, 3), (self.amount, 2), spacing=6))
        draft.changed.connect(self._show)
        self._show()

    @property
    def _key(self) -> str | None:
        return next((key for key in _BUDGETS if key in (self._draft.get(self._path) or ())), None)

    def _show(self) -> None:
        self.kind.set_value(self._key)
        self.amount.setVisible(self._key is not None)

    def _choose(self, key: str | None) -> None:
        if key is None:
            self._draft.put({self._path: None})
        elif key != self._key:
            start = {"false_alarms": 100, "alarms_per_hour": 1, "score": 0.5}[key]
            self._draft.put({(*self._path, one): start if one == key else None for one in _BUDGETS})


class RequirementEditor(QFrame):
    def __init__(self, draft: Draft, index: int) -> None:
        super().__init__()
        self._draft, self._path = draft, ("require", index)
        path = self._path
        quantities = [
            (f"{one.title} {'≤' if one.is_rate else '≥'}", key) for key, one in QUANTITIES.items()
        ]
        self.quantity = Choice(quantities, self._choose)
        self.limit = Field(draft, lambda: (*path, self._key), tip="A share, as in 0.8 or 80%")
        self.slice = Field(draft, (*path, "slice"), "all", "size<16, class=drone & range>250", str)
        self.remove = button("Remove", lambda: draft.put({path: None}), "link")
        # Taking the focus commits whatever is being typed, before the rows move up.
        self.remove.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._within = Field(draft, (*path, "within_seconds"), "any time")
        own = form(
            ("Judged", KeyChoice(draft, (*path, "judge"), _JUDGES)),
            ("Match IoU", Field(draft, (*path, "match_iou"), "as above")),
            ("Budget", BudgetEditor(draft, (*path, "budget"), "As above")),
        )
        self._own = QWidget()
        self._own.setLayout(column(own))
        self._own.setVisible(bool({"judge", "match_iou", "budget"} & set(draft.get(path))))
        self.more = button("More", lambda: self._own.setHidden(self._own.isVisible()), "link")
        self._rows = form(
            ("Require", row((self.quantity, 3), (self.limit, 1), spacing=6)),
            ("Within (s)", self._within),
            ("Where", self.slice),
        )
        name = Field(draft, (*path, "name"), f"Requirement {index + 1}", parse=str)
        heading = row((name, 1), self.more, self.remove, spacing=4)
        styled(self, "card").setLayout(column(heading, self._rows, self._own, spacing=5, margin=10))
        draft.changed.connect(self._show)
        self._show()

    @property
    def _key(self) -> str:
        given = (key for key in QUANTITIES if key in (self._draft.get(self._path) or ()))
        return next(given, self.quantity.value)

    def _show(self) -> None:
        self.quantity.set_value(self._key)
        self._rows.setRowVisible(self._within, self._key == "track_recall")

    def _choose(self, key: str) -> None:
        if key == self._key:
            return
        same_kind = QUANTITIES[key].is_rate == QUANTITIES[self._key].is_rate
        usual = 1 if QUANTITIES[key].is_rate else 0.9
        limit = self._draft.get((*self._path, self._key)) if same_kind else usual
        changes = {self._key: None, "within_seconds": None, key: limit}
        self._draft.put({(*self._path, name): value for name, value in changes.items()})


class SpecForm(QWidget):
    def __init__(self, state: AppState, draft: Draft) -> None:
        super().__init__()
        self._state, self._draft = state, draft
        self.editors: list[RequirementEditor] = []
        self._list = column()
        self.add = button("Add a requirement", self._add)
        self.budget = BudgetEditor(draft, ("budget",), "As in the top bar")
        self.fps = frame_rate_field(draft)
        frames = ("Background, if ample", None), ("Background", "background"), ("All frames", "all")
        self._frames = KeyChoice(draft, ("budget", "on"), frames)
        protocols = [("As in the top bar", None), *((name, name) for name in PROTOCOLS)]
        noise = "How far the labels' edges may be off. It gives the ceiling."
        self._conditions = form(
            ("Match IoU", Field(draft, ("match_iou",), _TOP_BAR)),
            ("NMS IoU", Field(draft, ("nms_iou",), _TOP_BAR)),
            ("Budget", self.budget),
            ("Counted on", self._frames),
            ("Frames a second", self.fps),
        )
        others = form(
            ("Title", Field(draft, ("title",), "Acceptance report", parse=str)),
            ("Protocol", KeyChoice(draft, ("protocol",), protocols)),
            ("Label noise (px)", Field(draft, ("noise_px",), "measured, if it can be", noise)),
            ("Seal digest", Field(draft, ("seal",), "any set", parse=str)),
        )
        files = button("Open…", self.open_file, "link"), button("Save as…", self.save_file, "link")
        heading = row(text("Conditions", "heading"), STRETCH, *files, spacing=4)
        parts = (
            card(heading, self._conditions),
            self._list,
            self.add,
            card(others, title="Contract"),
        )
        self.setLayout(column(*parts, STRETCH))
        draft.changed.connect(self._show)
        self._show()

    def open_file(self) -> None:
        for path in ask_for_files(self, "Open requirements", _TOML)[:1]:
            try:
                self._draft.replace(read_spec(path))
            except InputError as error:
                self._state.notify(str(error), problem=True)

    def save_file(self) -> None:
        path = ask_where_to_save(self, "requirements.toml", _TOML)
        spec = self._state.project.requirements()
        save_in_background(self, path, lambda path, _: write_spec(spec, path))

    def _add(self) -> None:
        self._draft.put({("require",): [*(self._draft.get(("require",)) or ()), {"recall": 0.9}]})

    def _show(self) -> None:
        self._conditions.setRowVisible(self._frames, self._draft.get(("budget",)) is not None)
        count = len(self._draft.get(("require",)) or ())
        while len(self.editors) > count:
            self.editors[-1].hide()
            self.editors.pop().deleteLater()
        while len(self.editors) < count:
            self.editors.append(RequirementEditor(self._draft, len(self.editors)))
            self._list.addWidget(self.editors[-1])


def frame_rate_field(draft: Draft) -> Field:
    """A file may keep it in its budget."""
    tip = "The rate at which the detector is given frames. Each frame of the set stands for one."
    return Field(
        draft, lambda: ("budget", "fps") if draft.get(("budget", "fps")) else ("fps",), tip=tip
    )
