"""Whether frames repeat one another, and so which groups of images count as independent."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from detaudit.analysis.categories import Categories
from detaudit.analysis.intervals import Interval, effective_trials, grouped_wilson, wilson
from detaudit.analysis.memo import kept
from detaudit.analysis.quantities import image_attribute, label_attribute, label_attribute_names
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.dataset import Dataset, Images, LabelSet
from detaudit.boxes.overlap import find_overlaps
from detaudit.boxes.tables import BoxTable, Labels
from detaudit.exceptions import InputError
from detaudit.wording import counted, figure, natural_key, percent

AUTOMATIC = "auto"
CLIP_ATTRIBUTES = ("clip", "video", "video_id", "sequence")
_SAME_OBJECT_IOU = 0.5
_FEWEST_CLIPS = 5
_FEWEST_BLOCKS = 10
_RUNS_PER_BLOCK = 2


@dataclass(frozen=True, eq=False)
class Dependence:
    frames: int
    pairs: int
    """Of neighbouring frames."""
    linked: int
    """The pairs in which most labels overlap one in the other frame, or share its track."""
    unit: Ints
    """Per image: the group that it is resampled with, from 0; -1 if the labels do not cover it."""
    unit_name: str = "image"
    """`image`, `clip`, `block`, or the attribute that was asked for."""
    short_blocks: bool = False
    """There is so little footage that runs of linked frames had to be cut."""

    @property
    def share(self) -> float | None:
        return self.linked / self.pairs if self.pairs else None

    @property
    def mean_run(self) -> float:
        """The mean length of a run of linked frames; 1 when none are linked."""
        return self.frames / (self.frames - self.linked) if self.frames else 1.0

    @property
    def effective_frames(self) -> float:
        return self.frames / self.mean_run

    @property
    def units(self) -> int:
        return int(self.unit.max(initial=-1)) + 1

    @property
    def dependent(self) -> bool:
        return self.units < self.frames

    def per_unit(self, per_image: Ints | Floats | Mask) -> Floats:
        """Sum a value of each image over each unit."""
        sums = np.bincount(self.unit + 1, per_image, self.units + 1)[1:]
        return sums.astype(np.float64)

    def rate_interval(self, successes: Ints, trials: Ints) -> Interval | None:
        """From counts per image. Plain Wilson unless frames are dependent."""
        if not self.dependent:
            return wilson(int(successes.sum()), int(trials.sum()))
        return grouped_wilson(self.per_unit(successes), self.per_unit(trials))

    def effective_trials(self, successes: Ints, trials: Ints) -> float:
        """The number of independent trials behind `rate_interval`."""
        if not self.dependent:
            return float(trials.sum())
        return effective_trials(self.per_unit(successes), self.per_unit(trials))

    def summary(self) -> dict[str, object]:
        names = ("frames", "pairs", "linked", "share", "mean_run", "effective_frames", "units")
        return {"unit": self.unit_name, **{name: getattr(self, name) for name in names}}

    def describe(self) -> str:
        measured = f"{percent(self.share)} of neighbouring frames show the same objects"
        if not self.dependent:
            return f"Images are taken as independent{f': {measured}' if self.pairs else ''}."
        noun = self.unit_name if self.unit_name in ("clip", "block") else f"{self.unit_name} group"
        text = (
            f"Intervals rest on {counted(self.units, noun)}, not {counted(self.frames, 'frame')}: "
            f"{measured}, in runs of {figure(self.mean_run, 1)} on average."
        )
        if self.short_blocks:
            text += " They hold for more footage like this, not for other scenes."
        return text


def dependence_of(
    dataset: Dataset, label_set: str | None = None, resample: str = AUTOMATIC
) -> Dependence:
    """`resample` is `auto`, `image`, or an image attribute whose values are the units."""
    images, labelled = dataset.images, dataset.label_set(label_set)
    if resample not in (AUTOMATIC, "image", *images.attributes):
        raise InputError(
            f"Images cannot be resampled by “{resample}”",
            remedy=f"Choose from {', '.join([AUTOMATIC, 'image', *images.attributes])}.",
        )
    key = "dependence", images, resample
    return kept(labelled, key, lambda: _measure(images, labelled, resample))


def in_sequence(images: Images) -> tuple[Ints | None, Ints]:
    """Each image's clip, if they are named, and the images in the order of filming."""
    return kept(images, "sequence", lambda: _in_sequence(images))


