"""What to do about a diagnosis when files are read: refuse, repair or mention it."""

from detaudit.boxes.dataset import Dataset
from detaudit.checks.box_rules import box_findings
from detaudit.checks.diagnosis.readings import BoxReading
from detaudit.checks.diagnosis.rivals import Rival
from detaudit.checks.subjects import Subject, convention_of
from detaudit.exceptions import InputError

_SPOILING = ("non_finite_box", "inverted_box", "zero_area_box", "ignored_masks")


def may_repair(rival: Rival, dataset: Dataset) -> bool:
    """A repair may build on a convention that the user stated, but not replace it."""
    reading = rival.reading
    return rival.is_sure and not any(
        isinstance(reading, BoxReading)
        and _is_stated(subject, dataset)
        and reading.convention is not convention_of(subject.find(dataset))
        for subject in rival.subjects
    )


def must_refuse(rival: Rival, dataset: Dataset) -> bool:
    """Stating the convention is how a user insists on boxes that look misread."""
    suspects = filter(None, (*rival.subjects, rival.other_side))
    insists = isinstance(rival.reading, BoxReading) and any(
        _is_stated(each, dataset) for each in suspects
    )
    return rival.is_sure and not rival.is_harmless and not insists


def refusal(rival: Rival, dataset: Dataset) -> InputError:
    box_set = rival.subjects[0].find(dataset)
    remedy = remedy_for(rival, dataset)
    if isinstance(rival.reading, BoxReading):
        as_read = " ".join(
            f"{each.option} {convention_of(each.find(dataset))}" for each in rival.subjects
        )
        remedy += f" To keep the boxes as they were read, give {as_read}."
    return InputError(rival.claim, file=box_set.source.get("path"), remedy=remedy)


def remedy_for(rival: Rival, dataset: Dataset) -> str:
    options = [rival.options, "--repair" if may_repair(rival, dataset) else None]
    if not any(options):
        return "Compare the readings in the window's Checks workspace."
    needs_frame = isinstance(rival.reading, BoxReading) and rival.reading.needs_frame
    lacks_sizes = needs_frame and not (dataset.images.frame > 0).all()
    pictures = ", and the pictures with --images" if lacks_sizes else ""
    verb = "Give" if rival.is_sure else "If so, give"
    return f"{verb} {' or '.join(filter(None, options))}{pictures}."


def label_notes(dataset: Dataset, since: Dataset | None) -> list[str]:
    """On labels that are read rightly, yet spoil the figures."""
    old = {each.name for each in since.label_sets} if since else set()
    return [
        f"{finding.message} `detaudit check` tells more."
        for label_set in dataset.label_sets
        if label_set.name not in old
        for finding in box_findings(dataset, label_set, _SPOILING)
    ]


def _is_stated(subject: Subject, dataset: Dataset) -> bool:
    return bool(subject.find(dataset).source.get("convention_stated"))
