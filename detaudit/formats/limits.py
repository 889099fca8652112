"""The most that detaudit reads. Each limit is far above real use."""

from detaudit.exceptions import InputError

MOST_FILE_BYTES = 2 * 1024**3
MOST_YAML_BYTES = 1024**2
MOST_CELL_CHARACTERS = 16 * 1024**2
MOST_NESTING = 100
MOST_FILES = 5_000_000
"""In one folder tree or archive."""
MOST_FRAMES = 1_000_000
"""In one sequence, whose frames a file may declare without listing them."""
MOST_CLASSES = 100_000
MOST_ANNOTATORS = 10_000
MOST_BOXES_PER_IMAGE = 1_000_000
MOST_ARCHIVE_EXPANSION = 200
"""Unpacked size over packed size, for an archive that unpacks to more than the next figure."""
SMALL_ARCHIVE_BYTES = 64 * 1024**2


def within(amount: float, limit: int, unit: str, file: str | None) -> None:
    """Refuse an amount over its limit."""
    if amount > limit:
        raise InputError(
            f"{amount:,.0f} {unit} is over the limit of {limit:,}",
            file=file,
            remedy="Check that this is the right file, or split it into smaller ones.",
        )
