"""The files that describe a YOLO data set: Ultralytics' data.yaml and darknet's .data."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from detaudit.exceptions import InputError
from detaudit.formats import limits
from detaudit.formats.batch import Batch, Head
from detaudit.formats.class_names import Names, is_names_file, names_in, read_names
from detaudit.formats.delimited import Sheet
from detaudit.formats.documents import Json, parse_yaml
from detaudit.formats.filenames import (
    base_name,
    common_folder,
    is_picture,
    parent,
    slashed,
    suffix,
    without_suffix,
)
from detaudit.formats.files import Files
from detaudit.formats.splits import split_of, usual_spelling
from detaudit.formats.table import frame_of

SUFFIXES = (".yaml", ".yml", ".data")
SIZES_HEADER = ["image", "labels", "width", "height"]
_SPLIT_KEYS = ("train", "val", "valid", "validation", "test", "minival")


def recognises(head: Head) -> bool:
    keys = "|".join([*_SPLIT_KEYS, "names"])
    has_key = re.search(rf"""(?m)(?:^|[{{,] ?)["']?(?:{keys})["']?\s*[:=]""", head.text) is not None
    return has_key and suffix(head.path) in SUFFIXES


@dataclass(eq=False)
class Description:
    files: Files
    path: str
    settings: Json

    @classmethod
    def read(cls, files: Files, path: str) -> "Description":
        if suffix(path) == ".data":
            pairs = (line.partition("=") for line in files.text(path).splitlines())
            return cls(files, path, {key.strip(): value.strip() for key, _, value in pairs})
        settings = parse_yaml(files.read(path), path)
        if not isinstance(settings, dict):
            raise InputError("It is not a map of settings", file=path, remedy="Give a data.yaml.")
        return cls(files, path, settings)

    def names(self) -> Names | None:
        names = self.settings.get("names")
        if isinstance(names, str):
            found = next(filter(self.files.is_file, self._places(names)), None)
            return read_names(self.files, found) if found else None
        return names_in({"names": names}, self.path) if names else None

    def class_count(self) -> int:
        written = self.settings.get("nc") or self.settings.get("classes")
        count = int(written) if isinstance(written, str) and written[:18].isdecimal() else 0
        limits.within(count, limits.MOST_CLASSES, "classes", self.path)
        return count

    def keypoints(self) -> tuple[int, int] | None:
        match self.settings.get("kpt_shape"):
            case [str(count), "2" | "3" as values] if count.isdecimal() and len(count) < 9:
                return int(count), int(values)
        return None

    def batches(self, source: str) -> list[Batch]:
        """One for each split that is on this machine."""
        batches: dict[str, Batch] = {}
        for key in _SPLIT_KEYS:
            written = self.settings.get(key) or []
            entries = written if isinstance(written, list) else [written]
            labels: list[str] = []
            pictures: list[str] = []
            roots = []
            for entry in entries:
                if isinstance(entry, str) and (found := self._entry(entry)):
                    roots.append(found[0] + "/")
                    labels += found[1]
                    pictures += found[2]
            if labels or pictures:
                split = usual_spelling(key)
                batch = Batch(self.files, list(dict.fromkeys(labels)), source, split)
                batch.root = common_folder(roots)
                batch.listed = {self._label_file(picture): picture for picture in pictures}
                batch.described = self._described
                batches.setdefault(split, batch)
        return list(batches.values())

    @cached_property
    def _described(self) -> dict[str, tuple[str, tuple[float, float]]]:
        """An export lists its images' names and sizes, since it does not copy the pictures."""
        path = f"{parent(self.path)}/{self.settings.get('sizes')}"
        if not self.files.is_file(path):
            return {}
        sheet = Sheet.parse(self.files.text(path), path)
        columns = map(sheet.column, range(4)) if sheet.header == SIZES_HEADER else ()
        return {
            f"{parent(path)}/{labels}": (name, frame_of(width, height))
            for name, labels, width, height in zip(*columns, strict=True)
        }

    def _entry(self, entry: str) -> tuple[str, list[str], list[str]] | None:
        """The labels' folder, the label files and the pictures that one entry of a split means."""
        for place in self._places(entry):
            if suffix(place) == ".txt" and self.files.is_file(place):
                pictures = self._listed_pictures(place)
                expected = [self._label_file(picture) for picture in pictures]
                return common_folder(expected), list(filter(self.files.is_file, expected)), pictures
            folder = self._label_folder(place)
            if self.files.is_folder(place) or self.files.is_folder(folder):
                labels = [path for path in self.files.walk(folder) if suffix(path) == ".txt"]
                labels = [path for path in labels if not is_names_file(path)]
                return folder, labels, self.files.pictures(place)
        return None

    def _listed_pictures(self, path: str) -> list[str]:
        lines = [slashed(line) for line in self.files.text(path).splitlines() if line.strip()]
        lines = list(filter(is_picture, lines))
        folders = {}
        for folder in {parent(line) for line in lines}:
            places = [posixpath.normpath(f"{parent(path)}/{folder}"), *self._places(folder or ".")]
            mirrored = (
                place for place in places if self.files.is_folder(self._label_folder(place))
            )
            folders[folder] = next(mirrored, None) or next(
                filter(self.files.is_folder, places), places[0]
            )
        return [f"{folders[parent(line)]}/{base_name(line)}" for line in lines]

    def _places(self, entry: str) -> Iterator[str]:
        """Where a path may be now: data sets move, and their YAML is seldom brought up to date."""
        here, entry = parent(self.path), slashed(entry)
        root = self.settings.get("path")
        root = slashed(root) if isinstance(root, str) else "."
        if entry.startswith("../"):  # Roboflow writes this for folders beside the YAML
            yield posixpath.normpath(f"{here}/{entry[3:]}")
        yield posixpath.normpath(posixpath.join(here, root, entry))
        parts = f"{root}/{entry}".split("/")
        # Without its split's folder, `train/images` would be some other split's pictures.
        split = max(
            (at for at, part in enumerate(parts) if part.isalnum() and split_of(part)),
            default=len(parts) - 1,
        )
        for start in range(split + 1):
            yield posixpath.normpath("/".join([here, *parts[start:]]))
        yield posixpath.normpath(f"{parent(here)}/{entry}")

    def _label_folder(self, folder: str) -> str:
        mirrored = mirrored_folder(folder, ("images", "JPEGImages"), "labels")
        return mirrored if mirrored and self.files.listing(mirrored) != ({}, []) else folder

    def _label_file(self, picture: str) -> str:
        stem = f"{self._label_folder(parent(picture))}/{without_suffix(base_name(picture))}"
        return f"{stem}.TXT" if self.files.is_file(f"{stem}.TXT") else f"{stem}.txt"


def mirrored_folder(folder: str, old: tuple[str, ...], new: str) -> str | None:
    """The folder with its last component called any of `old` replaced."""
    parts = folder.split("/")
    for depth in reversed(range(len(parts))):
        if parts[depth] in old:
            return "/".join([*parts[:depth], new, *parts[depth + 1 :]])
    return None
