"""Results for trying many settings in a row."""

from dataclasses import replace
from typing import Any

from detaudit.evaluation.evaluator import Evaluator
from detaudit.evaluation.result import Result


def side_result(result: Result, **settings: Any) -> Result:
    """Like `result.changed`, but its own changes do not crowd out what the sliders have cached."""
    evaluator = Evaluator(result.dataset, result.run.name, result.label_set.name)
    evaluator.suppression = result.evaluator.suppression
    return Result(evaluator, replace(result.settings, **settings))
