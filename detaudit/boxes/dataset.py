"""An immutable snapshot of a project's images, classes, label sets and runs.

Images and classes are only ever appended, so their keys (0, 1, 2, ...) last as long as the
project. The ids that a source gave them are kept apart, in `source_id`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, BinaryIO, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from detaudit.boxes.arrays import Floats, Ints, Mask, Objects
from detaudit.boxes.tables import ANY_CLASS, Labels, Predictions, objects
from detaudit.exceptions import InputError
from detaudit.wording import natural_key


class Picture(Protocol):
    """An encoded picture, wherever it is kept."""

    def open(self) -> BinaryIO: ...


@dataclass(frozen=True, eq=False)
class Images:
    path: Sequence[str]
    """Unique and relative, with forward slashes: the name that users see."""
    frame: Floats
    """(n, 2): upright width and height in pixels, 0 where unknown."""
    picture: Sequence[Picture | None]
    source_id: Sequence[int | str | None]
    extra: Sequence[dict[str, Any] | None]
    """Whatever else the source said, ready for JSON."""
    attributes: Mapping[str, Objects] = field(default_factory=dict)
    """A column of text, numbers or None per attribute. `clip`, `frame` and `split` are known."""

    @classmethod
    def of(
        cls,
        path: Sequence[str],
        *,
        frame: ArrayLike = (0, 0),
        picture: Sequence[Picture | None] | None = None,
        source_id: Sequence[int | str | None] | None = None,
        extra: Sequence[dict[str, Any] | None] | None = None,
        attributes: Mapping[str, Sequence[Any] | Objects] | None = None,
    ) -> Self:
        count = len(path)
        nothing = (None,) * count
        return cls(
            path=tuple(path),
            frame=np.zeros((count, 2)) + np.reshape(frame, (-1, 2)),
            picture=tuple(picture or nothing),
            source_id=tuple(source_id or nothing),
            extra=tuple(extra or nothing),
            attributes={name: objects(cells, count) for name, cells in (attributes or {}).items()},
        )

    def __len__(self) -> int:
        return len(self.path)

    @cached_property
    def key_of(self) -> dict[str, int]:
        return {path: key for key, path in enumerate(self.path)}

    def updated_from(self, later: "Images") -> "Images":
        """With the later table's other images appended, and its pictures and attributes."""
        new = [key for key, path in enumerate(later.path) if path not in self.key_of]
        paths = [*self.path, *(later.path[key] for key in new)]
        keys, nothing = [later.key_of.get(path) for path in paths], [None] * len(new)

        def merged(own: Iterable[Any], theirs: Sequence[Any] | Objects) -> list[Any]:
            pairs = zip([*own, *nothing], keys, strict=True)
            return [
                old if key is None or theirs[key] is None else theirs[key] for old, key in pairs
            ]

        return Images.of(
            paths,
            frame=np.vstack([self.frame, later.frame[new]]),
            picture=merged(self.picture, later.picture),
            source_id=merged(self.source_id, later.source_id),
            extra=merged(self.extra, later.extra),
            attributes={
                name: merged(
                    self.attributes.get(name, objects(None, len(self))),
                    later.attributes.get(name, objects(None, len(later))),
                )
                for name in {**self.attributes, **later.attributes}
            },
        )

    @cached_property
    def by_name(self) -> Ints:
        """The keys in the order of a file manager, in which img2 comes before img10."""
        names = [natural_key(path.casefold()) for path in self.path]
        return np.array(sorted(range(len(self)), key=names.__getitem__), np.int32)

    @cached_property
    def tie_rank(self) -> Ints:
        """Each image's turn among equal scores: by source id as in pycocotools, then by path."""

        def turn(key: int) -> tuple[int, int, str]:
            source_id = self.source_id[key]
            if isinstance(source_id, int):
                return 0, source_id, self.path[key]
            return 1, 0, source_id or self.path[key]

        return np.argsort(sorted(range(len(self)), key=turn)).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Classes:
    name: Sequence[str]
    source_id: Sequence[int | str | None]
    extra: Sequence[dict[str, Any] | None]
    """Whatever else the source said (supercategory, frequency), ready for JSON."""
    merged_into: Ints
    """A class's own key, or the key of the class that has taken its place."""

    @classmethod
    def of(
        cls,
        name: Sequence[str],
        *,
        source_id: Sequence[int | str | None] | None = None,
        extra: Sequence[dict[str, Any] | None] | None = None,
    ) -> Self:
        nothing = (None,) * len(name)
        keys = np.arange(len(name), dtype=np.int32)
        return cls(tuple(name), tuple(source_id or nothing), tuple(extra or nothing), keys)

    def __len__(self) -> int:
        return len(self.name)

    @property
    def in_use(self) -> Ints:
        """The keys of the classes that have not been merged away."""
        return np.flatnonzero(self.merged_into == np.arange(len(self)))

    @cached_property
    def key_of(self) -> dict[str, int]:
        return {self.name[key]: int(key) for key in self.in_use}

    def name_of(self, key: int) -> str:
        return "any class" if key == ANY_CLASS else self.name[key]


@dataclass(frozen=True, eq=False)
class Federation:
    """LVIS-style coverage. Both arrays are (n, 2): image key, class key."""

    absent: Ints
    """Classes verified to be absent. A class neither absent nor labelled was not looked for."""
    incomplete: Ints
    """Classes of which only some objects were labelled."""


@dataclass(frozen=True, eq=False)
class LabelSet:
    name: str
    labels: Labels
    covered: Mask
    """Per image: whether this set labelled it, even with no boxes. Only these are scored."""
    federation: Federation | None = None
    source: Mapping[str, Any] = field(default_factory=dict)
    """JSON-ready provenance: `path`, `format`, `convention`, `annotator`, `notes` and the like."""
    issued_ids: int = 0
    """Ids below this have been used, even if their labels are gone."""

    @property
    def next_id(self) -> int:
        return max(self.issued_ids, int(self.labels.id[-1]) + 1 if len(self.labels) else 0)


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    predictions: Predictions
    scored: bool = True
    source: Mapping[str, Any] = field(default_factory=dict)
    """JSON-ready provenance: `path`, `format`, `convention`, `sha256`, `notes` and the like."""


Named = TypeVar("Named", LabelSet, Run)


@dataclass(frozen=True, eq=False)
class Dataset:
    images: Images = field(default_factory=lambda: Images.of([]))
    classes: Classes = field(default_factory=lambda: Classes.of([]))
    label_sets: tuple[LabelSet, ...] = ()
    runs: tuple[Run, ...] = ()
    reference: str | None = None
    """The name of the label set that runs are scored against; None means the first."""

    def label_set(self, name: str | None = None) -> LabelSet:
        """The named label set, by default the reference."""
        return _find(self.label_sets, name or self.reference, "label set", "--gt")

    def run(self, name: str | None = None) -> Run:
        """The named run, by default the first."""
        return _find(self.runs, name, "run", "--pred")


def _find(items: Sequence[Named], name: str | None, noun: str, option: str) -> Named:
    if not items:
        raise InputError(f"There is no {noun}", remedy=f"Give one with {option}.")
    for item in items:
        if name is None or item.name == name:
            return item
    names = ", ".join(repr(item.name) for item in items)
    raise InputError(f"There is no {noun} named {name!r}", remedy=f"Choose from {names}.")
