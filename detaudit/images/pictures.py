"""Where encoded pictures are kept."""

import hashlib
import io
from dataclasses import dataclass, field
from typing import BinaryIO

from detaudit.boxes.dataset import Picture

PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})


@dataclass(frozen=True, slots=True)
class PictureFile:
    path: str
    """Absolute."""

    def open(self) -> BinaryIO:
        return open(self.path, "rb")

    def __str__(self) -> str:
        return self.path


@dataclass(frozen=True, slots=True)
class PictureBytes:
    """A picture that came inside another file. A project embeds it."""

    data: bytes = field(repr=False)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.data)


def content_hash(picture: Picture) -> str:
    with picture.open() as stream:
        return hashlib.sha256(stream.read()).hexdigest()
