"""What flies through each clip, and where it is in each frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from detaudit.boxes.arrays import Floats
from detaudit.demo import models
from detaudit.demo.sprites import Sprite, attitude, draw_sprite
from detaudit.demo.weather import HEIGHT, WIDTH

CLASS_NAMES = "drone", "bird", "plane"
DRONE, BIRD, PLANE = range(3)
_MODELS: tuple[Callable[[float, float], list[models.Part]], ...] = (
    models.drone,
    models.bird,
    models.plane,
)
_PAINTS = (52, 66, 84, 236), (40, 54, 76), (232, 244)
_TREETOPS = 575.0
_SPEEDS = 0.5, 1.0, 0.14  # in a model's own units per frame


@dataclass(frozen=True)
class Flight:
    class_: int
    start: Floats
    """Its centre in the first frame, in pixels."""
    span: float
    """Pixels to one unit of its model: about the size of its box."""
    heading: float
    """Radians: 0 flies to the right, a quarter turn away from the camera."""
    climb: float
    bank: float
    beat: float
    paint: float

    @property
    def kilometres(self) -> float:
        """How much air dims it. Small means far, but never so far as to vanish."""
        return float((3.2 if self.class_ == PLANE else 2.1) / np.sqrt(self.span))

    @property
    def above_the_clouds(self) -> bool:
        return self.class_ == PLANE and self.span < 40

    def sprite(self, frame: int) -> Sprite:
        speed = min(_SPEEDS[self.class_] * self.span, 12)
        sway = np.sin(self.beat + 0.6 * frame) * (self.class_ != PLANE)
        travel = np.array([np.cos(self.heading), -self.climb]) * frame + (0, 0.25 * sway)
        centre = self.start + speed * travel
        elevation = 0.5 - 0.3 * centre[1] / HEIGHT
        pose = attitude(
            self.heading + 0.015 * frame * self.bank, self.bank + 0.05 * sway, elevation
        )
        parts = _MODELS[self.class_](self.beat + 1.1 * frame, self.paint)
        return draw_sprite(parts, pose, centre, self.span)


def opening_flights(rng: Generator) -> list[Flight]:
    """The first clip shows some of everything."""

    def placed(class_: int, span: float, x: float, y: float, heading: float) -> Flight:
        flight = _flight(class_, span, span, rng)
        return replace(flight, start=np.array([x, y]), heading=heading, bank=0.12, climb=0.1)

    return [
        replace(placed(PLANE, 62, 1010, 130, 2.7), paint=244),
        replace(placed(DRONE, 132, 400, 240, 0.45), paint=66),
        replace(placed(DRONE, 34, 700, 120, 2.8), paint=52),
        replace(placed(DRONE, 13, 190, 430, 0.3), paint=52),
        replace(placed(DRONE, 8, 620, 450, 0.3), paint=52),
        *_flock(placed(BIRD, 24, 900, 350, 2.3), rng),
    ]


def random_flights(rng: Generator) -> list[Flight]:
    """Always a distant drone or two: they are what such a camera is there for."""
    flights = [_flight(PLANE, 8, 85, rng)] if rng.random() < 0.55 else []
    flights += [_flight(DRONE, 5.4, 15, rng) for _ in range(rng.integers(1, 4))]
    if rng.random() < 0.5:
        skimming = _flight(DRONE, 12, 40, rng)
        flights.append(replace(skimming, start=np.array([skimming.start[0], _TREETOPS]), climb=0))
    if rng.random() < 0.4:
        flights += _flock(_flight(BIRD, 9, 30, rng), rng)
    if rng.random() < 0.5:
        flights.append(_flight(BIRD, 14, 70, rng))
    if rng.random() < 0.8:
        flights.append(_flight(DRONE, 18, 185, rng))
    return flights


def _flight(class_: int, least: float, most: float, rng: Generator) -> Flight:
    span = float(np.exp(rng.uniform(np.log(least), np.log(most))))
    margin = 110 + span
    lowest = 380 if class_ == PLANE else 570 - span
    turned = rng.uniform(0.5, 1.1) if class_ == BIRD else rng.uniform(0.15, 0.7)
    return Flight(
        class_,
        start=rng.uniform((margin, 50 + span / 2), (WIDTH - margin, lowest)),
        span=span,
        heading=turned * rng.choice([-1, 1]) + rng.choice([0, np.pi]),
        climb=rng.normal(0, 0.15),
        bank=rng.normal(0, 0.13),
        beat=rng.uniform(0, 2 * np.pi),
        paint=rng.choice(_PAINTS[class_]),
    )


def _flock(leader: Flight, rng: Generator) -> list[Flight]:
    """A ragged V of birds, and a pair so close that NMS cannot always keep both."""
    place = np.array([-1, 1, -2, 2, -3, 3, -4])[: rng.integers(4, 8)]
    offsets = np.column_stack([1.9 * place, 0.7 * np.abs(place)])
    offsets += rng.normal(0, (0.45, 0.9), offsets.shape)
    flock = [
        replace(
            leader,
            start=leader.start + offset * leader.span,
            span=leader.span * rng.uniform(0.85, 1.1),
            climb=leader.climb + rng.normal(0, 0.04),
            beat=rng.uniform(0, 2 * np.pi),
        )
        for offset in offsets
    ]
    wingmate = leader.start + np.array([0.3, 0.14]) * leader.span
    return [*flock, leader, replace(leader, start=wingmate, beat=leader.beat + 0.5)]
