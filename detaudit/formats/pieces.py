"""Large inputs a piece at a time.

One call into C holds the interpreter's lock, which would freeze the window. Small pieces also stay
in the processor's cache.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

PIECE_BYTES = 128 * 1024
_PIECE_ITEMS = 50_000
_BETWEEN_OBJECTS = re.compile(rb"\}\s*,\s*(?=\{)")


def json_pieces(data: bytes) -> Iterator[bytes]:
    """Cut a JSON list of objects into short lists. A piece is valid only if it was cut rightly."""
    start, opening = 0, b""
    while cut := _BETWEEN_OBJECTS.search(data, start + PIECE_BYTES):
        yield b"".join([opening, data[start : cut.start()], b"}]"])
        start, opening = cut.end(), b"["
    yield opening + data[start:]


def gathered(values: Iterable[Any], dtype: type) -> NDArray[Any]:
    """`np.fromiter`."""
    rest = iter(values)
    pieces: list[NDArray[Any]] = [np.fromiter(islice(rest, _PIECE_ITEMS), dtype)]
    while len(pieces[-1]) == _PIECE_ITEMS:
        pieces.append(np.fromiter(islice(rest, _PIECE_ITEMS), dtype))
    return np.concatenate(pieces)


def release(items: list[Any]) -> None:
    """Empty a list of many objects."""
    while items:
        del items[-_PIECE_ITEMS:]
