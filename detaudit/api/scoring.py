"""Scoring a project's runs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from detaudit.api.stored import StoredProject
from detaudit.boxes.dataset import Dataset
from detaudit.evaluation.settings import Settings
from detaudit.recent import Recent

if TYPE_CHECKING:
    from detaudit.evaluation.evaluator import Evaluator
    from detaudit.evaluation.result import Result


class ScoredProject(StoredProject):
    def __init__(self, dataset: Dataset | None = None) -> None:
        super().__init__(dataset)
        self._evaluators: Recent[tuple[str, str], Evaluator] = Recent(24)

    def evaluate(
        self,
        settings: Settings | None = None,
        *,
        run: str | None = None,
        label_set: str | None = None,
        **options: Any,
    ) -> "Result":
        """Score a run (by default the first) against a label set (by default the reference).

        `options` are fields of `Settings`: `protocol`, `match_iou`, `nms_iou`, `score` and so on.
        """
        from detaudit.evaluation.result import Result

        return Result(self.evaluator(run, label_set), settings_from(settings, options))

    def evaluator(self, run: str | None = None, label_set: str | None = None) -> "Evaluator":
        """For the project as it is now, reusing whatever earlier work still holds."""
        from detaudit.evaluation.evaluator import Evaluator

        dataset = self.dataset
        label_set = dataset.label_set(label_set).name
        key = dataset.run(run).name, label_set
        earlier = self._evaluators.peek(key)
        current = earlier.following(dataset) if earlier else Evaluator(dataset, *key)
        return self._evaluators.put(key, current)


def settings_from(settings: Settings | None, options: Mapping[str, Any]) -> Settings:
    """`settings` with keyword `options` laid over it. `class_scores` may be a dict."""
    options = dict(options)
    if "class_scores" in options:
        options["class_scores"] = tuple(dict(options["class_scores"]).items())
    return replace(settings or Settings(), **options)
