"""The conditions about which this set says nothing."""

from collections.abc import Iterator

import numpy as np

from detaudit.acceptance.operating_point import background_of
from detaudit.acceptance.phrases import slice_words
from detaudit.acceptance.tracks import sequences_of
from detaudit.report.document import Block, Bullets, Paragraph
from detaudit.report.dossier import Dossier
from detaudit.wording import listed

_MOST_NAMED = 8


def untested_blocks(dossier: Dossier) -> Iterator[Block]:
    yield Paragraph("The figures hold for footage like this set. They say nothing about:")
    yield Bullets([*_targets(dossier), *_conditions(dossier), *_footage(dossier)])


def _targets(dossier: Dossier) -> Iterator[str]:
    if len(size := dossier.target_sizes):
        yield f"Targets under {size.min():,.1f} px or over {size.max():,.0f} px in size."
    if (curve := dossier.acceptance.range) and curve.bands:
        yield f"Ranges under {curve.bands[0].near:,g} m or beyond {curve.bands[-1].far:,g} m."
    counts, classes = dossier.whole.required_per_class, dossier.result.dataset.classes
    if absent := [name for name, key in classes.key_of.items() if not counts[key]]:
        yield f"Classes without a single target: {listed(absent, _MOST_NAMED)}."


def _conditions(dossier: Dossier) -> Iterator[str]:
    for name, parts in dossier.by_condition.items():
        values = [part.name.partition("=")[2] for part in parts if part.label_count]
        if values and not set(values) <= {"true", "false", "0", "1"}:
            yield f"Any {name} other than {', '.join(values)}."
    if not dossier.by_condition:
        yield "Weather, light, place or camera: the set does not record how these vary."
    divisions = [dossier.by_class[:5], *dossier.by_condition.values()]
    empty = [
        f"{slice_words(part.name)} with {slice_words(band.name)}"
        for parts in divisions
        for part in parts
        for band in dossier.by_size
        if part.label_count and band.label_count and not (part.required & band.required).any()
    ]
    if empty:
        yield f"Combinations without a single target: {listed(empty, _MOST_NAMED)}."


def _footage(dossier: Dossier) -> Iterator[str]:
    result = dossier.result
    frames = np.unique(result.dataset.images.frame[result.label_set.covered], axis=0)
    if len(frames) == 1 and frames.all():
        yield "Frames of any size but {:g} × {:g}.".format(*frames[0])
    if not background_of(result).any():
        yield "Scenes with nothing in them: the set has no background frames."
    if sequences_of(result) is None:
        yield "Behaviour over time: the images are not consecutive frames."
    yield "Speed on the target computer, and the delay that it adds to an alarm."
