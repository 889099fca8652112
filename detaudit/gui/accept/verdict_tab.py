"""Each requirement's verdict, and how the other runs fare."""

from functools import partial

from detaudit.acceptance import phrases
from detaudit.acceptance.judging import Acceptance
from detaudit.evaluation.summary import conditions
from detaudit.gui.accept.draft import Draft
from detaudit.gui.accept.judge import Judge
from detaudit.gui.accept.judgement_card import COLOURS, MARKS, JudgementCard
from detaudit.gui.accept.panes import GridCard, Tab
from detaudit.gui.accept.spec_form import SpecForm
from detaudit.gui.state import AppState
from detaudit.gui.widgets.basics import STRETCH, column, text
from detaudit.gui.widgets.table import Column


class VerdictTab(Tab):
    def __init__(self, state: AppState, judge: Judge, draft: Draft) -> None:
        super().__init__(state, judge)
        self.cards: list[JudgementCard] = []
        self._list = column()
        self.runs = GridCard("Every run")
        self.runs.table.opened.connect(self._choose_run)
        self.conditions = text("", "muted", wrap=True)
        self.form = SpecForm(state, draft)
        self.lay_out([self._list, self.runs, self.conditions, STRETCH], self.form)
        self.follow(judge.rivals_changed)

    def refresh(self) -> None:
        acceptance = self.judge.acceptance
        if self.lacks_judgement() or acceptance is None:
            return
        if not acceptance.requirements:
            advice = "Add one on the right, or open a requirements file. A report needs none."
            self.results.show_empty("What must this detector achieve?", advice)
            return
        self._show_cards(acceptance)
        self._show_runs()
        used = f"Judged at {conditions(acceptance.result)}. The form overrules the top bar."
        self.conditions.setText("\n".join([used, acceptance.point.describe(), *acceptance.notes]))

    def _show_cards(self, acceptance: Acceptance) -> None:
        judgements = acceptance.judgements
        while len(self.cards) > len(judgements):
            self.cards[-1].hide()
            self.cards.pop().deleteLater()
        while len(self.cards) < len(judgements):
            self.cards.append(JudgementCard(partial(self._open, len(self.cards))))
            self._list.addWidget(self.cards[-1])
        for card, judgement in zip(self.cards, judgements, strict=True):
            card.show_judgement(judgement, phrases.remark(judgement, acceptance.point))

    def _show_runs(self) -> None:
        judged = [rival.acceptance for rival in self.judge.rivals]
        self.runs.setVisible(bool(judged))
        if not judged:
            return
        verdicts = [one.verdict for one in judged]
        columns = [
            Column("Run", [one.result.run.name for one in judged]),
            Column("AP", [rival.ap for rival in self.judge.rivals]),
            Column("Verdict", verdicts, str.capitalize, colour=lambda row: COLOURS[verdicts[row]]),
        ]
        for number, same in enumerate(zip(*(one.judgements for one in judged), strict=False), 1):
            cells = [f"{MARKS[one.verdict]} {phrases.value_text(one)}" for one in same]
            tones = [COLOURS[one.verdict] for one in same]
            name = same[0].requirement.name or f"Requirement {number}"
            columns.append(
                Column(name, cells, tip=phrases.title(same[0]), colour=tones.__getitem__)
            )
        self.runs.table.show_columns(columns)
        self.runs.table.fit_height()

    def _choose_run(self, row: int) -> None:
        self.state.choose(run=self.judge.rivals[row].acceptance.result.run.name)

    def _open(self, index: int) -> None:
        if acceptance := self.judge.acceptance:
            judgement = acceptance.judgements[index]
            measured, title = judgement.measured, phrases.title(judgement)
            self.judge.open_boxes(
                title, judgement.point.result, measured.labels, measured.predictions
            )
