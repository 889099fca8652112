"""Judgements in plain words, the same in the terminal, the window and the report."""

import math
import re
from collections.abc import Sequence

from detaudit.acceptance.judgement import Judgement
from detaudit.acceptance.operating_point import OperatingPoint
from detaudit.acceptance.ranging import RangeCurve
from detaudit.acceptance.requirements import Requirement, Verdict
from detaudit.analysis.expressions import Junction, Node, parse
from detaudit.exceptions import InputError
from detaudit.wording import UNDEFINED, counted, percent

LANDMARKS = (
    "The range at which a target shrinks to so many pixels. Johnson's levels are for a person "
    "looking at a sharp picture. Beyond about 8 px at the network's input, the remedy is a longer "
    "lens, a larger input or tiling, not another model."
)
CONFIRMATIONS = (
    "A track is one object through one clip. A false event is a chain of false alarms in one "
    "place, counted once, on all frames. The last columns are the median and 95th percentile of "
    "the time to an alarm, over the tracks found. Each bound on a rate is one-sided."
)
_SIGNS = {"<=": "≤", ">=": "≥", "~": "matches"}
_BETWEEN = re.compile(r"(\S+) ≥ ([\d.]+)(?: px| m)? and \1 < ([\d.]+(?: px| m)?)")
_UNITS = {"range": " m", "size": " px", "width": " px", "height": " px"}
_DEMANDS = {
    "recall": "Find at least {share} of targets",
    "precision": "At least {share} of predictions are real",
    "ap": "AP of at least {limit}",
    "ap50": "AP50 of at least {limit}",
    "alarms_per_hour": "Keep false alarms to {limit} an hour",
    "track_recall": "Raise an alarm on at least {share} of tracks",
    "events_per_hour": "Keep confirmed false alarms to {limit} an hour",
}


def outcome(run: str, judgements: Sequence[Judgement]) -> str:
    total, verdicts = len(judgements), [judgement.verdict for judgement in judgements]
    met, unsure, failed = map(verdicts.count, Verdict)
    whole = {1: "the requirement", 2: "both requirements"}.get(total, f"all {total} requirements")

    def some(count: int) -> str:
        return whole if count == total else f"{count} of {total} requirements"

    if failed:
        undecided = f" The data cannot decide {unsure} more." if unsure else ""
        return f"“{run}” fails {some(failed)}.{undecided}"
    if unsure:
        others = f" It meets the other{f' {met}' * (met > 1)}." if met else ""
        return f"For “{run}”, the data cannot decide {some(unsure)}.{others}"
    return f"“{run}” meets {whole}."


def uncounted(points: Sequence[OperatingPoint]) -> str:
    """Of the budget that overlooks the most false alarms; empty if none overlooks any."""
    budgeted = [one for one in points if one.budget and one.budget.score is None and one.elsewhere]
    if not budgeted:
        return ""
    point = max(budgeted, key=lambda one: one.elsewhere)
    elsewhere = counted(point.elsewhere, "false alarm")
    return f"The budget is counted {point.scope}, and leaves out {elsewhere} elsewhere."


def demand(requirement: Requirement) -> str:
    limit = requirement.limit
    text = _DEMANDS[requirement.quantity.key].format(share=f"{100 * limit:g}%", limit=f"{limit:,g}")
    if requirement.within_seconds:
        text += f" within {requirement.within_seconds:g} s"
    if requirement.slice.strip():
        text += f" where {slice_words(requirement.slice)}"
    return text


def slice_words(expression: str) -> str:
    """`class=drone & range>=250` as "class is drone and range ≥ 250 m"."""
    try:
        return _node_words(parse(expression), nested=False) or "all"
    except InputError:  # it is reported where it is used
        return expression


def title(judgement: Judgement) -> str:
    name, text = judgement.requirement.name, demand(judgement.requirement)
    return f"{name}: {text[0].lower() + text[1:] if text[1].islower() else text}" if name else text


def value_text(judgement: Judgement) -> str:
    return _number(judgement, judgement.value)


def limit_text(judgement: Judgement) -> str:
    key, limit = judgement.requirement.quantity.key, judgement.requirement.limit
    return f"{100 * limit:g}%" if "{share}" in _DEMANDS[key] else f"{limit:,g}"


def interval_text(judgement: Judgement) -> str:
    return " to ".join(_number(judgement, end) for end in judgement.ci or (None,))


def evidence_text(judgement: Judgement) -> str:
    measured = judgement.measured
    if measured.rate:
        return f"{measured.rate.count:,} in {duration(measured.rate.hours)}"
    whole = counted(measured.evidence, measured.unit)
    return whole if measured.tally is None else f"{measured.tally:,} of {whole}"


def advice(judgement: Judgement) -> str:
    """What the verdict leaves to be done; empty for a plain pass."""
    parts = [_next_step(judgement)]
    if judgement.unreachable:
        parts.append(
            "Unreachable: against labels as noisy as these, a perfect detector would get about "
            f"{_number(judgement, judgement.ceiling)}."
        )
    if judgement.requirement.judge == "estimate":
        parts.append("Judged by the estimate alone, without its interval.")
    return " ".join(filter(None, parts))


