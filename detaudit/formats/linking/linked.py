"""A table whose images, classes and layout are settled, as label sets or runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask, Objects
from detaudit.boxes.conventions import Convention, areas
from detaudit.boxes.dataset import Dataset, Federation, LabelSet, Run
from detaudit.boxes.tables import BoxTable, Labels, Predictions, objects
from detaudit.exceptions import InputError
from detaudit.formats import limits
from detaudit.formats.documents import Json
from detaudit.formats.table import Reading, Table, renumbered
from detaudit.wording import listed

NOMINAL_SIDE = 1000
"""Normalised boxes on an image of unknown size are laid on a square this many pixels wide."""


def sources_of(dataset: Dataset) -> list[Mapping[str, Any]]:
    return [each.source for each in dataset.label_sets] + [each.source for each in dataset.runs]


def is_unsized(frames: Floats) -> Mask:
    return np.asarray(frames.min(axis=1, initial=np.inf) <= 0)


def box_frames(frames: Floats, image: Ints) -> Floats:
    """The width and height that each box's fractions are of."""
    return np.where(frames > 0, frames, NOMINAL_SIDE)[image]


def pixel_boxes(numbers: Floats, convention: Convention, frames: Floats, image: Ints) -> Floats:
    with np.errstate(all="ignore"):  # boxes that are not finite are kept
        return convention.to_boxes(
            numbers, box_frames(frames, image) if convention.normalised else None
        )


@dataclass(eq=False)
class Linked:
    name: str
    table: Table
    reading: Reading
    image_keys: Ints
    class_keys: Ints
    background: list[int] = field(default_factory=list)
    """Images that it covers by leaving them out."""

    def boxes(self, frames: Floats) -> BoxTable:
        image = self.image_keys[self.table.image]
        box = pixel_boxes(self.reading.numbers, self.reading.convention, frames, image)
        return BoxTable(image, renumbered(self.table.class_, self.class_keys), box)

    def runs(self, frames: Floats) -> Iterator[Run]:
        """One, or one for each model that the source names."""
        score = self.reading.score
        if score is not None and len(unscored := np.flatnonzero(~np.isfinite(score))):
            image = self.table.images[self.table.image[unscored[0]]]
            raise InputError(
                f"The score is missing or not finite ({len(unscored):,} of {len(score):,} boxes)",
                file=self.table.source["path"],
                place=f"box {unscored[0] + 1:,}, on image {image}",
                remedy="Give every prediction a score, or none.",
            )
        boxes = self.boxes(frames)
        predictions = Predictions.of(**boxes.columns(), score=1.0 if score is None else score)
        if not (is_boxed := boxes.class_ >= 0).all():
            self.table.remarks.notes.append("Ignore regions among the predictions were left out.")
        source = self._source(frames)
        for model, rows in self._rows_by_author.items():
            whole = model is None and len(rows) == len(boxes) and is_boxed.all()
            own = predictions if whole else predictions[rows[is_boxed[rows]]]
            yield Run(self._name_for(model), own, score is not None or not len(own), source)

    def label_sets(self, frames: Floats, only: Mask | None) -> Iterator[LabelSet]:
        """One, or one for each annotator."""
        labels, source = self._labels(frames), self._source(frames)
        for author, rows in self._rows_by_author.items():
            covered = np.zeros(len(frames), bool)
            covered[self.image_keys[self._finished[author]]] = covered[labels.image[rows]] = True
            if author is None:
                covered[self.background] = True
            if only is not None:
                covered &= only
                rows = rows[only[labels.image[rows]]]
            own = labels
            if len(rows) < len(labels):
                own = replace(labels[rows], id=np.arange(len(rows)))
            provenance = source if author is None else source | {"annotator": author}
            yield LabelSet(self._name_for(author), own, covered, self._federation(), provenance)
            source = source | {"findings": [], "notes": []}  # said once for the file

    def _name_for(self, author: str | None) -> str:
        return author if author and len(self._rows_by_author) > 1 else self.name

    @cached_property
    def _finished(self) -> dict[str | None, list[int]]:
        """The table's images by who finished them. In a file without authors, None did."""
        images = self.table.images
        has_authors = any(image.finished_by for image in images)
        finished: dict[str | None, list[int]] = defaultdict(list)
        for place, image in enumerate(images):
            for author in image.finished_by if has_authors else [None]:
                finished[author].append(place)
        return finished

    @cached_property
    def _rows_by_author(self) -> dict[str | None, Ints]:
        column = self.table.details.get("annotator")
        if column is None or all(author is None for author in column):
            if len(self.table) or not any(self._finished):
                self._finished[None] = list(range(len(self.table.images)))
                return {None: np.arange(len(self.table))}
            column = objects(None, 0)
        rows: dict[str | None, list[int]] = {author: [] for author in self._finished if author}
        for row, author in enumerate(column):
            rows.setdefault(author, []).append(row)
        limits.within(len(rows), limits.MOST_ANNOTATORS, "annotators", self.table.source["path"])
        return {
            author: np.array(rows[author], dtype=int)
            for author in sorted(rows, key=lambda author: author or "")
        }

    def _labels(self, frames: Floats) -> Labels:
        boxes, details = self.boxes(frames), self.table.details
        with np.errstate(all="ignore"):
            area = areas(boxes.box)
        if "area" in details:
            written = details["area"].astype(float)
            area = np.where(np.isfinite(written), written, area)
        kind = np.nan_to_num(details["kind"].astype(float)) if "kind" in details else 0
        extra = details.get("extra")
        if extra is not None and self.table.source["outlines_normalised"]:
            extra = _with_pixel_outlines(extra, box_frames(frames, boxes.image))
        return Labels.of(
            **boxes.columns(),
            area=area,
            kind=kind,
            source_id=details.get("source_id"),
            attributes=_with_scores(details.get("attributes"), self.reading.score),
            extra=extra,
        )

    def _federation(self) -> Federation | None:
        if self.table.source["format"] != "lvis":
            return None
        classes = zip(self.table.classes, self.class_keys.tolist(), strict=True)
        key_of = {str(each.id): key for each, key in classes}

        def pairs(field: str) -> Ints:
            pairs = [
                (key, key_of[str(class_id)])
                for image, key in zip(self.table.images, self.image_keys.tolist(), strict=True)
                if isinstance(ids := (image.extra or {}).get(field), list)
                for class_id in ids
                if str(class_id) in key_of
            ]
            return np.array(pairs, dtype=np.int32).reshape(-1, 2)

        return Federation(pairs("neg_category_ids"), pairs("not_exhaustive_category_ids"))

    def _source(self, frames: Floats) -> dict[str, Any]:
        source = dict(self.table.source, convention=str(self.reading.convention))
        del source["outlines_normalised"]
        ids = [each.id for each in self.table.classes]
        source["classes"] = list(map(list, zip(self.class_keys.tolist(), ids, strict=True)))
        notes = list(self.table.remarks.notes)
        unsized = is_unsized(frames)[self.image_keys[np.bincount(self.table.image).nonzero()]]
        if self.reading.convention.normalised and unsized.any():
            source["nominal_frame"] = NOMINAL_SIDE
            notes.append(
                f"Image sizes are unknown ({unsized.sum():,} of {len(unsized):,}), so boxes lie on "
                f"a nominal {NOMINAL_SIDE} × {NOMINAL_SIDE} frame: overlaps are exact, but sizes "
                "in pixels are not. Give the pictures with --images."
            )
        return source | {"notes": notes, "findings": list(self.table.remarks.findings)}


