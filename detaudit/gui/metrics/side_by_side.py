"""The objects that one run finds and the other misses, on two linked canvases."""

from functools import partial

import numpy as np

from detaudit.analysis.comparison import found_only_by
from detaudit.analysis.memo import kept
from detaudit.analysis.slices import Slice, Sliced
from detaudit.boxes.arrays import Ints
from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.keymap import hint
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import (
    Choice,
    ElidedText,
    button,
    column,
    frame,
    icon_button,
    row,
    styled,
    text,
)
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.review.overlay import Layer, result_layers
from detaudit.review.picks import Pick
from detaudit.review.styles import Style

_HALO = Style("#FFFFFF", width=1, prominent=False)


class SideBySide(View):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.finder = Choice(chosen=lambda _: self._go(0))
        self.place = text("", "muted")
        self.review = button("Open in Review", self._open_all, "link")
        self.canvases = Canvas(), Canvas()
        self._names = ElidedText("", "caption"), ElidedText("", "caption")
        self._parts: tuple[Sliced, ...] = ()
        self._only: tuple[Ints, ...] = ()
        self._budget: int | None = None
        self._at = 0
        self.canvases[0].link_with(self.canvases[1])
        sides = (
            (column(name, (canvas, 1), spacing=2), 1)
            for name, canvas in zip(self._names, self.canvases, strict=True)
        )
        self._page = OrEmpty(frame(row(*sides, spacing=4)))
        previous, following = (
            icon_button(name, hint(f"error.{name}"), partial(self.step, step))
            for name, step in (("previous", -1), ("next", 1))
        )
        heading = row((self.finder, 1), previous, self.place, following, self.review, spacing=4)
        styled(self, "card").setLayout(column(heading, (self._page, 1), margin=10))

    def handlers(self) -> Handlers:
        steps = {"error.next": partial(self.step, 1), "error.previous": partial(self.step, -1)}
        return {**self.canvases[0].handlers(), "view.hide": self._toggle_boxes, **steps}

    def show_runs(self, a: Sliced, b: Sliced, budget: int | None) -> None:
        """`b` goes on the left, as it does in “b against a”."""
        only = _pictured_first(b, found_only_by(b, a)), _pictured_first(a, found_only_by(a, b))
        unchanged = len(self._only) == 2 and all(map(np.array_equal, only, self._only))
        self._parts, self._only, self._budget = (b, a), only, budget
        self.finder.set_options(
            (f"{len(rows):,} found only by {part.result.run.name}", side)
            for side, (part, rows) in enumerate(zip(self._parts, only, strict=True))
        )
        self._go(self._at if unchanged else 0)

    def step(self, step: int) -> None:
        if self._only:
            self._go(self._at + step)

    def open_differences(self, within: Slice | None) -> None:
        """In Review, the labels that the two runs disagree on."""
        b, a = (part.narrower(within) if within else part for part in self._parts)
        rows = np.union1d(found_only_by(a, b), found_only_by(b, a))
        self._open(f"Found by only one of {b.result.run.name} and {a.result.run.name}", rows, b)

    def _open_all(self) -> None:
        if self._only:
            side = self.finder.value
            title = f"Found only by {self._parts[side].result.run.name}"
            self._open(title, self._only[side], self._parts[1 - side])

    def _open(self, title: str, rows: Ints, part: Sliced) -> None:
        self.state.choose(run=part.result.run.name)
        self.state.change_settings(fp_budget=self._budget)
        self.state.open_boxes(Pick(title, part.result.labels.id[rows]))

    def _toggle_boxes(self) -> None:
        for canvas in self.canvases:
            canvas.toggle_boxes()

    def _go(self, at: int) -> None:
        rows = self._only[self.finder.value]
        self._at = at % max(len(rows), 1)
        self.place.setText(f"{self._at + 1:,}" if len(rows) else "")
        self.review.setEnabled(len(rows) > 0)
        if not len(rows):
            self._page.show_empty("", "The other run finds everything that this one does.")
            return
        self._page.show_content()
        label, labels = rows[self._at], self._parts[0].result.labels
        image = int(labels.image[label])
        box = labels.box[label]
        margin = 3 + 0.08 * box[2:].min()
        halo = Layer((box + margin * np.array([-1, -1, 2, 2]))[None], _HALO)
        for side, (part, canvas) in enumerate(zip(self._parts, self.canvases, strict=True)):
            outcome = "finds it" if side == self.finder.value else "misses it"
            self._names[side].setText(f"{part.result.run.name} {outcome}")
            canvas.show_image(part.result.dataset.images, image)
            canvas.show_layers([halo, *result_layers(part.result, image)])
        self.canvases[0].zoom_to(box)


def _pictured_first(part: Sliced, rows: Ints) -> Ints:
    images = part.result.dataset.images
    lacking = kept(images, "no picture", lambda: np.array([one is None for one in images.picture]))
    return rows[np.argsort(lacking[part.result.labels.image[rows]], kind="stable")]