def remark(judgement: Judgement, usual: OperatingPoint) -> str:
    """Its advice, and its conditions if they are not the usual ones."""
    point = judgement.point
    own = f"Its Match IoU is {point.result.settings.match_iou:g}. {point.describe()}"
    is_usual = point is usual or judgement.requirement.quantity.is_area
    return f"{advice(judgement)} {'' if is_usual else own}".strip()


def range_sentence(curve: RangeCurve) -> str:
    recall = f"A recall of {100 * curve.recall:g}%"
    if not curve.bands:
        return "No target has a known range."
    if curve.estimated is None:
        return f"{recall} is reached at no range that was tested."
    seen = "from {:,g} m out to {:,g} m".format(*curve.estimated)
    tested = f"Targets were tested out to {curve.bands[-1].far:,g} m."
    if curve.proved is None:
        return f"{recall} is seen {seen}, but the targets are too few to prove it. {tested}"
    proved = "{} is proved from {:,g} m out to {:,g} m".format(recall, *curve.proved)
    further = f", and seen out to {curve.estimated[1]:,g} m" * (curve.proved != curve.estimated)
    return f"{proved}{further}. {tested}"


def range_basis(curve: RangeCurve) -> str:
    if not curve.from_sizes:
        return "Ranges are those of the data's own range attribute."
    return (
        "Ranges are worked out from each box's size, the lens and the stated size of the target. "
        "A target that is smaller than stated is nearer than shown."
    )


def duration(hours: float) -> str:
    for unit, per_hour in (("hours", 1), ("minutes", 60)):
        if hours * per_hour >= 2:
            return f"{amount(hours * per_hour)} {unit}"
    return f"{amount(hours * 3600)} s"


def amount(value: float | None) -> str:
    """Three significant digits, or the whole number if it has more."""
    if value is None or math.isnan(value):
        return UNDEFINED
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def amounts(bounds: Sequence[float] | None) -> str:
    return " to ".join(map(amount, bounds or (None,)))


def shares(bounds: Sequence[float] | None) -> str:
    return " to ".join(percent(end, 1) for end in bounds or (None,))


def _node_words(node: Node, nested: bool) -> str:
    if isinstance(node, Junction):
        parts = [_node_words(part, nested=True) for part in node.parts]
        words = (" and " if node.needs_all else " or ").join(parts)
        if node.needs_all and (between := _BETWEEN.fullmatch(words)):
            return "{} {} to {}".format(*between.groups())
        return f"({words})" if nested and len(parts) > 1 else words
    values = " or ".join(value or "empty" for value in node.values)
    if node.operator == "=":
        return f"{node.name} is {'not ' * node.negated}{values}"
    unit = _UNITS.get(node.name, "") if values[-1:].isdigit() else ""
    words = f"{node.name} {_SIGNS.get(node.operator, node.operator)} {values}{unit}".strip()
    return f"not {words}" if node.negated else words


def _number(judgement: Judgement, value: float | None) -> str:
    """With enough digits that it never reads as the limit when it is not."""
    requirement = judgement.requirement
    if value is None or requirement.quantity.is_rate:
        return amount(value)
    digits = next((d for d in range(3, 8) if round(value, d) != round(requirement.limit, d)), 3)
    return f"{value:.{digits}f}" if requirement.quantity.is_area else percent(value, digits - 2)


def _next_step(judgement: Judgement) -> str:
    measured, value = judgement.measured, judgement.value
    if judgement.verdict is Verdict.PASS:
        return ""
    if judgement.verdict is Verdict.FAIL:
        if judgement.requirement.judge == "estimate" or judgement.ci is None:
            return ""
        best = judgement.ci[0 if judgement.requirement.quantity.is_rate else 1]
        return f"Even the favourable end of the interval, {_number(judgement, best)}, misses it."
    if measured.obstacle:
        return measured.obstacle
    if measured.rate:
        return _more_footage(judgement)
    more = judgement.more_evidence
    if more is None and judgement.requirement.limit == 1:
        return "No amount of data can prove 100%. Require a little less."
    if more is None:
        return "The estimate lies on the limit, so more of the same data would not settle it."
    if value is None:
        fewest = counted(more, measured.unit)
        return f"The set has no such {measured.unit}. Even a faultless run would need {fewest}."
    needed = counted(more, f"more {measured.unit}")
    if measured.worth and measured.worth < 0.9 * measured.evidence:
        needed += ", from new clips,"
    outcome = "prove it" if judgement.meets(value) else "show that it fails"
    return f"At this rate, about {needed} would {outcome}."


def _more_footage(judgement: Judgement) -> str:
    hours, rate = judgement.more_hours, judgement.measured.rate
    if hours is None or rate is None:
        return (
            "The estimate is not under the limit, so more of the same footage would not prove it."
        )
    condition = "If alarms keep to this rate" if rate.count else "If it raises no alarm"
    return f"{condition}, {duration(hours)} more of background footage would prove it."
