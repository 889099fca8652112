"""The camera's frame, and the light that falls into it. Colours are RGB, 0 to 255."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detaudit.boxes.arrays import Floats

WIDTH, HEIGHT = 1280, 720

Colour = tuple[float, float, float]
Plane = NDArray[np.float32]
"""One value, or one colour, per pixel."""


@dataclass(frozen=True)
class Weather:
    name: str
    sky: tuple[Colour, Colour, Colour]
    """At the top of the frame, two thirds of the way down, and at the horizon."""
    glow: Colour
    """Added to the sky on the sun's side."""
    cloud_lit: Colour
    cloud_shaded: Colour
    cloud_density: float
    """How quickly a cloud turns opaque from its edge."""
    sun_height: int
    """1 lights the clouds from above, -1 from below."""
    light: Colour
    """The share of each channel that reaches objects and land."""
    saturation: float
    haze: Colour
    murk: float
    """Optical depth per kilometre."""
    grain: float
    """The sensor's noise, in grey levels."""

    def tint(self, kilometres: float) -> Floats:
        """The (3, 4) matrix that lights and hazes premultiplied RGBA seen at this distance."""
        clarity = np.exp(-self.murk * kilometres)
        airlight = np.multiply(self.haze, (1 - clarity) / 255)
        fading = self.saturation * np.eye(3) + (1 - self.saturation) / 3
        return np.column_stack([np.diag(self.light) @ fading * clarity, airlight])


DAY = Weather(
    "day",
    sky=((66, 122, 196), (134, 177, 222), (203, 219, 232)),
    glow=(34, 28, 14),
    cloud_lit=(254, 252, 248),
    cloud_shaded=(150, 165, 190),
    cloud_density=3.2,
    sun_height=1,
    light=(1.0, 1.0, 1.0),
    saturation=0.85,
    haze=(168, 190, 214),
    murk=0.2,
    grain=2.0,
)
DUSK = Weather(
    "dusk",
    sky=((54, 74, 124), (146, 134, 156), (236, 160, 104)),
    glow=(52, 44, 10),
    cloud_lit=(252, 178, 132),
    cloud_shaded=(84, 78, 108),
    cloud_density=2.0,
    sun_height=-1,
    light=(0.36, 0.28, 0.3),
    saturation=0.7,
    haze=(132, 104, 118),
    murk=0.2,
    grain=3.4,
)
FOG = Weather(
    "fog",
    sky=((150, 161, 176), (184, 190, 197), (198, 201, 203)),
    glow=(20, 19, 15),
    cloud_lit=(208, 211, 214),
    cloud_shaded=(172, 178, 187),
    cloud_density=0.4,
    sun_height=1,
    light=(0.66, 0.68, 0.72),
    saturation=0.45,
    haze=(192, 197, 201),
    murk=1.7,
    grain=2.2,
)
