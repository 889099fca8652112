"""Finding the pictures that look alike, without comparing all pairs."""

from collections import defaultdict

from detaudit.boxes.arrays import Pixels
from detaudit.checks.hygiene.fingerprints import is_blank, look_alike, perceptual_hash

_PARTS, _PART_BITS = 4, 16
_MOST_BITS_APART = 14
_MOST_COMPARED = 24
_MOST_IN_A_BUCKET = 200
_FLIPS = (0, *(1 << bit for bit in range(_PART_BITS)))


class LookAlikes:
    """An index of the first picture of each look.

    A hash is filed under each of its four parts. Two hashes up to seven bits apart differ by at
    most one bit in some part, so only those buckets are searched. Since a picture that joins
    another is not filed, a long still video costs no more than one frame.
    """

    def __init__(self) -> None:
        self._buckets: defaultdict[int, list[int]] = defaultdict(list)
        self._hashes: dict[int, int] = {}
        self._thumbnails: dict[int, Pixels] = {}

    def first_like(self, key: int, thumbnail: Pixels) -> int:
        """The earliest picture that this one, or its mirror image, resembles; else itself."""
        if is_blank(thumbnail):
            return key
        for view in (thumbnail, thumbnail[:, ::-1]):
            if (found := self._nearest(view)) is not None:
                return found
        self._hashes[key], self._thumbnails[key] = perceptual_hash(thumbnail), thumbnail
        for part in _parts(self._hashes[key]):
            if len(self._buckets[part]) < _MOST_IN_A_BUCKET:
                self._buckets[part].append(key)
        return key

    def _nearest(self, thumbnail: Pixels) -> int | None:
        bits, buckets = perceptual_hash(thumbnail), self._buckets
        nearby = {
            key for part in _parts(bits) for flip in _FLIPS for key in buckets.get(part ^ flip, ())
        }
        ranked = sorted(((self._hashes[key] ^ bits).bit_count(), key) for key in nearby)
        close = (key for apart, key in ranked[:_MOST_COMPARED] if apart <= _MOST_BITS_APART)
        return next((key for key in close if look_alike(thumbnail, self._thumbnails[key])), None)


def _parts(bits: int) -> list[int]:
    """Each with its position above it, so that one table holds them all."""
    mask = (1 << _PART_BITS) - 1
    return [(part << _PART_BITS) | ((bits >> part * _PART_BITS) & mask) for part in range(_PARTS)]
