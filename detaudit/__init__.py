"""Audit an object detector and its labels.

project = detaudit.load(gt="instances.json", pred="results.json")
project.evaluate(protocol="coco").metrics["AP"]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from detaudit.exceptions import InputError

if TYPE_CHECKING:
    from detaudit.api.project import Project, load, open
    from detaudit.evaluation.settings import Settings

__all__ = ["InputError", "Project", "Settings", "load", "open"]


def __getattr__(name: str) -> object:
    """NumPy is imported on first use, so that the command can set its threads first."""
    if name not in __all__:
        raise AttributeError(f"module 'detaudit' has no attribute {name!r}")
    home = "evaluation.settings" if name == "Settings" else "api.project"
    return getattr(import_module(f"detaudit.{home}"), name)


def __dir__() -> list[str]:
    return __all__
