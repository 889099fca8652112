"""Simulated objects and annotators, and what a perfect detector really scores against them."""

from dataclasses import dataclass

import numpy as np

from detaudit.boxes.conventions import Convention, corners, sizes
from detaudit.boxes.dataset import Classes, Dataset, Images, LabelSet, Run
from detaudit.boxes.tables import Labels, Predictions
from detaudit.evaluation.result import evaluate

CLASSES, PER_IMAGE = 3, 5


@dataclass(frozen=True)
class Scenario:
    pixels: float = 1.0
    share: float = 0.03
    """An edge's sigma is these pixels and that share of the side, combined."""
    care: tuple[float, ...] = (1, 1)
    """Each annotator's multiple of that sigma."""
    difficulty: float = 0.0
    """The spread of a log-normal factor that each object has for all annotators."""
    student: bool = False
    blunders: float = 0.0
    """The share of boxes that are five times noisier."""
    missed: float = 0.0
    spurious: float = 0.0
    slips: float = 0.0
    padding: float = 0.0
    frame: float = 2000.0


def random_boxes(rng, count, frame):
    side = np.exp(rng.uniform(np.log(10), np.log(160), (count, 1)))
    extent = side * np.exp(rng.normal(0, 0.15, (count, 1)) * [1, -1])
    return np.hstack([rng.uniform(0, frame, (count, 2)), extent])


def simulate(scenario, count, seed):
    """A dataset with one label set per annotator, and the true objects as its run."""
    rng = np.random.default_rng(seed)
    images = count // PER_IMAGE
    truth = Predictions.of(
        image=rng.integers(0, images, count),
        class_=rng.integers(0, CLASSES, count),
        box=random_boxes(rng, count, scenario.frame),
        score=rng.random(count),
    )
    sigma = np.hypot(scenario.pixels, scenario.share * sizes(truth.box))
    sigma *= np.exp(rng.normal(0, scenario.difficulty, count))
    label_sets = tuple(
        LabelSet(
            f"annotator-{number}",
            annotate(scenario, truth, care * sigma, images, rng),
            np.ones(images, bool),
            source={"annotator": f"annotator-{number}"},
        )
        for number, care in enumerate(scenario.care, 1)
    )
    return Dataset(
        Images.of([f"{key:05}.jpg" for key in range(images)]),
        Classes.of([f"class{key}" for key in range(CLASSES)]),
        label_sets,
        (Run("truth", truth),),
    )


def annotate(scenario, truth, sigma, images, rng):
    count = len(truth)
    sigma = sigma * np.where(rng.random(count) < scenario.blunders, 5, 1)
    error = (
        rng.standard_t(3, (count, 4)) * 0.85 if scenario.student else rng.normal(size=(count, 4))
    )
    edges = (
        corners(truth.box) + sigma[:, None] * error + scenario.padding * np.array([-1, -1, 1, 1])
    )
    edges[:, 2:] = np.maximum(edges[:, 2:], edges[:, :2] + 1)
    slip = (rng.random(count) < scenario.slips) * rng.integers(1, CLASSES, count)
    seen = rng.random(count) >= scenario.missed * 32 / sizes(truth.box)
    extra = round(scenario.spurious * count)
    return Labels.of(
        image=np.r_[truth.image[seen], rng.integers(0, images, extra)],
        class_=np.r_[((truth.class_ + slip) % CLASSES)[seen], rng.integers(0, CLASSES, extra)],
        box=np.r_[Convention.XYXY.to_boxes(edges)[seen], random_boxes(rng, extra, scenario.frame)],
    )


def true_scores(dataset, *, by_size=False):
    """The AP of the true objects against each annotator, ranked at random or by size."""
    truth = dataset.run().predictions
    score = sizes(truth.box) if by_size else truth.score
    run = Run("truth", Predictions(truth.image, truth.class_, truth.box, score))
    ranked = Dataset(dataset.images, dataset.classes, dataset.label_sets, (run,))
    return [evaluate(ranked, label_set=one.name).metrics["AP"] for one in dataset.label_sets]
