"""Sealing the set, checking it, and recording what was scored on it."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QSpinBox

from detaudit.acceptance import tables
from detaudit.acceptance.ledger import SEAL, reuse_text
from detaudit.acceptance.provenance import RunRecord
from detaudit.acceptance.seal import Seal, describe_seal, make_seal, read_seal, write_seal
from detaudit.acceptance.verification import Verification
from detaudit.editing.changes import DocumentChange, Edit
from detaudit.gui.accept.fields import form
from detaudit.gui.accept.judge import Judge
from detaudit.gui.accept.panes import GridCard, Tab
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    frame,
    row,
    styled,
    text,
    tooltip,
)
from detaudit.gui.widgets.files import ask_for_files, ask_where_to_save, save_in_background
from detaudit.review.picks import Pick
from detaudit.wording import counted

_MANIFESTS = "Seal (*.json)"
_WHY = (
    "A seal fixes the pictures and labels with one digest for the contract. Any later change is "
    "named, and each acceptance run is recorded. Use Seal the set, on the right."
)


class SealTab(Tab):
    def __init__(self, state: AppState, judge: Judge) -> None:
        super().__init__(state, judge)
        self._job, self._describing = Job(self, "Sealing"), Job(self, "Hashing the weights")
        self.status, self.summary = text(), text("", "muted", wrap=True)
        self.digest = text()
        self.digest.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.verify = button("Verify again", judge.verify_again)
        self.sample = button("Save the open sample…", self._save_sample)
        self.lift = button("Lift the seal", self._lift, "link", "Undo brings it back")
        actions = self.verify, button("Save the manifest…", self._save), self.sample
        seal = card(self.status, self.digest, self.summary, row(*actions, STRETCH, self.lift))
        self.changes, self.uses = GridCard("Changes"), GridCard("Uses", " ")
        self.changes.table.opened.connect(self._open)

        self.share, self.seed = QSpinBox(suffix="%", maximum=90), QSpinBox(maximum=10**9)
        self.share.setToolTip("Whole clips that may be shown to the model's maker, and never count")
        self.make = button("Seal the set", self._seal, "primary")
        choices = row(self.make, STRETCH, button("Open a manifest…", self._load, "link"))
        self._new = card(
            form(("Open sample", self.share), ("Seed", self.seed)), choices, title="Seal"
        )
        self.model, self.weights, self.input_size = (
            QLineEdit(),
            QLineEdit(),
            QSpinBox(maximum=10**5),
        )
        self.weights.setPlaceholderText("a file's path, or its SHA-256")
        self.input_size.setSpecialValueText(tables.NOT_STATED)
        for control in (self.model, self.weights, self.input_size):
            control.editingFinished.connect(self._describe)
        self.hashes = text("", "caption", wrap=True)
        stated = ("Model", self.model), ("Weights", self.weights), ("Input (px)", self.input_size)
        self._run = card(form(*stated), self.hashes, title="This run")
        side = frame(column(self._new, self._run, STRETCH))
        self.lay_out([seal, self.changes, self.uses, STRETCH], side)
        self.follow(state.records_changed)

    def refresh(self) -> None:
        acceptance, verification = self.judge.acceptance, self.judge.verification
        self._new.setVisible(not self.state.project.sealed)
        self._run.setVisible(acceptance is not None)
        if acceptance:
            self._show_record(acceptance.record)
        if not self.state.project.sealed:
            self.results.show_empty("The set is not sealed", _WHY)
        elif verification:
            self.results.show_content()
            self._show_seal(verification)
        else:
            self.results.show_empty(self.judge.problem or "Verifying…")

    def _show_seal(self, verification: Verification) -> None:
        seal, differences = verification.seal, verification.differences
        broken = f"The seal is broken: {counted(len(differences), 'change')}"
        styled(self.status, "bad" if differences else "good")
        self.status.setText(broken if differences else "The seal is intact")
        self.digest.setText(seal.digest)
        self.summary.setText(describe_seal(seal))
        self.sample.setVisible(bool(verification.is_open.any()))
        rows = [(one.message, one.image) for one in differences]
        self.changes.show_grid(tables.Grid(["Change", "Image"], rows))
        uses = self.state.project.seal_uses(seal.digest)
        self.uses.show_grid(tables.seal_uses(uses))
        self.uses.note.setText(reuse_text(uses))

    def _show_record(self, record: RunRecord) -> None:
        for field, value in ((self.model, record.model), (self.weights, record.weights_sha256)):
            if not field.isModified():
                field.setText(value or "")
                field.setCursorPosition(0)
        if not self.input_size.hasFocus():
            self.input_size.setValue(record.input_size or 0)
        hashes = tables.run_hashes(record)
        self.hashes.setText("\n".join(f"{name}: {digest:.24}…" for name, digest in hashes))
        self.hashes.setToolTip(tooltip("\n".join(map(": ".join, hashes))))

    def _describe(self) -> None:
        bench, run = self.state.project.in_memory(), self.state.run_name
        model, weights, size = self.model.text(), self.weights.text(), self.input_size.value()
        self.model.setModified(False)
        self.weights.setModified(False)
        self._describing.start(
            lambda _: bench.describe_run(
                run, model=model, weights=weights.strip(), input_size=size
            ),
            lambda record: self.state.attempt(lambda: self.state.project.keep_run_record(record)),
        )

    def _seal(self) -> None:
        dataset, name = self.state.dataset, self.state.label_set.name
        share, seed = self.share.value() / 100, self.seed.value()
        self._job.start(
            lambda progress: make_seal(
                dataset, name, open_share=share, seed=seed, progress=progress
            ),
            self._keep,
        )

    def _load(self) -> None:
        if paths := ask_for_files(self, "Open a seal's manifest", _MANIFESTS):
            self._job.start(lambda _: read_seal(paths[0]), self._keep)

    def _keep(self, seal: Seal) -> None:
        self.state.attempt(lambda: self.state.project.keep_seal(seal))

    def _lift(self) -> None:
        change = DocumentChange(name=SEAL, before=self.state.project.recall(SEAL), after=None)
        self.state.apply(Edit("Lift the seal", [change]))

    def _save(self) -> None:
        if verification := self.judge.verification:
            path = ask_where_to_save(self, "seal.json", _MANIFESTS)
            save_in_background(self, path, lambda path, _: write_seal(verification.seal, path))

    def _save_sample(self) -> None:
        bench, name = self.state.project.in_memory(), self.state.label_set.name
        save_in_background(
            self,
            ask_where_to_save(self, "open-sample"),
            lambda path, progress: bench.write_open_sample(path, label_set=name, progress=progress),
        )

    def _open(self, row: int) -> None:
        if verification := self.judge.verification:
            difference = verification.differences[row]
            if (image := self.state.dataset.images.key_of.get(difference.image)) is not None:
                self.state.open_boxes(Pick(difference.message, images=np.array([image])))
