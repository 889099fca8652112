"""The names that people give to the parts of a data set."""

import re

from detaudit.formats.filenames import without_suffix

ALL_SPLITS = "all"
_SPELLINGS = {
    "val": "val|valid|validation|minival",
    "test": "test|testing|test-dev",
    "train": "train|training",
}


def split_of(name: str) -> str | None:
    """`val`, `test` or `train`, for a folder or file called `valid`, `train2017` and the like."""
    for split, spellings in _SPELLINGS.items():
        if re.fullmatch(rf"(?:.*[-_. ])?(?:{spellings})(?:\d{{4}})?(?:[-_. ].*)?", name.lower()):
            return split
    return None


def split_in(path: str, *, own_name: bool) -> str | None:
    """The split that a relative path's innermost telling folder, or its own name, gives."""
    *folders, name = path.split("/")
    names = [*folders, without_suffix(name)] if own_name else folders
    return next(filter(None, map(split_of, reversed(names))), None)


def split_around(folder: str) -> str | None:
    """The split of a folder whose own or parent's name is nothing else, such as `valid/labels`."""
    names = [name for name in folder.split("/")[:-3:-1] if name.isalnum()]
    return next(filter(None, map(split_of, names)), None)


def wanted_splits(option: str) -> list[str]:
    """The splits in a `--split` value such as `train,valid`."""
    return list(dict.fromkeys(usual_spelling(name.strip()) for name in option.split(",")))


def usual_spelling(name: str) -> str:
    is_one_word = name.isalpha() and name.lower() != "minival"
    return (split_of(name) if is_one_word else None) or name.lower()


def by_preference(splits: list[str]) -> list[str]:
    order = list(_SPELLINGS)
    return sorted(splits, key=lambda split: order.index(split) if split in order else len(order))
