"""Keeps the thresholds, run and image in the project, so that work resumes where it stopped."""

from contextlib import suppress
from typing import Any

import msgspec
from PySide6.QtCore import QObject, QTimer

from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.gui.state import AppState

_DOCUMENT = "view"
_PAUSE_MS = 1500


class _View(msgspec.Struct):
    settings: Settings = msgspec.field(default_factory=Settings)
    run: str | None = None
    slice: str = ""
    image: int = 0
    places: dict[str, Any] = msgspec.field(default_factory=dict)


class ViewMemory(QObject):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._state = state
        with suppress(msgspec.ValidationError):
            view = msgspec.convert(state.project.recall(_DOCUMENT, {}), _View)
            state.resume(view.settings, view.run, view.slice, view.image, view.places)
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self.save)
        for signal in (state.settings_changed, state.image_changed, state.place_changed):
            signal.connect(self._timer.start)

    def save(self) -> None:
        self._timer.stop()
        state = self._state
        view = _View(state.settings, state.run_name, state.slice, int(state.image), state.places)
        document = msgspec.json.decode(msgspec.json.encode(view))
        if document != state.project.recall(_DOCUMENT):
            with suppress(InputError):  # a read-only project is still worth looking at
                state.project.remember(_DOCUMENT, document)
