"""A picture's size and orientation, read without decoding it."""

from typing import NamedTuple

from PIL import ExifTags, Image

from detaudit.boxes.dataset import Picture
from detaudit.exceptions import InputError

MOST_PIXELS = 1_000_000_000
Image.MAX_IMAGE_PIXELS = None  # Pillow reads only headers here, and our own limit is higher


class Header(NamedTuple):
    width: int
    height: int
    """Both of the upright picture."""
    orientation: int
    """EXIF orientation, 1 to 8; 1 is stored upright."""


def read_header(picture: Picture) -> Header:
    try:
        with picture.open() as stream, Image.open(stream) as image:
            width, height = image.size
            # Asking a PNG that declares no EXIF would decode all of it.
            has_exif = "exif" in image.info or image.format == "TIFF"
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1) if has_exif else 1
            sideways = orientation in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow turns TIFF
    except (OSError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged or not a picture"
        raise InputError(f"The picture cannot be read: {reason}", file=str(picture)) from error
    if width * height > MOST_PIXELS:
        cause = f"{width} × {height} is over the limit of {MOST_PIXELS:,} pixels"
        raise InputError(cause, file=str(picture), remedy="Cut the picture into tiles.")
    if sideways:
        width, height = height, width
    return Header(width, height, orientation if orientation in range(1, 9) else 1)
