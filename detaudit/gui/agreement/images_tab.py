"""The images ranked by disagreement, with every annotator's boxes in a colour of their own."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSplitter

from detaudit.agreement.focus import Focus
from detaudit.agreement.pairwise import RankedImages
from detaudit.boxes.arrays import Ints
from detaudit.gui.actions import Handlers
from detaudit.gui.agreement.rater_styles import rater_style, seats_of, swatch
from detaudit.gui.agreement.study_state import Study, StudyState
from detaudit.gui.agreement.study_view import StudyView
from detaudit.gui.canvas.canvas import Canvas
from detaudit.gui.canvas.tone_button import ToneButton
from detaudit.gui.keymap import hint
from detaudit.gui.widgets.basics import (
    ElidedText,
    button,
    column,
    frame,
    icon_button,
    row,
    text,
)
from detaudit.gui.widgets.table import Column, Table
from detaudit.review.overlay import Layer
from detaudit.review.styles import Style
from detaudit.wording import counted, figure

_DISPUTED_TIP = "Boxes of one annotator that another does not match, on average."
_QUIET = 0.85  # under 1, a line has no dark halo: those of boxes that agree would add up to black


class ImagesTab(StudyView):
    def __init__(self, study: StudyState) -> None:
        self.table, self.canvas, self.raters = Table("disagreement"), Canvas(), QListWidget()
        self.title, self._name = ElidedText("", "heading"), ElidedText()
        self._count, self._tone = text("", "muted"), ToneButton(self.canvas)
        self._everything = button("Show all", lambda: study.open(Focus()), "link")
        self._ranked = RankedImages(*np.empty((3, 0), int))
        self._differing: Ints = np.empty(0, int)  # comparisons
        self._spots: Ints = np.empty(0, int)  # one box for each place of difference in the image
        self._spot, self._hidden = -1, set[str]()
        self.image: int | None = None
        super().__init__(study, self._lay_out())
        self.setFocusProxy(self.canvas)
        self.table.row_chosen.connect(lambda row: self._show_image(int(self._ranked.image[row])))
        self.raters.itemChanged.connect(self._toggle_rater)
        study.focus_changed.connect(self._open_focus)

    def handlers(self) -> Handlers:
        if self._drawn is None or self.image is None:
            return {}
        return {
            **self.canvas.handlers(),
            **self._tone.handlers(),
            "image.next": partial(self._step_image, 1),
            "image.previous": partial(self._step_image, -1),
            "error.next": partial(self._step_spot, 1),
            "error.previous": partial(self._step_spot, -1),
        }

    def show_study(self, study: Study) -> None:
        pairwise, focus = study.agreement.everyone, self.study.focus
        rows = focus.rows(pairwise)
        self._differing = np.flatnonzero(rows & ~pairwise.agreed)
        self._ranked = ranked = pairwise.ranked_images(rows if focus != Focus() else None)
        paths = study.agreement.dataset.images.path
        columns = [
            Column("Image", [paths[key] for key in ranked.image.tolist()]),
            Column("Disputed", ranked.disputed, partial(figure, digits=1), _DISPUTED_TIP),
            Column("F1", ranked.f1, partial(figure, digits=2)),
        ]
        self.table.show_columns(columns if focus.disagreement is None else columns[:2])
        self.title.setText(
            f"{focus.title or 'Most disputed'} · {counted(len(ranked.image), 'image')}"
        )
        self._everything.setVisible(focus != Focus())
        stays = self.image is not None and self.image in ranked.image
        self._show_image(self.image if stays else next(iter(ranked.image.tolist()), None))

    def _lay_out(self) -> QSplitter:
        toolbar = row(
            icon_button("previous", hint("image.previous"), partial(self._step_image, -1)),
            icon_button("next", hint("image.next"), partial(self._step_image, 1)),
            (self._name, 1),
            self._count,
            button(hint("error.next", "Next difference"), partial(self._step_spot, 1)),
            self._tone,
            icon_button("fit", hint("view.fit"), self.canvas.fit),
            spacing=6,
            margin=(6, 4),
        )
        heading = row((self.title, 1), self._everything, self.table.export_button(), margin=(8, 4))
        key = text(
            "Bold boxes are those that another annotator does not match.", "caption", wrap=True
        )
        self.raters.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.raters.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.raters.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.raters.setSpacing(2)
        legend = column(text("Annotators", "heading"), (self.raters, 1), key, margin=8)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(frame(column(heading, self.table, spacing=0), "panel"))
        splitter.addWidget(frame(column(frame(toolbar, "top"), (self.canvas, 1), spacing=0)))
        splitter.addWidget(frame(legend, "panel"))
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([310, 740, 230])
        return splitter

    def _open_focus(self) -> None:
        self.image = self._drawn = None
        self.invalidate()

    def _show_image(self, image: int | None) -> None:
        moved, self.image = image != self.image, image
        self.raters.clear()
        if image is None:
            self._name.setText("No boxes are behind this number.")
            self._count.clear()
            self.canvas.show_layers([])
            self._spots = self._spots[:0]
            return
        images = self.agreement.dataset.images
        self._name.setText(images.path[image])
        self.table.set_current_row(int(np.flatnonzero(self._ranked.image == image)[0]))
        self.canvas.show_image(images, image, keep_view=not moved)
        self._spot, self._spots = -1, self._spots_in(image)
        self._count.setText(counted(len(self._spots), "difference"))
        for name, (style, boxes) in self._present(image).items():
            item = QListWidgetItem(swatch(style), f"{name} ({len(boxes):,})")
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(Qt.CheckState(0 if name in self._hidden else 2))
            self.raters.addItem(item)
        self._draw_boxes(image)

    def _present(self, image: int) -> dict[str, tuple[Style, Ints]]:
        """The look and the boxes of each rater who finished the image and is in focus."""
        panel = self.agreement.everyone.panel
        finishers = np.flatnonzero(panel.finished[:, image]).tolist()
        seats, boxes = (
            seats_of(panel.names, [panel.names[key] for key in finishers]),
            panel.rows_in(image),
        )
        return {
            name: (rater_style(seat), boxes[panel.boxes.rater[boxes] == key])
            for key, (name, seat) in zip(finishers, seats.items(), strict=True)
            if self.study.focus.shows(name)
        }

    def _differing_in(self, image: int) -> Ints:
        images = self.agreement.everyone.comparisons.image
        return self._differing[np.flatnonzero(images[self._differing] == image)]

    def _draw_boxes(self, image: int) -> None:
        pairwise, rows = self.agreement.everyone, self._differing_in(image)
        boxes, names = pairwise.panel.boxes, self.agreement.dataset.classes.name
        differing = np.r_[pairwise.comparisons.box[rows], pairwise.partner[rows]]

        def layer(rows: Ints, style: Style) -> Layer:
            if len(pairwise.panel.dataset.classes.in_use) == 1:
                return Layer(boxes.box[rows], style)
            return Layer(boxes.box[rows], style, lambda index: names[boxes.class_[rows[index]]])

        quiet, bold = [], []
        for name, (style, own) in self._present(image).items():
            if name not in self._hidden:
                marked = np.isin(own, differing)
                quiet.append(layer(own[~marked], replace(style, opacity=_QUIET, prominent=False)))
                bold.append(layer(own[marked], replace(style, width=3)))
        self.canvas.show_layers([*quiet, *bold])

    def _spots_in(self, image: int) -> Ints:
        pairwise = self.agreement.everyone
        boxes = np.unique(pairwise.comparisons.box[self._differing_in(image)])
        return boxes[np.sort(np.unique(pairwise.objects[boxes], return_index=True)[1])]

    def _toggle_rater(self, item: QListWidgetItem) -> None:
        self._hidden ^= {item.data(Qt.ItemDataRole.UserRole)}
        if self.image is not None:
            self._draw_boxes(self.image)

    def _step_image(self, step: int) -> None:
        shown = self._ranked.image[self.table.rows].tolist()
        if self.image is not None:
            self._show_image(shown[(shown.index(self.image) + step) % len(shown)])

    def _step_spot(self, step: int) -> None:
        """Past an image's last difference, go on to the next image that has one."""
        if not len(self._differing):
            return
        spot = self._spot + step
        while not 0 <= spot < len(self._spots):
            self._step_image(step)
            spot = 0 if step > 0 else len(self._spots) - 1
        self._spot = spot
        self._count.setText(f"{spot + 1} of {counted(len(self._spots), 'difference')}")
        self.canvas.zoom_to(self.agreement.everyone.panel.boxes.box[self._spots[spot]])