def _measure(images: Images, label_set: LabelSet, resample: str) -> Dependence:
    clip, order = in_sequence(images)
    order = order[label_set.covered[order]]
    named = np.zeros(len(order), np.intp) if clip is None else clip[order]
    neighbours = named[1:] == named[:-1]
    linked, comparable = _links(label_set.labels, order, len(images), 1)
    linked &= neighbours

    def with_units(group: Ints, name: str) -> Dependence:
        unit = np.full(len(images), -1, np.int32)
        unit[order] = np.unique(group, return_inverse=True)[1]
        return Dependence(len(order), int(neighbours.sum()), int(linked.sum()), unit, name)

    if resample not in (AUTOMATIC, "image"):
        return with_units(_groups(image_attribute(images, resample))[order], resample)
    clips = len(np.unique(named))
    if resample == "image" or (clips == len(order) > 0):
        return with_units(order, "image")
    if clips >= _FEWEST_CLIPS:
        return with_units(named, "clip")
    if clips <= 1 and not _beyond_chance(label_set.labels, order, len(images), linked, comparable):
        return with_units(order, "image")
    stem = Categories.of(re.sub(r"\d+\D*$", "", images.path[key]) for key in order).code
    inside = np.count_nonzero(linked & (stem[1:] == stem[:-1]))
    if stem.max() + 1 >= _FEWEST_CLIPS and inside > 0.95 * linked.sum():
        return with_units(stem, "clip")
    block, cut = _blocks(linked, named, follow_runs=clips <= 1)
    return replace(with_units(block, "block"), short_blocks=cut)


def _groups(column: Categories) -> Ints:
    """An image without a value is a group of its own."""
    alone = len(column.values) + np.arange(len(column.code))
    return np.where(column.present[column.code], column.code, alone)


def _in_sequence(images: Images) -> tuple[Ints | None, Ints]:
    names = [natural_key(path) for path in images.path]
    keys: list[Ints | Floats] = [np.argsort(sorted(range(len(names)), key=names.__getitem__))]
    for name in CLIP_ATTRIBUTES:
        if name in images.attributes and image_attribute(images, name).present.any():
            clip = _groups(image_attribute(images, name))
            if "frame" in images.attributes:
                frame = image_attribute(images, "frame")
                keys.append(frame.numbers[frame.code])
            return clip, np.lexsort([*keys, clip])
    return None, np.lexsort(keys)


def _links(labels: Labels, order: Ints, images: int, lag: int) -> tuple[Mask, Mask]:
    """For each frame and the one `lag` later: are they linked, and do both have labels?"""
    place = np.full(images, -1, np.int32)
    place[order] = np.arange(len(order))
    rows = np.flatnonzero(labels.is_object & (place[labels.image] >= 0))
    at, class_, box = place[labels.image[rows]], labels.class_[rows], labels.box[rows]
    pairs = find_overlaps(
        BoxTable(at + lag, class_, box),
        BoxTable(at, class_, box),
        same_class=True,
        at_least=math.nextafter(_SAME_OBJECT_IOU, 1),
    )
    stays = np.zeros(len(rows), bool)
    stays[pairs.rows] = True
    track = label_attribute(labels, "track") if "track" in label_attribute_names(labels) else None
    if track and track.present.sum() > 1:
        sighting = track.code[rows] * (len(order) + lag) + at
        stays |= track.present[track.code[rows]] & np.isin(sighting + lag, sighting)
    count = np.bincount(at, minlength=len(order))
    fewer = np.minimum(count[:-lag], count[lag:])
    staying = np.bincount(at[stays], minlength=len(order))[:-lag]
    return (fewer > 0) & (2 * staying >= fewer), fewer > 0


def _beyond_chance(
    labels: Labels, order: Ints, images: int, linked: Mask, comparable: Mask
) -> bool:
    """Unrelated photos of one big, centred object overlap too, but so do those far apart."""
    if linked.sum() < 5:
        return False
    share = linked.sum() / comparable.sum()
    far, far_comparable = _links(labels, order, images, len(order) // 2)
    chance = wilson(int(far.sum()), int(far_comparable.sum())) if far.any() else None
    return bool(share > 0.9 or share > 0.15 + (chance[1] if chance else 0))


def _blocks(linked: Mask, clip: Ints, *, follow_runs: bool) -> tuple[Ints, bool]:
    """Stretches of a few runs each, and whether any run had to be cut to get enough of them."""
    position = np.arange(len(clip))
    starts = np.flatnonzero(np.r_[True, ~linked])
    lengths = np.diff(starts, append=len(clip))
    longest = max(1, math.ceil(len(clip) / _FEWEST_BLOCKS))
    usual_run = float(np.average(lengths, weights=lengths * (lengths > 1) + 1e-9))
    length = min(math.ceil(_RUNS_PER_BLOCK * usual_run), longest) if follow_runs else longest
    too_long = np.repeat(lengths > 2 * longest, lengths)
    anchor = np.where(too_long, position, np.repeat(starts, lengths))
    return anchor // length * (clip.max() + 1) + clip, bool(too_long.any()) or not follow_runs
