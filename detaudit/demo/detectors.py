"""Two simulated detectors. Their output is raw: clusters of boxes, before any NMS."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import sizes
from detaudit.boxes.dataset import Run
from detaudit.boxes.tables import Predictions
from detaudit.checks.suspects_rates import sigmoid
from detaudit.demo.flights import BIRD, DRONE
from detaudit.demo.footage import Footage, Sightings
from detaudit.demo.mistakes import jitter
from detaudit.demo.weather import HEIGHT, WIDTH

SCORE_FLOOR = 0.01
_CLUTTER_PER_FRAME = 4
_MISTAKEN_FOR = np.array([BIRD, DRONE, BIRD])


@dataclass(frozen=True)
class Detector:
    """Evidence is a logit: 0 gives a score of one half."""

    name: str
    input_size: int
    even_size: float
    """The size in pixels at which it gives an object of ordinary contrast an even chance."""
    too_large: float
    """The size in pixels above which objects outgrow its anchors."""
    surest: float
    """The evidence that a large, clear object gives."""
    edge_pixels: float
    edge_share: float
    """An edge errs by these pixels and that share of the box's side, combined."""
    gullibility: float
    """The evidence that an ordinary lure gives."""


DETECTORS = (
    Detector(
        "simulated-general",
        input_size=640,
        even_size=10.8,
        too_large=300,
        surest=3.0,
        edge_pixels=0.3,
        edge_share=0.022,
        gullibility=-2.8,
    ),
    Detector(
        "simulated-long-range",
        input_size=1280,
        even_size=3.9,
        too_large=36,
        surest=2.4,
        edge_pixels=0.25,
        edge_share=0.05,
        gullibility=-2.1,
    ),
)


def detect(detector: Detector, footage: Footage, rng: Generator) -> Run:
    best = Predictions.concatenate(
        [
            _on_objects(detector, footage.objects, rng),
            _on_lures(detector, footage.lures, rng),
            _clutter(len(footage.images), rng),
        ]
    )
    raw = Predictions.concatenate([best, _runners_up(best, rng)])
    raw = raw[raw.score >= SCORE_FLOOR]
    raw = raw[np.lexsort((-raw.score, raw.image))]
    rounded = Predictions(raw.image, raw.class_, raw.box.round(2), raw.score.round(5))
    source = {"format": "simulated", "model": detector.name, "input_size": detector.input_size}
    return Run(detector.name, rounded, source=source)


def _on_objects(detector: Detector, objects: Sightings, rng: Generator) -> Predictions:
    """Each object's best box, as its own class and as the class that it is mistaken for."""
    size = sizes(objects.box)
    plainness = (
        3.0 * np.log2(size / detector.even_size)
        + 1.7 * np.log2(objects.contrast.clip(4, 110) / 70)
        - 2.5 * objects.hidden
    )
    evidence = detector.surest - np.logaddexp(0, detector.surest - plainness)
    evidence -= 1.7 * np.log2(size / detector.too_large).clip(0)
    evidence += _luck(objects.track, 0.35, 0.5, rng)
    # Shape takes more pixels to see than presence does.
    telling = 1.9 * np.log2(size / detector.even_size).clip(0, 2) + 2.4
    own_share = sigmoid(telling + _luck(objects.track, 1.1, 1.0, rng))
    box = jitter(objects.box, detector.edge_pixels, detector.edge_share, rng)
    score = sigmoid(evidence)
    return Predictions.of(
        image=np.tile(objects.image, 2),
        class_=np.concatenate([objects.class_, _MISTAKEN_FOR[objects.class_]]),
        box=np.vstack([box, jitter(box, 0.1, 0.02, rng)]),
        score=np.concatenate([score * own_share, score * (1 - own_share)]),
    )


def _on_lures(detector: Detector, lures: Sightings, rng: Generator) -> Predictions:
    evidence = detector.gullibility + 0.5 * np.log2(lures.contrast.clip(2, 60) / 30)
    score = sigmoid(evidence + _luck(lures.track, 1.0, 0.55, rng))
    box = jitter(lures.box, 0.3, 0.04, rng)
    return Predictions.of(image=lures.image, class_=lures.class_, box=box, score=score)


def _clutter(frames: int, rng: Generator) -> Predictions:
    """Flickers of sensor noise, anywhere."""
    count = _CLUTTER_PER_FRAME * frames
    corner = rng.uniform(4, (WIDTH - 24, HEIGHT - 24), (count, 2))
    return Predictions.of(
        image=rng.integers(frames, size=count),
        class_=rng.choice([DRONE, BIRD], count),
        box=np.column_stack([corner, rng.uniform((7, 4), (18, 10), (count, 2))]),
        score=sigmoid(rng.normal(-4.2, 1.0, count)),
    )


def _runners_up(best: Predictions, rng: Generator) -> Predictions:
    """The neighbouring anchors' boxes: the further one strays, the less it scores."""
    copies = best[np.repeat(np.arange(len(best)), rng.poisson(1 + 7 * best.score))]
    stray = rng.uniform(0.15, 1, len(copies))
    box = jitter(copies.box, 0.1, 0.1 * stray[:, None], rng)
    return Predictions(copies.image, copies.class_, box, copies.score * np.exp(-3.5 * stray**2))


def _luck(track: Ints, lasting: float, passing: float, rng: Generator) -> Floats:
    """Noise of which one part stays with a track and the other changes with every frame."""
    per_track: Floats = rng.normal(0, lasting, track.max(initial=0) + 1)
    return per_track[track] + rng.normal(0, passing, len(track))
