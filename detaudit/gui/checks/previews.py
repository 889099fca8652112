"""The boxes that the workspace's small pictures show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.tables import Labels, Predictions
from detaudit.checks.subjects import Subject, ids_of, table_of
from detaudit.review.overlay import Layer
from detaudit.review.styles import ORANGE, SKY, VERMILION, Line, Style

LABEL_STYLE, PARTNER_STYLE = Style(SKY), Style(ORANGE, Line.DASHED)
_CONCERNED, _OTHERS = Style(VERMILION), Style(SKY, width=1, prominent=False)
_MOST_PREDICTIONS = 20


def reading_layers(
    dataset: Dataset, subjects: Sequence[Subject], image: int, *, named: bool
) -> list[Layer]:
    """The labels, and about as many of the best predictions."""
    layers: list[Layer] = []
    for subject, style in zip(subjects, (LABEL_STYLE, PARTNER_STYLE), strict=False):
        table = table_of(subject.find(dataset))
        rows: Ints = np.flatnonzero(table.image == image)
        if isinstance(table, Predictions):
            wanted = max(len(layers[0].box), 1) if layers else _MOST_PREDICTIONS
            rows = _best(table, rows, wanted)
        layers.append(_layer(dataset, table, rows, style))
    return layers if named else [replace(layer, caption=None) for layer in layers]


def finding_layers(dataset: Dataset, subject: Subject | None, ids: Ints, image: int) -> list[Layer]:
    """An image's labels, with the boxes that a finding concerns on top."""
    shown = subject if subject and not subject.is_run else Subject.of(dataset.label_set())
    labels = table_of(shown.find(dataset))
    rows = np.flatnonzero(labels.image == image)
    if subject is None or not len(ids):
        return [_layer(dataset, labels, rows, LABEL_STYLE)]
    table = table_of(subject.find(dataset))
    own = np.flatnonzero(table.image == image)
    concerned: Ints = own[np.isin(ids_of(table, own), ids)]
    if isinstance(table, Predictions):
        concerned = _best(table, concerned, _MOST_PREDICTIONS)
    return [_layer(dataset, labels, rows, _OTHERS), _layer(dataset, table, concerned, _CONCERNED)]


def _best(predictions: Predictions, rows: Ints, count: int) -> Ints:
    return rows[np.argsort(-predictions.score[rows], kind="stable")[:count]]


def _layer(dataset: Dataset, table: Labels | Predictions, rows: Ints, style: Style) -> Layer:
    class_, classes = table.class_[rows], dataset.classes
    return Layer(table.box[rows], style, lambda index: classes.name_of(class_[index]))
