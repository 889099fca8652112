"""Slices, operating points and comparisons."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from detaudit.api.importing import ImportMethods
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent

if TYPE_CHECKING:
    from detaudit.analysis.bootstrap import Bootstrap
    from detaudit.analysis.comparison import Comparison
    from detaudit.analysis.dependence import Dependence
    from detaudit.analysis.nms_sweep import NmsStep
    from detaudit.analysis.operating_point import Goal, OperatingPoint
    from detaudit.analysis.protocol_gap import GapStep, ProtocolFigures
    from detaudit.analysis.slice_figures import SliceTable
    from detaudit.analysis.slices import Slice, Sliced
    from detaudit.analysis.weak_spots import WeakSpot

Names = str | Sequence[str]


class AnalysisMethods(ImportMethods):
    """`within` limits a method to a slice. `options` are those of `evaluate`."""

    @property
    def saved_slices(self) -> dict[str, str]:
        """Name → expression. A saved name can be used wherever an expression can."""
        from detaudit.analysis.slices import SAVED_SLICES

        return dict(self.recall(SAVED_SLICES, {}))

    def save_slice(self, name: str, expression: str | None) -> None:
        """Keep an expression under a name. None forgets the name."""
        from detaudit.analysis.slices import SAVED_SLICES, members_of

        saved, name = self.saved_slices, " ".join(name.split())
        if expression is None:
            saved.pop(name, None)
        elif not name:
            raise InputError("A saved slice needs a name")
        else:
            saved[name] = saved.get(expression, expression)
            members_of(self.dataset, saved[name])
        self.remember(SAVED_SLICES, saved or None)

    def ignoring(self, expression: str, *, label_set: str | None = None) -> Self:
        """A copy in memory in which the labels of a slice are ignore regions.

        This is how pedestrian benchmarks set aside small and hidden people.
        """
        from detaudit.analysis.ignoring import with_ignored
        from detaudit.analysis.slices import parse_slice

        copy, slice_ = self.in_memory(), parse_slice(expression, self.saved_slices)
        copy.snapshot = replace(
            self.snapshot, dataset=with_ignored(self.dataset, slice_, label_set)
        )
        return copy

    def slice(
        self,
        expression: str = "",
        settings: Settings | None = None,
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> "Sliced":
        """A result narrowed to one slice, such as `size<16`."""
        from detaudit.analysis.slices import parse_slice, sliced

        slice_ = parse_slice(expression, self.saved_slices)
        return sliced(self.evaluate(settings, **options), slice_, progress=progress)

    def slices(
        self,
        slices: Names = (),
        settings: Settings | None = None,
        *,
        by: Names = (),
        size_edges: Sequence[float] | None = None,
        within: str = "",
        bootstrap: int = 0,
        seed: int = 0,
        resample: str = "auto",
        progress: Progress = silent,
        **options: Any,
    ) -> "SliceTable":
        """Figures and intervals for some expressions, and for each value of the names in `by`."""
        from detaudit.analysis.slice_figures import slice_table

        whole = self.slice(within, settings, progress=progress, **options)
        chosen = self._chosen(whole, slices, by, size_edges)
        return slice_table(whole, chosen, *_sampling(whole, bootstrap, seed, resample), progress)

    def weak_spots(
        self,
        settings: Settings | None = None,
        *,
        size_edges: Sequence[float] | None = None,
        within: str = "",
        resample: str = "auto",
        progress: Progress = silent,
        **options: Any,
    ) -> "list[WeakSpot]":
        """The slices whose recall is lower than that of the rest, the clearest first."""
        from detaudit.analysis.weak_spots import weak_spots

        whole = self.slice(within, settings, progress=progress, **options)
        dependence, _ = _sampling(whole, 0, 0, resample)
        return weak_spots(whole, dependence, size_edges, progress)

    def operating_point(
        self, goal: "Goal", settings: Settings | None = None, *, within: str = "", **options: Any
    ) -> "OperatingPoint":
        """The threshold that meets a goal, such as `Goal(Aim.RECALL, 0.9)`."""
        from detaudit.analysis.operating_point import choose

        return choose(self.slice(within, settings, **options), goal)

    def nms_sweep(
        self,
        settings: Settings | None = None,
        *,
        within: str = "",
        progress: Progress = silent,
        **options: Any,
    ) -> "list[NmsStep]":
        from detaudit.analysis.nms_sweep import nms_sweep

        return nms_sweep(self.slice(within, settings, **options), progress=progress)

    def protocols(
        self,
        settings: Settings | None = None,
        *,
        within: str = "",
        progress: Progress = silent,
        **options: Any,
    ) -> "list[ProtocolFigures]":
        """The same run under each protocol."""
        from detaudit.analysis.protocol_gap import under_each_protocol

        return under_each_protocol(self.slice(within, settings, **options), progress)

    def protocol_gap(
        self,
        target: str,
        settings: Settings | None = None,
        *,
        within: str = "",
        progress: Progress = silent,
        **options: Any,
    ) -> "list[GapStep]":
        """The way from the protocol in force to `target`, one rule at a time."""
        from detaudit.analysis.protocol_gap import gap_steps
        from detaudit.evaluation.protocols import protocol_named

        return gap_steps(self.slice(within, settings, **options), protocol_named(target), progress)

    def compare(
        self,
        settings: Settings | None = None,
        *,
        runs: Sequence[str] | None = None,
        slices: Names = (),
        by: Names = (),
        size_edges: Sequence[float] | None = None,
        within: str = "",
        bootstrap: int = 1000,
        seed: int = 0,
        resample: str = "auto",
        progress: Progress = silent,
        **options: Any,
    ) -> "Comparison":
        """Compare runs, by default all, at an equal false-alarm budget.

        Without `slices` or `by`, their recall is compared by size.
        """
        from detaudit.analysis.breakdown import fitting_size_edges
        from detaudit.analysis.comparison import compare
        from detaudit.analysis.slices import parse_slice, sliced

        names = list(dict.fromkeys(runs or [run.name for run in self.dataset.runs]))
        results = [self.evaluate(settings, run=name, **options) for name in names or [""]]
        whole = sliced(results[0], parse_slice(within, self.saved_slices), progress=progress)
        is_asked = bool(slices or by or size_edges)
        size_edges = size_edges if is_asked else fitting_size_edges(whole.result.labels)
        return compare(
            whole,
            results,
            self._chosen(whole, slices, by, size_edges),
            *_sampling(whole, bootstrap, seed, resample),
            resample_slice_ap=is_asked,
            progress=progress,
        )

    def _chosen(
        self, whole: "Sliced", slices: Names, by: Names, size_edges: Sequence[float] | None
    ) -> "list[Slice]":
        from detaudit.analysis.breakdown import SIZE_EDGES, slices_by
        from detaudit.analysis.slices import parse_slice

        saved, names = self.saved_slices, _as_list(by)
        chosen = [parse_slice(text, saved) for text in _as_list(slices)]
        if size_edges and not any(name.lower().startswith("size") for name in names):
            names.append("size")
        for name in names:
            chosen += slices_by(whole.membership.quantities, name, size_edges or SIZE_EDGES)
        return chosen


def _as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _sampling(
    whole: "Sliced", resamples: int, seed: int, resample: str
) -> "tuple[Dependence, Bootstrap | None]":
    from detaudit.analysis.bootstrap import Bootstrap
    from detaudit.analysis.dependence import dependence_of

    dependence = dependence_of(whole.result.dataset, whole.result.label_set.name, resample)
    return dependence, Bootstrap(dependence, resamples, seed) if resamples else None
