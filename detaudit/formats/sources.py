"""What a user points detaudit at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from detaudit.boxes.conventions import Convention


@dataclass(frozen=True)
class Sources:
    gt: tuple[Path, ...] = ()
    """Labels: each a file, folder or zip archive."""
    pred: tuple[Path, ...] = ()
    """Predictions, likewise."""
    images: Path | None = None
    """The folder of pictures, when they are not beside the labels."""
    names: Path | None = None
    """Class names for formats that hold only indices."""
    split: str | None = None
    meta: Path | None = None
    """A CSV of image attributes."""
    gt_box: Convention | None = None
    pred_box: Convention | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a CSV whose header does not decide: role (see `columns.ROLES`) → column."""
    name_pattern: str | None = None
    """Image attributes from folders and file names, such as `{weather}/{clip}_{frame}`."""
