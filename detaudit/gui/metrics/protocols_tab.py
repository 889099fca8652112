"""Why another tool says something else."""

from collections.abc import Sequence

from detaudit.analysis.protocol_gap import GapStep, ProtocolFigures, gap_steps, under_each_protocol
from detaudit.analysis.slices import Sliced
from detaudit.evaluation.protocols import PROTOCOLS
from detaudit.gui.metrics.tab import Later, ScoredTab, ap_conditions
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import STRETCH, button, card, column, frame, row, scrolling, text
from detaudit.gui.widgets.table import Column, Table
from detaudit.wording import figure, signed

_OTHER_CAUSES = (
    "If a gap remains, the inputs differ. The usual causes: predictions saved by “predict” rather "
    "than “val”, or with a higher score floor; other images, classes or crowd boxes; and "
    "coordinates rounded when they were saved."
)
_VISIBLE = 0.00005


class ProtocolsTab(ScoredTab):
    needs_scores = True

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.protocols = Table("protocols", stretch=None, sortable=False)
        self.steps = Table("protocol-gap", stretch=None, sortable=False)
        self.use = button("Use this protocol", self._use)
        self._way = text("", "heading")
        self._target = "ultralytics"
        self._figures: Later[list[ProtocolFigures]] = Later(self, "Scoring", self._draw)
        self._steps: Later[list[GapStep]] = Later(self, "Scoring", self._draw)
        for table in (self.protocols, self.steps):
            table.horizontalHeader().setStretchLastSection(True)
        each = text("The same run under each protocol", "heading")
        hint = text("Choose the one that your other tool follows.", "muted")
        page = column(
            text("Why does my other tool say something else?", "title"),
            card(row(each, hint, STRETCH, self.protocols.export_button()), self.protocols),
            card(row(self._way, STRETCH, self.use, self.steps.export_button()), self.steps),
            text(_OTHER_CAUSES, "muted", wrap=True),
            STRETCH,
        )
        self.set_content(column(scrolling(frame(page))))
        self.protocols.row_chosen.connect(self._choose)

    def show_part(self, part: Sliced) -> None:
        settings, target = part.result.settings, PROTOCOLS[self._target]
        conditions = ap_conditions(part), settings.match_iou
        self._figures.ask(conditions, lambda progress: under_each_protocol(part, progress))
        self._steps.ask((conditions, target), lambda progress: gap_steps(part, target, progress))
        self._draw()

    def _draw(self) -> None:
        in_force, figures = self.state.settings.rules.name, self._figures.latest or []
        self.protocols.show_columns(
            [
                Column(
                    "Protocol",
                    [one.name + " (current)" * (one.name == in_force) for one in figures],
                ),
                *(
                    Column(title, values, _precise)
                    for title, values in self._named([one.values for one in figures])
                ),
                Column("Rules", [one.summary for one in figures]),
            ]
        )
        self.protocols.set_current_row(list(PROTOCOLS).index(self._target))
        steps = self._steps.answer or []
        columns = [Column("Step", [step.figures.name for step in steps])]
        for (title, values), (_, changes) in zip(
            self._named([step.figures.values for step in steps]),
            self._named([step.changes for step in steps]),
            strict=True,
        ):
            columns += [Column(title, values, _precise), _change_column(changes)]
        self.steps.show_columns([*columns, Column("Rule", [one.figures.summary for one in steps])])
        self.protocols.fit_height()
        self.steps.fit_height()
        self._way.setText(f"From {in_force} to {self._target}, one rule at a time")
        self.use.setEnabled(self._target != in_force)

    def _named(
        self, rows: Sequence[Sequence[float | None]]
    ) -> list[tuple[str, list[float | None]]]:
        match_iou = self.state.settings.match_iou
        titles = ["AP", "AP50", *[f"AP@{match_iou:g}"] * (match_iou != 0.5)]
        return [(title, [one[place] for one in rows]) for place, title in enumerate(titles)]

    def _choose(self, place: int) -> None:
        self._target = list(PROTOCOLS)[place]
        self.invalidate()

    def _use(self) -> None:
        self.state.change_settings(protocol=self._target)


def _precise(value: float) -> str:
    return figure(value, 4)


def _change_column(changes: Sequence[float | None]) -> Column:
    def colour(place: int) -> str:
        return "accent" if abs(changes[place] or 0) >= _VISIBLE else "muted"

    return Column("Change", changes, lambda change: signed(change, 4), colour=colour)
