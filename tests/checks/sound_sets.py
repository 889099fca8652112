"""Datasets with nothing wrong in them, for the tests to spoil."""

import io
import json

import numpy as np
from PIL import Image, ImageDraw

from detaudit.boxes.dataset import Classes, Dataset, Images, LabelSet, Run
from detaudit.boxes.tables import Labels, Predictions
from detaudit.images.pictures import PictureBytes

FRAMES = np.array([[640, 480], [500, 375], [480, 640], [800, 450]], float)
CLASSES = ("dog", "cat", "bird", "fox")


def clipped(box, frame):
    low, high = box[:, :2].clip(0), np.minimum(box[:, :2] + box[:, 2:], frame)
    return np.hstack([low, high - low])


def sound_set(images=40, *, per_image=3, seed=0, noise=0.04, pictures=False):
    """A decent model on frames of four sizes. Some objects are cut off by the frame."""
    rng = np.random.default_rng(seed)
    frames = FRAMES[np.arange(images) % len(FRAMES)]
    image = np.repeat(np.arange(images), per_image)
    frame, size = frames[image], rng.uniform(40, 170, (len(image), 2))
    box = clipped(np.hstack([rng.uniform(0.05, 0.95, size.shape) * frame - size / 2, size]), frame)
    labels = Labels.of(image=image, class_=rng.integers(0, len(CLASSES), len(box)), box=box.round())
    found = box + rng.normal(0, noise, box.shape) * np.tile(box[:, 2:], 2)
    stray = np.hstack([rng.random((images, 2)) * (frames - 60), np.full((images, 2), 60)])
    predictions = Predictions.of(
        image=np.r_[image, np.arange(images)],
        class_=np.r_[labels.class_, np.zeros(images, int)],
        box=np.vstack([clipped(found, frame), stray]),
        score=np.r_[rng.uniform(0.4, 1, len(box)), rng.uniform(0.01, 0.3, images)],
    )
    painted = [
        PictureBytes(painting(frames[key], box[image == key], rng)) if pictures else None
        for key in range(images)
    ]
    return Dataset(
        Images.of([f"{key:03}.jpg" for key in range(images)], frame=frames, picture=painted),
        Classes.of(CLASSES, source_id=[1, 2, 3, 4]),
        (LabelSet("labels", labels, np.ones(images, bool)),),
        (Run("run", predictions),),
    )


def painting(frame, boxes, rng):
    """A JPEG of soft blotches, with a bright ellipse in each box."""
    blotches = Image.fromarray(rng.integers(40, 140, (5, 5, 3), np.uint8))
    picture = blotches.resize(tuple(map(int, frame)), Image.Resampling.BILINEAR)
    for x, y, w, h in boxes:
        colour = tuple(rng.integers(150, 256, 3).tolist())
        ImageDraw.Draw(picture).ellipse((x, y, x + w, y + h), colour, "black", 3)
    return jpeg(picture)


def jpeg(picture, **options):
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", **options)
    return encoded.getvalue()


def write_coco(dataset, folder):
    """Writes the boxes as they are. Returns the options that name the files."""
    images, labels = dataset.images, dataset.label_set().labels

    def rows(table):
        columns = table.image.tolist(), table.class_.tolist(), table.box.tolist()
        return [
            {"image_id": image + 1, "category_id": class_ + 1, "bbox": box}
            for image, class_, box in zip(*columns, strict=True)
        ]

    document = {
        "images": [
            {"id": key + 1, "file_name": images.path[key], "width": width, "height": height}
            for key, (width, height) in enumerate(images.frame.astype(int).tolist())
        ],
        "categories": [{"id": id, "name": name} for id, name in enumerate(dataset.classes.name, 1)],
        "annotations": [{"id": id, **row} for id, row in enumerate(rows(labels), 1)],
    }
    (folder / "gt.json").write_text(json.dumps(document))
    for path, picture in zip(images.path, images.picture, strict=True):
        if picture:
            (folder / path).write_bytes(picture.data)
    if not dataset.runs:
        return ["--gt", folder / "gt.json"]
    table = dataset.run().predictions
    results = [row | {"score": score} for row, score in zip(rows(table), table.score, strict=True)]
    (folder / "pred.json").write_text(json.dumps(results))
    return ["--gt", folder / "gt.json", "--pred", folder / "pred.json"]
