"""Audit an object detector and its labels.

project = detaudit.load(gt="instances.json", pred="results.json")
project.evaluate(protocol="coco").metrics["AP"]
"""

from detaudit.api.project import Project, load, open
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError

__all__ = ["InputError", "Project", "Settings", "load", "open"]
