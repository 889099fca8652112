"""The ways in which a reported score flatters a model, each held against this data."""

from collections.abc import Callable, Iterator

import numpy as np

from detaudit.acceptance.ledger import is_reused, reuse_text
from detaudit.evaluation.notes import accepted_note
from detaudit.evaluation.outcomes import UNSCORED
from detaudit.report.document import Block, Table, Tone, Toned
from detaudit.report.dossier import Dossier
from detaudit.wording import counted, figure, percent

CHECKED = Toned("Checked", Tone.GOOD)
FLAGGED = Toned("Flagged", Tone.BAD)
UNKNOWN = Toned("Cannot be known from this data", Tone.MUTED)
Answer = tuple[Toned, str]
_SMALL = 32


def checklist_blocks(dossier: Dossier) -> Iterator[Block]:
    rows = [(risk, *answer(dossier)) for risk, answer in _RISKS.items()]
    yield Table(["Risk", "Status", "Evidence"], rows)


def _ap50_as_ap(dossier: Dossier) -> Answer:
    whole = dossier.figures[0]
    return CHECKED, f"Both are given: AP is {figure(whole['AP'])}, AP50 {figure(whole['AP50'])}."


def _tuned_on_set(dossier: Dossier) -> Answer:
    acceptance, split = dossier.acceptance, str(dossier.result.label_set.source.get("split", ""))
    if is_reused(acceptance.uses):
        return FLAGGED, f"The sealed set is no longer fresh. {reuse_text(acceptance.uses)}"
    if "train" in split.lower() or "val" in split.lower():
        return FLAGGED, f"This is the “{split}” split, which training normally sees."
    if acceptance.verification:
        return UNKNOWN, "No other run is recorded on this seal. Copies of the set leave no record."
    return UNKNOWN, "The set is not sealed, so its use is not recorded."


def _split_by_frame(dossier: Dossier) -> Answer:
    if leaks := [one.message for one in dossier.findings if "leak" in one.code]:
        return FLAGGED, leaks[0]
    attributes = dossier.result.dataset.images.attributes
    if "clip" in attributes and len(set(attributes.get("split", ())) - {None}) > 1:
        return CHECKED, "No clip has frames in two of the splits that were read."
    return UNKNOWN, "That needs the training images, with their clips."


def _dropped_frames(dossier: Dossier) -> Answer:
    verification, result = dossier.acceptance.verification, dossier.result
    if verification and verification.intact:
        return CHECKED, "Every image and label that was sealed is still there, unchanged."
    if verification:
        return FLAGGED, f"The seal shows {counted(len(verification.differences), 'change')}."
    if unscored := len(np.unique(result.predictions.image[result.match.outcome == UNSCORED])):
        return FLAGGED, f"Predictions on {counted(unscored, 'image')} have no labels to go by."
    return UNKNOWN, "The set is not sealed, so nothing shows what it once held."


def _input_size(dossier: Dossier) -> Answer:
    if size := dossier.acceptance.record.input_size:
        return CHECKED, f"It is stated as {size} px."
    return FLAGGED, "It is not stated. A larger input finds smaller targets, and runs slower."


def _other_weights(dossier: Dossier) -> Answer:
    if dossier.acceptance.record.weights_sha256:
        return UNKNOWN, "Compare the checksum of the delivered weights with the one stated below."
    return UNKNOWN, "No checksum of the weights is stated."


def _shared_threshold(dossier: Dossier) -> Answer:
    budget, result = dossier.acceptance.point.budget, dossier.result
    if not result.run.scored:
        return UNKNOWN, "The run has no scores: its threshold was applied elsewhere."
    if (budget and budget.score is None) or result.settings.fp_budget is not None:
        return CHECKED, "The threshold comes from a false-alarm budget, the same for any model."
    return FLAGGED, "No false-alarm budget sets the threshold, so this recall suits no comparison."


def _no_hourly_rate(dossier: Dossier) -> Answer:
    if dossier.acceptance.alarms:
        return CHECKED, "False alarms are given per hour, with bounds."
    return FLAGGED, "No frame rate is stated, so false alarms are only counted."


def _frames_for_events(dossier: Dossier) -> Answer:
    if (study := dossier.acceptance.alarms) and study.measured:
        return CHECKED, "Tracks and false events were measured on sequences."
    return UNKNOWN, "Every figure here counts frames. Events need sequences and a frame rate."


def _large_targets(dossier: Dossier) -> Answer:
    if not len(dossier.target_sizes):
        return UNKNOWN, "The set has no targets."
    small = float(np.mean(dossier.target_sizes < _SMALL))
    evidence = f"{percent(small)} of the targets are under {_SMALL} px."
    return (CHECKED, evidence) if small >= 0.5 else (FLAGGED, f"Only {evidence} See the slices.")


def _no_interval(dossier: Dossier) -> Answer:
    bare = sum(one.requirement.judge == "estimate" for one in dossier.acceptance.judgements)
    if bare:
        return FLAGGED, f"The estimate alone decides {counted(bare, 'requirement')}."
    return CHECKED, "Figures come with 95% intervals that allow for dependent frames."


def _same_day(dossier: Dossier) -> Answer:
    return UNKNOWN, "Ask when, where and with which camera each was filmed."


def _own_labels(dossier: Dossier) -> Answer:
    if note := next(accepted_note(dossier.result), None):
        return FLAGGED, note
    return UNKNOWN, "None was taken from it in detaudit. Other tools leave no trace."


_RISKS: dict[str, Callable[[Dossier], Answer]] = {
    "AP50 passed off as AP": _ap50_as_ap,
    "The model was chosen on this set": _tuned_on_set,
    "Data split by frame, not by clip": _split_by_frame,
    "Hard frames left out": _dropped_frames,
    "An unstated input size": _input_size,
    "Full-precision weights scored, quantised ones delivered": _other_weights,
    "Models compared at one shared threshold": _shared_threshold,
    "Rates without alarms an hour": _no_hourly_rate,
    "Frames counted, events promised": _frames_for_events,
    "Mostly large targets": _large_targets,
    "No interval": _no_interval,
    "Test footage from the training day and camera": _same_day,
    "Labels taken from the model's own predictions": _own_labels,
}
