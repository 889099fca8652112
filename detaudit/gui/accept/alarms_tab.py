"""False alarms an hour, and what confirmation does to them and to real tracks."""

from detaudit.acceptance import phrases, tables
from detaudit.acceptance.alarm_study import AlarmStudy
from detaudit.acceptance.alarms import AlarmRate
from detaudit.gui.accept.draft import Draft
from detaudit.gui.accept.fields import Field, form
from detaudit.gui.accept.judge import Judge
from detaudit.gui.accept.panes import GridCard, Tab
from detaudit.gui.accept.spec_form import frame_rate_field
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import STRETCH, card, column, frame, row, text
from detaudit.gui.widgets.tiles import Tile
from detaudit.wording import UNDEFINED, figure, percent

_TRACK_COLUMNS = (0, 1, 2, 6, 7)


class AlarmsTab(Tab):
    def __init__(self, state: AppState, judge: Judge, draft: Draft) -> None:
        super().__init__(state, judge)
        self.raw = Tile("False alarms an hour", lambda: self._open_false_alarms(0))
        self.events = Tile("After confirmation", lambda: self._open_events(0))
        self.tracks = Tile("Tracks detected", lambda: self._open_tracks(0))
        self.delay = Tile("Median time to alarm", lambda: self._open_tracks(0))
        self.measured = GridCard("Measured on sequences", phrases.CONFIRMATIONS)
        self.measured.table.opened.connect(self._open_measured)
        self.prices = GridCard("What recall costs")
        self.prices.table.opened.connect(self._open_false_alarms)
        self.sentences = text("", "muted", wrap=True)
        self.proof = GridCard("Background needed", "To prove a budget, if it raises no alarm.")
        self.fps, self.n = frame_rate_field(draft), Field(draft, ("confirm", "n"), "2")
        rule = form(
            ("Frames a second", self.fps),
            ("An alarm needs (hits)", self.n),
            ("Within (frames)", Field(draft, ("confirm", "m"), "5")),
        )
        tiles = row(*((tile, 1) for tile in (self.raw, self.events, self.tracks, self.delay)))
        side = column(card(rule, self.sentences, title="Confirmation"), self.proof, STRETCH)
        self.lay_out([tiles, self.measured, self.prices, STRETCH], frame(side))

    @property
    def _study(self) -> AlarmStudy | None:
        return self.judge.acceptance.alarms if self.judge.acceptance else None

    def refresh(self) -> None:
        study = self._study
        self.sentences.setVisible(study is not None)
        self.proof.show_grid(tables.footage_needed(study) if study else tables.Grid((), ()))
        if self.lacks_judgement():
            return
        if study is None:
            advice = "Give the detector's frames a second on the right."
            self.results.show_empty("How often is the operator alarmed for nothing?", advice)
            return
        self.sentences.setText(f"{tables.rate_sentence(study)}\n\n{tables.rule_sentence(study)}")
        self.prices.show_grid(tables.alarm_prices(study))
        self.measured.show_grid(tables.confirmations(study))
        _show_rate(self.raw, study.rate, study.point.watch.background_only)
        if study.measured:
            found = study.measured[0]
            _show_rate(self.events, found.rate, background_only=False)
            self.tracks.show_figure(percent(found.share, 1), phrases.shares(found.share_ci))
            slow = f"95% within {figure(found.delay(0.95), 2)} s"
            self.delay.show_figure(f"{figure(found.delay(0.5), 2)} s", slow)
        else:
            assumed = "if frames were independent"
            self.events.show_figure(phrases.amount(study.estimated_per_hour), assumed)
            self.tracks.show_figure(percent(study.estimated_detection, 1), assumed)
            self.delay.show_figure(UNDEFINED, "needs consecutive frames")

    def _open_false_alarms(self, row: int) -> None:
        if study := self._study:
            result = study.point.result
            if row:
                score = study.prices[row - 1].score
                result = result.changed(score=score, fp_budget=None, class_scores=())
            watch = study.point.watch
            title = f"False alarms on {watch.describe()}"
            self.judge.open_boxes(title, result, predictions=watch.false_alarms(result))

    def _open_measured(self, row: int, column: int) -> None:
        (self._open_tracks if column in _TRACK_COLUMNS else self._open_events)(row)

    def _open_events(self, row: int) -> None:
        if (study := self._study) and study.measured:
            events = study.measured[row].events
            self.judge.open_boxes("False events", study.point.result, predictions=events)

    def _open_tracks(self, row: int) -> None:
        if (study := self._study) and study.measured:
            title = "The first label of each track that raised no alarm"
            self.judge.open_boxes(title, study.point.result, study.measured[row].undetected)


def _show_rate(tile: Tile, rate: AlarmRate, background_only: bool) -> None:
    frames = "background" if background_only else "all frames"
    tile.show_figure(phrases.amount(rate.per_hour), f"{phrases.amounts(rate.bounds)}, on {frames}")
