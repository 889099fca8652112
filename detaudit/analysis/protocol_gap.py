"""Why another tool says something else: its rules, taken on one at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from detaudit.analysis.side_results import side_result
from detaudit.analysis.slices import Sliced
from detaudit.evaluation.protocols import PROTOCOLS, AreaRule, Protocol
from detaudit.progress import Progress, silent, tracked


class ProtocolFigures(NamedTuple):
    name: str
    summary: str
    AP: float | None
    AP50: float | None
    AP_at_match_iou: float | None

    @property
    def values(self) -> tuple[float | None, ...]:
        return self.AP, self.AP50, self.AP_at_match_iou


class GapStep(NamedTuple):
    figures: ProtocolFigures
    """Named after the rule that changed, with what it changed to."""
    changes: tuple[float | None, ...]
    """Since the step before, in the order of `figures.values`."""


_AREAS = {
    AreaRule.POINTS_101: "the mean of 101 points",
    AreaRule.POINTS_11: "the mean of 11 points",
    AreaRule.ALL_POINTS: "the exact area, over all points",
    AreaRule.TRAPEZOID: "trapezoids through 101 points",
    AreaRule.TRAPEZOID_TO_ONE: "trapezoids, with a line on to full recall",
}
_IGNORING = {
    "absorb": "ignored labels absorb predictions",
    "absorb_one": "an ignored label absorbs one prediction",
    "drop": "ignored labels and crowds do not exist",
    "require": "ignored labels must be found",
}


def _cap(protocol: Protocol) -> str:
    if protocol.cap_per_class:
        return f"{protocol.cap_per_class} predictions per image and class"
    return f"{protocol.cap_per_image} predictions per image" if protocol.cap_per_image else "none"


def _matching(protocol: Protocol) -> str:
    label = "its best label only" if protocol.best_label_only else "the best free label"
    tie = "later" if protocol.later_label_wins_tie else "first"
    return f"a prediction tries {label}; the {tie} wins a tie"


def _pixels(protocol: Protocol) -> str:
    return "sides count both end pixels" if protocol.extra_pixel else "continuous coordinates"


def _ignoring(protocol: Protocol) -> str:
    unchecked = f"; classes that nobody looked for are {'not ' * protocol.federated}scored"
    return _IGNORING[protocol.ignored_labels] + unchecked


def _repeats(protocol: Protocol) -> str:
    fate = "is dropped" if protocol.drop_repeated_labels else "must be found again"
    return f"a label that repeats another exactly {fate}"


_RULES: dict[str, tuple[tuple[str, ...], Callable[[Protocol], str]]] = {
    "Cap": (("cap_per_class", "cap_per_image"), _cap),
    "Interpolation": (("area_rule",), lambda protocol: _AREAS[protocol.area_rule]),
    "Matching rule": (("best_label_only", "later_label_wins_tie"), _matching),
    "Pixel convention": (("extra_pixel",), _pixels),
    "Ignore handling": (("ignored_labels", "federated", "area_limits"), _ignoring),
    "Repeated labels": (("drop_repeated_labels",), _repeats),
}


def under_each_protocol(part: Sliced, progress: Progress = silent) -> list[ProtocolFigures]:
    return [
        _figures(part, protocol, protocol.name, protocol.summary)
        for protocol in tracked(PROTOCOLS.values(), "Scoring under each protocol", progress)
    ]


def gap_steps(part: Sliced, target: Protocol, progress: Progress = silent) -> list[GapStep]:
    """From the protocol in force to `target`. The changes add up to the whole gap.

    The first step is the starting point. Rules that the two share are left out.
    """
    protocol = part.result.settings.rules
    steps = [GapStep(_figures(part, protocol, protocol.name, protocol.summary), (None,) * 3)]
    for rule, (fields, describe) in tracked(_RULES.items(), "Changing each rule", progress):
        changed = replace(protocol, **{name: getattr(target, name) for name in fields})
        if changed != protocol:
            protocol, figures = changed, _figures(part, changed, rule, describe(changed))
            changes = (
                None if now is None or before is None else now - before
                for now, before in zip(figures.values, steps[-1].figures.values, strict=True)
            )
            steps.append(GapStep(figures, tuple(changes)))
    return steps


def _figures(part: Sliced, protocol: Protocol, name: str, summary: str) -> ProtocolFigures:
    scored = part.under(side_result(part.result, protocol=protocol))
    metrics = scored.metrics
    return ProtocolFigures(name, summary, metrics["AP"], metrics["AP50"], scored.ap_at_match_iou)
