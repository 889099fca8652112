"""A result, narrowed to a slice. Nothing is matched again: a slice is a mask over the match.

A prediction that found a label goes where that label goes. One that found none counts if it
meets the conditions itself. So hits and misses add up across slices.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from detaudit.analysis.lanes import RankedLanes, ladder_lanes, narrowed
from detaudit.analysis.membership import Membership, Slice, parse_slice
from detaudit.analysis.memo import kept
from detaudit.analysis.quantities import BoxMeasure, Quantities, Scope
from detaudit.boxes.arrays import Floats, Ints, Mask
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.grouping import Groups
from detaudit.evaluation.accumulation import accumulate
from detaudit.evaluation.curves import Curves, defined_mean, trace
from detaudit.evaluation.ladder import LADDER
from detaudit.evaluation.outcomes import IGNORED
from detaudit.evaluation.result import Result, rates_of
from detaudit.evaluation.sweep import Sweep, sweep
from detaudit.progress import Progress, silent

__all__ = ["SAVED_SLICES", "Membership", "Slice", "Sliced", "members_of", "parse_slice", "sliced"]

SAVED_SLICES = "slices"
"""The project document that holds saved slices, as {name: expression}."""


class Sliced:
    """Each figure is computed when it is first read. The threshold is that of the whole result."""

    def __init__(self, result: Result, membership: Membership) -> None:
        self.result, self.membership = result, membership
        self.slice, self.name = membership.slice, membership.slice.name
        self._splits_images = bool(membership.scopes & {Scope.BOX, Scope.LABEL})
        self._whole_classes = membership.scopes <= {Scope.CLASS}

    @property
    def images(self) -> Mask:
        return self.membership.images

    @property
    def labels(self) -> Mask:
        """Ignored ones too; `required` leaves those out."""
        return self.membership.labels

    @cached_property
    def required(self) -> Mask:
        return self.labels & self.result.required

    @cached_property
    def predictions(self) -> Mask:
        """Those that belong to the slice, whatever their score and outcome."""
        if not self._splits_images:
            return self._own
        match, members = self.result.match, self._own.copy()
        found = kept(match, "found", lambda: np.flatnonzero(match.assignment.matched != 0))
        members[found] = self.labels.take(match.partner.take(found))
        return members

    @cached_property
    def hits(self) -> Ints:
        """Prediction rows."""
        return self._among(self.result.hits)

    @cached_property
    def false_alarms(self) -> Ints:
        """Prediction rows."""
        return self._among(self.result.false_alarms)

    @cached_property
    def misses(self) -> Ints:
        """Label rows."""
        return self.result.misses[self.labels.take(self.result.misses)]

    @cached_property
    def counts(self) -> dict[str, int]:
        return {"tp": len(self.hits), "fp": len(self.false_alarms), "fn": len(self.misses)}

    @cached_property
    def rates(self) -> dict[str, float | None]:
        return rates_of(*self.counts.values())

    @cached_property
    def counts_per_image(self) -> Ints:
        """(images, 3): hits, false alarms, misses."""
        return self._counts_by("image", len(self.images))

    @cached_property
    def counts_per_class(self) -> Ints:
        """(classes, 3): hits, false alarms, misses."""
        return self._counts_by("class_", self.result.ranking.classes)

    @cached_property
    def required_per_class(self) -> Ints:
        class_ = self.result.labels.class_[self.required]
        return np.bincount(class_, minlength=self.result.ranking.classes)

    @cached_property
    def required_per_image(self) -> Ints:
        return np.bincount(self.result.labels.image[self.required], minlength=len(self.images))

    @property
    def label_count(self) -> int:
        return int(np.count_nonzero(self.required))

    @cached_property
    def curves(self) -> Curves:
        """One per class."""
        by_class = narrowed(self.result.ranking.by_class, self.predictions)
        return trace(by_class, self.result.match.outcome, self.required_per_class)

    @cached_property
    def pooled_curves(self) -> Curves:
        """A single curve, of all classes ranked together."""
        pooled = narrowed(self.result.ranking.pooled, self.predictions)
        return trace(pooled, self.result.match.outcome, np.array([self.label_count]))

    @cached_property
    def sweep(self) -> Sweep:
        outcome = np.maximum(self.result.match.outcome, ~self.predictions * IGNORED)
        return sweep(self.result.ranking, outcome, self.label_count)

    @cached_property
    def ap_at_match_iou(self) -> float | None:
        if not self.result.run.scored:
            return None
        if self._whole_classes:
            return defined_mean(self.result.match.average_precision[self.membership.classes])
        return defined_mean(self.curves.average_precision(self.result.settings.rules.area_rule))

    def ladder_lanes(self) -> RankedLanes:
        labels = self.labels if self._splits_images else None
        return ladder_lanes(self.result.ladder, self._own, labels)

    @cached_property
    def average_precision(self) -> Floats:
        """(classes, COCO's ten thresholds); NaN without labels, or without scores."""
        if not self.result.run.scored:
            return np.full((self.result.ranking.classes, len(LADDER)), np.nan)
        if self._whole_classes:
            whole = self.result.ladder.figures.average_precision[:, 0]
            return np.where(self.membership.classes[:, None], whole, np.nan)
        lanes = self.ladder_lanes()
        figures = accumulate(
            Groups(np.arange(len(lanes.hit), dtype=np.int32), lanes.by_class.start),
            lanes.hit,
            lanes.matched,
            lanes.blamed.view(np.uint8),
            self.required_per_class[:, None],
            lanes.steps,
            self.result.settings.rules.area_rule,
        )
        return figures.average_precision[:, 0]

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        """AP, AP50 and AP75: means over the classes that have labels in the slice."""
        table = self.average_precision
        columns = {"AP": table.mean(axis=1), "AP50": table[:, 0], "AP75": table[:, 5]}
        return {name: defined_mean(column) for name, column in columns.items()}

    def narrower(self, slice_: str | Slice) -> "Sliced":
        """The part of this slice that is also in another, under the other's name."""
        both = parse_slice(slice_).within(self.slice)
        return Sliced(self.result, Membership(both, self.membership.quantities))

    def under(self, result: Result) -> "Sliced":
        """The same slice of another result on the same labels."""
        return Sliced(result, self.membership)

    @property
    def notes(self) -> list[str]:
        notes = list(self.membership.notes)
        if Scope.LABEL in self.membership.scopes:
            notes.append(
                "Predictions lack the labels' attributes, so a slice by one counts every false "
                "alarm of its images and classes. Judge it by recall."
            )
        return notes

    @cached_property
    def _own(self) -> Mask:
        return self.membership.boxes(self.result.run.predictions)

    def _among(self, rows: Ints) -> Ints:
        if self._whole_classes:  # there may be a thousand such slices, so spare the full mask
            return rows[self.membership.classes.take(self.result.predictions.class_.take(rows))]
        return rows[self.predictions.take(rows)]

    def _counts_by(self, column: str, size: int) -> Ints:
        predicted = getattr(self.result.predictions, column)
        labelled = getattr(self.result.labels, column)
        keys = predicted[self.hits], predicted[self.false_alarms], labelled[self.misses]
        return np.stack([np.bincount(key, minlength=size) for key in keys], axis=1)


def members_of(
    dataset: Dataset,
    slice_: str | Slice,
    *,
    label_set: str | None = None,
    quantities: Mapping[str, BoxMeasure] | None = None,
    progress: Progress = silent,
) -> Membership:
    """A slice's `images` and `labels`, which need no run.

    `quantities` are further names that the expression may use. `progress` is only called when
    brightness or blur has to be measured.
    """
    known = Quantities(dataset, dataset.label_set(label_set), quantities or {}, progress)
    return Membership(parse_slice(slice_), known)


def sliced(
    result: Result,
    slice_: str | Slice = "",
    *,
    quantities: Mapping[str, BoxMeasure] | None = None,
    progress: Progress = silent,
) -> Sliced:
    """Narrow a result. The options are those of `members_of`."""
    known = Quantities(result.dataset, result.label_set, quantities or {}, progress)
    return Sliced(result, Membership(parse_slice(slice_), known))
