"""Tables of text that the terminal, the window and the report all show."""

from collections.abc import Sequence
from typing import NamedTuple

from detaudit.acceptance.alarm_study import AlarmStudy
from detaudit.acceptance.alarms import SECONDS_AN_HOUR, AlarmRate, most_expected
from detaudit.acceptance.ledger import Use
from detaudit.acceptance.phrases import amount, amounts, duration, shares
from detaudit.acceptance.provenance import RunRecord
from detaudit.acceptance.ranging import RangeCurve
from detaudit.wording import UNDEFINED, counted, figure, percent, score_text

NOT_STATED = "not stated"


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def range_bands(curve: RangeCurve) -> Grid:
    scale = curve.input_scale
    header = ["Range (m)", "Targets", "Found", "Recall", "95% interval", "Size (px)"]
    rows = [
        [
            f"{band.near:,g} to {band.far:,g}",
            f"{len(band.rows):,}",
            f"{band.hits:,}",
            percent(band.recall, 1),
            shares(band.ci),
            figure(band.pixels, 1),
            *([figure(band.pixels * scale, 1)] if scale else []),
        ]
        for band in curve.bands
    ]
    return Grid([*header, *(["At the input (px)"] if scale else [])], rows)


def landmarks(curve: RangeCurve) -> Grid:
    targets = curve.landmarks[0].metres if curve.landmarks else {}
    rows = [
        [mark.purpose, amount(mark.pixels), *map(amount, mark.metres.values())]
        for mark in curve.landmarks
    ]
    return Grid(["Limit", "Pixels", *(f"{name} (m)" for name in targets)], rows)


def alarm_prices(study: AlarmStudy) -> Grid:
    result = study.point.result

    def line(name: str, score: float, rate: AlarmRate) -> list[str]:
        threshold = score_text(score) if result.run.scored else UNDEFINED
        return [name, threshold, f"{rate.count:,}", amount(rate.per_hour), amounts(rate.bounds)]

    here = f"{percent(result.rates['recall'], 1)} (operating point)"
    rows = [line(here, result.score, study.rate)]
    rows += [line(percent(price.recall), price.score, price.rate) for price in study.prices]
    return Grid(["Targets found", "Score", "False alarms", "Per hour", "95% bounds"], rows)


def footage_needed(study: AlarmStudy) -> Grid:
    """To prove some usual budgets, if the footage raises no alarm."""
    hours = {budget: most_expected(0, study.rate.burst) / budget for budget in (10, 1, 0.1)}
    rows = [
        [f"{budget:g} an hour", duration(needed), amount(needed * SECONDS_AN_HOUR * study.fps)]
        for budget, needed in hours.items()
    ]
    return Grid(["Budget", "Footage", "Frames"], rows)


def confirmations(study: AlarmStudy) -> Grid:
    header = ["Frames", "Tracks found", "95% interval", "False events", "Per hour", "95% bounds"]
    rows = [
        [
            one.name,
            f"{one.detected:,} of {one.tracks:,}",
            shares(one.share_ci),
            f"{one.rate.count:,}",
            amount(one.rate.per_hour),
            amounts(one.rate.bounds),
            figure(one.delay(0.5), 2),
            figure(one.delay(0.95), 2),
        ]
        for one in study.measured
    ]
    return Grid([*header, "Median (s)", "95th (s)"], rows)


def rate_sentence(study: AlarmStudy) -> str:
    rate = study.rate
    text = (
        f"At {study.fps:g} frames a second, {duration(rate.hours)} of footage "
        f"({study.point.watch.describe()}) "
        f"gave {counted(rate.count, 'false alarm')}: {amount(rate.per_hour)} an hour before any "
        f"confirmation, and at most {amount(rate.bounds and rate.bounds[1])} with 95% confidence."
    )
    bunched = " They come in bursts, which the bounds allow for."
    return text + bunched * (rate.burst >= 1.5 and rate.count > 0)


def rule_sentence(study: AlarmStudy) -> str:
    text = (
        f"If frames were independent, a rule of {study.rule.n} of {study.rule.m} would confirm "
        f"{percent(study.estimated_detection, 1)} of targets within {study.rule.m} frames, and "
        f"{amount(study.estimated_per_hour)} windows an hour would meet it falsely."
    )
    if not study.measured:
        return f"{text} These images do not form sequences, so that could not be measured."
    return f"{text} Real misses and false alarms repeat, so trust the measured figures."


def run_facts(record: RunRecord) -> list[tuple[str, str]]:
    return [
        ("Model", record.model or NOT_STATED),
        ("Input size", f"{record.input_size} px" if record.input_size else NOT_STATED),
        ("Weights SHA-256", record.weights_sha256 or NOT_STATED),
        *run_hashes(record),
    ]


def run_hashes(record: RunRecord) -> list[tuple[str, str]]:
    """A run need not have come from a file."""
    hashes = {"File": record.file_sha256, "Predictions": record.predictions_sha256}
    return [(f"{name} SHA-256", digest) for name, digest in hashes.items() if digest]


def seal_uses(uses: Sequence[Use]) -> Grid:
    rows = [
        [use.time, use.run, use.predictions_sha256[:12], use.requirements_sha256[:12], use.verdict]
        for use in uses
    ]
    return Grid(["When", "Run", "Predictions", "Requirements", "Verdict"], rows)
