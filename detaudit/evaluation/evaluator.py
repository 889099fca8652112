"""One run against one label set: geometry is done once, and thresholds only walk it."""

from functools import cached_property

from detaudit.boxes.dataset import Dataset
from detaudit.evaluation.label_changes import LabelChanges
from detaudit.evaluation.ladder import Ladder
from detaudit.evaluation.match import Match
from detaudit.evaluation.matcher import Matcher
from detaudit.evaluation.protocols import Protocol
from detaudit.evaluation.ranking import Ranking
from detaudit.evaluation.selection import Selection, select
from detaudit.evaluation.settings import Nms, Settings
from detaudit.evaluation.suppression import Suppression
from detaudit.recent import Recent

_MOST_IMAGES_TO_REVISE = 200


class Evaluator:
    """Safe to share between threads. Each stage is kept for the latest settings."""

    def __init__(
        self, dataset: Dataset, run: str | None = None, label_set: str | None = None
    ) -> None:
        self.dataset = dataset
        self.run = dataset.run(run)
        self.label_set = dataset.label_set(label_set)
        self._selections: Recent[tuple[Protocol, Nms | None], Selection] = Recent(2)
        self._matchers: Recent[tuple[Protocol, Ranking], Matcher] = Recent(2)
        self._matches: Recent[tuple[Protocol, Nms | None, float], Match] = Recent(2)
        self._ladders: Recent[tuple[Protocol, Nms | None], Ladder] = Recent(2)
        # Ladders from before some edits, brought up to date only if their figures are wanted.
        self._stale_ladders: dict[tuple[Protocol, Nms | None], Ladder] = {}

    @cached_property
    def suppression(self) -> Suppression:
        images, classes = self.dataset.images, len(self.dataset.classes)
        return Suppression(Ranking(self.run.predictions, images, classes))

    def selection(self, settings: Settings) -> Selection:
        def compute() -> Selection:
            nms = settings.nms
            suppression = self.suppression
            ranking, suppressor = suppression.apply(nms) if nms else (suppression.ranking, None)
            return select(ranking, suppressor, self.label_set, settings.rules)

        return self._selections.get((settings.rules, settings.nms), compute)

    def match(self, settings: Settings) -> Match:
        def compute() -> Match:
            selection = self.selection(settings)
            return Match.of(self._matcher(settings.rules, selection), selection, settings.match_iou)

        return self._matches.get((settings.rules, settings.nms, settings.match_iou), compute)

    def ladder(self, settings: Settings) -> Ladder:
        key = settings.rules, settings.nms

        def compute() -> Ladder:
            stale = self._stale_ladders.pop(key, None)
            changes = self._few_changes_since(stale.matcher) if stale else None
            if stale and changes:
                return stale.revised(self._matcher(settings.rules, stale.selection), changes)
            selection = self.selection(settings)
            return Ladder.of(self._matcher(settings.rules, selection), selection)

        return self._ladders.get(key, compute)

    def following(self, dataset: Dataset) -> "Evaluator":
        """The evaluator for a later snapshot, keeping all the work that still holds."""
        if dataset is self.dataset:
            return self
        later = Evaluator(dataset, self.run.name, self.label_set.name)
        if not (
            "suppression" in vars(self)
            and later.run.predictions is self.run.predictions
            and dataset.images.source_id is self.dataset.images.source_id
            and len(dataset.classes) == len(self.dataset.classes)
        ):
            return later
        later.suppression = self.suppression
        if later.label_set is self.label_set:
            later._selections, later._matchers = self._selections, self._matchers
            later._matches, later._ladders = self._matches, self._ladders
            later._stale_ladders = self._stale_ladders
        elif later.label_set.covered is self.label_set.covered and not self.label_set.federation:
            later._take_over_from(self)
        return later

    def _take_over_from(self, earlier: "Evaluator") -> None:
        self._selections = earlier._selections
        self._stale_ladders = dict(earlier._ladders.newest(2) or earlier._stale_ladders)
        for key, match in earlier._matches.newest(1):
            if changes := self._few_changes_since(match.matcher):
                matcher = self._matcher(match.matcher.protocol, match.selection)
                self._matches.put(key, match.revised(matcher, changes))

    def _few_changes_since(self, matcher: Matcher) -> LabelChanges | None:
        changes = LabelChanges.between(matcher.labels, self.label_set.labels)
        return changes if len(changes.images) <= _MOST_IMAGES_TO_REVISE else None

    def _matcher(self, protocol: Protocol, selection: Selection) -> Matcher:
        ranking = selection.ranking
        return self._matchers.get(
            (protocol, ranking), lambda: Matcher(ranking, self.label_set, protocol)
        )
