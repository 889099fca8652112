"""Setting labels aside before matching, where a slice sets them aside after it."""

from dataclasses import replace

import numpy as np

from detaudit.analysis.slices import Slice, members_of
from detaudit.boxes.dataset import Dataset
from detaudit.boxes.tables import LabelKind
from detaudit.wording import counted


def with_ignored(dataset: Dataset, slice_: Slice, label_set: str | None = None) -> Dataset:
    """The labels of the slice become ignore regions, and a note says so."""
    before = dataset.label_set(label_set)
    inside = members_of(dataset, slice_, label_set=label_set).labels
    kind = np.where(inside, np.uint8(LabelKind.REGION), before.labels.kind)
    count = int(np.count_nonzero(inside & before.labels.is_object))
    note = f"Taken as ignore regions: {counted(count, 'label')} with {slice_.name}."
    source = {**before.source, "notes": [*before.source.get("notes", ()), note]}
    after = replace(before, labels=replace(before.labels, kind=kind), source=source)
    label_sets = tuple(after if one is before else one for one in dataset.label_sets)
    return replace(dataset, label_sets=label_sets)
