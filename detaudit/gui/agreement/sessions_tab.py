"""Sessions: planning one, sending packs out, and taking them back."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit
from shiboken6 import isValid

from detaudit.agreement.merging import Version, plan_merge
from detaudit.agreement.pack import ReturnedPack
from detaudit.agreement.session import Session
from detaudit.exceptions import InputError
from detaudit.gui.agreement.session_form import SessionForm
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import (
    STRETCH,
    Choice,
    button,
    card,
    column,
    literal,
    row,
    styled,
    text,
)
from detaudit.gui.widgets.files import ask_for_files, ask_for_folder
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.progress import Progress, tracked
from detaudit.store.packs import read_pack
from detaudit.wording import counted, figure

_STEPS = (
    "Send each annotator a pack: one file with the pictures and the guideline, which they open "
    "in detaudit and send back. Or let them take turns at this machine."
)
_DELETE_TIP = "Labels that were merged stay. Undo brings the session back."


class SessionsTab(View):
    turn_requested = Signal(object, str)
    """A session and one of its annotators."""
    results_requested = Signal(object)
    """The names of a session's label sets."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._reading = Job(self, "Reading packs")
        self._set_aside: list[ReturnedPack] = []
        self.form, self.table, self.log = SessionForm(state), Table("session"), QPlainTextEdit()
        self.choice, self._facts = Choice(chosen=lambda _: self.refresh()), text("", "muted")
        self.choice.setMinimumContentsLength(18)
        self.write = button("Write the packs…", self._ask_where_to_write, "primary")
        self.merge = button("Merge returned packs…", self._ask_what_to_merge)
        self.label_here = button("", self._request_turn)
        self.overwrite = button("Let it replace the merged work", self._merge_set_aside, "link")
        self.results = button("See how they agree", self._request_results, "primary")
        self.delete = button("Delete", self._delete, "link", _DELETE_TIP)
        self._lay_out()
        self.form.created.connect(self._show_created)
        self.table.row_chosen.connect(lambda _: self._name_turn())
        self.follow(state.records_changed)

    @property
    def session(self) -> Session:
        return self.state.project.session(self.choice.value)

    def refresh(self) -> None:
        sessions = self.state.project.sessions()
        if not sessions:
            advice = "In a session, several people label the same images without seeing each "
            self.body.show_empty("No session yet", f"{advice}other's work. Plan one on the left.")
            return
        self.body.show_content()
        self.choice.set_options((one.name, one.name) for one in reversed(sessions))
        session = self.session
        rows = self.state.project.session_status(session.name)
        self._facts.setText(
            f"{counted(len(session.images), 'image')}, {len(session.gold_images):,} of them gold · "
            f"{counted(len(session.classes), 'class', 'classes')} · seed {session.seed}"
        )
        names = "annotator", "assigned", "finished", "skipped", "boxes"
        seconds = [one.median_seconds for one in rows]
        self.table.show_columns(
            [
                *(
                    Column(name.capitalize(), [getattr(one, name) for one in rows])
                    for name in names
                ),
                Column("Seconds per image", seconds, partial(figure, digits=0), "The median"),
            ]
        )
        self.table.set_current_row(self.table.current_row or 0)
        self.table.fit_height(8)
        comparable = sum(one.finished > 0 for one in rows) > 1
        self.results.setVisible(comparable)
        styled(self.write, "" if comparable else "primary")
        self._name_turn()

    def merge_packs(self, paths: Sequence[Path]) -> None:
        def read(progress: Progress) -> list[ReturnedPack | InputError]:
            return [_read(path) for path in tracked(paths, "Reading packs", progress)]

        if paths:
            self._reading.start(read, self._merge)

    def _lay_out(self) -> None:
        self.log.setReadOnly(True)
        self.log.setPlaceholderText("What each merge did will be listed here.")
        current = card(
            row(text("Session", "heading"), self.choice, self._facts, STRETCH, self.delete),
            text(_STEPS, "muted", wrap=True),
            row(self.write, self.merge, self.label_here, STRETCH),
            self.table,
            (self.log, 1),
            row(self.overwrite, STRETCH, self.results),
        )
        self.overwrite.hide()
        self.body = OrEmpty(current)
        self.setLayout(column(row((self.form, 2), (self.body, 3)), margin=10))

    def _show_created(self, name: str) -> None:
        self.refresh()
        self.choice.set_value(name)
        self.refresh()

    def _request_results(self) -> None:
        label_sets = self.session.label_sets(self.state.dataset)
        self.results_requested.emit(tuple(one.name for one in label_sets))

    def _delete(self) -> None:
        self.state.attempt(partial(self.state.project.delete_session, self.session.name))

    def _annotator(self) -> str:
        return self.session.annotators[self.table.current_row or 0]

    def _name_turn(self) -> None:
        self.label_here.setText(literal(f"Label here as {self._annotator()[:24]}"))

    def _request_turn(self) -> None:
        self.turn_requested.emit(self.session, self._annotator())

    def _ask_where_to_write(self) -> None:
        if folder := ask_for_folder(self, "A folder for the packs"):
            write = partial(self.state.project.in_memory().write_packs, folder, self.session.name)
            job = Job(self, "Writing packs", outlives_project=True)
            job.start(lambda progress: write(progress=progress), self._report_written)

    def _report_written(self, packs: dict[str, Path]) -> None:
        if isValid(self):  # the project may have been closed meanwhile
            self.log.appendPlainText("\n".join(f"For {who}: {path}" for who, path in packs.items()))

    def _ask_what_to_merge(self) -> None:
        self.merge_packs(ask_for_files(self, "Returned packs", "Packs (*.detaudit)"))

    def _merge(self, packs: Sequence[ReturnedPack | InputError], overwrite: bool = False) -> None:
        """One pack that is refused does not hold up the others."""
        self._set_aside = []
        for pack in packs:
            try:
                if isinstance(pack, InputError):
                    raise pack
                merge = plan_merge(self.state.project.snapshot, pack, overwrite=overwrite)
            except InputError as problem:
                self.log.appendPlainText(str(problem))
                self.state.notify(str(problem), problem=True)
                continue
            if merge.edit is None or self.state.apply(merge.edit):
                self.log.appendPlainText(merge.message)
            if merge.version in (Version.EARLIER, Version.SEPARATE):
                self._set_aside.append(pack)
        self.overwrite.setVisible(bool(self._set_aside))

    def _merge_set_aside(self) -> None:
        self._merge(self._set_aside, overwrite=True)


def _read(path: Path) -> ReturnedPack | InputError:
    try:
        return read_pack(path)
    except InputError as problem:
        return problem
