"""Pictures that repeat, and those that leak between splits, side by side."""

from functools import partial

from detaudit.checks.hygiene.duplicates import Duplicates, Group
from detaudit.gui.actions import Handlers
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.checks.audit import Audit
from detaudit.gui.checks.previews import finding_layers
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import (
    STRETCH,
    ElidedText,
    button,
    card,
    column,
    frame,
    icon_button,
    row,
    text,
)
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.review.picks import Pick
from detaudit.wording import counted


class DuplicatesTab(View):
    def __init__(self, state: AppState, audit: Audit) -> None:
        super().__init__(state)
        self._audit, self._other = audit, 0
        self._found: Duplicates | None = None
        self.summary, self.title = text("", "title"), ElidedText("", "title")
        self.table = Table("duplicates", stretch=1)
        self.table.row_chosen.connect(lambda _: self._turn(-self._other))
        self.canvases = Canvas(captions=False), Canvas(captions=False)
        self.captions = ElidedText(), ElidedText()
        self.review = button("Open in Review", self._open)
        turns = [
            icon_button(name, f"{name.capitalize()} image of the group", partial(self._turn, step))
            for name, step in (("previous", -1), ("next", 1))
        ]
        sides = [
            (column((canvas, 1), caption), 1)
            for canvas, caption in zip(self.canvases, self.captions, strict=True)
        ]
        pictures = card(row((self.title, 1), *turns, self.review), (row(*sides), 1))
        groups = card(row(self.summary, STRETCH, self.table.export_button()), self.table)
        self._body = OrEmpty(frame(row((groups, 3), (pictures, 5))))
        self.resume = button("Check the pictures", audit.look_at_pictures)
        self.setLayout(column((self._body, 1), row(STRETCH, self.resume, STRETCH), margin=10))
        self.setFocusProxy(self.table)
        self.follow(audit.changed)

    def handlers(self) -> Handlers:
        return {"image.next": partial(self._turn, 1), "image.previous": partial(self._turn, -1)}

    def refresh(self) -> None:
        self._found = found = self._audit.duplicates
        self.resume.setVisible(self._audit.was_cancelled)
        if found is None:
            was_cancelled = self._audit.was_cancelled
            self._body.show_empty(
                "The pictures were not compared" if was_cancelled else "Comparing the pictures…"
            )
        elif not found.groups:
            self._body.show_empty(*_nothing_found(found))
        else:
            self._list(found)

    def _list(self, found: Duplicates) -> None:
        groups, leaks = found.groups, len(found.leaks)
        self.summary.setText(
            f"{counted(leaks, 'leak')}, {counted(len(groups) - leaks, 'other group')}"
        )
        kinds = [("Leak: " * group.is_leak + group.kinship).capitalize() for group in groups]
        self.table.show_columns(
            [
                Column("Kind", kinds, colour=lambda at: "bad" if groups[at].is_leak else None),
                Column("First image", [found.images.path[group.images[0]] for group in groups]),
                Column("Images", [len(group.images) for group in groups]),
            ]
        )
        self.table.set_current_row(self.table.current_row or 0)
        self._body.show_content()
        self._turn(0)

    def _group(self) -> Group | None:
        row = self.table.current_row
        return (
            self._found.groups[row]
            if self._found and self._found.groups and row is not None
            else None
        )

    def _turn(self, step: int) -> None:
        found, group, dataset = self._found, self._group(), self.state.dataset
        if found is None or group is None:
            return
        self._other += step
        first, *others = group.images.tolist()
        others = sorted(others, key=lambda key: found.splits[key] == found.splits[first]) or [first]
        between = f", in {' and '.join(group.splits)}" if group.splits else ""
        self.title.setText(f"{counted(len(group.images), 'image')}: {group.kinship}{between}")
        for key, canvas, caption in zip(
            (first, others[self._other % len(others)]), self.canvases, self.captions, strict=True
        ):
            canvas.show_image(found.images, key)
            canvas.show_layers(finding_layers(dataset, None, group.images[:0], key))
            caption.setText(" · ".join([*found.splits[key], found.images.path[key]]))
        self.review.setEnabled(first < len(dataset.images))

    def _open(self) -> None:
        if group := self._group():
            own = group.images[group.images < len(self.state.dataset.images)]
            self.state.open_boxes(Pick(group.kinship.capitalize(), images=own))


def _nothing_found(found: Duplicates) -> tuple[str, str]:
    compared = sum(picture is not None for picture in found.images.picture)
    if not compared:
        return "There are no pictures to compare", "File ▸ Find the pictures adds them."
    splits = sorted({split for each in found.splits for split in each})
    leaks = (
        f"Nothing leaks between {' and '.join(splits)}."
        if len(splits) > 1
        else found.problem
        or "To look for leaks, open a data.yaml or a folder that has several splits."
    )
    return f"No duplicates among {counted(compared, 'picture')}", leaks
