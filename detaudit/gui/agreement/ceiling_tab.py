"""What a perfect detector would score against the reference, beside what the run does score."""

from functools import partial

import numpy as np
from PySide6.QtCore import QTimer

from detaudit.agreement.ceiling import Limits
from detaudit.agreement.noise import EdgeNoise
from detaudit.agreement.notes import SHARED_ERRORS
from detaudit.agreement.panel import annotator_sets
from detaudit.agreement.size_bands import size_bands
from detaudit.api.agreement import ASSUMED_NOISE, SETS_ARE_INDEPENDENT
from detaudit.boxes.conventions import sizes
from detaudit.evaluation.ladder import LADDER
from detaudit.exceptions import InputError
from detaudit.gui.agreement.ceiling_figures import Figures, Question, answer
from detaudit.gui.agreement.study_state import StudyState
from detaudit.gui.agreement.titled import titled
from detaudit.gui.jobs import Job
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import STRETCH, Choice, button, column, frame, row, text
from detaudit.gui.widgets.plot import UNIT, Plot
from detaudit.gui.widgets.series import Line
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.threshold import Threshold
from detaudit.gui.widgets.tiles import OrEmpty, Tile
from detaudit.review.picks import Pick
from detaudit.review.styles import GREEN, ORANGE, PURPLE
from detaudit.wording import figure, interval

_USUAL_NOISE_PX, _NOISE_STOPS = 1.0, np.arange(101) / 10
_PAUSE_MS = 100
_ASSUMED = "Each edge of a label is taken to be off by up to the edge noise, either way."
_TYPICAL_TIP = "The size-ranked ceiling if one typical annotator had made the labels."
_NO_LABELS = (
    "Choose another reference or slice in the top bar, or build a consensus under Disputes."
)
_LIMITS = {
    "upper_bound": ("Upper bound (AR)", GREEN, "no ranking scores more"),
    "size_ranked": ("Size-ranked", ORANGE, "large objects first: the fair target"),
    "unranked": ("Unranked", PURPLE, "objects in random order"),
}


