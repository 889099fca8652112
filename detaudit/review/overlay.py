"""What is drawn over one image, for the canvas and for `render` alike."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Classes
from detaudit.boxes.tables import Labels
from detaudit.evaluation.outcomes import HIT, IGNORED, MISS, Outcome
from detaudit.review.styles import (
    EVIDENCE,
    FOUND_LABEL,
    OUTCOME_STYLES,
    Style,
    series_colour,
    style_of,
)
from detaudit.wording import score_text

if TYPE_CHECKING:
    from detaudit.evaluation.items import Items
    from detaudit.evaluation.result import Result

USUAL_OUTCOMES = frozenset(OUTCOME_STYLES) - {Outcome.BELOW_SCORE, Outcome.SUPPRESSED}


class BoxKey(NamedTuple):
    is_label: bool
    id: int
    """A label's id or a prediction's row."""


@dataclass(frozen=True, eq=False)
class Layer:
    """Boxes that look alike. Later layers are drawn on top."""

    box: Floats
    style: Style
    caption: Callable[[int], str] | None = None
    """Given a box's position in the layer. Called only for captions that have room."""
    id: Ints | None = None
    """Present when the boxes can be selected."""
    is_label: bool = True
    tied_to: Floats | None = None
    """A box each, to which a line is drawn."""
    faded: bool = False
    """It stands back, while some other box is being looked at."""


def label_layers(labels: Labels, classes: Classes, style: Style | None = None) -> list[Layer]:
    """Labels on their own: coloured by class, unless a `style` is given."""
    objects = labels[labels.is_object]
    layers = [label_layer(labels[~labels.is_object], classes, OUTCOME_STYLES[Outcome.IGNORED])]
    if style is not None:
        return [*layers, label_layer(objects, classes, style)]
    for class_ in np.unique(objects.class_).tolist():
        members = objects[objects.class_ == class_]
        layers.append(label_layer(members, classes, Style(series_colour(class_))))
    return layers


def label_layer(labels: Labels, classes: Classes, style: Style) -> Layer:
    return Layer(labels.box, style, lambda index: classes.name_of(labels.class_[index]), labels.id)


def prediction_layer(
    result: "Result", rows: Ints, style: Style, tied_to: Floats | None = None
) -> Layer:
    table = result.predictions

    def caption(index: int) -> str:
        name = result.dataset.classes.name[table.class_[rows[index]]]
        return f"{name} {score_text(table.score[rows[index]])}" if result.run.scored else name

    return Layer(table.box[rows], style, caption, rows, is_label=False, tied_to=tied_to)


def result_layers(
    result: "Result",
    image: int,
    shown: Collection[Outcome] = USUAL_OUTCOMES,
    within: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[Layer]:
    """`within` masks the labels and the predictions of a slice; the others are drawn as ignored."""
    label_rows = np.flatnonzero(result.labels.image == image)
    rows = result.ranking.by_image.of(image)
    of_labels, outcome = result.label_outcome[label_rows], result.prediction_outcome[rows]
    outcome[(outcome == Outcome.CAPPED) | (outcome == Outcome.UNSCORED)] = IGNORED
    if within is not None:
        of_labels[~within[0][label_rows]] = IGNORED
        outcome[~within[1][rows] & (outcome < IGNORED)] = IGNORED

    def labelled(kind: np.uint8, style: Style) -> Layer:
        labels = result.labels[label_rows[of_labels == kind]]
        return label_layer(labels, result.dataset.classes, style)

    def predicted(kind: Outcome) -> Layer:
        members = rows[outcome == kind.value]
        ties = result.labels.box[result.match.partner[members]] if kind is Outcome.HIT else None
        return prediction_layer(result, members, OUTCOME_STYLES[kind], ties)

    layers = []
    for kind in (Outcome.BELOW_SCORE, Outcome.SUPPRESSED, Outcome.IGNORED):
        if kind in shown:
            layers.append(predicted(kind))
    if Outcome.IGNORED in shown:
        layers.append(labelled(IGNORED, OUTCOME_STYLES[Outcome.IGNORED]))
    if Outcome.HIT in shown:
        layers += [labelled(HIT, FOUND_LABEL), predicted(Outcome.HIT)]
    if Outcome.FALSE_ALARM in shown:
        layers.append(predicted(Outcome.FALSE_ALARM))
    if Outcome.MISS in shown:
        layers.append(labelled(MISS, OUTCOME_STYLES[Outcome.MISS]))
    return layers


def item_layers(result: "Result", items: "Items", index: int) -> list[Layer]:
    """One item over the boxes that explain it, whether or not their outcomes are being shown."""
    ids, style = items.id[index : index + 1], style_of(items.outcome[index])
    if items.is_label[index]:
        label = result.labels[result.labels.rows_of(ids)]
        own = label_layer(label, result.dataset.classes, style)
    else:
        own = prediction_layer(result, ids, style)
    return [*_evidence_layers(result, items, index), own]


def _evidence_layers(result: "Result", items: "Items", index: int) -> list[Layer]:
    other = items.other[index : index + 1]
    other = other[other >= 0]
    rows = other if items.is_label[index] else items.id[index : index + 1]
    layers = []
    suppressor = result.match.selection.suppressor
    if suppressor is not None and (suppressor[rows] >= 0).any():
        layers.append(
            prediction_layer(result, suppressor[rows], EVIDENCE, result.predictions.box[rows])
        )
    if items.is_label[index]:
        return [*layers, prediction_layer(result, other, EVIDENCE)]
    return [*layers, label_layer(result.labels[other], result.dataset.classes, EVIDENCE)]


def extent_of(layers: Collection[Layer]) -> Floats:
    """A frame that holds all the boxes, for an image of unknown size."""
    boxes = np.vstack([np.array([[0, 0, 64.0, 48.0]]), *(layer.box for layer in layers)])
    far: Floats = np.nan_to_num(boxes[:, :2] + boxes[:, 2:], posinf=0).max(axis=0)
    return far


def boxes_at(layers: Collection[Layer], x: float, y: float, margin: float) -> list[BoxKey]:
    """The selectable boxes at a point: the smallest first, and faint ones last."""
    found = []
    for layer in layers:
        if layer.id is not None:
            offset = np.abs(np.array([x, y]) - layer.box[:, :2] - layer.box[:, 2:] / 2)
            inside = (offset <= np.abs(layer.box[:, 2:]) / 2 + margin).all(axis=1)
            for box, id_ in zip(layer.box[inside], layer.id[inside].tolist(), strict=True):
                found.append(
                    (layer.style.opacity < 1, abs(box[2] * box[3]), BoxKey(layer.is_label, id_))
                )
    return list(dict.fromkeys(key for *_, key in sorted(found)))


def boxes_in_order(layers: Collection[Layer]) -> list[BoxKey]:
    """The selectable boxes that are not faint, from left to right."""
    placed = [
        (left, BoxKey(layer.is_label, id_))
        for layer in layers
        if layer.id is not None and layer.style.opacity == 1
        for left, id_ in zip(layer.box[:, 0].tolist(), layer.id.tolist(), strict=True)
    ]
    return list(dict.fromkeys(key for _, key in sorted(placed)))
