"""Faults of single boxes, as a table of rules."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from detaudit.boxes.arrays import Ints, Mask
from detaudit.boxes.conventions import Convention, corners
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.tables import LabelKind, Labels
from detaudit.checks.box_survey import Survey
from detaudit.checks.findings import Finding, Repair, Severity, example_images
from detaudit.checks.subjects import BoxSet, Subject, ids_of
from detaudit.editing.changes import Edit
from detaudit.editing.label_edits import change_labels, delete_labels
from detaudit.wording import counted

ERROR, WARNING, INFO = Severity
Fix = Callable[[Dataset, LabelSet, Labels], Edit]


def _delete(dataset: Dataset, label_set: LabelSet, labels: Labels) -> Edit:
    return delete_labels(label_set, labels.id)


def _sort_corners(dataset: Dataset, label_set: LabelSet, labels: Labels) -> Edit:
    corner, size = labels.box[:, :2], labels.box[:, 2:]
    box = np.hstack([corner + np.minimum(size, 0), np.abs(size)])
    return change_labels(label_set, labels.id, box=box, keep_shape=True, verb="Sort the corners of")


def _clip(dataset: Dataset, label_set: LabelSet, labels: Labels) -> Edit:
    frame = np.tile(dataset.images.frame[labels.image], 2)
    box = Convention.XYXY.to_boxes(corners(labels.box).clip(0, np.where(frame > 0, frame, np.inf)))
    box = np.where(np.isclose(box, labels.box, rtol=0, atol=1e-9), labels.box, box)
    return change_labels(label_set, labels.id, box=box, keep_shape=True, verb="Clip")


def _require(dataset: Dataset, label_set: LabelSet, labels: Labels) -> Edit:
    return change_labels(label_set, labels.id, kind=LabelKind.OBJECT, verb="Stop ignoring")


@dataclass(frozen=True)
class Rule:
    code: str
    title: str
    finds: Callable[[Survey], Mask]
    problem: str
    """Follows “3 labels”."""
    for_labels: Severity
    for_predictions: Severity | None = None
    fixes: tuple[tuple[str, Fix], ...] = ()
    """Only labels are ever changed: a run is a model's output, and is scored as it is."""


_DELETE = "Delete them", _delete
RULES = (
    Rule(
        "non_finite_box",
        "Boxes that are not numbers",
        Survey.non_finite,
        "with a coordinate that is not a finite number",
        ERROR,
        ERROR,
        (_DELETE,),
    ),
    Rule(
        "inverted_box",
        "Inverted boxes",
        Survey.inverted,
        "inverted (a negative width or height), which can match nothing",
        ERROR,
        ERROR,
        (("Sort their corners", _sort_corners), _DELETE),
    ),
    Rule(
        "zero_area_box",
        "Boxes of zero area",
        Survey.empty,
        "of zero area, which can match nothing",
        ERROR,
        INFO,
        (_DELETE,),
    ),
    Rule(
        "outside_frame",
        "Boxes wholly outside the picture",
        Survey.outside,
        "wholly outside the picture",
        ERROR,
        WARNING,
        (_DELETE,),
    ),
    Rule(
        "out_of_frame",
        "Boxes that leave the picture",
        Survey.overhanging,
        "reaching out of the frame",
        WARNING,
        INFO,
        (("Clip them to the picture", _clip),),
    ),
    Rule(
        "sub_pixel_box",
        "Boxes under a pixel",
        Survey.sub_pixel,
        "less than a pixel wide or high",
        WARNING,
        INFO,
        (_DELETE,),
    ),
    Rule(
        "duplicate_box",
        "Duplicate boxes",
        Survey.repeated,
        "duplicating an earlier box of the same class",
        WARNING,
        WARNING,
        (("Delete the repeats", _delete),),
    ),
    Rule(
        "conflicting_boxes",
        "One object, two classes",
        Survey.conflicting,
        "in conflict with a box of another class in the same place",
        WARNING,
    ),
    Rule(
        "ignored_masks",
        "Objects ignored as crowds",
        Survey.masks_taken_for_crowds,
        "marked iscrowd, as CVAT marks every mask, so that real objects are being ignored",
        WARNING,
        fixes=(("Count them as objects", _require),),
    ),
    Rule(
        "size_outlier",
        "Unusual sizes",
        Survey.odd_size,
        "far larger or smaller than the others of the same class",
        INFO,
    ),
    Rule(
        "aspect_outlier",
        "Unusual shapes",
        Survey.odd_aspect,
        "far wider or taller than the others of the same class",
        INFO,
    ),
)


def box_findings(
    dataset: Dataset, box_set: BoxSet, codes: Collection[str] | None = None
) -> Iterator[Finding]:
    survey, subject = Survey(dataset, box_set), Subject.of(box_set)
    for rule in (rule for rule in RULES if codes is None or rule.code in codes):
        severity = rule.for_predictions if subject.is_run else rule.for_labels
        if severity is None or not len(rows := np.flatnonzero(rule.finds(survey))):
            continue
        images = np.flatnonzero(np.bincount(survey.table.image[rows]))
        ids = ids_of(survey.table, rows)
        message = (
            f"“{subject.name}” has {counted(len(rows), subject.noun)} {rule.problem}, "
            f"in {example_images(dataset.images, images)}."
        )
        repairs = [
            Repair(title, partial(_repair, rule, fix, subject.name, ids))
            for title, fix in (() if subject.is_run else rule.fixes)
        ]
        yield Finding(
            rule.code, severity, len(rows), rule.title, message, subject, ids, images, (*repairs,)
        )


def _repair(rule: Rule, fix: Fix, name: str, ids: Ints, dataset: Dataset) -> Edit:
    label_set = dataset.label_set(name)
    is_still_faulty = rule.finds(Survey(dataset, label_set)) & np.isin(label_set.labels.id, ids)
    return fix(dataset, label_set, label_set.labels[is_still_faulty])
