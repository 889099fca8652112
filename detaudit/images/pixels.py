"""Decoding and encoding. Pixels are upright 8-bit RGB, (height, width, 3)."""

from typing import Literal

import numpy as np

from detaudit.boxes.arrays import Pixels
from detaudit.boxes.dataset import Picture
from detaudit.exceptions import InputError
from detaudit.images.headers import read_header
from detaudit.images.opencv import cv2

Reduction = Literal[1, 2, 4, 8]
_DECODE_FLAGS = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}


def read_pixels(picture: Picture, reduction: Reduction = 1) -> Pixels:
    """Decode at 1/`reduction` of the size, which is quicker for a JPEG."""
    header = read_header(picture)  # refuses an oversized picture before memory is spent on it
    if min(header.width, header.height) < reduction:
        reduction = 1
    with picture.open() as stream:
        encoded = np.frombuffer(stream.read(), np.uint8)
    pixels = cv2.imdecode(encoded, _DECODE_FLAGS[reduction] | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise InputError("The picture cannot be decoded: it is damaged", file=str(picture))
    if pixels.dtype != np.uint8:
        # Sensors seldom fill 16 bits, so the top byte alone would be nearly black.
        pixels = cv2.normalize(pixels, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8)


def encode(pixels: Pixels, suffix: str = ".jpg", quality: int = 90) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix in (".jpg", ".jpeg") else []
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()
