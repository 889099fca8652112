"""Folders and zip archives behind one interface. Paths are absolute, with forward slashes."""

import io
import os
import posixpath
import stat
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from detaudit.boxes.dataset import Picture
from detaudit.exceptions import InputError
from detaudit.formats import limits
from detaudit.formats.filenames import is_picture
from detaudit.images.pictures import PictureFile

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class Listing(NamedTuple):
    files: dict[str, None]
    """Names in order, quick to look up."""
    folders: list[str]


class Files:
    """The file system. Listings are remembered, so an instance serves one import."""

    def __init__(self) -> None:
        self._listings: dict[str, Listing] = {}

    def read(self, path: str, at_most: int = -1) -> bytes:
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise InputError("This is not an ordinary file", file=path, remedy="Give a file.")
            limits.within(status.st_size, limits.MOST_FILE_BYTES, "bytes", path)
            with open(path, "rb", buffering=0) as stream:
                return stream.read(at_most)
        except OSError as error:
            cause = f"It cannot be read: {error.strerror}"
            raise InputError(cause, file=path, remedy="Check the path.") from error

    def text(self, path: str) -> str:
        return decode(self.read(path), path)

    def picture(self, path: str) -> Picture:
        return PictureFile(os.path.normpath(path))

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def is_file(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in self.listing(folder).files

    def listing(self, folder: str) -> Listing:
        """What a folder holds, without hidden entries. Empty when there is no such folder."""
        if folder not in self._listings:
            files, folders = self._entries(folder)
            self._listings[folder] = Listing(
                dict.fromkeys(sorted(filter(_is_visible, files))),
                sorted(filter(_is_visible, folders)),
            )
        return self._listings[folder]

    def inside(self, folder: str) -> list[str]:
        """The files directly in a folder."""
        return [f"{folder}/{name}" for name in self.listing(folder).files]

    def walk(self, root: str) -> list[str]:
        """Every file below a folder, in path order. A linked folder is entered once."""
        found: list[str] = []
        waiting, seen = [root], set()
        while waiting:
            folder = waiting.pop()
            if (real := os.path.realpath(folder)) not in seen:
                seen.add(real)
                found += self.inside(folder)
                waiting += [f"{folder}/{name}" for name in self.listing(folder).folders[::-1]]
                limits.within(len(found), limits.MOST_FILES, "files", root)
        return sorted(found)

    def pictures(self, root: str) -> list[str]:
        return list(filter(is_picture, self.walk(root)))

    def _entries(self, folder: str) -> tuple[list[str], list[str]]:
        files: list[str] = []
        folders: list[str] = []
        try:
            with os.scandir(folder + "/") as entries:
                for entry in entries:
                    (folders if entry.is_dir() else files).append(entry.name)
        except (OSError, ValueError):
            pass  # most folders are only guesses at where something might be
        return files, folders


class Archive(Files):
    """A zip archive, seen as a folder at the archive's own path. Nothing is unpacked to disk."""

    def __init__(self, path: str) -> None:
        super().__init__()
        try:
            self._zip = zipfile.ZipFile(path)
        except _ZIP_FAULTS as error:
            raise _damaged(path, error) from error
        members = [member for member in self._zip.infolist() if member.filename[-1:] not in "/\\"]
        unpacked = sum(member.file_size for member in members)
        allowed = limits.MOST_ARCHIVE_EXPANSION * os.path.getsize(path)
        limits.within(len(members), limits.MOST_FILES, "files", path)
        limits.within(unpacked, max(allowed, limits.SMALL_ARCHIVE_BYTES), "unpacked bytes", path)
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._tree: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for member in members:
            inner = posixpath.normpath("/" + member.filename.replace("\\", "/").lstrip("/"))
            *folders, name = inner[1:].split("/")
            limits.within(len(folders), limits.MOST_NESTING, "levels of folders", path)
            folder = path
            for child in folders:
                self._tree[folder][1].add(child)
                folder = f"{folder}/{child}"
            self._tree[folder][0].add(name)
            self._members[f"{folder}/{name}"] = member

    def read(self, path: str, at_most: int = -1) -> bytes:
        member = self._members[path]
        limits.within(member.file_size, limits.MOST_FILE_BYTES, "bytes", path)
        try:
            with self._zip.open(member) as stream:
                return stream.read(member.file_size if at_most < 0 else at_most)
        except _ZIP_FAULTS as error:
            raise _damaged(path, error) from error

    def picture(self, path: str) -> Picture:
        return ArchivedPicture(path, self)

    def is_folder(self, path: str) -> bool:
        return path in self._tree

    def _entries(self, folder: str) -> tuple[list[str], list[str]]:
        files, folders = self._tree.get(folder, (set(), set()))
        return list(files), list(folders)


@dataclass(frozen=True, slots=True)
class ArchivedPicture:
    """A picture inside a zip archive, unpacked when it is opened. A project embeds it."""

    member: str
    archive: Archive = field(repr=False, compare=False)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.archive.read(self.member))

    def __str__(self) -> str:
        return self.member


def open_source(source: Path) -> tuple[Files, str]:
    """The files that a source lives among, and its path there."""
    path, files = Path(os.path.abspath(source)).as_posix(), Files()
    if files.is_folder(path) or files.read(path, 4) not in (b"PK\3\4", b"PK\5\6"):
        return files, path
    return Archive(path), path


def decode(data: bytes, file: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = 1 + data.count(b"\n", 0, error.start)
        raise InputError(
            "The text is not encoded as UTF-8",
            file=file,
            place=f"line {line}",
            remedy="Save the file as UTF-8.",
        ) from error


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _damaged(path: str, error: Exception) -> InputError:
    cause = f"The archive cannot be read: {error}"
    return InputError(cause, file=path, remedy="Unpack it and give the folder.")
