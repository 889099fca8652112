"""Pictures without their metadata, which may hold tags, regions, places and paths."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from PIL import ExifTags, Image

from detaudit.boxes.dataset import Picture
from detaudit.images.headers import read_header

_START, _END, _EXIF = b"\xff\xd8", b"\xff\xd9", b"\xff\xe1"
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_SCAN, _FIRST_METADATA = 0xDA, 0xE0
# These two say how colours are coded, and have a fixed length unless a thumbnail follows.
_COLOUR_SEGMENTS = re.compile(rb"\xff\xe0\x00\x10JFIF|\xff\xee\x00\x0eAdobe")


@dataclass(frozen=True)
class BarePicture:
    """The same pixels: a JPEG keeps its compressed data, and anything else becomes a PNG."""

    original: Picture

    def open(self) -> BinaryIO:
        orientation = read_header(self.original).orientation
        with self.original.open() as stream:
            data = stream.read()
        if data.startswith(_START):
            return io.BytesIO(b"".join([_START, _turning(orientation), *_coding(data), _END]))
        from detaudit.images.pixels import encode, read_pixels

        return io.BytesIO(encode(read_pixels(self.original), ".png"))


def _turning(orientation: int) -> bytes:
    if orientation == 1:
        return b""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = exif.tobytes()
    return _EXIF + (len(content) + 2).to_bytes(2) + content


def _coding(data: bytes) -> Iterator[bytes]:
    """The segments that a decoder needs. Whatever follows the picture's end is dropped."""
    marker = _MARKER.search(data)
    while marker and marker[0] != _END:
        start, kind = marker.start(), marker[0][1]
        stop = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        marker = _MARKER.search(data, stop)
        if kind == _SCAN:
            yield data[start : marker.start() if marker else None]
        elif kind < _FIRST_METADATA or _COLOUR_SEGMENTS.match(data, start):
            yield data[start:stop]
