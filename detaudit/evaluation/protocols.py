"""The published ways of scoring a detector, as data for the one engine."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal

from detaudit.exceptions import InputError


class AreaRule(IntEnum):
    """How the area under a precision envelope is measured."""

    POINTS_101 = 0
    POINTS_11 = 1
    ALL_POINTS = 2
    TRAPEZOID = 3
    TRAPEZOID_TO_ONE = 4
    """Adds a line from the last point to full recall, crediting recall never reached."""


@dataclass(frozen=True)
class Protocol:
    name: str
    summary: str
    area_rule: AreaRule = AreaRule.POINTS_101
    cap_per_class: int | None = None
    """The most predictions of one class that count in one image."""
    cap_per_image: int | None = None
    best_label_only: bool = False
    """A prediction whose best label is taken does not try the next."""
    later_label_wins_tie: bool = True
    extra_pixel: bool = False
    """Widths and heights count both end pixels."""
    ignored_labels: Literal["absorb", "absorb_one", "drop", "require"] = "absorb"
    """`drop` removes ignore regions too; the others concern ignored objects only."""
    drop_repeated_labels: bool = False
    """Of labels with the same image, class and box, only the first is kept."""
    federated: bool = False
    """Honour the labels' lists of absent and incompletely labelled classes."""
    area_limits: tuple[float, float] = (-math.inf, math.inf)
    """A box with an area outside these is ignored."""


_COCO = Protocol(
    "coco",
    "pycocotools: 100 predictions per image and class",
    cap_per_class=100,
    area_limits=(0, 1e10),
)
_VOC = Protocol(
    "voc",
    "Pascal VOC 2010 and later",
    area_rule=AreaRule.ALL_POINTS,
    best_label_only=True,
    later_label_wins_tie=False,
    extra_pixel=True,
)
_ULTRALYTICS = Protocol(
    "ultralytics",
    "Ultralytics from 8.4.176",
    area_rule=AreaRule.TRAPEZOID,
    cap_per_image=300,
    later_label_wins_tie=False,
    ignored_labels="drop",
    drop_repeated_labels=True,
)

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("full", "COCO's rules with no cap on predictions", federated=True),
        _COCO,
        _VOC,
        replace(_VOC, name="voc07", summary="Pascal VOC 2007", area_rule=AreaRule.POINTS_11),
        Protocol(
            "lvis",
            "LVIS: 300 predictions per image, federated labels",
            cap_per_image=300,
            ignored_labels="absorb_one",
            federated=True,
            area_limits=(math.ulp(0), 1e10),
        ),
        _ULTRALYTICS,
        replace(
            _ULTRALYTICS,
            name="ultralytics-8.4.37",
            summary="Ultralytics from 8.4.37 to 8.4.175",
            best_label_only=True,
        ),
        replace(
            _ULTRALYTICS,
            name="ultralytics-old",
            summary="Ultralytics up to 8.4.36",
            area_rule=AreaRule.TRAPEZOID_TO_ONE,
            best_label_only=True,
        ),
    )
}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(
            f"There is no protocol named {name!r}", remedy=f"Choose from {', '.join(PROTOCOLS)}."
        )
    return PROTOCOLS[name]
