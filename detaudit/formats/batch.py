"""What a reader is given."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from detaudit.formats.documents import Cursor, Json, parse_json
from detaudit.formats.filenames import (
    base_name,
    common_folder,
    is_picture,
    parent,
    slashed,
    without_picture_suffix,
    without_suffix,
)
from detaudit.formats.files import Files
from detaudit.formats.rows import is_number, split_lines
from detaudit.formats.splits import split_of
from detaudit.formats.table import SourceImage
from detaudit.progress import Progress, silent, tracked

HEAD_BYTES = 16_384
_LABEL_FOLDERS = ("annotations", "labels", "label_2")


@dataclass(eq=False)
class Head:
    """The start of a file: all that recognising its format may look at."""

    path: str
    text: str
    alone: bool
    """Whether the user named this file, rather than its folder."""
    is_cut: bool = False

    @classmethod
    def of(cls, files: Files, path: str, *, alone: bool = False) -> "Head":
        data = files.read(path, HEAD_BYTES)
        text = data.decode("utf-8-sig", "replace").replace("\r", "\n").strip()
        if len(data) == HEAD_BYTES and text[:1] not in "[{<":
            text = text.rpartition("\n")[0] or text.rpartition(" ")[0] or text
        return cls(path, text, alone, len(data) == HEAD_BYTES)

    @cached_property
    def keys(self) -> frozenset[str]:
        """The JSON keys in sight, at any depth."""
        is_json = self.text.startswith(("[", "{"))
        return frozenset(re.findall(r'"(\w+)"\s*:', self.text) if is_json else ())

    @cached_property
    def xml_root(self) -> str | None:
        root = re.search(r"<(\w+)", self.text) if self.text.startswith("<") else None
        return root[1] if root else None

    @cached_property
    def rows(self) -> list[list[str]]:
        """The first lines as cells, when it is plain text."""
        if self.text.startswith(("[", "{", "<")):
            return []
        return [cells for cells in split_lines(self.text)[:40] if cells]

    @cached_property
    def numbers(self) -> list[list[float]]:
        """The rows that hold only numbers, provided that most do."""
        rows = [list(map(float, cells)) for cells in self.rows if all(map(is_number, cells))]
        return rows if 2 * len(rows) >= len(self.rows) else []

    def mostly(self, test: Callable[[list[str]], bool]) -> bool:
        """Whether at least half of the rows pass: a faulty line is for the reader to name."""
        return 0 < len(self.rows) <= 2 * sum(map(test, self.rows))

    def mostly_numbers(self, test: Callable[[list[float]], bool]) -> bool:
        return 0 < len(self.rows) <= 2 * sum(map(test, self.numbers))


@dataclass(eq=False)
class Batch:
    """Files of one format and one split, to be read into one table."""

    files: Files
    paths: Sequence[str]
    source: str
    """The file, folder or archive that the user gave."""
    split: str | None = None
    as_run: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    keypoints: tuple[int, int] | None = None
    """YOLO's `kpt_shape`."""
    listed: Mapping[str, str] = field(default_factory=dict)
    """Where a data set file names the pictures: label file → picture."""
    described: Mapping[str, tuple[str, tuple[float, float]]] = field(default_factory=dict)
    """Names and sizes that an export recorded, by label file."""
    root: str = ""
    """The folder that the names of per-image files are relative to."""
    progress: Progress = silent
    cursor: Cursor = field(default_factory=Cursor)

    def __post_init__(self) -> None:
        self.root = self.root or self._label_root()

    @property
    def step(self) -> str:
        return f"Reading {base_name(self.source)}"

    def contents(self) -> Iterator[tuple[str, bytes]]:
        for path in tracked(self.paths, self.step, self.progress):
            self.cursor.enter(path)
            yield path, self.files.read(path)

    def image_name(self, path: str) -> str:
        """The image that a per-image file describes, without a suffix."""
        return without_suffix(path.removeprefix(self.root + "/"))

    def image_for(self, path: str, written: str) -> SourceImage:
        """The image of a file that also names it. That name goes stale; the file's is first."""
        stem, written = self.image_name(path), slashed(written)
        name, own = base_name(written), base_name(stem)
        if not (is_picture(name) and without_picture_suffix(name) == own):
            return SourceImage(stem, alias=name if name != "." else None)
        beside = posixpath.join(parent(path), written)
        return SourceImage(stem + name[len(own) :], picture_path=posixpath.normpath(beside))

    def json_lines(self) -> Iterator[Json]:
        for path, data in self.contents():
            for line, text in tracked(
                list(enumerate(data.splitlines(), 1)), self.step, self.progress
            ):
                if text.strip():
                    self.cursor.place = f"line {line}"
                    yield parse_json(text, path, line)

    def _label_root(self) -> str:
        """Folders below `labels/` or `labels/val/` are part of the names, even if all share one."""
        folder = common_folder([*self.paths, *self.listed])
        if not f"{folder}/".startswith(self.source + "/"):
            return folder
        parts = folder.split("/")
        for depth in range(len(parts), self.source.count("/"), -1):
            if parts[depth - 1].lower() in _LABEL_FOLDERS:
                has_split = depth < len(parts) and split_of(parts[depth]) is not None
                return "/".join(parts[: depth + has_split])
        return folder
