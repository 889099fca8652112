"""What a reader of a study's figures has to know."""

import numpy as np

from detaudit.agreement.noise import FEWEST_PER_CLASS
from detaudit.agreement.planning import FEWEST_OBJECTS
from detaudit.agreement.study import Agreement
from detaudit.wording import counted

SHARED_ERRORS = (
    "Errors that annotators share are invisible to a measured ceiling: it holds for a detector "
    "that follows their conventions."
)


def notes_on(agreement: Agreement) -> list[str]:
    panel, notes = agreement.panel, []
    if panel.lone_images:
        notes.append(f"Left out: {counted(panel.lone_images, 'image')} with only one annotator.")
    if flat := int(np.count_nonzero(~panel.has_area)):
        notes.append(
            f"{counted(flat, 'box', 'boxes')} without an area cannot match: alpha counts them "
            "as disagreement, and F1 and the ceiling leave them out."
        )
    if ignored := sum(int(np.count_nonzero(~one.labels.is_object)) for one in panel.raters):
        notes.append(
            f"Left out: {counted(ignored, 'crowd or ignored box', 'crowd or ignored boxes')}."
        )
    if len(panel.boxes) and not agreement.alpha_is_meaningful:
        notes.append(
            "Nearly all boxes are of one class. Alpha then puts agreement down to chance, and can "
            "be 0 when 99 boxes in 100 match: go by F1."
        )
    rows = np.flatnonzero(panel.has_area)
    objects = np.bincount(panel.boxes.class_[rows], 1 / panel.finishers[panel.boxes.image[rows]])
    if (studied := round(objects.sum())) < FEWEST_OBJECTS:
        notes.append(
            f"The ceiling rests on about {counted(studied, 'object')}; it needs {FEWEST_OBJECTS} "
            "or more. More images help more than more annotators."
        )
    elif rare := int(np.count_nonzero((objects > 0) & (objects < FEWEST_PER_CLASS))):
        notes.append(
            f"The ceiling is a mean over classes, and is uncertain for the "
            f"{counted(rare, 'class', 'classes')} with fewer than {FEWEST_PER_CLASS} objects."
        )
    return notes
