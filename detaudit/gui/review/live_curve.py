"""The PR curve of all classes together, with the operating point on it."""

import numpy as np

from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import column
from detaudit.gui.widgets.plot import UNIT, Plot
from detaudit.gui.widgets.series import Line, Points
from detaudit.wording import figure, score_text

_POINTS = 150


class LiveCurve(View):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._scores = np.empty(0)
        self.plot = Plot("All classes", "Recall", "Precision", x_range=UNIT, y_range=UNIT)
        self.plot.picked.connect(self._set_score)
        self.setLayout(column(self.plot, margin=6))
        self.setMaximumHeight(236)
        self.follow(state.result_changed)

    def refresh(self) -> None:
        state = self.state
        self.plot.setVisible(state.result is not None and state.result.run.scored)
        if state.result is None:
            return
        sweep = state.sliced.sweep if state.sliced else state.result.match.sweep
        found = int(sweep.hits[-1]) if len(sweep.hits) else 0
        wanted = np.linspace(1, found, min(found, _POINTS)).astype(sweep.hits.dtype)
        levels = np.searchsorted(sweep.hits, wanted)
        hits, scores = sweep.hits[levels], sweep.score[levels]
        recall, precision = hits / max(sweep.labels, 1), hits / (hits + sweep.false_alarms[levels])
        self._scores = scores

        def describe(point: int) -> str:
            return (
                f"Score {score_text(scores[point])}\nPrecision {figure(precision[point])}\n"
                f"Recall {figure(recall[point])}\nClick to use this score"
            )

        rates = (state.sliced or state.result).rates
        at = np.array([[rates["recall"]], [rates["precision"]]], float)
        now = Points(at[0], at[1], colour="text")
        self.plot.show_series([Line(recall, precision, describe=describe), now])

    def _set_score(self, series: int, point: int) -> None:
        if series == 0:
            self.state.change_settings(score=float(self._scores[point]))
