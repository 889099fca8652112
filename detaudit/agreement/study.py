"""Everything that is said about how annotators agree. Each figure is computed when first read."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detaudit.agreement.alpha import Coincidences
from detaudit.agreement.comparisons import Comparisons
from detaudit.agreement.differences import Differences
from detaudit.agreement.habits import Habits, gold_scores, habits_of
from detaudit.agreement.measured_ceiling import MeasuredCeiling
from detaudit.agreement.pairwise import GroupScore, PairScore, Pairwise
from detaudit.agreement.panel import Panel
from detaudit.agreement.ratios import defined, ratio, share
from detaudit.agreement.resampling import Resampling
from detaudit.agreement.size_bands import size_bands
from detaudit.agreement.units import build_units
from detaudit.analysis.bootstrap import USUAL_RESAMPLES
from detaudit.analysis.intervals import Interval
from detaudit.boxes.dataset import Dataset, LabelSet
from detaudit.boxes.tables import Labels
from detaudit.evaluation.result import Result
from detaudit.exceptions import InputError

_DOMINANT_SHARE = 0.9


@dataclass(frozen=True)
class ThresholdScore:
    match_iou: float
    f1: float | None
    alpha: float | None


class Agreement:
    """A run, if given, appears in `pairs`, `habits` and `everyone`, and changes nothing else."""

    def __init__(
        self,
        dataset: Dataset,
        annotators: Sequence[LabelSet],
        match_iou: float = 0.5,
        *,
        run: LabelSet | None = None,
        gold: LabelSet | None = None,
        resamples: int = USUAL_RESAMPLES,
        seed: int = 0,
    ) -> None:
        self.dataset, self.match_iou, self.run, self.gold = dataset, match_iou, run, gold
        self.panel = panel = Panel(dataset, annotators)
        if not len(panel.images):
            raise InputError(
                "No image was finished by two annotators, so there is nothing to compare",
                remedy="Check that their files name the same images, and the slice if any.",
            )
        self.annotators = panel.names
        self._comparisons = self._with_run = Comparisons(panel)
        if run is not None:
            self._with_run = Comparisons(Panel(dataset, [*annotators, run], panel.finishers > 0))
        self._resampling = Resampling(panel, resamples, seed)
        self.ceiling = MeasuredCeiling(Differences(self._comparisons), self._resampling)

    def at(self, match_iou: float) -> "Agreement":
        """The same study at another Match IoU, sharing the geometry and the ceiling."""
        other = copy(self)
        for name, member in vars(Agreement).items():
            if isinstance(member, cached_property):
                vars(other).pop(name, None)
        other.match_iou = match_iou
        return other

    @cached_property
    def pairwise(self) -> Pairwise:
        return Pairwise(self._comparisons, self.match_iou)

    @cached_property
    def everyone(self) -> Pairwise:
        """The annotators and then the run."""
        return self.pairwise if self.run is None else Pairwise(self._with_run, self.match_iou)

    @property
    def f1(self) -> float | None:
        return self.pairwise.overall.f1

    @cached_property
    def f1_ci(self) -> Interval | None:
        samples = ratio(*(self._resampling.weights @ self.pairwise.per_image).T)
        return self._resampling.interval(self.f1, samples)

    def f1_at(self, match_iou: float) -> float | None:
        return share(2 * len(self._comparisons.same_class_pairs(match_iou)), len(self._comparisons))

    @property
    def alpha(self) -> float | None:
        """Krippendorff's, pooled over the images that have a box."""
        return defined(self._coincidences.pooled())

    @cached_property
    def alpha_ci(self) -> Interval | None:
        samples = self._coincidences.pooled(self._resampling.weights)
        return self._resampling.interval(self.alpha, samples, lowest=-1)

    @property
    def alpha_kalos_mean(self) -> float | None:
        return self._coincidences.kalos_mean

    @property
    def alpha_kalos_pooled(self) -> float | None:
        return defined(self._coincidences.kalos_pooled)

    @property
    def alpha_is_meaningful(self) -> bool:
        """With one class, alpha is near 0 however well annotators agree: chance explains all."""
        boxes = np.bincount(self.panel.boxes.class_)
        return bool(boxes.max(initial=0) < _DOMINANT_SHARE * boxes.sum())

    @property
    def pairs(self) -> list[PairScore]:
        return self.everyone.pairs

    @cached_property
    def habits(self) -> list[Habits]:
        raters, gold = self.everyone.panel.raters, self.gold
        on_gold = gold_scores(self.dataset, raters, gold, self.match_iou) if gold else {}
        return habits_of(self.everyone, len(self.annotators), on_gold)

    def by_iou(self, thresholds: Sequence[float] = (0.25, 0.5, 0.75)) -> list[ThresholdScore]:
        return [
            ThresholdScore(iou, self.f1, self.alpha)
            if iou == self.match_iou
            else ThresholdScore(iou, self.f1_at(iou), self.at(iou).alpha)
            for iou in thresholds
        ]

    def by_class(self) -> list[GroupScore]:
        return list(self.pairwise.by_class.values())

    def by_size(self, edges: Sequence[float] | None = None) -> list[GroupScore]:
        """Each box counts in the band of its own size."""
        bands = size_bands(self.pairwise.size, self.panel.has_area, edges)
        return [self.pairwise.score_of(name, boxes) for name, boxes in bands.items()]

    @cached_property
    def _coincidences(self) -> Coincidences:
        return Coincidences(self.panel, build_units(self.panel, self.match_iou))


def run_as_rater(result: Result) -> LabelSet:
    """The predictions that pass NMS and the score threshold, as if someone had drawn them."""
    kept = result.above_score.copy()
    if (suppressor := result.match.selection.suppressor) is not None:
        kept &= suppressor < 0
    shown = result.predictions[kept]
    labels = Labels.of(image=shown.image, class_=shown.class_, box=shown.box)
    return LabelSet(f"{result.run.name} (run)", labels, np.ones(len(result.dataset.images), bool))
