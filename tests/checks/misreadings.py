"""The mistakes that people make when they write boxes, applied to a dataset that has none.

They are written out here, apart from the code that undoes them.
"""

import io
from dataclasses import replace

import numpy as np
from PIL import Image, ImageOps

from detaudit.images.pictures import PictureBytes


def corners(box):
    return np.hstack([box[:, :2], box[:, :2] + box[:, 2:]])


def centred(box):
    return np.hstack([box[:, :2] + box[:, 2:] / 2, box[:, 2:]])


def fractions(numbers, frame):
    return numbers / np.tile(frame, 2)


def flipped(box, frame):
    return np.column_stack([box[:, 0], frame[:, 1] - box[:, 1] - box[:, 3], box[:, 2:]])


def longer_side(box, frame, side):
    return box * (side / frame.max(axis=1, keepdims=True))


def letterboxed(box, frame, side):
    padding = (side - longer_side(frame, frame, side)) / 2
    return longer_side(box, frame, side) + np.hstack([padding, 0 * padding])


def as_yolo_reads(numbers, frame):
    return np.hstack([numbers[:, :2] - numbers[:, 2:] / 2, numbers[:, 2:]]) * np.tile(frame, 2)


# Name → the boxes that result, from the true boxes and their images' sizes.
IN_COCO = {
    "xyxy": lambda box, frame: corners(box),
    "cxcywh": lambda box, frame: centred(box),
    "xywh in 0..1": lambda box, frame: fractions(box, frame),
    "xyxy in 0..1": lambda box, frame: fractions(corners(box), frame),
    "cxcywh in 0..1": lambda box, frame: fractions(centred(box), frame),
    "percent": lambda box, frame: 100 * fractions(box, frame),
    "xyxy in 0..1000": lambda box, frame: np.round(1000 * fractions(corners(box), frame)),
    "x and y swapped": lambda box, frame: box[:, [1, 0, 3, 2]],
    "yxyx in 0..1": lambda box, frame: fractions(corners(box), frame)[:, [1, 0, 3, 2]],
    "y flipped": flipped,
    "stretched to 416 × 416": lambda box, frame: 416 * fractions(box, frame),
    "longer side 1024": lambda box, frame: longer_side(box, frame, 1024),
    "letterboxed to 640": lambda box, frame: letterboxed(box, frame, 640),
    "xyxy letterboxed to 1280": lambda box, frame: corners(letterboxed(box, frame, 1280)),
    "one pixel off": lambda box, frame: box + np.array([1, 1, 0, 0]),
}
IN_YOLO = {
    "corners in a YOLO file": lambda box, frame: as_yolo_reads(
        fractions(corners(box), frame), frame
    ),
    "top left in a YOLO file": lambda box, frame: as_yolo_reads(fractions(box, frame), frame),
}
BOX_MISTAKES = IN_COCO | IN_YOLO
NEED_NO_FRAME = ("xyxy", "cxcywh", "x and y swapped", "one pixel off")


def table_of(dataset, side):
    return dataset.label_set().labels if side == "labels" else dataset.run().predictions


def with_columns(dataset, side, convention=None, **columns):
    """`side` is "labels" or "run"."""
    table = replace(table_of(dataset, side), **columns)
    box_set = dataset.label_set() if side == "labels" else dataset.run()
    source = {**box_set.source, "convention": convention} if convention else box_set.source
    if side == "run":
        run = replace(box_set, predictions=table, source=source)
        return replace(dataset, runs=(run, *dataset.runs[1:]))
    table = replace(table, area=table.box[:, 2] * table.box[:, 3])
    label_set = replace(box_set, labels=table, source=source)
    return replace(dataset, label_sets=(label_set, *dataset.label_sets[1:]))


def miswritten(dataset, side, mistake, images=None):
    """`images` limits the mistake to some image keys."""
    table = table_of(dataset, side)
    box = BOX_MISTAKES[mistake](table.box, dataset.images.frame[table.image])
    if images is not None:
        box = np.where(np.isin(table.image, images)[:, None], box, table.box)
    return with_columns(dataset, side, "cxcywh-norm" if mistake in IN_YOLO else "xywh", box=box)


def with_classes(dataset, side, written_as):
    class_ = table_of(dataset, side).class_
    return with_columns(dataset, side, class_=np.asarray(written_as, np.int32)[class_])


def with_images(dataset, side, written_as):
    image = np.asarray(written_as, np.int32)[table_of(dataset, side).image]
    return with_columns(dataset, side, "xywh", image=image)


def stored_turned(dataset, images, orientation=6):
    """The same pictures to the eye, but stored turned, with an EXIF tag that turns them back."""
    pictures = list(dataset.images.picture)
    for key in images:
        with pictures[key].open() as stream:
            pictures[key] = PictureBytes(turned_jpeg(Image.open(stream), orientation))
    return replace(dataset, images=replace(dataset.images, picture=tuple(pictures)))


def turned_jpeg(upright, orientation):
    turn = {3: Image.ROTATE_180, 6: Image.ROTATE_90, 8: Image.ROTATE_270}[orientation]
    exif, encoded = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    ImageOps.exif_transpose(upright).convert("RGB").transpose(turn).save(encoded, "JPEG", exif=exif)
    return encoded.getvalue()


def drawn_as_stored(dataset, side, images, orientation=6):
    """The boxes of a tool that disregards the tag."""
    table = table_of(dataset, side)
    (x, y, w, h), (width, height) = table.box.T, dataset.images.frame[table.image].T
    stored = {
        3: (width - x - w, height - y - h, w, h),
        6: (y, width - x - w, h, w),
        8: (height - y - h, x, h, w),
    }[orientation]
    box = np.where(np.isin(table.image, images)[:, None], np.column_stack(stored), table.box)
    return with_columns(dataset, side, "xywh", box=box)
