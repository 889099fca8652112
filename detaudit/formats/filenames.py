"""Image names: tidying them, and finding one among others that another tool spelled."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from detaudit.images.pictures import PICTURE_SUFFIXES

_TOOL_MARKS = re.compile(r"^[0-9a-f]{8}(?:-|__)|_(?:jpe?g|png|bmp|webp|tiff?)\.rf\.[0-9a-f]{32}$")
_ANCHOR = re.compile(r"^(?:[A-Za-z][a-z0-9]*:/|/|\.\./)+")
_IS_TIDY = re.compile(r"[\w.-]+")


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def suffix(path: str) -> str:
    """In lower case, with its dot."""
    return path[len(without_suffix(path)) :].lower()


def without_suffix(path: str) -> str:
    dot = path.rfind(".")
    return path[:dot] if dot > path.rfind("/") else path


def is_picture(path: str) -> bool:
    return path[path.rfind(".") :].lower() in PICTURE_SUFFIXES


def without_picture_suffix(name: str) -> str:
    """Names often come without a suffix, and with other dots."""
    return name[: name.rfind(".")] if is_picture(name) else name


def slashed(name: str) -> str:
    return posixpath.normpath(name.strip().replace("\\", "/"))


def common_folder(paths: Iterable[str]) -> str:
    folders = [folder.split("/") for folder in {parent(path) for path in paths}]
    return "/".join(posixpath.commonprefix(folders))


def relative_names(names: Sequence[str]) -> list[str]:
    """Names that stay inside a folder. Absolute ones lose the folders that they all share."""
    tidy = [name if _IS_TIDY.fullmatch(name) else slashed(name.replace("\0", "")) for name in names]
    shared = common_folder(filter(_ANCHOR.match, tidy))
    inside = [
        _ANCHOR.sub("", name.removeprefix(shared)) if _ANCHOR.match(name) else name for name in tidy
    ]
    return [name if name.strip("./") else "unnamed" for name in inside]


def stem_key(name: str) -> str:
    """What two spellings of one image share: no folder, suffix, case or leading zeros."""
    return _parts(name)[-1]


def _parts(name: str) -> list[str]:
    plain = unicodedata.normalize("NFC", without_picture_suffix(name)).casefold()
    parts = plain.replace("\\", "/").split("/")
    if parts[-1].isdecimal():
        parts[-1] = parts[-1].lstrip("0") or "0"
    return parts


class NameIndex:
    """Finds the one path that a name refers to."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._exact = {path: position for position, path in enumerate(paths)}

    def find(self, name: str, *, folders_matter: bool = False) -> int:
        """The position of the best match, or -1 when there is none or several are as good.

        When `folders_matter`, one of the two names has to end with the whole of the other.
        """
        if name in self._exact:
            return self._exact[name]
        parts = _parts(name)
        rivals = self._by_ending.get(parts[-1]) or self._by_nickname(parts[-1])
        if len(rivals) > 1:
            endings = ("/".join(parts[start:]) for start in range(len(parts)))
            rivals = next(filter(None, map(self._by_ending.get, endings)), rivals)
        if len(rivals) > 1:
            rivals = self._closest(name, rivals)
        if len(rivals) != 1:
            return -1
        if not folders_matter:
            return rivals[0]
        folders = zip(parts[-2::-1], _parts(self._paths[rivals[0]])[-2::-1], strict=False)
        return -1 if any(a != b for a, b in folders) else rivals[0]

    @cached_property
    def repeats_stems(self) -> bool:
        return len({stem_key(path) for path in self._paths}) < len(self._paths)

    def _closest(self, name: str, rivals: list[int]) -> list[int]:
        """Among paths that end alike, those that the name spells out most exactly."""
        bare = without_picture_suffix(name)
        tests: tuple[Callable[[str], bool], ...] = (
            lambda path: f"/{bare}".endswith("/" + without_picture_suffix(path)),
            lambda path: base_name(without_picture_suffix(path)) == base_name(bare),
            lambda path: base_name(path) == base_name(name),
        )
        for test in tests:
            rivals = [rival for rival in rivals if test(self._paths[rival])] or rivals
        return rivals

    @cached_property
    def _by_ending(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, path in enumerate(self._paths):
            parts = _parts(path)
            positions[parts[-1]].append(position)
            for start in range(len(parts) - 1):
                positions["/".join(parts[start:])].append(position)
        return dict(positions)

    def _by_nickname(self, stem: str) -> list[int]:
        """Only one side may carry a tool's mark: two differently marked files are two pictures."""
        return self._nicknames.get(stem) or self._by_ending.get(_TOOL_MARKS.sub("", stem), [])

    @cached_property
    def _nicknames(self) -> dict[str, list[int]]:
        """Without Label Studio's and Roboflow's marks, and flattened as Ultralytics does."""
        positions = defaultdict(list)
        for position, path in enumerate(self._paths):
            flat = without_picture_suffix(path).casefold().replace("/", "_")
            for nickname in {_TOOL_MARKS.sub("", stem_key(path)), flat}:
                positions[nickname].append(position)
        return dict(positions)
