"""Adding labels and predictions from arrays, and naming the files to add them from."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from detaudit.api.scoring import ScoredProject
from detaudit.boxes.conventions import Convention
from detaudit.exceptions import InputError
from detaudit.formats.sources import Sources
from detaudit.progress import Progress, silent

PathName = str | os.PathLike[str]


class ImportMethods(ScoredProject):
    def relink(self, folder: PathName, progress: Progress = silent) -> int:
        """Look under `folder` for the pictures that are missing, and say how many were found."""
        from detaudit.api.relinking import relinked

        dataset, found = relinked(self.dataset, Path(folder), progress)
        self.extend(dataset, progress)
        return found

    def add_labels(
        self,
        name: str,
        *,
        image: ArrayLike,
        class_: ArrayLike,
        box: ArrayLike,
        convention: str = "xywh",
        **columns: Any,
    ) -> None:
        """Add a label set from arrays. Images and classes are given by name or by source id."""
        from detaudit.formats.arrays import with_labels

        columns |= {"image": image, "class_": class_, "box": box}
        self.extend(with_labels(self.dataset, name, convention=_convention(convention), **columns))

    def add_run(
        self,
        name: str,
        *,
        image: ArrayLike,
        class_: ArrayLike,
        box: ArrayLike,
        score: ArrayLike | None = None,
        convention: str = "xywh",
    ) -> None:
        """Add a run from arrays. Images and classes are given by name or by source id."""
        from detaudit.formats.arrays import with_run

        columns: dict[str, Any] = {"image": image, "class_": class_, "box": box, "score": score}
        self.extend(with_run(self.dataset, name, convention=_convention(convention), **columns))


def sources_from(
    gt: PathName | Iterable[PathName] = (),
    pred: PathName | Iterable[PathName] = (),
    *,
    images: PathName | None = None,
    names: PathName | None = None,
    meta: PathName | None = None,
    gt_box: str | None = None,
    pred_box: str | None = None,
    **others: Any,
) -> Sources:
    """`Sources` from paths and names as scripts write them."""
    return Sources(
        gt=_paths(gt),
        pred=_paths(pred),
        images=None if images is None else Path(images),
        names=None if names is None else Path(names),
        meta=None if meta is None else Path(meta),
        gt_box=None if gt_box is None else _convention(gt_box),
        pred_box=None if pred_box is None else _convention(pred_box),
        **others,
    )


def _paths(paths: PathName | Iterable[PathName] | None) -> tuple[Path, ...]:
    return (Path(paths),) if isinstance(paths, str | os.PathLike) else tuple(map(Path, paths or ()))


def _convention(name: str) -> Convention:
    if name not in tuple(Convention):
        choices = f"Choose from {', '.join(Convention)}."
        raise InputError(f"There is no box convention named {name!r}", remedy=choices)
    return Convention(name)
