"""Everything that a report draws on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from detaudit.acceptance.judging import Acceptance
from detaudit.acceptance.ranging import range_quantities
from detaudit.analysis.bootstrap import BATCH, Bootstrap
from detaudit.analysis.breakdown import SIZE_EDGES, slices_by
from detaudit.analysis.categories import Categories
from detaudit.analysis.dependence import CLIP_ATTRIBUTES
from detaudit.analysis.quantities import Scope
from detaudit.analysis.slice_figures import SliceFigures, ap_intervals, figures_of
from detaudit.analysis.slices import Sliced, sliced
from detaudit.boxes.arrays import Floats
from detaudit.boxes.conventions import sizes
from detaudit.evaluation.result import Result
from detaudit.progress import Progress, silent, tracked

if TYPE_CHECKING:
    from detaudit.agreement.study import Agreement
    from detaudit.checks.findings import Finding

MOST_CLASSES = 20
_MOST_VALUES, _MOST_CONDITIONS = 8, 6
_BOOKKEEPING = (*CLIP_ATTRIBUTES, "frame", "track", "license")


@dataclass(frozen=True, eq=False)
class Dossier:
    acceptance: Acceptance
    findings: Sequence["Finding"] = ()
    agreement: "Agreement | None" = None
    slices: Sequence[str] = ()
    by: Sequence[str] = ()
    size_edges: Sequence[float] = SIZE_EDGES
    pictures: bool = True
    progress: Progress = silent

    @property
    def result(self) -> Result:
        return self.acceptance.result

    @cached_property
    def whole(self) -> Sliced:
        quantities = range_quantities(self.acceptance.spec.camera, self.result.dataset.classes)
        return sliced(self.result, quantities=quantities, progress=self.progress)

    @cached_property
    def target_sizes(self) -> Floats:
        size = sizes(self.result.labels.box[self.result.required])
        return size[np.isfinite(size) & (size > 0)]

    @cached_property
    def by_size(self) -> list[Sliced]:
        return self.divided_by("size")

    @cached_property
    def by_class(self) -> list[Sliced]:
        """The classes with the most targets, which come first."""
        parts = [part for part in self.divided_by("class") if part.label_count]
        return sorted(parts, key=lambda part: -part.label_count)[:MOST_CLASSES]

    @cached_property
    def by_condition(self) -> dict[str, list[Sliced]]:
        """By each attribute that has a few values, as the weather has."""
        known = self.whole.membership.quantities
        names = [
            name
            for name, quantity in known.attributes.items()
            if name not in _BOOKKEEPING
            and isinstance(column := known.column(quantity), Categories)
            and 1 < column.present.sum() <= _MOST_VALUES
        ]
        return {
            name: [part for part in self.divided_by(name) if not part.name.endswith('=""')]
            for name in names[:_MOST_CONDITIONS]
        }

    @cached_property
    def asked_for(self) -> dict[str, Sliced]:
        """The slices that were named or required, by name."""
        texts = [*self.slices, *(one.slice for one in self.acceptance.spec.require)]
        return {part.name: part for part in map(self.whole.narrower, texts)}

    @cached_property
    def brief_bootstrap(self) -> Bootstrap:
        """For the other slices. It gives an interval's width to about 5%, in a quarter the time."""
        full = self.acceptance.bootstrap
        return replace(full, resamples=min(full.resamples, 4 * BATCH))

    @cached_property
    def figures(self) -> list[SliceFigures]:
        """The whole set, the slices that were asked for or required, then the usual ones."""
        parts = [
            self.whole,
            *self.asked_for.values(),
            *(part for name in self.by for part in self.divided_by(name)),
            *self.by_size,
            *(self.by_class if len(self.by_class) > 1 else ()),
            *(part for parts in self.by_condition.values() for part in parts if part.label_count),
        ]
        distinct = {part.name: part for part in parts}.values()
        return [self._figures(part) for part in tracked(distinct, "Scoring slices", self.progress)]

    def divided_by(self, name: str) -> list[Sliced]:
        slices = slices_by(self.whole.membership.quantities, name, self.size_edges)
        return [self.whole.narrower(one) for one in slices]

    def _figures(self, part: Sliced) -> SliceFigures:
        """Rates get the intervals that requirements are judged by; only AP is resampled."""
        asked_for = part.name in self.asked_for
        bootstrap = self.acceptance.bootstrap if asked_for else self.brief_bootstrap
        figures = figures_of(part, bootstrap.dependence)
        if Scope.LABEL in part.membership.scopes:  # no false alarm has a label's attribute
            figures.update({"precision": None, "AP": None, "AP50": None})
        else:
            figures["AP_ci"], figures["AP50_ci"] = ap_intervals(part, bootstrap)
        return figures
