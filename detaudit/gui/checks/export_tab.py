"""Writing the labels, edits included, for another tool."""

from functools import partial
from pathlib import Path

import shiboken6
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QRadioButton

from detaudit.checks.findings import Severity
from detaudit.exceptions import InputError
from detaudit.formats.export import EXPORT_FORMATS
from detaudit.gui.checks.audit import Audit
from detaudit.gui.jobs import Job, activity
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import STRETCH, Choice, button, card, column, row, styled, text
from detaudit.gui.widgets.files import ask_where_to_save
from detaudit.wording import counted

_USES = {
    "coco": "One JSON file. It keeps everything: ids, polygons, attributes and ignore regions.",
    "yolo": "A folder of text files with a data.yaml, for Ultralytics. Boxes and classes only.",
    "voc": "A folder with an XML file for each image, for labelImg and older trainers.",
    "cvat": "One XML file, to upload to a CVAT task.",
    "labelme": "A folder with a JSON file for each image, for labelme and X-AnyLabeling.",
    "csv": "One row for each label, for spreadsheets and pandas.",
}


class ExportTab(View):
    def __init__(self, state: AppState, audit: Audit) -> None:
        super().__init__(state)
        self._audit, self._job = audit, Job(self, "Exporting", outlives_project=True)
        self.label_set = Choice(chosen=lambda _: self.refresh())
        self.label_set.setMinimumContentsLength(28)
        self.formats = {name: QRadioButton(each.title) for name, each in EXPORT_FORMATS.items()}
        group, grid = QButtonGroup(self), QGridLayout()
        for line, (name, option) in enumerate(self.formats.items()):
            group.addButton(option)
            grid.addWidget(option, line, 0)
            grid.addWidget(text(_USES.get(name, ""), "muted"), line, 1)
        grid.setColumnStretch(1, 1)
        grid.setSpacing(12)
        self.formats["coco"].setChecked(True)
        self._contents, self.warning = text("", "muted"), text("", "warning", wrap=True)
        self.outcome, self.losses = text("", "good", wrap=True), text("", wrap=True)
        self.button = button("Export…", self._ask, "primary")
        assurance = text("Your edits are included. Source files are never overwritten.", "muted")
        form = card(
            column(
                text("Export the labels", "title"),
                row(self.label_set, self._contents, STRETCH),
                grid,
                self.warning,
                row(self.button, assurance, STRETCH),
                self.outcome,
                self.losses,
                spacing=14,
                margin=10,
            )
        )
        self.setLayout(column(row(STRETCH, (form, 4), STRETCH), STRETCH, margin=24))
        self.follow(state.dataset_changed, audit.changed)

    def refresh(self) -> None:
        dataset, is_first = self.state.dataset, self.label_set.value is None
        self.label_set.set_options((each.name, each.name) for each in dataset.label_sets)
        if is_first:
            self.label_set.set_value(self.state.label_set.name)
        chosen = dataset.label_set(self.label_set.value)
        images = counted(int(chosen.covered.sum()), "image")
        self._contents.setText(f"{counted(len(chosen.labels), 'label')} on {images}")
        errors = [
            each.title
            for each in self._audit.findings
            if each.severity is Severity.ERROR and each.subject == (chosen.name, False)
        ]
        self.warning.setText(
            f"Errors that would be exported too: {'; '.join(errors)}. See Findings."
        )
        self.warning.setVisible(bool(errors))
        for label in (self.outcome, self.losses):
            label.setVisible(bool(label.text()))

    def export(self, path: Path) -> None:
        project, label_set = self.state.project.in_memory(), self.label_set.value
        format = self._format()
        self._job.start(
            lambda progress: project.export(format, path, label_set=label_set, progress=progress),
            partial(self._report, f"Exported to {path}", "good"),
            self._refuse,
        )

    def _format(self) -> str:
        return next(name for name, option in self.formats.items() if option.isChecked())

    def _ask(self) -> None:
        name = self._format()
        suffix = EXPORT_FORMATS[name].suffix
        kinds = f"{EXPORT_FORMATS[name].title} (*{suffix})" if suffix else "A new folder (*)"
        if path := ask_where_to_save(self, f"labels-{name}{suffix or ''}", kinds):
            self.export(path)

    def _refuse(self, error: InputError) -> None:
        if "--images" in (error.remedy or ""):
            error = InputError(error.cause, remedy="File ▸ Find the pictures adds them.")
        self._report(str(error), "bad", [])

    def _report(self, outcome: str, role: str, losses: list[str]) -> None:
        if not shiboken6.isValid(self):  # the export has outlived its project
            activity().told.emit(outcome)
            return
        styled(self.outcome, role).setText(outcome)
        self.losses.setText("\n".join(losses))
        self.refresh()
