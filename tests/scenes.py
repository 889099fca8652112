"""Small datasets for tests: written out by hand, or random and full of ties."""

import numpy as np

from detaudit.boxes.dataset import Classes, Dataset, Images, LabelSet, Run
from detaudit.boxes.tables import LabelKind, Labels, Predictions


def dataset_of(labels, predictions, *, images=None, classes=None, scored=True):
    tables = (labels, predictions)
    images = images or 1 + max(int(table.image.max(initial=0)) for table in tables)
    classes = classes or 1 + max(int(table.class_.max(initial=0)) for table in tables)
    return Dataset(
        Images.of([f"{key:04}.jpg" for key in range(images)], frame=(640, 480)),
        Classes.of([f"class{key}" for key in range(classes)]),
        (LabelSet("labels", labels, np.ones(images, bool)),),
        (Run("run", predictions, scored),),
    )


def one_image(labels, predictions, scores=None, *, label_class=0, predicted_class=0, kind=0):
    """Boxes are x, y, w, h. Scores fall in the order given unless stated."""
    scores = np.linspace(0.9, 0.2, len(predictions)) if scores is None else scores
    return dataset_of(
        Labels.of(image=0, class_=label_class, box=labels, kind=kind),
        Predictions.of(image=0, class_=predicted_class, box=predictions, score=scores),
    )


def grid_boxes(rng, count):
    """On a coarse grid, so that overlaps tie and areas fall on COCO's size boundaries."""
    sides = rng.choice([0, 16, 32, 32, 48, 64, 96, 96, 128], (count, 2))
    return np.hstack([rng.integers(0, 6, (count, 2)) * 16, sides]).astype(float)


def random_scene(seed, *, images=6, classes=3, labels=40, predictions=150):
    """Tied scores, tied overlaps, crowds, empty images and stated areas."""
    rng = np.random.default_rng(seed)
    box = grid_boxes(rng, labels)
    truth = Labels.of(
        image=rng.integers(0, max(images - 2, 1), labels),
        class_=rng.integers(0, max(classes - 1, 1), labels),
        box=box,
        area=box[:, 2] * box[:, 3] * rng.choice([1, 1, 0.5], labels),
        kind=np.where(rng.random(labels) < 0.12, LabelKind.REGION, LabelKind.OBJECT),
    )
    source = rng.integers(0, labels, predictions)
    stray = rng.random(predictions) < 0.3
    near = box[source] + rng.choice([0, 0, 0, 4, 8], (predictions, 4))
    run = Predictions.of(
        image=np.where(
            stray, rng.integers(0, max(images - 1, 1), predictions), truth.image[source]
        ),
        class_=np.where(stray, rng.integers(0, classes, predictions), truth.class_[source]),
        box=np.where(stray[:, None], grid_boxes(rng, predictions), near),
        score=rng.integers(1, 20, predictions) / 20,
    )
    return dataset_of(truth, run, images=images, classes=classes)
