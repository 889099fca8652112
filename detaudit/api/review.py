"""Errors, suspect labels, pictures of them, and what editing has done to the figures."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from detaudit.api.importing import ImportMethods, PathName
from detaudit.api.scoring import settings_from
from detaudit.editing.changes import Edit, VerdictChange
from detaudit.editing.label_edits import cover, replace_labels
from detaudit.editing.snapshot import Decision
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent

if TYPE_CHECKING:
    from detaudit.analysis.slices import Sliced
    from detaudit.evaluation.result import Result
    from detaudit.review.queue import Queue


class ReviewMethods(ImportMethods):
    def errors(
        self, settings: Settings | None = None, *, slice: str = "", **options: Any
    ) -> list[dict[str, Any]]:
        """Every miss and false alarm with its cause and any verdict. `options` as in `evaluate`."""
        from detaudit.review.records import item_records

        queue = self._error_queue(self.evaluate(settings, **options), slice)
        return item_records(self.dataset, queue.items, queue.run, queue.label_set, queue.verdicts)

    def error_costs(self, settings: Settings | None = None, **options: Any) -> dict[str, Any]:
        """For each type of error: how many there are at any score, and the AP that they cost."""
        from detaudit.evaluation.costs import error_costs

        result = self.evaluate(settings, **options)
        return {
            cause.key: {"errors": cost.errors, "gain": cost.gain if result.run.scored else None}
            for cause, cost in error_costs(result.match).items()
        }

    def suspects(
        self,
        *,
        runs: list[str] | None = None,
        label_set: str | None = None,
        top: int | None = None,
        progress: Progress = silent,
    ) -> list[dict[str, Any]]:
        """Likely label mistakes, worst first, by the evidence of some runs or all."""
        from detaudit.checks.suspects import find_suspects

        dataset = self.dataset
        found = find_suspects(dataset, label_set=label_set, runs=runs, progress=progress)[:top]
        names = dataset.classes.name
        return [
            {
                "kind": found.kind[row],
                "image": dataset.images.path[found.image[row]],
                "class": names[found.class_[row]],
                "box": found.box[row].tolist(),
                "suspicion": float(found.suspicion[row]),
                "suggested_class": names[found.fix_class[row]],
                "suggested_box": found.fix_box[row].tolist(),
                "reason": found.explain(row, dataset.classes),
            }
            for row in range(len(found))
        ]

    def render(
        self,
        folder: PathName,
        settings: Settings | None = None,
        *,
        crops: bool = False,
        only_errors: bool = False,
        slice: str = "",
        limit: int | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> list[Path]:
        """Write an overlay per image, or with `crops` a crop per error. With no run, of labels."""

        from detaudit.evaluation.items import unscored_items
        from detaudit.report.overlay import write_crops, write_overlays
        from detaudit.review.overlay import label_layers, result_layers

        dataset = self.dataset
        label_set = dataset.label_set(options.get("label_set"))
        labels, shown = label_set.labels, label_set.covered
        result = self.evaluate(settings, **options) if dataset.runs or slice else None
        items = self._error_queue(result, slice).items if result else unscored_items(labels)
        if crops:
            return write_crops(Path(folder), dataset.images, items[:limit], progress)
        parts = self._slices(result, slice) if result else []
        within = (parts[0].labels, parts[0].predictions) if parts else None
        images = (
            np.unique(items.image)
            if only_errors
            else np.flatnonzero(parts[0].images if parts else shown)
        )
        if any(dataset.images.picture):  # a blank frame is drawn only where there is nothing better
            images = images[
                [dataset.images.picture[image] is not None for image in images.tolist()]
            ]
        return write_overlays(
            Path(folder),
            dataset.images,
            images[:limit].tolist(),
            lambda image: (
                result_layers(result, image, within=within)
                if result
                else label_layers(labels[labels.image == image], dataset.classes)
            ),
            progress,
        )

    def evaluate_before(
        self,
        number: int = 1,
        settings: Settings | None = None,
        *,
        run: str | None = None,
        label_set: str | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> "Result":
        """Score the project as it was before an edit of its history; by default, as imported."""
        from detaudit.evaluation.result import Result

        earlier = self.evaluator(run, label_set).following(
            self.snapshot_before(number, progress).dataset
        )
        return Result(earlier, settings_from(settings, options))

    def restoring_edit(self, label_set: str | None = None, progress: Progress = silent) -> Edit:
        """The edit that brings back a set's imported labels. It can itself be undone."""

        dataset = self.dataset
        current = dataset.label_set(label_set)
        imported = self.snapshot_before(progress=progress).dataset
        if current.name not in (each.name for each in imported.label_sets):
            raise InputError(f"“{current.name}” was made here, not imported")
        original = imported.label_set(current.name)
        merged = np.append(dataset.classes.merged_into, -1)[original.labels.class_].astype(np.int32)
        edit = replace_labels(
            current, replace(original.labels, class_=merged), "Restore the imported labels"
        )
        uncovering = cover(current, np.flatnonzero(~original.covered), covered=False)
        verdicts = self.snapshot.verdicts
        ignoring = [
            key
            for key, verdict in verdicts.items()
            if key.label_set == current.name and verdict.decision is Decision.IGNORE_REGION
        ]
        before, after = [verdicts[key] for key in ignoring], [None] * len(ignoring)
        return edit.then(
            Edit("", [*uncovering, VerdictChange(keys=ignoring, before=before, after=after)])
        )

    def _slices(self, result: "Result", expression: str) -> "list[Sliced]":
        from detaudit.analysis.slices import SAVED_SLICES, parse_slice, sliced

        return (
            [sliced(result, parse_slice(expression, saved=self.recall(SAVED_SLICES)))]
            if expression
            else []
        )

    def _error_queue(self, result: "Result", expression: str) -> "Queue":
        from detaudit.review.query import Query
        from detaudit.review.queue import Queue

        slices = self._slices(result, expression)
        return Queue.of(
            Query(), result.dataset, result.label_set, result, slices, self.snapshot.verdicts
        )
