"""Drawing a session's sample and dealing it out."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.random import Generator

from detaudit.agreement.session import Session
from detaudit.analysis.quantities import image_attribute
from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.exceptions import InputError
from detaudit.wording import counted, figure

FEWEST_OBJECTS, AMPLE_OBJECTS = 300, 1000
BY_CLASS = "class"
_MARGIN_FOR_ONE_OBJECT = 0.8  # of a ceiling at 95%, in simulation; it falls with the square root
_MOST_ANNOTATORS, _LONGEST_NAME = 200, 80
_USUAL_IMAGES = 100


@dataclass(frozen=True, kw_only=True)
class Plan:
    annotators: Sequence[str]
    name: str = ""
    images: int | None = None
    """The size of the sample. By default, enough for `AMPLE_OBJECTS`."""
    overlap: int | None = None
    """Annotators per image. By default, all."""
    classes: Sequence[str] = ()
    """By default, all of the project's."""
    guideline: str = ""
    stratify: str | None = None
    """`class` or an image attribute. Each value gets its share, and an image if there is room."""
    gold: int = 0
    """Further images whose labels are trusted. Everyone gets them, unannounced."""
    gold_set: str | None = None
    """The trusted labels. By default, the reference."""
    seed: int = 0


@dataclass(frozen=True)
class Advice:
    available: int
    """Images that have a picture."""
    objects_per_image: float | None
    """By the reference labels; None without any."""

    @property
    def images(self) -> int:
        """Enough for `AMPLE_OBJECTS`, as far as there are pictures."""
        density = self.objects_per_image
        return min(math.ceil(AMPLE_OBJECTS / density) if density else _USUAL_IMAGES, self.available)

    def on(self, images: int) -> str:
        aim = f"Aim for {FEWEST_OBJECTS} objects at least, and {AMPLE_OBJECTS:,} if you can"
        if not self.objects_per_image:
            return f"{aim}. More images help more than more annotators."
        objects = max(round(images * self.objects_per_image), 1)
        margin = figure(_MARGIN_FOR_ONE_OBJECT / math.sqrt(objects), 2)
        expected = f"About {counted(objects, 'object')}, which give the ceiling to ±{margin}."
        if objects >= AMPLE_OBJECTS:
            return expected
        fewest, ample = (
            math.ceil(goal / self.objects_per_image) for goal in (FEWEST_OBJECTS, AMPLE_OBJECTS)
        )
        return f"{expected} {aim}: {fewest:,} and {counted(ample, 'image')}."


def advise(dataset: Dataset, classes: Sequence[str] = ()) -> Advice:
    available = len(_with_pictures(dataset))
    if not dataset.label_sets or not (reference := dataset.label_set()).covered.any():
        return Advice(available, None)
    objects = len(_wanted_labels(dataset, reference, classes))
    return Advice(available, objects / int(reference.covered.sum()) or None)


def draw_session(dataset: Dataset, plan: Plan, earlier: Sequence[Session] = ()) -> Session:
    """The plan's classes must exist. The same plan and pictures give the same assignments."""
    annotators = _checked_names(plan.annotators)
    overlap = len(annotators) if plan.overlap is None else plan.overlap
    if not 2 <= overlap <= len(annotators):
        raise InputError(f"The overlap must be from 2 to {len(annotators)}, not {overlap}")
    if plan.seed < 0:
        raise InputError(f"A seed cannot be negative, as {plan.seed} is")
    classes = {
        name: dataset.classes.key_of[name] for name in plan.classes or dataset.classes.key_of
    }
    if not all(name.strip() for name in classes):
        raise InputError("A class needs a name")
    if not classes:
        raise InputError(
            "A session needs classes", remedy="Name them under Classes, or with --class."
        )

    rng = np.random.default_rng(plan.seed)
    pool = rng.permutation(_with_pictures(dataset))
    if not len(pool):
        remedy = "Import them with --images."
        raise InputError("The project has no pictures to label", remedy=remedy)
    gold = _gold_images(dataset, plan, pool)
    sample = _sample(dataset, plan, pool[~np.isin(pool, gold)], rng)
    shares = _deal(len(sample), len(annotators), overlap, rng)
    return Session(
        id=secrets.token_hex(8),
        name=_free_name(plan.name.strip(), earlier),
        guideline=plan.guideline,
        classes=classes,
        assignments={
            annotator: rng.permutation(np.r_[sample[share], gold]).tolist()
            for annotator, share in zip(annotators, shares, strict=True)
        },
        gold_images=sorted(gold.tolist()),
        gold_set=dataset.label_set(plan.gold_set).name if plan.gold else None,
        seed=plan.seed,
    )


