"""Which of the dataset's images each of a source's images is."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Images, Picture
from detaudit.exceptions import InputError
from detaudit.formats.filenames import NameIndex, stem_key
from detaudit.formats.linking.evidence import Candidate, choose
from detaudit.formats.linking.linked import is_unsized
from detaudit.formats.table import Id, SourceImage, Table
from detaudit.images.pictures import PictureFile
from detaudit.wording import listed

Keys = tuple[int, ...]
"""A dataset key, or -1, for each of a table's images."""
_PROOF = 0.3
_FEWEST_TO_RENUMBER = 3  # images; fewer may simply hold wrong predictions
_LAST_NUMBER = re.compile(r"(\d{1,18})\D*$")


class ImageRegister:
    """The dataset's images, as they grow during one import."""

    def __init__(self, images: Images, *, locked: bool) -> None:
        """`locked`: boxes lie on a nominal frame, so an image of unknown size has to stay so."""
        self._before = images
        self._locked = is_unsized(images.frame) & locked
        self.entries = [
            SourceImage(path, id, (w, h), picture=picture, extra=extra)
            for path, id, (w, h), picture, extra in zip(
                images.path,
                images.source_id,
                images.frame.tolist(),
                images.picture,
                images.extra,
                strict=True,
            )
        ]
        for name, cells in images.attributes.items():
            for entry, cell in zip(self.entries, cells, strict=True):
                if cell is not None:
                    entry.attributes[name] = cell
        self._numberings = [_by_id(self.entries, range(len(images)))]

    def __len__(self) -> int:
        return len(self.entries)

    def paths(self) -> list[str]:
        return list(map(str, self.entries))

    def frames(self) -> Floats:
        return np.array([entry.frame for entry in self.entries], dtype=float).reshape(-1, 2)

    def match_labels(self, table: Table) -> Keys:
        """By name. Two label sets may describe different pictures that happen to share one."""
        if all(image.name is None for image in table.images):
            return tuple(self._numberings[-1].get(str(image.id), -1) for image in table.images)
        index, own = NameIndex(self.paths()), NameIndex(list(map(str, table.images)))
        folders_matter = bool(self.entries) and (index.repeats_stems or own.repeats_stems)
        keys = list(self._by_name(table, index, folders_matter))
        nameless = {
            each.name: key for key, each in enumerate(self.entries) if each.name == str(each.id)
        }
        for position, image in enumerate(table.images) if nameless else ():
            keys[position] = (
                nameless.get(str(image.id), -1) if keys[position] < 0 else keys[position]
            )
        taken = {key for key, image in zip(keys, table.images, strict=True) if self._is(key, image)}
        for position, (key, image) in enumerate(zip(keys, table.images, strict=True)):
            is_free = key not in taken or self._is(key, image)
            keys[position] = key if key >= 0 and is_free and self._may_be(key, image) else -1
            taken.add(key)
        return tuple(keys)

    def match_run(self, table: Table, overlaps_under: Callable[[Keys], Floats]) -> Keys:
        """By whichever of name, id, file stem and position the evidence favours."""
        boxes = np.bincount(table.image, minlength=len(table.images))
        candidates = [
            Candidate(words, keys, int(boxes[np.array(keys, dtype=int) >= 0].sum()), trusted)
            for words, keys, trusted in self._rules(table)
        ]
        fits_as_written = any(each.trusted and each.fit == len(table) for each in candidates)
        if fits_as_written and np.count_nonzero(boxes) < _FEWEST_TO_RENUMBER:
            candidates = [each for each in candidates if each.trusted]
        chosen = choose(candidates, len(table), overlaps_under, proof=_PROOF)
        if chosen and chosen.words:
            table.remarks.notes.append(f"Images were matched {chosen.words}.")
        return chosen.value if chosen else candidates[0].value

    def admit(self, table: Table, keys: Keys, set_name: str) -> Ints:
        """Take over the unmatched images, and fill in what the matched ones lacked."""
        placed = np.array(keys, dtype=np.int32)
        for image, key in zip(table.images, keys, strict=True):
            if key >= 0:
                self.complete(key, image)
        new = np.flatnonzero(placed < 0).tolist()
        if all(table.images[position].id is None for position in new):
            new.sort(key=lambda position: str(table.images[position]))
        paths = set(self.paths())
        for position in new:
            image = table.images[position]
            path, copy = str(image), 1
            while path in paths:
                path, copy = f"{set_name}{f'-{copy}' if copy > 1 else ''}/{image}", copy + 1
            paths.add(path)
            placed[position] = len(self.entries)
            image.name = path
            self.entries.append(image)
        return placed

    def remember_ids(self, table: Table, keys: Ints) -> None:
        self._numberings.append(_by_id(table.images, keys.tolist()))

    def complete(self, key: int, image: SourceImage) -> None:
        entry = self.entries[key]
        if image.attributes:
            entry.attributes = image.attributes | entry.attributes
        if key >= len(self._locked) or not self._locked[key]:
            entry.picture = entry.picture or image.picture
            entry.frame = entry.frame if all(entry.frame) else image.frame

    def images(self) -> Images:
        entries = self.entries
        try:
            "".join(self.paths()).encode()
        except UnicodeEncodeError as error:
            cause = "A file's name is not valid text"
            place = ascii(error.object[max(0, error.start - 20) : error.end + 20])
            raise InputError(cause, place=place, remedy="Rename the file.") from error
        names = [*self._before.attributes, *(name for each in entries for name in each.attributes)]
        return Images.of(
            self.paths(),
            frame=self.frames(),
            picture=[entry.picture for entry in entries],
            source_id=[entry.id for entry in entries],
            extra=[entry.extra for entry in entries],
            attributes={
                name: [entry.attributes.get(name) for entry in entries]
                for name in dict.fromkeys(names)
            },
        )

    def refuse_strangers(self, table: Table, labelled: Ints) -> InputError:
        examples = ", ".join(_described(self.entries[key]) for key in labelled[:2])
        return InputError(
            f"None of its images ({listed(table.images, 3)}) is among the labelled ones, "
            f"such as {examples or 'none'}",
            file=table.source.get("path"),
            remedy="Check that both describe the same pictures, or choose another --split.",
        )

    def _is(self, key: int, image: SourceImage) -> bool:
        return key >= 0 and self.entries[key].name == image.name

    def _may_be(self, key: int, image: SourceImage) -> bool:
        entry = self.entries[key]
        sizes = _file_size(entry.picture), _file_size(image.picture)
        if None not in sizes:
            return sizes[0] == sizes[1]
        splits = entry.attributes.get("split"), image.attributes.get("split")
        return None in splits or splits[0] == splits[1]

    def _by_name(self, table: Table, index: NameIndex, folders_matter: bool = False) -> Keys:
        def find(image: SourceImage) -> int:
            key = index.find(str(image), folders_matter=folders_matter)
            if key < 0 and image.alias:
                key = index.find(image.alias, folders_matter=folders_matter)
            return key

        return tuple(map(find, table.images)) if self.entries else (-1,) * len(table.images)

    def _rules(self, table: Table) -> Iterator[tuple[str, Keys, bool]]:
        """Words for the user, the keys, and whether the rule is trusted."""
        paths = self.paths()
        is_named = any(image.name is not None for image in table.images)
        by_place = table.counts_images_from
        if is_named:
            repeats = len({stem_key(str(image)) for image in table.images}) < len(table.images)
            keys = self._by_name(table, NameIndex(paths), repeats)
            yield "", keys, True
            if 2 * keys.count(-1) <= len(keys):
                return
        numberings = list(filter(None, self._numberings))
        ids = [str(image.id) for image in table.images]
        for known in numberings:
            yield "by id" * is_named, _looked_up(ids, known), not is_named and by_place is None
        if not is_named:
            yield "by file name", self._by_name(table, NameIndex(paths)), by_place is None
        numbers = [_last_number(str(image)) for image in table.images]
        in_id_order = sorted(range(len(paths)), key=lambda key: _id_order(self.entries[key]))
        orders = {"list": in_id_order, "file names": sorted(in_id_order, key=paths.__getitem__)}
        for title, order in orders.items():
            for first in (1, 0):
                words = f"by their place in the labels' {title}, counted from {first}"
                trusted = title == "list" and first == by_place
                yield words, _looked_up(numbers, dict(enumerate(order, first))), trusted
        endings = {_last_number(path): key for key, path in enumerate(paths)}
        endings.pop(None, None)
        for shift in (0, -1, 1):
            moved = [None if number is None else number + shift for number in numbers]
            change = f", after adding {shift}" if shift else ""
            yield f"by the number that ends their names{change}", _looked_up(moved, endings), False
            for known in numberings:
                yield f"by id{change}", _looked_up(list(map(str, moved)), known), False


def _looked_up(values: Sequence[Hashable], keys: Mapping[Any, int]) -> Keys:
    return tuple(map(keys.get, values, repeat(-1)))


def _by_id(images: Sequence[SourceImage], keys: Sequence[int]) -> dict[str, int]:
    """Ids are compared as text, so that "1" is 1. The first image to have an id keeps it."""
    pairs = list(zip(images, keys, strict=True))
    return {str(image.id): key for image, key in reversed(pairs) if image.id is not None}


def _id_order(image: SourceImage) -> tuple[bool, Id]:
    return (False, image.id) if isinstance(image.id, int) else (True, image.id or str(image))


def _last_number(name: str) -> int | None:
    match = _LAST_NUMBER.search(name[-40:])
    return int(match[1]) if match else None


def _described(image: SourceImage) -> str:
    return str(image) if image.id is None else f"{image} with id {image.id}"


def _file_size(picture: Picture | None) -> int | None:
    is_file = isinstance(picture, PictureFile) and os.path.isfile(picture.path)
    return os.path.getsize(str(picture)) if is_file else None
