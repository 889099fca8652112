"""Which of the dataset's classes each of a source's classes is."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Classes
from detaudit.checks.class_checks import loose_name
from detaudit.formats import limits
from detaudit.formats.class_names import Names
from detaudit.formats.linking.class_rules import ALPHABETICAL, numbering_rules
from detaudit.formats.linking.evidence import Candidate, Partners, choose
from detaudit.formats.table import Id, SourceClass, Table, renumbered
from detaudit.wording import listed

Targets = tuple[str | None, ...]
"""A class name for each of a table's classes, or None where a rule gives none."""


class Evidence(NamedTuple):
    rows: Ints
    """A sample of the table."""
    partners: Partners
    labelled: list[int]
    """The classes that have labels, from the commonest down."""


ONLY_CLASS = "object"
_PROOF = 10  # boxes on labels
_LEARNED = "from the labels that they overlap"
_UNCONFIRMED = " No overlap with the labels confirms this: give the names with --names."
_PLACEHOLDER = re.compile(rf"(?:unknown_)?class_-?\d+|{ONLY_CLASS}")
_SYNONYMS = {"aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "tvmonitor": "tv"}


class ClassRegister:
    """The dataset's classes, as they grow during one import."""

    def __init__(self, classes: Classes) -> None:
        self._entries = list(map(SourceClass, classes.name, classes.source_id, classes.extra))
        self._merged_into: list[int] = classes.merged_into.tolist()
        self._key_of = {name: self._heir(key) for key, name in enumerate(classes.name)}
        self._key_of |= classes.key_of
        self._numberings: list[Names] = []
        self.remember_ids(self._entries, range(len(classes)))

    def remember_ids(self, classes: Sequence[SourceClass], keys: Sequence[int]) -> None:
        parents = _parents(classes)
        numbering: Names = {}
        for each, key in zip(classes, keys, strict=True):
            if each.id is not None and not (each.id == 0 and each in parents):
                numbering.setdefault(_as_number(each.id), str(self._entries[key].name))
        self._numberings += [numbering] if numbering else []

    def link(
        self,
        table: Table,
        evidence: Callable[[], Evidence],
        names: Names | None,
        *,
        may_count_from_1: bool,
    ) -> Ints:
        """The key of each of the table's classes. Those that are new are appended.

        `names` were given for a source that has only indices. `may_count_from_1` says that its
        producer is known to add 1 to them in some versions.
        """
        is_named = any(each.name for each in table.classes)
        are_unnamed = all(map(_PLACEHOLDER.fullmatch, self._key_of))
        targets: Targets = tuple(each.name for each in table.classes)
        if (self._key_of and are_unnamed) or not is_named:
            targets = self._by_evidence(table, cache(evidence), names, may_count_from_1)
        elif self._key_of and not self._shares_a_name(table):
            targets = self._translated(table, evidence()) or targets
        own_names = _distinct_names(table, targets)
        spelled = self._spellings(own_names)
        keys: list[int] = []
        new, respelled = [], []
        for each, name in zip(table.classes, own_names, strict=True):
            if name in spelled:
                respelled.append(f"{name} as {spelled[name]}")
            elif name not in self._key_of:
                new.append(len(keys))
                self._append(each, name)
            keys.append(self._key_of[spelled.get(name, name)])
        limits.within(len(self._entries), limits.MOST_CLASSES, "classes", table.source.get("path"))
        if respelled:
            table.remarks.notes.append(f"Classes spelled another way: read {listed(respelled)}.")
        if len(new) < len(self._entries):
            has_boxes = _boxes_by_class(table) > 0
            used = [own_names[place] for place in new if has_boxes[place]]
            table.remarks.find("unmatched_classes", "info", "Classes that no labels have", used)
        return np.array(keys, dtype=np.int32)

    def classes(self) -> Classes:
        return Classes(
            tuple(str(entry.name) for entry in self._entries),
            tuple(entry.id for entry in self._entries),
            tuple(entry.extra for entry in self._entries),
            np.array(self._merged_into, dtype=np.int32),
        )

    def _heir(self, key: int) -> int:
        while self._merged_into[key] != key:
            key = self._merged_into[key]
        return key

    def _append(self, source: SourceClass, name: str) -> None:
        is_taken = any(_as_number(source.id) in numbering for numbering in self._numberings)
        extra = source.extra
        if source.name and source.name != name:
            extra = {**(extra or {}), "written_name": source.name}
        self._key_of[name] = len(self._entries)
        self._merged_into.append(len(self._entries))
        self._entries.append(SourceClass(name, None if is_taken else source.id, extra))

    def _spellings(self, names: Sequence[str]) -> dict[str, str]:
        """The known class that each unknown name plainly means.

        A source that has both `glass` and `glasses` means two classes, but not by `Cat` and `cat`.
        """
        own = set(names)
        known: dict[str, list[str]] = {}
        for name in self._key_of.keys() - own:
            known.setdefault(_loose(name), []).append(name)
        rivals = {name: known.get(_loose(name), []) for name in own - self._key_of.keys()}
        cased = {_caseless(name): name for name in self._key_of}
        return {
            name: found[0] if len(found) == 1 else cased[_caseless(name)]
            for name, found in rivals.items()
            if len(found) == 1 or _caseless(name) in cased
        }

    def _shares_a_name(self, table: Table) -> bool:
        own = {_loose(each.name) for each in table.classes if each.name}
        return not own.isdisjoint(map(_loose, self._key_of))

    def _translated(self, table: Table, evidence: Evidence) -> Targets | None:
        """As many classes as the labels have, on the same objects, under wholly other names."""
        used = np.flatnonzero(_boxes_by_class(table))
        if len(used) != len(evidence.labelled) or np.count_nonzero(evidence.partners.iou) < _PROOF:
            return None
        targets = self._learned(table, *evidence)
        mapping = [
            f"{table.classes[place].name} → {targets[place]}" for place in used if targets[place]
        ]
        table.remarks.notes.append(f"Classes were read {_LEARNED}: {listed(mapping)}.")
        return targets

    def _by_evidence(
        self,
        table: Table,
        evidence: Callable[[], Evidence],
        names: Names | None,
        may_count_from_1: bool,
    ) -> Targets:
        boxes = _boxes_by_class(table)
        ids = [_as_number(each.id) for each in table.classes]
        loose_keys = {_loose(name): key for name, key in self._key_of.items()}

        @cache
        def key_of(name: str | None) -> int:
            return -2 if name is None else self._key_of.get(name, loose_keys.get(_loose(name), -2))

        def overlaps_under(targets: Targets) -> Floats:
            rows, partners, _ = evidence()
            keys = renumbered(table.class_[rows], [key_of(name) for name in targets])
            return np.where(keys == partners.class_, partners.iou, 0)

        def candidate(words: str, targets: Targets, trusted: bool) -> Candidate[Targets]:
            fits = [name is not None if trusted else key_of(name) >= 0 for name in targets]
            return Candidate(words, targets, int(boxes[np.array(fits, dtype=bool)].sum()), trusted)

        known = [str(self._entries[key].name) for key in sorted(set(self._key_of.values()))]
        candidates = [
            candidate(words, tuple(numbering.get(each) for each in ids), trusted)
            for words, numbering, trusted in numbering_rules(
                names, self._numberings, known, may_count_from_1
            )
        ]
        stated = [each for each in candidates if each.trusted and each.fit]
        if len(ids) == 1 and stated:  # a model that names one class throughout proves no shift
            candidates = stated
        elif table.source["format"] == "coco-results" and any(
            it.fit == len(table) for it in stated
        ):
            # The format promises the labels' own ids. Another order is for the diagnosis to find.
            candidates = [each for each in candidates if ALPHABETICAL not in each.words]
        if not stated and self._key_of:
            learned = self._learned(table, *evidence())
            candidates.append(candidate(_LEARNED, learned, False))
        chosen = choose(candidates, int(boxes.sum()), overlaps_under)
        if chosen is None:
            return (None,) * len(ids)
        if chosen.words:
            pairs = sorted(zip(ids, table.classes, chosen.value, strict=True), key=_id_first)
            mapping = [f"{each.name or each.id} → {name}" for _, each, name in pairs if name]
            if ids == [""] and not table.classes[0].name:
                table.remarks.notes.append(f"It names no class, so every box is {chosen.value[0]}.")
                return chosen.value
            doubt = "" if chosen.trusted or overlaps_under(chosen.value).any() else _UNCONFIRMED
            table.remarks.notes.append(
                f"Classes were read {chosen.words}: {listed(mapping)}.{doubt}"
            )
        # An id without a place must not fall into the unnamed class that has the same number.
        numbered = {name for numbering in self._numberings for name in numbering.values()}
        strays = [_own_name(each) for each in table.classes]
        return tuple(
            name or (f"unknown_{stray}" if stray in numbered and not each.name else None)
            for name, stray, each in zip(chosen.value, strays, table.classes, strict=True)
        )

    def _learned(
        self, table: Table, rows: Ints, partners: Partners, labelled: list[int]
    ) -> Targets:
        """Pair classes one to one, starting with the pair whose boxes coincide most often."""
        pairs = np.column_stack([table.class_[rows], partners.class_])
        distinct, counts = np.unique(pairs[(pairs >= 0).all(axis=1)], axis=0, return_counts=True)
        found: dict[int, int] = {}
        for own, key in distinct[np.argsort(-counts, kind="stable")].tolist():
            if own not in found and key not in found.values():
                found[own] = key
        spare_own = set(range(len(table.classes))) - found.keys()
        spare_keys = [key for key in labelled if key not in found.values()]
        is_classless = len(table.classes) == 1 and _own_name(table.classes[0]) == ONLY_CLASS
        if len(spare_own) == 1 and spare_keys and (len(spare_keys) == 1 or is_classless):
            found[spare_own.pop()] = spare_keys[0]
        places = range(len(table.classes))
        return tuple(self._entries[found[own]].name if own in found else None for own in places)


def _boxes_by_class(table: Table) -> Ints:
    return np.bincount(table.class_[table.class_ >= 0], minlength=len(table.classes))


def _distinct_names(table: Table, targets: Targets) -> list[str]:
    """A name for every class. Of two with one name, the one that has boxes keeps it."""
    names = [name or _own_name(each) for each, name in zip(table.classes, targets, strict=True)]
    if len(set(names)) < len(names):
        used, taken = set(np.unique(table.class_).tolist()), set()
        for place in sorted(range(len(names)), key=lambda at: (not targets[at], at not in used)):
            while names[place] in taken:
                names[place] += f" ({table.classes[place].id})"
            taken.add(names[place])
    return names


def _own_name(each: SourceClass) -> str:
    if each.name or each.id is None:
        return each.name or ONLY_CLASS
    return f"class_{each.id}" if isinstance(_as_number(each.id), int) else str(each.id)


def _parents(classes: Sequence[SourceClass]) -> list[SourceClass]:
    """Roboflow lists the supercategory of all its classes as a class with id 0."""
    above = {str((each.extra or {}).get("supercategory")) for each in classes if each.id != 0}
    return [each for each in classes if each.id == 0 and {each.name} == above]


def _as_number(id: Id | None) -> Id:
    if isinstance(id, str) and id.isdecimal() and len(id) < 19:
        return int(id)
    return "" if id is None else id


def _id_first(pair: tuple[Id, SourceClass, str | None]) -> tuple[bool, Id]:
    return isinstance(pair[0], str), pair[0]


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _loose(name: str) -> str:
    word = loose_name(name)
    return _SYNONYMS.get(word, word)