class CeilingTab(View):
    def __init__(self, study: StudyState) -> None:
        super().__init__(study.app)
        self._study, self._job = study, Job(self, "Working out the ceiling", keeps_up=True)
        self._noise_px: float = self.state.project.recall(ASSUMED_NOISE, _USUAL_NOISE_PX)
        self._prefers_measured = True
        self.figures: Figures | None = None
        self.source = Choice(chosen=self._choose_source, tip="Where the label noise comes from")
        self.source.setMinimumContentsLength(22)
        self.noise = Threshold("Edge noise (px)", _ASSUMED, _NOISE_STOPS, "{:g}".format)
        self.noise.setFixedWidth(280)
        self.keep = button("", lambda: self._keep(not self._is_kept()), "link")
        self.headline, self.caveat = text("", "title", wrap=True), text("", "muted", wrap=True)
        self.tiles = {name: Tile(title) for name, (title, *_) in _LIMITS.items()}
        self.typical = Tile("Against one annotator instead", tip=_TYPICAL_TIP)
        self.plot = Plot("By Match IoU", "Match IoU", "AP", y_range=UNIT)
        self.by_size, self.by_class = Table("ceiling-by-size"), Table("ceiling-by-class")
        self._lay_out()

        self._keep_soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._keep_soon.timeout.connect(partial(self._keep, True))
        self.noise.changed.connect(self._set_noise)
        self.by_size.opened.connect(self._open_size)
        self.by_class.opened.connect(self._open_class)
        self.state.records_changed.connect(self._show_kept)
        self.follow(study.changed, self.state.result_changed)

    @property
    def _is_measured(self) -> bool:
        return self._prefers_measured and bool(self._study.raters())

    def refresh(self) -> None:
        state, measured = self.state, self._is_measured
        sources = [("Measured from annotators", True), ("An assumed edge noise", False)]
        self.source.set_options(sources if self._study.raters() else sources[1:])
        self.source.set_value(measured)
        self.noise.setVisible(not measured)
        self.noise.show_value(self._noise_px)
        self._show_kept()
        question = Question(
            None if measured else self._noise_px,
            state.settings,
            state.label_set.name,
            self._study.names,
            state.slice,
        )
        work = partial(answer, question, state.project.in_memory(), state.result)
        self._job.start(work, self._show, self._refuse)

    def _lay_out(self) -> None:
        tables = column(
            (titled("By size", self.by_size), 1), (titled("By class", self.by_class), 1)
        )
        page = column(
            self.headline,
            self.caveat,
            row(*((tile, 1) for tile in (*self.tiles.values(), self.typical))),
            (row((self.plot, 1), (tables, 1)), 1),
            margin=10,
        )
        self.body = OrEmpty(frame(page))
        self.body.show_empty("Working out the ceiling…")
        source = column(text("Label noise", "caption"), self.source, spacing=2)
        controls = row(source, self.noise, self.keep, STRETCH, spacing=16, margin=(10, 6))
        self.setLayout(column(frame(controls, "top"), (self.body, 1), spacing=0))

    def _show(self, figures: Figures) -> None:
        self.figures, ceiling, run_ap = figures, figures.ceiling, figures.run_ap
        if ceiling.size_ranked is None:
            within = " in this slice" if self.state.slice else ""
            self.body.show_empty(f"“{ceiling.label_set.name}” has no labels{within}", _NO_LABELS)
            return
        self.body.show_content()
        target = f"perfect detector would get about {figure(ceiling.size_ranked, 2)}"
        within = f" where {self.state.slice}" if self.state.slice else ""
        against = f"Against “{ceiling.label_set.name}”{within}"
        self.headline.setText(
            f"{against}, “{figures.run}” scores AP {figure(run_ap['AP'], 2)}; a {target}."
            if run_ap
            else f"{against}, a {target} in AP."
        )
        caveat = SHARED_ERRORS if ceiling.measured else "It knows nothing of missed objects."
        self.caveat.setText(f"The ceiling of these labels, {ceiling.basis}. {caveat}")
        self.typical.setVisible(figures.typical is not None)
        if figures.typical:
            value, ci = figures.typical
            self.typical.show_figure(figure(value, 2), f"{interval(ci, 2)} · size-ranked")
        by_iou, lines = ceiling.by_iou().values(), []
        for name, (title, colour, detail) in _LIMITS.items():
            self.tiles[name].show_figure(figure(getattr(ceiling, name), 2), detail)
            lines.append(
                Line(LADDER, [getattr(at, name) for at in by_iou], title, colour, dashed=True)
            )
        if figures.run:
            lines.append(Line(LADDER, np.array(figures.run_by_iou, float), figures.run))
        self.plot.show_series(lines)
        for table, kind in ((self.by_size, "size"), (self.by_class, "class")):
            table.show_columns(_columns(kind, figures))

    def _refuse(self, problem: InputError) -> None:
        self.figures = None
        self.body.show_empty(problem.cause, "Choose an assumed edge noise above, or merge packs.")

    def _choose_source(self, measured: bool) -> None:
        self._prefers_measured = measured
        self.refresh()

    def _set_noise(self, pixels: float | None) -> None:
        if pixels is not None and self.state.attempt(partial(EdgeNoise, pixels)):
            self._noise_px = pixels
            self._keep_soon.start()
            self.refresh()

    def _is_kept(self) -> bool:
        document = SETS_ARE_INDEPENDENT if self._is_measured else ASSUMED_NOISE
        return self.state.project.recall(document) is not None

    def _show_kept(self) -> None:
        """With annotators, Metrics draws the measured ceiling whatever is chosen here."""
        self.keep.setText(f"{'Take it off' if self._is_kept() else 'Draw it on'} the Metrics plots")
        self.keep.setVisible(len(annotator_sets(self.state.dataset)) < 2)

    def _keep(self, drawn: bool) -> None:
        measured = self._is_measured
        self.state.remember(SETS_ARE_INDEPENDENT, (drawn and measured) or None)
        self.state.remember(ASSUMED_NOISE, self._noise_px if drawn and not measured else None)

    def _open_size(self, place: int, _: int) -> None:
        if self.figures:
            ceiling = self.figures.ceiling
            bands = size_bands(sizes(ceiling.label_set.labels.box), ceiling.counted, None)
            name, labels = list(bands.items())[place]
            self.state.open_boxes(Pick(name, ceiling.label_set.labels.id[labels]))

    def _open_class(self, place: int, _: int) -> None:
        if self.figures:
            ceiling, name = self.figures.ceiling, self.figures.summary["by_class"][place]["name"]
            labels = ceiling.label_set.labels
            members = ceiling.counted & (labels.class_ == ceiling.dataset.classes.key_of[name])
            self.state.open_boxes(Pick(name, labels.id[members]))


def _columns(kind: str, figures: Figures) -> list[Column]:
    rows = figures.summary[f"by_{kind}"]
    columns = [
        Column(kind.capitalize(), [one["name"] for one in rows]),
        Column("Labels", [one["labels"] for one in rows]),
        *(Column(_LIMITS[name][0], [one[name] for one in rows]) for name in Limits._fields),
    ]
    if figures.run_ap:
        columns.append(
            Column("Run's AP", [figures.run_ap[f"{kind} {one['name']}"] for one in rows])
        )
    return columns
