"""What one annotator is given: a project that holds pictures, class names and the guideline."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from detaudit.agreement.session import Session
from detaudit.boxes.dataset import Classes, Dataset, Images, LabelSet
from detaudit.boxes.tables import Labels
from detaudit.editing.journal import Entry
from detaudit.editing.snapshot import Snapshot
from detaudit.exceptions import InputError

PACK = "pack"
"""The document that makes a project a pack."""


class Brief(msgspec.Struct, frozen=True, kw_only=True):
    session: str
    """The session's id."""
    title: str
    annotator: str
    guideline: str


@dataclass(frozen=True, eq=False)
class ReturnedPack:
    """As read from a file that came from someone else: nothing in it is trusted yet."""

    path: Path
    snapshot: Snapshot
    history: Sequence[Entry]
    revision: int
    """Rises with every change to the file, undoing included."""


def image_names(count: int) -> list[str]:
    return [f"image-{number:0{len(str(count))}}" for number in range(1, count + 1)]


def pack_snapshot(dataset: Dataset, session: Session, annotator: str) -> Snapshot:
    """Built from nothing, so that only what is named here can reach the annotator."""
    from detaudit.agreement.bare_pictures import BarePicture

    if annotator not in session.assignments:
        raise InputError(
            f"Session “{session.name}” has no annotator “{annotator}”",
            remedy=f"Choose from {', '.join(session.annotators)}.",
        )
    keys, pictures = session.assignments[annotator], []
    for key in keys:
        if (picture := dataset.images.picture[key]) is None:
            remedy = "Import the pictures again with --images."
            raise InputError(f"{dataset.images.path[key]} has no picture", remedy=remedy)
        pictures.append(BarePicture(picture))
    images = Images.of(image_names(len(keys)), frame=dataset.images.frame[keys], picture=pictures)
    label_set = LabelSet(annotator, Labels.empty(), np.zeros(len(keys), bool))
    brief = Brief(
        session=session.id, title=session.name, annotator=annotator, guideline=session.guideline
    )
    blank = Dataset(images, Classes.of(list(session.classes)), (label_set,))
    return Snapshot(blank, documents={PACK: msgspec.to_builtins(brief)})


def brief_of(snapshot: Snapshot, path: Path | None = None) -> Brief:
    try:
        return msgspec.convert(snapshot.documents.get(PACK), Brief)
    except msgspec.ValidationError as error:
        remedy = "Give a file that `detaudit session packs` or the Agreement workspace wrote."
        raise InputError("This project is not a pack", file=path, remedy=remedy) from error