def join_disjoint_annotators(table: Table) -> None:
    """Annotators who shared out the images made one label set, not several partial ones."""
    authors = [set(image.finished_by) for image in table.images]
    if "annotator" in table.details:
        for place, author in set(
            zip(table.image.tolist(), table.details["annotator"], strict=True)
        ):
            authors[place].add(author)
    names = sorted(filter(None, set().union(*authors)))
    if len(names) < 2:
        return
    if any(len(each) > 1 for each in authors):
        note = f"Its {len(names):,} annotators are a label set each: {listed(names)}."
    else:
        note = f"Its {len(names):,} annotators share no image, so they make one label set."
        table.details.pop("annotator", None)
        for image, own in zip(table.images, authors, strict=True):
            if any(own):
                [image.attributes["annotator"]] = own
            image.finished_by = ()
        if not all(authors):
            table.keep_images(list(map(bool, authors)))
    table.remarks.notes.append(note)


def _with_pixel_outlines(extra: Objects, frame: Floats) -> Objects:
    scaled = extra.copy()
    for row, fields in enumerate(extra):
        if fields and "segmentation" in fields:
            outlines = [np.reshape(each, (-1, 2)) * frame[row] for each in fields["segmentation"]]
            scaled[row] = fields | {"segmentation": [each.ravel().tolist() for each in outlines]}
    return scaled


def _with_scores(attributes: Objects | None, score: Floats | None) -> Objects | None:
    """Labels that a model proposed keep its score."""
    if score is None:
        return attributes
    cells: list[Json | None] = list(objects(attributes, len(score)))
    for row in np.flatnonzero(np.isfinite(score)):
        cells[row] = (cells[row] or {}) | {"score": float(score[row])}
    return objects(cells, len(cells))
