"""What a picture looks like, in a few bytes."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Pixels
from detaudit.boxes.dataset import Picture
from detaudit.exceptions import InputError
from detaudit.images.opencv import cv2
from detaudit.images.pictures import PictureBytes
from detaudit.images.pixels import read_pixels
from detaudit.progress import Progress
from detaudit.threads import in_threads

SIDE = 32
_FREQUENCIES = 8
_OUTLINE_BLUR, _SAME_OUTLINE, _SAME_DETAIL = 2.0, 0.9, 0.5


class Fingerprint(NamedTuple):
    digest: bytes
    """Of the file's bytes."""
    thumbnail: Pixels
    """Grey, (SIDE, SIDE)."""


def fingerprints_of(
    pictures: Sequence[Picture | None], progress: Progress
) -> list[Fingerprint | InputError | None]:
    return in_threads(_fingerprint, pictures, "Comparing pictures", progress)


def perceptual_hash(thumbnail: Pixels) -> int:
    """64 bits: whether each of the lowest spatial frequencies is above their median."""
    cosines = cv2.dct(thumbnail.astype(np.float32))[:_FREQUENCIES, :_FREQUENCIES]
    return int.from_bytes(np.packbits(cosines > np.median(cosines)).tobytes())


def is_blank(thumbnail: Pixels) -> bool:
    return bool(thumbnail.std() < 1)


def look_alike(first: Pixels, second: Pixels) -> bool:
    """Whatever their brightness. Any two skies agree in outline, so the detail has to as well."""
    outlines = np.array([first, second], np.float32)
    details = [each - cv2.GaussianBlur(each, (0, 0), _OUTLINE_BLUR) for each in outlines]
    return _correlation(*outlines) >= _SAME_OUTLINE and _correlation(*details) >= _SAME_DETAIL


def _correlation(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    return float(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0])


def _fingerprint(picture: Picture | None) -> Fingerprint | InputError | None:
    if picture is None:
        return None
    try:
        with picture.open() as stream:
            data = stream.read()
        pixels = read_pixels(PictureBytes(data), 8 if len(data) > 200_000 else 2)
    except OSError as error:
        return InputError(f"The picture cannot be read: {error.strerror}")
    except InputError as error:
        return InputError(error.cause)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    thumbnail = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return Fingerprint(hashlib.sha256(data).digest(), np.asarray(thumbnail, np.uint8))
