"""The first page: the verdict, and what a customer asks first."""

from collections.abc import Iterator

from detaudit.acceptance import phrases
from detaudit.acceptance.judging import Acceptance
from detaudit.acceptance.requirements import Verdict
from detaudit.report.document import Banner, Block, Bullets, Heading, Paragraph, Table, Tone, Toned
from detaudit.report.dossier import Dossier
from detaudit.wording import counted, percent

_TONES = {Verdict.PASS: Tone.GOOD, Verdict.FAIL: Tone.BAD, Verdict.INCONCLUSIVE: Tone.UNSURE}
_MOST_DIFFERENCES = 20
_HOW_TO_READ = (
    "A test set is a sample, so each figure has an interval in which the true one lies with 95% "
    "confidence. Pass: even its unfavourable end meets the requirement. Fail: even its favourable "
    "end does not. Inconclusive: the set is too small to tell."
)


def verdict_blocks(dossier: Dossier) -> Iterator[Block]:
    acceptance = dossier.acceptance
    if acceptance.requirements or acceptance.objections:
        verdict = acceptance.verdict
        yield Banner(_TONES[verdict], verdict.capitalize(), acceptance.headline)
    else:
        text = "No requirements were given. This report describes the run and does not judge it."
        yield Banner(Tone.MUTED, "No verdict", text)
    if acceptance.verification and (changes := acceptance.verification.differences):
        more = len(changes) - _MOST_DIFFERENCES
        listed = [change.text for change in changes[:_MOST_DIFFERENCES]]
        yield Bullets(listed + [f"And {more:,} more."] * (more > 0))
    if acceptance.requirements:
        yield from _requirements(acceptance)
    yield Heading("In short")
    yield Table((), list(_answers(dossier)))


def _requirements(acceptance: Acceptance) -> Iterator[Block]:
    numbered = list(enumerate(acceptance.judgements, 1))
    yield Table(
        ["", "Requirement", "Verdict", "Measured", "95% interval", "Evidence"],
        [
            [
                str(number),
                phrases.title(one),
                Toned(one.verdict.capitalize(), _TONES[one.verdict]),
                phrases.value_text(one),
                phrases.interval_text(one),
                phrases.evidence_text(one),
            ]
            for number, one in numbered
        ],
        numeric=(3, 4, 5),
    )
    remarks = [
        f"Requirement {number}: {remark}"
        for number, one in numbered
        if (remark := phrases.remark(one, acceptance.point))
    ]
    if remarks:
        yield Bullets(remarks)
    yield Paragraph(_HOW_TO_READ, muted=True)


def _answers(dossier: Dossier) -> Iterator[tuple[str, str]]:
    acceptance = dossier.acceptance
    yield "What is missed?", _misses(dossier)
    if curve := acceptance.range:
        yield "How far does it see?", phrases.range_sentence(curve)
    yield "How often is an alarm false?", _false_alarms(acceptance)
    study = acceptance.alarms
    if study and study.measured and (found := study.measured[0]).detected:
        yield (
            "How long until an alarm?",
            f"{found.detected:,} of {counted(found.tracks, 'track')} raised one: half of those "
            f"within {found.delay(0.5):.2f} s of coming into view, and 95% within "
            f"{found.delay(0.95):.2f} s.",
        )
    iou = dossier.result.settings.match_iou
    rule = f"A target is found when a box of its class overlaps its label by {iou:g} (Match IoU)."
    yield "What counts?", f"{rule} {acceptance.point.describe()}"


def _misses(dossier: Dossier) -> str:
    whole, *parts = dossier.figures
    if whole["recall"] is None:
        return "The set has no targets, so nothing can be said."
    text = f"{whole['fn']:,} of {counted(whole['labels'], 'target')} "
    text += f"({percent(1 - whole['recall'], 1)})."
    # The lowest upper bound, so that a slice of three targets is not named as the weakest.
    known = [(ci[1], part) for part in parts if (ci := part["recall_ci"])]
    if known and (weakest := min(known, key=lambda entry: entry[0]))[0] < whole["recall"]:
        part = weakest[1]
        text += f" It is worst where {phrases.slice_words(part['name'])}: {part['fn']:,} of "
        text += f"{part['labels']:,} ({percent(part['fn'] / part['labels'], 1)})."
    return text


def _false_alarms(acceptance: Acceptance) -> str:
    study, counts = acceptance.alarms, acceptance.result.counts
    if study is None:
        frames = counted(int(acceptance.result.label_set.covered.sum()), "frame")
        return (
            f"{counted(counts['fp'], 'false alarm')} on {frames}. No frame rate was given, so this "
            "cannot be put as alarms an hour."
        )
    text = (
        f"If every false box raises one: {phrases.amount(study.rate.per_hour)} an hour "
        f"({phrases.amounts(study.rate.bounds)}), measured {study.point.scope} "
        f"({phrases.duration(study.rate.hours)})."
    )
    if study.measured:
        rate = study.measured[0].rate
        text += (
            f" If an alarm needs {study.rule.n} of {study.rule.m} frames: "
            f"{phrases.amount(rate.per_hour)} an hour ({phrases.amounts(rate.bounds)}), measured "
            f"on all frames ({phrases.duration(rate.hours)})."
        )
    return text
