"""The controls that say how the data is divided into slices."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit

from detaudit.analysis.breakdown import fitting_size_edges, parse_edges, slices_by
from detaudit.analysis.slices import Slice, Sliced, parse_slice
from detaudit.exceptions import InputError
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import Choice, row, text, tooltip
from detaudit.progress import Progress

SAVED = ""
_BUILT_IN = {
    "aspect": "width / height",
    "x": "left to right",
    "y": "top to bottom",
    "edge": "distance to edge",
    "overlap": "overlap of labels",
    "crowding": "labels per image",
    "brightness": "brightness",
    "blur": "blur",
    "folder": "folder",
    "random": "random quarters",
}
_NETWORK_INPUTS = (320, 416, 512, 640, 800, 960, 1024, 1280, 1536)


@dataclass(frozen=True)
class Breakdown:
    name: str
    size_edges: tuple[float, ...]
    saved: Mapping[str, str] = field(default_factory=dict)

    def slices(self, part: Sliced, progress: Progress) -> list[Slice]:
        if self.name == SAVED:
            return [parse_slice(name, self.saved) for name in self.saved]
        quantities = replace(part.membership.quantities, progress=progress)
        return slices_by(quantities, self.name, self.size_edges)

    def labelled_slices(self, part: Sliced, progress: Progress) -> list[Slice]:
        return [one for one in self.slices(part, progress) if part.narrower(one).label_count]


class BreakdownBar(QFrame):
    """Its choices are kept with the project under `place`. Size edges are shared by all."""

    changed = Signal()

    def __init__(self, state: AppState, place: str, *, second: bool = False) -> None:
        super().__init__()
        self._state, self._place = state, place
        self.by, self.and_by = Choice(chosen=self._keep), Choice(chosen=self._keep)
        self.network_input = Choice(
            [("in image pixels", None), *((f"at input {side}", side) for side in _NETWORK_INPUTS)],
            self._keep,
            "Sizes as the network sees them, once the longer side is scaled to its input",
        )
        self.edges = QLineEdit()
        self.edges.setFixedWidth(110)
        self.edges.setToolTip(tooltip("Where sizes are divided, in pixels"))
        self.edges.editingFinished.connect(self._keep_edges)
        self._edges_title = text("Size edges", "muted")
        for choice in (self.by, self.and_by, self.network_input):
            choice.setMinimumContentsLength(13)
        crossing = [text("and by", "muted"), self.and_by] * second
        sizing = self._edges_title, self.edges, self.network_input
        self.setLayout(row(text("Divide by", "muted"), self.by, *crossing, *sizing))

    @property
    def size_edges(self) -> tuple[float, ...]:
        try:
            return parse_edges(str(self._state.places.get("size edges")))
        except InputError:
            return fitting_size_edges(self._state.label_set.labels)

    @property
    def first(self) -> Breakdown:
        return self._breakdown(self.by.value)

    @property
    def second(self) -> Breakdown | None:
        return None if self.and_by.value is None else self._breakdown(self.and_by.value)

    def offer(self, part: Sliced) -> None:
        """List what this data can be divided by, and show the choices in force."""
        titles = {name: name for name in ("size", "class", *part.membership.quantities.attributes)}
        titles |= {name: title for name, title in _BUILT_IN.items() if name not in titles}
        options = [(title, name) for name, title in titles.items()]
        saved = [("saved slices", SAVED)] * bool(self._state.project.saved_slices)
        self.by.set_options([*options, *saved])
        self.and_by.set_options([("nothing else", None), *options])
        kept = self._state.places.get(self._place)
        for choice, value in zip(
            self._choices, kept if isinstance(kept, list) else (), strict=False
        ):
            choice.set_value(value)
        if not self.edges.hasFocus():
            self.edges.setText(", ".join(f"{edge:g}" for edge in self.size_edges))
        for widget in (self._edges_title, self.edges, self.network_input):
            widget.setVisible("size" in (self.by.value, self.and_by.value))

    @property
    def _choices(self) -> tuple[Choice, ...]:
        return self.by, self.and_by, self.network_input

    def _breakdown(self, name: str) -> Breakdown:
        if name == "size" and self.network_input.value:
            name = f"size@{self.network_input.value}"
        saved = self._state.project.saved_slices if name == SAVED else {}
        return Breakdown(name, self.size_edges, saved)

    def _keep(self, _: object = None) -> None:
        self._state.keep_place(self._place, [choice.value for choice in self._choices])
        self.changed.emit()

    def _keep_edges(self) -> None:
        typed = self.edges.text()
        if self.edges.isModified() and self._state.attempt(lambda: parse_edges(typed)):
            self._state.keep_place("size edges", typed)
            self.changed.emit()
        self.edges.setModified(False)
