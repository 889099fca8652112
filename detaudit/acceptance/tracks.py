"""Frames as sequences, and boxes linked across them into tracks."""

from dataclasses import dataclass

import numpy as np

from detaudit.analysis.dependence import dependence_of, in_sequence
from detaudit.analysis.quantities import label_attribute
from detaudit.boxes.arrays import Ints, Mask
from detaudit.boxes.conventions import centres
from detaudit.boxes.overlap import find_overlaps
from detaudit.boxes.tables import BoxTable
from detaudit.evaluation.result import Result

_LINKED_SHARE = 0.3  # of the frames with labels; under it they are stills, even if from one video
# A distant target moves by more than its own size between frames, so boxes are compared enlarged.
_ENLARGEMENT = 3.0
_LEAST_OVERLAP = 0.2


@dataclass(frozen=True, eq=False)
class Sequences:
    """Each frame follows the one before it in its clip by one step."""

    order: Ints
    """Image keys, clip by clip, in the order of filming."""
    clip: Ints
    """Parallel to `order`, ascending."""
    images: int

    @property
    def step(self) -> Ints:
        """Per image: its place in `order`, or -1."""
        step = np.full(self.images, -1, np.int32)
        step[self.order] = np.arange(len(self.order))
        return step

    def keeping(self, kept: Mask) -> "Sequences":
        return Sequences(self.order[kept], self.clip[kept], self.images)

    def every(self, nth: int) -> "Sequences":
        return self.keeping(_rank_in_group(self.clip) % nth == 0)


def sequences_of(result: Result) -> Sequences | None:
    """None when the images are not frames that follow one another."""
    images, labels = result.dataset.images, result.labels
    dependence = dependence_of(result.dataset, result.label_set.name)
    labelled = len(np.unique(labels.image[labels.is_object]))
    if not dependence.dependent or dependence.linked < _LINKED_SHARE * labelled:
        return None
    clip, order = in_sequence(images)
    if clip is None:
        clip = dependence.unit * (dependence.unit_name == "clip")
    order = order[result.label_set.covered[order]]
    order = order[np.argsort(clip[order], kind="stable")]
    return Sequences(order, clip[order], len(images))


def label_tracks(result: Result, sequences: Sequences, rows: Ints) -> Ints:
    """A track number for each of these labels: by their `track` attribute, or else by linking."""
    labels, stated = result.labels, label_attribute(result.labels, "track")
    code = stated.code[rows]
    clip = sequences.clip[sequences.step[labels.image[rows]]]
    track = len(rows) + clip.astype(np.int64) * len(stated.values) + code
    unnamed = ~(stated.present & (stated.numbers != -1))[code]  # MOT writes -1 for "no track"
    track[unnamed] = link(labels[rows[unnamed]], sequences, longest_gap=2)
    return np.unique(track, return_inverse=True)[1]


def link(table: BoxTable, sequences: Sequences, longest_gap: int) -> Ints:
    """Per box: the row of the first box of its track. Nearer frames and better overlaps go first.

    Every box must lie on a frame of the sequences. A gap of 1 is the next frame.
    """
    step = sequences.step[table.image]
    clip = sequences.clip[step]
    size = table.box[:, 2:] * _ENLARGEMENT
    box = np.hstack([centres(table.box) - size / 2, size])
    rows = np.arange(len(table))
    before, has_next = rows.copy(), np.zeros(len(table), bool)
    for gap in range(1, longest_gap + 1):
        pairs = find_overlaps(
            BoxTable(step + gap, table.class_, box),
            BoxTable(step, table.class_, box),
            rows=rows[~has_next],
            other_rows=rows[before == rows],
            same_class=True,
            at_least=_LEAST_OVERLAP,
        )
        best_first = np.argsort(-pairs.iou, kind="stable")
        earlier, later = pairs.row[best_first], pairs.other[best_first]
        free = clip[earlier] == clip[later]
        while free.any():
            earlier, later = earlier[free], later[free]
            mutual = _is_first(earlier) & _is_first(later)
            before[later[mutual]], has_next[earlier[mutual]] = earlier[mutual], True
            free = ~has_next[earlier] & (before[later] == later)
    while (before[before] != before).any():
        before = before[before]
    return before


def confirmations(track: Ints, step: Ints, n: int, m: int) -> Ints:
    """For each track that is seen on n of m frames in a row: the sighting that first makes it."""
    _, order = np.unique(track.astype(np.int64) << 32 | step, return_index=True)
    first, last = order[: max(len(order) - n + 1, 0)], order[n - 1 :]
    met: Ints = last[(track[first] == track[last]) & (step[last] - step[first] < m)]
    return met[_is_first(track[met])]


def _rank_in_group(ascending: Ints) -> Ints:
    return np.arange(len(ascending)) - np.searchsorted(ascending, ascending)


def _is_first(values: Ints) -> Mask:
    first = np.zeros(len(values), bool)
    first[np.unique(values, return_index=True)[1]] = True
    return first
