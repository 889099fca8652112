"""How often the 95% intervals hold the truth, on simulated test sets.

The truth is the figure of one huge set from the same process. For the table in the manual:

    python -m tests.analysis.coverage
"""

from dataclasses import dataclass, replace

import numpy as np

from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.comparison import compare
from detaudit.analysis.dependence import dependence_of
from detaudit.analysis.intervals import wilson
from detaudit.analysis.slices import sliced
from detaudit.boxes.dataset import Classes, Dataset, Images, LabelSet, Run
from detaudit.boxes.tables import Labels, Predictions, objects
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings

SETTINGS = Settings(score=0.4)


@dataclass(frozen=True)
class Footage:
    scenes: int
    frames: int = 1
    """Per scene. The objects stay, and so does most of what makes them hard."""
    classes: int = 1
    clips_named: bool = False

    def film(self, seed):
        rng = np.random.default_rng(seed)
        scene = np.repeat(np.arange(self.scenes), 1 + rng.poisson(1.5, self.scenes))
        slot = np.arange(len(scene)) - np.searchsorted(scene, scene)
        corner = np.c_[slot * 1000, scene * 0] + rng.uniform(0, 900, (len(scene), 2))
        ease = rng.normal(0, 0.8, self.scenes)[scene] + rng.normal(0, 0.6, len(scene))
        seen = np.repeat(np.arange(len(scene)), self.frames)
        labels = Labels.of(
            image=scene[seen] * self.frames + np.tile(np.arange(self.frames), len(scene)),
            class_=rng.integers(0, self.classes, len(scene))[seen],
            box=np.c_[corner, np.full((len(scene), 2), 40)][seen],
        )
        count = self.scenes * self.frames
        images = Images.of([f"{key:06}.jpg" for key in range(count)])
        if self.clips_named:
            clip = objects((np.arange(count) // self.frames).tolist(), count)
            images = replace(images, attributes={"clip": clip})
        runs = tuple(
            Run(name, self._detect(labels, ease[seen] + skill + liking[seen], rng))
            for name, skill in (("a", 1.0), ("b", 1.3))
            for liking in [rng.normal(0, 0.4, len(scene))]
        )
        classes = Classes.of([f"class{key}" for key in range(self.classes)])
        return Dataset(images, classes, (LabelSet("labels", labels, np.ones(count, bool)),), runs)

    def _detect(self, labels, ease, rng):
        clutter = rng.gamma(2, 0.75, self.scenes).repeat(self.frames)
        image = np.repeat(np.arange(len(clutter)), rng.poisson(clutter))
        logit = np.r_[ease + rng.normal(0, 0.6, len(ease)), rng.normal(-1.2, 1, len(image))]
        slip = rng.normal(0, 1, labels.box.shape) * (3 - np.tanh(ease))[:, None]
        return Predictions.of(
            image=np.r_[labels.image, image],
            class_=np.r_[labels.class_, rng.integers(0, self.classes, len(image))],
            box=np.r_[labels.box + slip, np.tile([-90.0, 0, 40, 40], (len(image), 1))],
            score=1 / (1 + np.exp(-logit)),
        )


def _parts(dataset):
    return [sliced(evaluate(dataset, SETTINGS, run=name)) for name in "ab"]


def coverage(footage, sets, resamples, population=60_000):
    """For each figure, the share of the sets whose interval holds the true value."""
    a, b = _parts(replace(footage, scenes=population).film(2**31))
    truth = {
        **dict.fromkeys(
            ["recall", "recall, no bootstrap", "recall, as if independent"], a.rates["recall"]
        ),
        "precision": a.rates["precision"],
        "AP": a.metrics["AP"],
        "AP50": a.metrics["AP50"],
        "AP difference": b.metrics["AP"] - a.metrics["AP"],
        "recall difference": b.rates["recall"] - a.rates["recall"],
    }
    held = dict.fromkeys(truth, 0)
    for seed in range(sets):
        for name, (low, high) in _intervals(footage.film(seed), resamples, seed).items():
            held[name] += low <= truth[name] <= high
    return {name: count / sets for name, count in held.items()}


def _intervals(dataset, resamples, seed):
    (a, b), dependence = _parts(dataset), dependence_of(dataset)
    bootstrap = Bootstrap(dependence, resamples, seed)
    comparison = compare(a, [a.result, b.result], [], dependence, bootstrap)
    (figures, _), (pair,) = comparison.runs, comparison.pairs
    return {
        "recall, no bootstrap": dependence.rate_interval(
            a.counts_per_image[:, 0], a.required_per_image
        ),
        "recall, as if independent": wilson(figures["tp"], figures["labels"]),
        **{name: figures[f"{name}_ci"] for name in ("recall", "precision", "AP", "AP50")},
        **{f"{name} difference": pair[name]["ci"] for name in ("AP", "recall")},
    }


FOOTAGE = {
    "50 images": Footage(50),
    "300 images, 3 classes": Footage(300, classes=3),
    "1,000 images, 40 classes": Footage(1000, classes=40),
    "12 named clips of 20 frames": Footage(12, 20, clips_named=True),
    "40 named clips of 10 frames": Footage(40, 10, clips_named=True),
    "40 unnamed clips of 10 frames": Footage(40, 10),
}

if __name__ == "__main__":
    for title, each in FOOTAGE.items():
        shares = coverage(each, sets=1000, resamples=256, population=1_000_000 // each.frames)
        print(f"{title}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
