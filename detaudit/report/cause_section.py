"""Why targets are missed and false alarms raised, with examples."""

from collections.abc import Iterator, Sequence

import numpy as np

from detaudit.boxes.conventions import sizes
from detaudit.evaluation.cause_names import FALSE_ALARM_CAUSES, MISS_CAUSES, Cause
from detaudit.evaluation.costs import error_costs
from detaudit.evaluation.explanations import explain
from detaudit.evaluation.items import Items, errors_of
from detaudit.report.document import Block, Crop, Gallery, Heading, Paragraph, Table
from detaudit.report.dossier import Dossier
from detaudit.wording import figure, percent

_CAUSES_SHOWN, _EXAMPLES, _CROP_SIDE = 2, 6, 200
_MEANINGS = {
    Cause.LOW_SCORE: "Seen, but scored under the threshold",
    Cause.SUPPRESSED: "Seen, then removed as a duplicate of a neighbour (NMS)",
    Cause.WRONG_CLASS: "The right place, but another class than the label's",
    Cause.POOR_LOCATION: "The right class, but the box fits the label too badly",
    Cause.TAKEN: "Its prediction was counted for a neighbouring target",
    Cause.CAPPED: "Seen, but beyond the protocol's limit for one image",
    Cause.UNDETECTED: "Not seen at all",
    Cause.DUPLICATE: "A second box on a target that is already found",
    Cause.CLASS_AND_LOCATION: "Near a target, with the wrong class and a poor fit",
    Cause.BACKGROUND: "Nothing is labelled there",
}


def cause_blocks(dossier: Dossier) -> Iterator[Block]:
    result = dossier.result
    errors = errors_of(result)
    if not len(errors):
        yield Paragraph("At the operating point there is no miss and no false alarm.")
        return
    costs = error_costs(result.match) if result.run.scored else {}
    gains = {cause: figure(cost.gain) for cause, cost in costs.items()}
    never_seen = {Cause.UNDETECTED: gains.get(Cause.UNDETECTED, "")}
    yield from _of_kind(dossier, "Misses", errors[errors.is_label], MISS_CAUSES, never_seen)
    yield from _of_kind(
        dossier, "False alarms", errors[~errors.is_label], FALSE_ALARM_CAUSES, gains
    )
    note = (
        f"AP cost is what AP at Match IoU {result.settings.match_iou:g} would gain if that cause "
        "alone were mended, at every score."
    )
    if not dossier.pictures and dossier.acceptance.verification:
        note += " Examples are left out, since they would show the sealed set."
    yield Paragraph(note, muted=True)


def _of_kind(
    dossier: Dossier, title: str, errors: Items, causes: Sequence[Cause], gains: dict[Cause, str]
) -> Iterator[Block]:
    if not len(errors):
        return
    counts = np.bincount(errors.cause, minlength=len(Cause)).tolist()
    common = sorted((one for one in causes if counts[one]), key=lambda one: -counts[one])
    yield Heading(f"{title}: {len(errors):,}")
    rows = [
        [
            one.title,
            _MEANINGS[one],
            f"{counts[one]:,}",
            percent(counts[one] / len(errors)),
            gains.get(one, ""),
        ]
        for one in common
    ]
    yield Table(["Cause", "Meaning", "Count", "Share", "AP cost"], rows, numeric=(2, 3, 4))
    for cause in common[:_CAUSES_SHOWN] if dossier.pictures else ():
        if crops := _examples(dossier, errors[errors.cause == cause]):
            yield Gallery(f"{title}, drawn at random: {cause.title.lower()}", crops)


def _examples(dossier: Dossier, errors: Items) -> list[Crop]:
    """From different clips, as far as they go."""
    result, bootstrap = dossier.result, dossier.acceptance.bootstrap
    images, classes = result.dataset.images, result.dataset.classes
    has_picture = np.array([picture is not None for picture in images.picture])
    rows = np.flatnonzero(has_picture[errors.image] & np.isfinite(errors.box).all(axis=1))
    if not len(rows):
        return []
    from detaudit.images.pixels import encode
    from detaudit.report.overlay import item_crops

    rows = np.random.default_rng(bootstrap.seed).permutation(rows)
    first = np.unique(bootstrap.dependence.unit[errors.image[rows]], return_index=True)[1]
    chosen = errors[np.r_[rows[np.sort(first)], np.delete(rows, first)][:_EXAMPLES]]
    return [
        Crop(
            encode(pixels, quality=82),
            f"{classes.name[chosen.class_[row]][:40]}, {sizes(chosen.box[row]):.0f} px. "
            + explain(result, chosen, row),
        )
        for row, pixels in enumerate(item_crops(images, chosen, _CROP_SIDE))
    ]
