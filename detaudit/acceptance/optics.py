"""Between pixels on a target and metres to it, for a pinhole camera."""

import math
from typing import TypeVar

from detaudit.boxes.arrays import Floats

Amount = TypeVar("Amount", float, Floats)

JOHNSON_PIXELS = {"detect": 2.0, "recognise": 8.0, "identify": 20.0}
"""Resolved lines across a target that a human observer needs, at one line a pixel at best."""

FEWEST_EFFECTIVE_PIXELS = 8.0
"""Under about this size at the network's input, the remedy is optics, input size or tiling."""


def focal_pixels(focal_mm: float, pixel_um: float) -> float:
    """The focal length in pixels."""
    return 1000 * focal_mm / pixel_um


def focal_pixels_from_view(fov_deg: float, width_px: Amount) -> Amount:
    """The same, from the horizontal field of view and the frame's width."""
    return width_px / (2 * math.tan(math.radians(fov_deg) / 2))


def pixels_at(range_m: Amount, target_m: Amount | float, focal_px: Amount | float) -> Amount:
    return target_m * focal_px / range_m


def range_at(pixels: Amount, target_m: Amount | float, focal_px: Amount | float) -> Amount:
    """The range in metres at which the target covers so many pixels."""
    return pixels_at(pixels, target_m, focal_px)  # the product of the two is constant


def effective_size(pixels: float, input_size: float, longer_side: float) -> float:
    """The size that the network sees, once the frame is scaled to its input."""
    return pixels * input_size / longer_side
