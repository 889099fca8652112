"""A run against a whole requirements file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from detaudit.acceptance import phrases
from detaudit.acceptance.alarm_study import AlarmStudy
from detaudit.acceptance.judgement import Judgement
from detaudit.acceptance.ledger import Use, is_reused, reuse_text
from detaudit.acceptance.measuring import Gauge, of_rate
from detaudit.acceptance.operating_point import OperatingPoint, operating_point
from detaudit.acceptance.provenance import RunRecord
from detaudit.acceptance.ranging import RangeCurve, range_curve, range_quantities
from detaudit.acceptance.requirements import Budget, Confirm, Requirement, Spec, Verdict
from detaudit.acceptance.seal import digest_of
from detaudit.acceptance.verification import Verification
from detaudit.analysis.bootstrap import Bootstrap
from detaudit.analysis.slices import Sliced, sliced
from detaudit.evaluation.notes import notes_on
from detaudit.evaluation.result import Result
from detaudit.evaluation.settings import NmsMethod, Settings
from detaudit.evaluation.summary import settings_of
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent
from detaudit.wording import counted

if TYPE_CHECKING:
    from detaudit.agreement.ceiling import Ceiling


@dataclass(frozen=True, eq=False)
class Acceptance:
    spec: Spec
    point: OperatingPoint
    """Under the file's own conditions. A requirement may have others."""
    requirements: list[Judgement]
    budgets: list[Judgement]
    """An hourly budget is itself a promise that needs proof."""
    bootstrap: Bootstrap
    record: RunRecord
    ceiling: "Ceiling | None" = None
    verification: Verification | None = None
    earlier_uses: Sequence[Use] = ()
    slice_notes: Sequence[str] = ()

    @property
    def result(self) -> Result:
        return self.point.result

    @property
    def judgements(self) -> list[Judgement]:
        return [*self.requirements, *self.budgets]

    @property
    def verdict(self) -> Verdict:
        if self.objections or not self.requirements:
            return Verdict.INCONCLUSIVE
        verdicts = {judgement.verdict for judgement in self.judgements}
        return next(worst for worst in reversed(Verdict) if worst in verdicts)

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.PASS

    @cached_property
    def objections(self) -> list[str]:
        """Why this is not the test that was agreed on, whatever its figures."""
        return [*self._about_the_seal(), *self._about_unkept_budgets()]

    @property
    def headline(self) -> str:
        """The reason for the verdict, and any false alarms that it takes no account of."""
        if self.objections:
            return " ".join(self.objections)
        if not self.requirements:
            return "Nothing is required yet, so there is nothing to judge."
        outcome = phrases.outcome(self.result.run.name, self.judgements)
        return f"{outcome} {phrases.uncounted(_points_of(self.requirements))}".strip()

    @cached_property
    def range(self) -> RangeCurve | None:
        return range_curve(self.result, self.spec.camera, self.record.input_size)

    @cached_property
    def alarms(self) -> AlarmStudy | None:
        """None without a frame rate."""
        fps, rule = self.spec.frame_rate, self.spec.confirm or Confirm()
        return AlarmStudy(self.point, fps, rule, self.bootstrap.seed) if fps else None

    @cached_property
    def use(self) -> Use | None:
        """This judgement's entry in the record of a sealed set."""
        if self.verification is None or not self.requirements:
            return None
        return Use(
            datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
            self.verification.seal.digest,
            self.result.run.name,
            self.record.predictions_sha256,
            digest_of(self.spec),
            self.verdict.value,
        )

    @property
    def uses(self) -> list[Use]:
        return [*self.earlier_uses, *filter(None, [self.use])]

    @cached_property
    def notes(self) -> list[str]:
        notes = [*self.slice_notes, *notes_on(self.result)]
        if self.bootstrap.dependence.dependent:
            notes.insert(0, self.bootstrap.dependence.describe())
        if self.verification and (opened := int(self.verification.is_open.sum())):
            notes.append(f"The seal's open sample, {counted(opened, 'image')}, is not scored.")
        if is_reused(self.uses):
            notes.append(f"The sealed set is no longer fresh. {reuse_text(self.uses)}")
        return notes

    def summary(self) -> dict[str, Any]:
        def entry(judgement: Judgement) -> dict[str, Any]:
            words = {"title": phrases.title(judgement), "advice": phrases.advice(judgement)}
            return judgement.summary() | words

        watch = self.point.watch
        return {
            "verdict": self.verdict,
            "reason": self.headline,
            "requirements": [entry(judgement) for judgement in self.requirements],
            "budgets": [entry(judgement) for judgement in self.budgets],
            "settings": settings_of(self.result) | {"seed": self.bootstrap.seed},
            "operating_point": {
                "score": self.result.score if self.result.run.scored else None,
                "false_alarms": len(self.point.false_alarms),
                "false_alarms_elsewhere": self.point.elsewhere,
                "frames": watch.frame_count,
                "background_only": watch.background_only,
            },
            "counts": self.result.counts,
            "dependence": self.bootstrap.dependence.summary(),
            "range": self.range and self.range.summary(),
            "alarms": self.alarms and self.alarms.summary(),
            "run": msgspec.to_builtins(self.record),
            "seal": self.verification
            and self.verification.summary() | {"uses": msgspec.to_builtins(self.uses)},
            "notes": self.notes,
        }

    def _about_the_seal(self) -> Iterator[str]:
        verification, wanted = self.verification, self.spec.seal
        if wanted and verification is None:
            yield "The requirements name a sealed set, but no seal was given to check it by."
        elif wanted and verification and verification.seal.digest != wanted.lower():
            yield "This is not the sealed set that the requirements name: the digests differ."
        if verification and not verification.intact:
            changes = counted(len(verification.differences), "change")
            yield f"The seal is broken: the set shows {changes} since it was sealed."

    def _about_unkept_budgets(self) -> Iterator[str]:
        for point in _points_of(self.requirements):
            allowed = point.budget.false_alarms if point.budget else None
            if allowed is not None and len(point.false_alarms) > allowed:
                yield (
                    f"The run has no scores to set a threshold by, and its "
                    f"{len(point.false_alarms):,} false alarms exceed the budget of {allowed:,}."
                )
            if point.budget and point.budget.score is None and not point.watch.frame_count:
                yield "The set has none of the frames that the budget is counted on."


