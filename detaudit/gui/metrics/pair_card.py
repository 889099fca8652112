"""One run against another: each difference, and whether it is more than chance."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from detaudit.analysis.breakdown import short_name
from detaudit.analysis.comparison import Comparison
from detaudit.analysis.differences import Difference, reversed_difference
from detaudit.gui.widgets.basics import Choice, column, row, styled, text
from detaudit.gui.widgets.table import Column, Table
from detaudit.wording import signed

_COLOURS = {"better": "good", "worse": "bad", "cannot tell": "muted"}


class PairCard(QFrame):
    changed = Signal()
    opened = Signal(object)
    """The slice of a row, or None for all."""

    def __init__(self) -> None:
        super().__init__()
        self.b, self.a = Choice(chosen=self._choose_b), Choice(chosen=self._choose_a)
        self.table = Table("differences", sortable=False)
        self._comparison: Comparison | None = None
        self._resampled = False
        heading = (self.b, 1), text("against", "muted"), (self.a, 1), self.table.export_button()
        styled(self, "card").setLayout(column(row(*heading), self.table, margin=10))
        self.table.opened.connect(self._open)

    @property
    def runs(self) -> tuple[int, int]:
        """The places of a and b among the runs."""
        return self.a.currentIndex(), self.b.currentIndex()

    def show_comparison(self, comparison: Comparison, *, resampled: bool) -> None:
        self._comparison, self._resampled = comparison, resampled
        is_first = self.a.value is None
        for choice in (self.a, self.b):
            choice.set_options((run["name"], run["name"]) for run in comparison.runs)
        if is_first:
            *_, runner_up, leader = sorted(comparison.runs, key=lambda run: run["AP"] or 0)
            self.b.set_value(leader["name"])
            self.a.set_value(runner_up["name"])
        self._keep_apart(self.b)
        self._draw()

    def _keep_apart(self, giving_way: Choice) -> None:
        if self.a.value == self.b.value:
            giving_way.setCurrentIndex(int(giving_way.currentIndex() == 0))

    def _choose_a(self, _: str) -> None:
        self._keep_apart(self.b)
        self._draw()
        self.changed.emit()

    def _choose_b(self, _: str) -> None:
        self._keep_apart(self.a)
        self._draw()
        self.changed.emit()

    def _draw(self) -> None:
        if self._comparison is None:
            return
        names = {self.a.value, self.b.value}
        pair = next(one for one in self._comparison.pairs if {one["a"], one["b"]} == names)
        ap = [pair["AP"], *(one["AP"] for one in pair["slices"])]
        recall = [pair["recall"], *(one["recall"] for one in pair["slices"])]
        if pair["a"] != self.a.value:
            ap, recall = list(map(reversed_difference, ap)), list(map(reversed_difference, recall))
        slices = Column("Slice", ["all", *map(short_name, self._comparison.slices)])
        self.table.show_columns(
            [slices, *self._columns("AP", ap), *self._columns("Recall", recall)]
        )

    def _columns(self, name: str, changes: Sequence[Difference]) -> list[Column]:
        def colour(place: int) -> str:
            return _COLOURS[changes[place]["verdict"]]

        verdicts = [change["verdict"] if self._resampled else "…" for change in changes]
        return [
            Column(name, [change["delta"] for change in changes], signed, f"The change in {name}"),
            Column(
                "95%",
                [change["ci"] if self._resampled else () for change in changes],
                lambda ends: " to ".join(map(signed, ends)),
                "From a paired bootstrap: both runs are scored on the same resamples",
                lambda _: "muted",
            ),
            Column("", verdicts, tip=f"Verdict on {name}", colour=colour),
        ]

    def _open(self, place: int, section: int) -> None:
        if self._comparison and section:
            self.opened.emit(self._comparison.slices[place - 1] if place else None)
