"""The study at a glance. Every number opens the boxes behind it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from detaudit.agreement.comparisons import Disagreement
from detaudit.agreement.focus import Focus
from detaudit.agreement.habits import Habits
from detaudit.agreement.notes import SHARED_ERRORS
from detaudit.agreement.pairwise import GroupScore
from detaudit.agreement.study import Agreement
from detaudit.gui.agreement.study_state import CURVE_IOUS, Study, StudyState
from detaudit.gui.agreement.study_view import StudyView
from detaudit.gui.agreement.titled import titled
from detaudit.gui.widgets.basics import STRETCH, column, frame, row, scrolling, text
from detaudit.gui.widgets.heat_map import HeatMap, Matrix
from detaudit.gui.widgets.plot import UNIT, Plot
from detaudit.gui.widgets.series import Line, Rule
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.tiles import Tile
from detaudit.wording import counted, figure, interval, percent

_DISAGREEMENTS = {
    Disagreement.CLASS: (
        "other_class",
        "Other class",
        "The other annotator gave it another class.",
    ),
    Disagreement.LOCATION: (
        "loose",
        "Loose",
        "The other's box overlaps by less than the Match IoU.",
    ),
    Disagreement.EXISTENCE: ("unpaired", "Unpaired", "The other annotator has no box there."),
}
_FIRST_DISAGREEMENT_COLUMN, _LONGEST_HEADING = 3, 8
_CEILING = "AP ceiling"
_TIPS = {
    "Pairwise F1": "The share of one annotator's boxes that another also drew, with the same "
    "class and at least the Match IoU.",
    "Existence": "F1 with classes ignored.",
    "Class": "Of the boxes that match, the share with the same class.",
    "Location": "The median IoU of the boxes that match.",
    "Alpha": "Krippendorff's alpha, pooled over the images that have a box.",
    _CEILING: "What a perfect detector would score if one typical annotator made the labels. "
    f"Click for the ceiling of the reference, which may be more exact. {SHARED_ERRORS}",
}


class OverviewTab(StudyView):
    def __init__(self, study: StudyState) -> None:
        self.tiles = {
            name: Tile(name, partial(self._open_tile, name), _TIPS[name]) for name in _TIPS
        }
        self.pairs = HeatMap("annotator-pairs")
        self.curve = Plot("By Match IoU", "Match IoU", "Pairwise F1", y_range=UNIT)
        self.habits = Table("annotators", stretch=None)
        self.habits.horizontalHeader().setStretchLastSection(True)
        self.by_class, self.by_size = Table("agreement-by-class"), Table("agreement-by-size")
        self.confusions, self.notes = Table("class-confusions"), text("", "muted", wrap=True)
        self._pairs_card = titled("F1 of each pair", self.pairs)
        self._confusions_card = titled("Classes that are confused", self.confusions)
        page = column(
            row(*((tile, 1) for tile in self.tiles.values())),
            self.notes,
            row((self._pairs_card, 3), (self.curve, 2)),
            titled("Each annotator against the others", self.habits),
            row((titled("By class", self.by_class), 1), (titled("By size", self.by_size), 1)),
            self._confusions_card,
            STRETCH,
            margin=10,
        )
        super().__init__(study, scrolling(frame(page)))
        self.pairs.opened.connect(self._open_pair)
        self.curve.picked.connect(self._move_match_iou)
        self.habits.opened.connect(self._open_habit)
        self.by_class.opened.connect(self._open_class)
        self.by_size.opened.connect(self._open_size)
        self.confusions.opened.connect(self._open_confusion)

    def show_study(self, study: Study) -> None:
        agreement = study.agreement
        self._show_tiles(agreement)
        self.notes.setText(" ".join(study.notes))
        self.notes.setVisible(bool(study.notes))
        self._show_pairs(agreement)
        curve = np.array(study.f1_by_iou, float)
        self.curve.show_series([Line(CURVE_IOUS, curve), Rule(x=agreement.match_iou)])
        self.habits.show_columns(_habit_columns(agreement.habits))
        self.by_class.show_columns(_group_columns("Class", agreement.by_class()))
        self.by_size.show_columns(_group_columns("Size (px)", agreement.by_size()))
        confusions = agreement.pairwise.confusions
        self.confusions.show_columns(
            [
                Column("Classes", [f"{one.a} / {one.b}" for one in confusions]),
                Column("Pairs of boxes", [one.pairs for one in confusions]),
            ]
        )
        self._confusions_card.setVisible(bool(confusions))
        for table in (self.habits, self.by_class, self.by_size, self.confusions):
            table.fit_height(8)

    def _show_tiles(self, agreement: Agreement) -> None:
        pairwise, ceiling, lost = agreement.pairwise, agreement.ceiling, agreement.pairwise.overall
        alpha = figure(agreement.alpha, 2), f"KaLOS mean {figure(agreement.alpha_kalos_mean, 2)}"
        if not agreement.alpha_is_meaningful:
            alpha = alpha[0], "one class: go by F1"
        images = counted(len(agreement.panel.images), "image")
        shown = (
            (figure(agreement.f1, 2), f"{interval(agreement.f1_ci, 2)} · {images}"),
            (figure(pairwise.existence, 2), f"any class · {percent(lost.unpaired, 1)} unpaired"),
            (
                figure(pairwise.class_agreement, 2),
                f"{percent(lost.other_class, 1)} of another class",
            ),
            (figure(pairwise.median_iou, 2), f"median IoU · {percent(lost.loose, 1)} too loose"),
            alpha,
            (figure(ceiling.size_ranked, 2), "against one annotator's labels"),
        )
        for tile, (value, detail) in zip(self.tiles.values(), shown, strict=True):
            tile.show_figure(value, detail)
        for name, ci in (("Alpha", agreement.alpha_ci), (_CEILING, ceiling.size_ranked_ci)):
            self.tiles[name].name.setText(f"{name} ({interval(ci, 2)})")

    def _show_pairs(self, agreement: Agreement) -> None:
        names, (_, boxes) = agreement.everyone.panel.names, agreement.everyone.directed

        def describe(a: int, b: int) -> str:
            compared = counted(int(boxes[a, b] + boxes[b, a]), "box", "boxes")
            return f"{names[a]} and {names[b]}: {compared} on images of both"

        rows = columns = list(names)
        if max(map(len, names)) > _LONGEST_HEADING:  # upright headings would crowd out the cells
            columns = [str(number) for number in range(1, len(names) + 1)]
            rows = [f"{number}. {name}" for name, number in zip(names, columns, strict=True)]
        f1 = agreement.everyone.matrix
        shade = f1**3  # most pairs lie near the top, where differences would not show
        self.pairs.show_matrix(Matrix(rows, columns, f1, shade, describe=describe))
        for panel in (self._pairs_card, self.curve):
            panel.setFixedHeight(min(max(100 + 24 * len(names), 240), 470))

    def _open_tile(self, name: str) -> None:
        if name == _CEILING:
            self.study.tab_requested.emit("ceiling")
        else:
            self.study.open(_focus("", Disagreement.__members__.get(name.upper())))

    def _open_pair(self, a: int, b: int) -> None:
        names = self.agreement.everyone.panel.names
        one, other = names[a], names[b]
        self.study.open(Focus(f"{one} and {other}", rater=one, other=other, both_ways=True))

    def _move_match_iou(self, series: int, point: int) -> None:
        self.state.change_settings(match_iou=float(CURVE_IOUS[point]))

    def _open_habit(self, rater: int, place: int) -> None:
        name = self.agreement.habits[rater].name
        by_title = {
            "Missed": Focus(f"Missed by {name}", Disagreement.EXISTENCE, other=name),
            "Added": Focus(f"Added by {name}", Disagreement.EXISTENCE, rater=name),
            "Other class": Focus(f"Other class: {name}", Disagreement.CLASS, rater=name),
        }
        title = _habit_columns(self.agreement.habits)[place].title
        self.study.open(by_title.get(title, Focus(name, rater=name, both_ways=True)))

    def _open_class(self, group: int, place: int) -> None:
        name = self.agreement.by_class()[group].name
        self.study.open(_focus(name, _disagreement_in(place), classes=(name,)))

    def _open_size(self, group: int, place: int) -> None:
        name = self.agreement.by_size()[group].name
        self.study.open(_focus(name, _disagreement_in(place), size=name))

    def _open_confusion(self, confusion: int, place: int) -> None:
        one = self.agreement.pairwise.confusions[confusion]
        self.study.open(Focus(f"{one.a} or {one.b}", Disagreement.CLASS, classes=(one.a, one.b)))


def _disagreement_in(place: int) -> Disagreement | None:
    return dict(enumerate(_DISAGREEMENTS, _FIRST_DISAGREEMENT_COLUMN)).get(place)


def _focus(name: str, disagreement: Disagreement | None, **narrowing: Any) -> Focus:
    parts = name, "" if disagreement is None else _DISAGREEMENTS[disagreement][1]
    return Focus(": ".join(filter(None, parts)), disagreement, **narrowing)


def _values(rows: Sequence[object], name: str) -> list[Any]:
    return [getattr(one, name, None) for one in rows]


def _group_columns(title: str, scores: Sequence[GroupScore]) -> list[Column]:
    return [
        Column(title, _values(scores, "name")),
        Column("Boxes", _values(scores, "boxes")),
        Column("F1", _values(scores, "f1")),
        *(
            Column(heading, _values(scores, name), percent, tip)
            for name, heading, tip in _DISAGREEMENTS.values()
        ),
    ]


def _habit_columns(habits: Sequence[Habits]) -> list[Column]:
    def pixels(title: str, tip: str) -> Column:
        tip = f"{tip} than the others' boxes of the same object: the median, in pixels."
        return Column(title, _values(habits, title.lower()), "{:+z.1f}".format, tip)

    gold = _values(habits, "gold")
    on_gold = [
        Column("Gold precision", _values(gold, "precision"), tip="On the hidden gold images."),
        Column("Gold recall", _values(gold, "recall"), tip="On the hidden gold images."),
    ]
    return [
        Column("Annotator", _values(habits, "name")),
        Column("Images", _values(habits, "images")),
        Column("Boxes", _values(habits, "boxes")),
        Column("F1", _values(habits, "f1")),
        *(on_gold if any(gold) else ()),
        Column("Missed", _values(habits, "missed"), percent, "Of the others' boxes."),
        Column("Added", _values(habits, "added"), percent, "Own boxes that another lacks."),
        Column("Other class", _values(habits, "other_class"), percent),
        pixels("Wider", "How much wider"),
        pixels("Taller", "How much taller"),
        pixels("Right", "How much further right"),
        pixels("Down", "How much lower"),
        Column("What stands out", _values(habits, "remark")),
    ]