def settings_under(spec: Spec, settings: Settings) -> Settings:
    """What the file states wins: it is the contract."""
    stated = {name: getattr(spec, name) for name in spec.given("protocol", "match_iou", "nms_iou")}
    if spec.nms_iou is not None:
        stated |= {"nms_method": NmsMethod.HARD, "nms_agnostic": False}
    return replace(settings, **stated)


def judge(
    spec: Spec,
    result: Result,
    bootstrap: Bootstrap,
    record: RunRecord,
    ceiling: "Ceiling | None" = None,
    progress: Progress = silent,
) -> Acceptance:
    """`result` is under `settings_under(spec, ...)`."""
    quantities = range_quantities(spec.camera, result.dataset.classes)
    gauge = Gauge(bootstrap, spec.confirm or Confirm(), progress)

    @cache
    def point_at(match_iou: float, budget: Budget | None) -> OperatingPoint:
        matched = result.changed(match_iou=match_iou)
        return operating_point(matched, budget, spec.frame_rate, quantities)

    base = point_at(result.settings.match_iou, spec.budget)
    judgements, notes = [], []
    for number, requirement in enumerate(spec.requirements, 1):
        progress("Judging the requirements", (number - 1) / len(spec.requirements))
        match_iou = requirement.match_iou or result.settings.match_iou
        point = point_at(match_iou, requirement.budget or spec.budget)
        try:
            part = sliced(point.result, requirement.slice, quantities=quantities, progress=progress)
            measured = gauge.measure(requirement, point, part)
        except InputError as error:
            place = ", ".join(filter(None, [f"requirement {number}", error.place]))
            raise InputError(error.cause, place=place, remedy=error.remedy) from error
        best = _best_possible(requirement, part, ceiling) if ceiling else None
        judgements.append(Judgement(requirement, point, measured, best))
        notes += part.membership.notes if requirement.recall else part.notes
    budgets = [judgement for point in _points_of(judgements) for judgement in _hourly_budget(point)]
    notes = list(dict.fromkeys(notes))
    return Acceptance(
        spec, base, judgements, budgets, bootstrap, record, ceiling, slice_notes=notes
    )


def _points_of(judgements: Sequence[Judgement]) -> list[OperatingPoint]:
    """Those that some verdict rests on."""
    resting = (one.point for one in judgements if not one.requirement.quantity.is_area)
    return list(dict.fromkeys(resting))


def _hourly_budget(point: OperatingPoint) -> Iterator[Judgement]:
    if (budget := point.budget) and budget.alarms_per_hour and point.rate:
        promise = Requirement(
            name="Budget",
            slice=budget.slice,
            alarms_per_hour=budget.alarms_per_hour,
            judge=budget.judge,
        )
        measured = of_rate(point.rate, point.watch.frame_count, point.false_alarms)
        yield Judgement(promise, point, measured)


def _best_possible(requirement: Requirement, part: Sliced, ceiling: "Ceiling") -> float | None:
    if requirement.recall:
        return ceiling.recall(part.result.settings.match_iou, part.required)
    if requirement.ap or requirement.ap50:
        return ceiling.limits(part.required, 0.5 if requirement.ap50 else None).size_ranked
    return None
