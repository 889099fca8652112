"""The list of images with their counts. Previous and next follow its order and filters."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit

from detaudit.boxes.arrays import Ints, Mask
from detaudit.editing.review_edits import mark_image
from detaudit.editing.snapshot import ImageKey, ImageState, Mark
from detaudit.gui.actions import Handlers
from detaudit.gui.review.review_state import ReviewState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import Choice, column, frame, icon_button, row, text
from detaudit.gui.widgets.table import Column, Table
from detaudit.review.image_list import ImageFilter, checked_images, passing
from detaudit.review.query import Query
from detaudit.wording import counted

_COUNTS = (("TP", "Hits", None), ("FP", "False alarms", "bad"), ("FN", "Misses", "miss"))


class ImagesPanel(View):
    def __init__(self, review: ReviewState) -> None:
        super().__init__(review.state)
        self._review = review
        self._named: tuple[object, str, Mask] = None, "", np.empty(0, bool)
        self._place = 0
        self.search = QLineEdit()
        self.search.setPlaceholderText("Find by name")
        self.search.setClearButtonEnabled(True)
        self.filter = Choice([(each.value, each) for each in ImageFilter], lambda _: self.refresh())
        self._title, self.summary = text(wrap=True), text("", "muted")
        leave = icon_button("close", "Back to all images", lambda: review.ask(Query()))
        self._banner = frame(row((self._title, 1), leave, margin=(8, 4)), "banner")
        self.table = Table("images")
        controls = column(
            row((self.search, 1), (self.filter, 1), spacing=4),
            self._banner,
            row((self.summary, 1), self.table.export_button()),
            spacing=4,
            margin=6,
        )
        self.setLayout(column(controls, (self.table, 1), spacing=0))
        self.search.textChanged.connect(self.invalidate)
        self.search.returnPressed.connect(self._open_first)
        self.table.row_chosen.connect(self.state.show_image)
        self.state.image_changed.connect(self._show_current)
        self.follow(self.state.result_changed, self.state.records_changed, review.queue_changed)

    def commands(self) -> Handlers:
        """They work whichever panel is shown."""
        return {
            "image.next": partial(self.step, 1),
            "image.previous": partial(self.step, -1),
            "image.checked": partial(self._mark, ImageState.CHECKED),
            "image.unmark": partial(self.set_mark, None),
            "image.empty": partial(self._mark, ImageState.EMPTY),
        }

    def refresh(self) -> None:
        state, images = self.state, self.state.dataset.images
        shown, pick = state.sliced or state.result, self._review.query.pick
        if shown is not None and len(shown.counts_per_image) != len(images):
            return  # an import is ahead of the result
        labels = np.bincount(state.label_set.labels.image, minlength=len(images))
        counts = np.zeros((len(images), 3), int) if shown is None else shown.counts_per_image
        checked = checked_images(state.project.snapshot, state.label_set.name)
        listed = passing(self.filter.value, counts, labels, checked) & self._matching_names()
        if state.sliced is not None:
            listed &= state.sliced.images
        rows = images.by_name[listed[images.by_name]]
        self._banner.setVisible(pick is not None and len(pick.images) > 0)
        if pick is not None and len(pick.images):
            rows = pick.images[listed[pick.images]]
            self._title.setText(pick.title)

        columns = [Column("Image", images.path)]
        if shown is None:
            columns.append(Column("Labels", labels))
        else:
            columns += [
                Column(title, values, tip=tip, colour=partial(_colour_of, values, colour))
                for (title, tip, colour), values in zip(_COUNTS, counts.T, strict=True)
            ]
        columns.append(Column("✓", checked, lambda done: "✓" * done, "Checked", lambda _: "good"))
        self.table.show_columns(columns, rows)
        done = f" · {checked.sum():,} checked" if checked.any() else ""
        of = "" if len(rows) == len(images) else f"{len(rows):,} of "
        self.summary.setText(f"{of}{counted(len(images), 'image')}{done}")
        self._show_current(scroll=False)

    def step(self, step: int) -> None:
        if (image := self.neighbour(step)) is None:
            self.state.notify(f"That was the {'last' if step > 0 else 'first'} image of the list.")
        else:
            self.state.show_image(image)

    def neighbour(self, step: int) -> int | None:
        """Counted from where the current image was, if it has since dropped out of the list."""
        if not self.isVisible() and not len(self.table.rows):
            self.refresh()
        rows = self.table.rows
        here = self._place < len(rows) and rows[self._place] == self.state.image
        place = self._place + step - (step > 0 and not here)
        return int(rows[place]) if 0 <= place < len(rows) else None

    def _show_current(self, scroll: bool = True) -> None:
        self.table.set_current_row(self.state.image, scroll=scroll)
        if self.table.currentIndex().isValid():
            self._place = self.table.currentIndex().row()

    def _open_first(self) -> None:
        if len(self.table.rows):
            self.state.show_image(int(self.table.rows[0]))
            self.table.setFocus()

    def _matching_names(self) -> Mask:
        paths, wanted = self.state.dataset.images.path, self.search.text().strip().casefold()
        if not wanted:
            return np.ones(len(paths), bool)
        if self._named[0] is not paths or self._named[1] != wanted:
            self._named = (
                paths,
                wanted,
                np.array([wanted in path.casefold() for path in paths], bool),
            )
        return self._named[2]

    def _mark(self, wanted: ImageState) -> None:
        if self.set_mark(Mark(wanted)):
            self.step(1)

    def set_mark(self, mark: Mark | None) -> bool:
        state = self.state
        if mark == state.project.snapshot.marks.get(ImageKey(state.label_set.name, state.image)):
            return True
        edit = partial(mark_image, state.project.snapshot, state.label_set, state.image, mark)
        return state.attempt(lambda: state.project.apply(edit()))


def _colour_of(counts: Ints, colour: str | None, row: int) -> str | None:
    return colour if counts[row] else "muted"
