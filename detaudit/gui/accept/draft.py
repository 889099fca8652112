"""The requirements while they are being typed."""

from copy import deepcopy
from typing import Any

from PySide6.QtCore import QObject, Signal

from detaudit.acceptance.requirements import Spec
from detaudit.acceptance.spec_file import as_document, spec_from
from detaudit.api.acceptance import REQUIREMENTS
from detaudit.editing.changes import DocumentChange, Edit
from detaudit.exceptions import InputError
from detaudit.gui.state import AppState

KeyPath = tuple[str | int, ...]


class Draft(QObject):
    """Each valid state is an undoable edit. One that is not, as half a camera, waits here."""

    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._kept: object = object()
        self.document: dict[str, Any] = {}
        self.problem = ""
        state.records_changed.connect(self._follow_project)
        self._follow_project()

    def get(self, path: KeyPath) -> Any:
        value: Any = self.document
        try:
            for step in path:
                value = value[step]
        except LookupError:
            return None
        return value

    def put(self, changes: dict[KeyPath, Any]) -> None:
        """None removes a key, and a table goes with its last key."""
        document = deepcopy(self.document)
        for path, value in changes.items():
            _put(document, path, value)
        if document == self.document:
            return
        try:
            spec = spec_from(document)
        except InputError as error:
            self.document, self.problem = document, str(error)
            self.changed.emit()
        else:
            self.replace(spec)

    def replace(self, spec: Spec) -> None:
        before, after = self._state.project.recall(REQUIREMENTS), as_document(spec) or None
        if after != before:
            change = DocumentChange(name=REQUIREMENTS, before=before, after=after)
            self._state.apply(Edit("Change the requirements", [change]))
        self._reload()

    def _follow_project(self) -> None:
        if self._state.project.recall(REQUIREMENTS) is not self._kept:
            self._reload()

    def _reload(self) -> None:
        self._kept = self._state.project.recall(REQUIREMENTS)
        try:
            spec = self._state.project.requirements()
        except InputError as error:
            self.document, self.problem = {}, str(error)
        else:
            self.document, self.problem = as_document(spec), ""
            self.document["require"] = [as_document(one) for one in spec.requirements]
        self.changed.emit()


def _put(table: Any, path: KeyPath, value: Any) -> None:
    key, *rest = path
    if rest:
        inner = table[key] if isinstance(key, int) else table.setdefault(key, {})
        _put(inner, tuple(rest), value)
        value = inner if inner or isinstance(key, int) else None
    if value is not None:
        table[key] = value
    elif isinstance(key, int) or key in table:
        del table[key]
