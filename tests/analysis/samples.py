"""Datasets with attributes, and a plain matcher and AP to hold the fast ones against."""

from dataclasses import replace

import numpy as np

from detaudit.boxes.tables import LabelKind, Labels, Predictions, objects
from tests.scenes import dataset_of, random_scene


def with_attributes(dataset, **columns):
    attributes = {name: objects(list(cells), len(cells)) for name, cells in columns.items()}
    return replace(dataset, images=replace(dataset.images, attributes=attributes))


def with_labels(dataset, **columns):
    label_set = dataset.label_set()
    labels = replace(label_set.labels, **columns)
    return replace(dataset, label_sets=(replace(label_set, labels=labels),))


def attributed_scene(seed, **sizes):
    dataset, rng = random_scene(seed, **sizes), np.random.default_rng(seed)
    weather = rng.choice(np.array(["day", "night", None]), len(dataset.images))
    hidden = [{"occluded": bool(rng.random() < 0.4)} for _ in dataset.label_set().labels.id]
    dataset = with_labels(dataset, attributes=objects(hidden, len(hidden)))
    return with_attributes(dataset, weather=weather)


def lone_objects(found, *, size=20.0, x=None):
    """One label per image, each somewhere else, and an exact prediction wherever it is `found`."""
    found = np.asarray(found, bool)
    image, side = np.arange(len(found)), np.broadcast_to(size, len(found))
    x = image % 3 * 200 if x is None else x
    labels = Labels.of(image=image, class_=0, box=np.c_[x, image * 0, side, side])
    score = np.linspace(0.9, 0.5, len(found))[found]
    run = Predictions.of(image=image[found], class_=0, box=labels.box[found], score=score)
    return dataset_of(labels, run)


def plain_match(dataset, threshold):
    """COCO's rules, box by box: (prediction row, label row or None), best first."""
    labels, run = dataset.label_set().labels, dataset.run().predictions
    taken, pairs = set(), []
    for row in sorted(range(len(run)), key=lambda row: (-run.score[row], run.image[row], row)):
        options = []
        near = (labels.image == run.image[row]) & (labels.class_ == run.class_[row])
        for label in np.flatnonzero(near):
            is_region = labels.kind[label] == LabelKind.REGION
            overlap = _overlap(run.box[row].tolist(), labels.box[label].tolist(), is_region)
            if overlap >= threshold and (is_region or label not in taken):
                options.append((not is_region, overlap, label))
        partner = max(options)[2] if options else None
        taken.add(partner)
        pairs.append((row, partner))
    return pairs


def plain_ap(is_hit, labels):
    found = np.cumsum(is_hit)
    recall, precision = found / labels, found / np.arange(1, len(found) + 1)
    return np.mean([precision[recall >= level].max(initial=0) for level in np.linspace(0, 1, 101)])


def _overlap(a, b, is_region):
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    if min(width, height) <= 0:
        return 0
    shared = width * height
    return shared / (a[2] * a[3] if is_region else a[2] * a[3] + b[2] * b[3] - shared)
