"""Brightness and blur, measured from the pictures themselves."""

import numpy as np

from detaudit.boxes.arrays import Floats
from detaudit.boxes.dataset import Images, Picture
from detaudit.exceptions import InputError
from detaudit.images.opencv import cv2
from detaudit.images.pixels import Reduction, read_pixels
from detaudit.progress import Progress, silent
from detaudit.threads import in_threads

_WORKING_SIDE = 640
_SMEAR = 9


def measure_pictures(images: Images, progress: Progress = silent) -> Floats:
    """(images, 2): brightness and blur, each from 0 to 1; NaN where there is no picture."""
    pictures = list(zip(images.picture, images.frame.max(axis=1, initial=0).tolist(), strict=True))
    step = "Measuring brightness and blur"
    return np.reshape(in_threads(lambda each: _measure(*each), pictures, step, progress), (-1, 2))


def _measure(picture: Picture | None, longer_side: float) -> tuple[float, float]:
    if picture is None:
        return np.nan, np.nan
    reduction: Reduction = 2 if longer_side >= 2 * _WORKING_SIDE else 1
    try:
        grey = cv2.cvtColor(read_pixels(picture, reduction), cv2.COLOR_RGB2GRAY)
    except (InputError, OSError):
        return np.nan, np.nan
    if (scale := _WORKING_SIDE / max(grey.shape)) < 1:
        size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    levels = np.asarray(grey, np.float32)
    return float(levels.mean()) / 255, max(_blur_along_rows(levels), _blur_along_rows(levels.T))


def _blur_along_rows(levels: np.ndarray) -> float:
    """The share of contrast that survives more smearing (Crété-Roffet et al., 2007)."""
    contrast = np.abs(np.diff(levels))
    smeared = np.abs(np.diff(cv2.blur(levels, (_SMEAR, 1))))
    total = float(contrast.sum())
    return float(np.minimum(contrast, smeared).sum()) / total if total else 1.0
