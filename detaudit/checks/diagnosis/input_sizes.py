"""Recovering the size of the network input in which boxes were left."""

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.conventions import centres
from detaudit.checks.diagnosis.readings import Fit, Resize
from detaudit.checks.diagnosis.sample import Sample

USUAL_SIZES = (224, 256, 300, 320, 384, 416, 480, 512, 608, 640, 720, 768, 800, 960, 1024, 1280)
_LETTERBOXES = (Fit.LETTERBOX, Fit.STRIDE, Fit.LONGER_SIDE)
_SIZE_SLACK = 0.2
_PEAK_WIDTH = 0.02
_FEWEST_VOTES, _MANY_VOTES = 3, 15


def resizes_by_vote(sample: Sample, side: int, boxes: Floats) -> list[Resize]:
    """`boxes` are one side's, in units of the unknown input.

    Any two boxes of an image may be one object. Their centres then give a scale, which counts as
    a vote if their sizes agree with it.
    """
    own, other = _pairs(sample.sides[side].table.image, sample.sides[1 - side].table.image)
    frame = sample.frame[sample.sides[side].table.image[own]]
    first, second = boxes[own], sample.given[1 - side][other]
    with np.errstate(divide="ignore", invalid="ignore"):
        by_centre = np.log(centres(first) / centres(second))
        by_size = np.log(first[:, 2:] / second[:, 2:])
        # Letterboxing pads the shorter side only, so the longer one gives the scale.
        uniform = np.where(frame[:, :1] >= frame[:, 1:], by_centre[:, :1], by_centre[:, 1:])
        keeps_shape = (np.abs(by_size - uniform) < _SIZE_SLACK).all(axis=1)
        stretches = (np.abs(by_size - by_centre) < _SIZE_SLACK).all(axis=1)
    sides = (uniform + np.log(np.sort(frame, axis=1)))[keeps_shape]
    widths, heights = map(_sizes_at_peak, (by_centre + np.log(frame))[stretches].T)
    return [
        *(Resize(fit, size) for size in _sizes_at_peak(sides[:, 1]) for fit in _LETTERBOXES),
        *(Resize(Fit.SHORTER_SIDE, size) for size in _sizes_at_peak(sides[:, 0])),
        *(Resize(Fit.STRETCH, width, height) for width in widths for height in heights),
        *(Resize(Fit.STRETCH, size, size) for size in widths + heights),
    ]


def resizes_by_reach(boxes: Floats) -> list[Resize]:
    """With nothing to compare them with: the least usual sizes that hold the boxes."""
    reach = np.quantile((boxes[:, :2] + boxes[:, 2:]).max(axis=1), 0.99)
    sizes = [size for size in USUAL_SIZES if 0.75 * size <= reach <= size + 1][:3]
    square = [Resize(Fit.STRETCH, size, size) for size in sizes]
    return square + [Resize(fit, size) for size in sizes for fit in _LETTERBOXES]


def _pairs(own_image: Ints, other_image: Ints) -> tuple[Ints, Ints]:
    """Every two rows on one image. Both columns ascend."""
    first = np.searchsorted(other_image, own_image)
    count = np.searchsorted(other_image, own_image, "right") - first
    own = np.repeat(np.arange(len(own_image)), count)
    return own, np.arange(len(own)) - np.repeat(np.cumsum(count) - count - first, count)


def _sizes_at_peak(votes: Floats) -> list[int]:
    """Round sizes near the thickest cluster of votes, which are logarithms."""
    votes = np.sort(votes)
    start, stop = (np.searchsorted(votes, votes + end) for end in (-_PEAK_WIDTH, _PEAK_WIDTH))
    if (stop - start).max(initial=0) < _FEWEST_VOTES:
        return []
    peak = np.argmax(stop - start)
    size = float(np.exp(votes[(start[peak] + stop[peak]) // 2]))
    if not 64 <= size <= 16_384:
        return []
    slack = 0.04 if (stop - start)[peak] >= _MANY_VOTES else 0.1
    near = [each for each in {*USUAL_SIZES, 32 * round(size / 32)} if abs(each / size - 1) < slack]
    if all(abs(each / size - 1) > 0.012 for each in near):
        near += {round(size), 10 * round(size / 10), 100 * round(size / 100)}
    return sorted({each for each in near if abs(each / size - 1) < slack})