def _checked_names(annotators: Sequence[str]) -> list[str]:
    names = [] if isinstance(annotators, str) else [name.strip() for name in annotators]
    if not 2 <= len(names) <= _MOST_ANNOTATORS:
        raise InputError(f"A session takes a list of 2 to {_MOST_ANNOTATORS} annotators")
    folded = [name.casefold() for name in names]
    for name in names:
        if not 0 < len(name) <= _LONGEST_NAME:
            raise InputError(f"An annotator's name takes 1 to {_LONGEST_NAME} characters")
        if folded.count(name.casefold()) > 1:
            raise InputError(f"“{name}” is named twice", remedy="Give each annotator one name.")
    return names


def _free_name(name: str, earlier: Sequence[Session]) -> str:
    taken = {session.name for session in earlier}
    numbered = (f"session-{number}" for number in count(len(earlier) + 1))
    name = name or next(one for one in numbered if one not in taken)
    if name in taken:
        raise InputError(f"There is already a session “{name}”", remedy="Choose another name.")
    return name


def _with_pictures(dataset: Dataset) -> Ints:
    images = dataset.images
    keys = [key for key, picture in enumerate(images.picture) if picture is not None]
    return np.array(sorted(keys, key=images.path.__getitem__), np.int64)


def _wanted_labels(dataset: Dataset, label_set: LabelSet, classes: Sequence[str]) -> Ints:
    labels, key_of = label_set.labels, dataset.classes.key_of
    keys = [key_of[name] for name in classes or key_of if name in key_of]
    return np.flatnonzero(labels.is_object & np.isin(labels.class_, keys))


def _gold_images(dataset: Dataset, plan: Plan, pool: Ints) -> Ints:
    """Drawn like any other image, so that none stands out by being busier."""
    if not plan.gold:
        return pool[:0]
    gold_set = dataset.label_set(plan.gold_set)
    if not len(gold_set.labels):
        remedy = "Import trusted labels first, or do without gold images."
        raise InputError(f"“{gold_set.name}” has no labels to serve as gold", remedy=remedy)
    trusted = pool[gold_set.covered[pool]]
    if not 0 <= plan.gold <= len(trusted):
        raise InputError(f"There can be 0 to {len(trusted):,} gold images, not {plan.gold:,}")
    return trusted[: plan.gold]


def _sample(dataset: Dataset, plan: Plan, pool: Ints, rng: Generator) -> Ints:
    wanted = plan.images
    if wanted is None:
        wanted = min(advise(dataset, plan.classes).images, len(pool))
    if not 1 <= wanted <= len(pool):
        raise InputError(
            f"A sample of {wanted:,} cannot be drawn from {counted(len(pool), 'picture')}",
            remedy="Gold images come on top of the sample." if plan.gold else None,
        )
    if plan.stratify is None:
        return pool[:wanted]
    stratum = np.unique(_strata(dataset, plan)[pool], return_inverse=True)[1]
    count = np.bincount(stratum)
    position = np.argsort(np.argsort(stratum, kind="stable")) - (count.cumsum() - count)[stratum]
    turn = np.where(position > 0, (position + rng.random(len(count))[stratum]) / count[stratum], 0)
    return pool[np.argsort(turn, kind="stable")[:wanted]]


def _strata(dataset: Dataset, plan: Plan) -> Ints:
    """Per image: its attribute's value, or its rarest class."""
    images = dataset.images
    if plan.stratify in images.attributes:
        return image_attribute(images, str(plan.stratify)).code
    if plan.stratify != BY_CLASS:
        raise InputError(
            f"A sample cannot be stratified by “{plan.stratify}”",
            remedy=f"Choose from {', '.join([BY_CLASS, *images.attributes])}.",
        )
    reference = dataset.label_set()
    labels = reference.labels[_wanted_labels(dataset, reference, plan.classes)]
    rarity = np.argsort(np.argsort(np.bincount(labels.class_), kind="stable"))
    rarest = np.full(len(images), len(rarity))
    np.minimum.at(rarest, labels.image, rarity[labels.class_])
    return rarest


def _deal(images: int, annotators: int, overlap: int, rng: Generator) -> list[Ints]:
    """Each annotator's positions in the sample: equal loads, in changing company."""
    dealt, load = np.zeros((annotators, images), bool), np.zeros(annotators)
    for image in range(images):
        chosen = np.argsort(load + rng.random(annotators))[:overlap]
        dealt[chosen, image] = True
        load[chosen] += 1
    return [np.flatnonzero(row) for row in dealt]
