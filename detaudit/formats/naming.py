"""Names for label sets, runs and classes, where a source does not give them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from detaudit.checks.class_checks import loose_name
from detaudit.exceptions import InputError
from detaudit.formats import limits
from detaudit.formats.class_names import Names, is_names_file, read_names
from detaudit.formats.discovery import Found, description_in
from detaudit.formats.filenames import base_name, parent
from detaudit.formats.table import SourceClass, Table, order_classes, renumbered

_GENERIC = {
    *("annotations", "_annotations", "_annotations.coco", "instances_default", "labels", "label_2"),
    *("data", "dataset", "config", "obj", "obj_train_data", "gt", "det", "detect", "runs"),
    *("predictions", "result", "results"),
}


def set_names(paths: Sequence[Path], taken: Sequence[str]) -> list[str]:
    """Each source's stem or, if that says nothing, the nearest folder that tells it apart."""
    stems, options = [], []
    for path in (Path(os.path.abspath(each)) for each in paths):
        names = [path.name if path.is_dir() else path.stem, *(up.name for up in path.parents[:3])]
        stems.append(names[0])
        options.append([name for name in names if name and name.lower() not in _GENERIC] or names)
    chosen = []
    for position, own in enumerate(options):
        others = options[:position] + options[position + 1 :]
        telling = (
            name
            for depth, name in enumerate(own)
            if all(other[depth : depth + 1] != [name] for other in others)
        )
        name = next(telling, own[0])
        chosen.append(
            (stems[position] if name in taken else name).encode(errors="replace").decode()
        )
    return chosen


def names_near(found: Found) -> Iterator[tuple[Names, str, bool]]:
    """Class names, nearest first: the names, their file, and whether it is the source's own."""
    files, folder = found.files, found.batches[0].root
    if found.description and (names := found.description.names()):
        yield names, found.description.path, True
    for level in range(4):
        is_own = f"{folder}/".startswith(found.source + "/")
        with suppress(*() if is_own else (InputError,)):
            description = description_in(files, folder)
            if description and (names := description.names()):
                yield names, description.path, is_own
            for path in filter(is_names_file, files.inside(folder) if is_own or level < 2 else ()):
                if path not in found.batches[0].paths[:1] and files.read(path, 64).strip():
                    yield read_names(files, path), path, is_own
        folder = parent(folder)


def name_label_classes(table: Table, found: Found, given: Names | None) -> None:
    """Give names to indices, and to names the order and unused classes of the source's own list."""
    are_defaults = table.source.pop("default_names", False)
    if (
        table.classes
        and not are_defaults
        and all(each.name and each.id is not None for each in table.classes)
    ):
        return
    names, file, is_own = next(names_near(found), (None, "", False))
    if are_defaults and not (names or given):
        return
    if given and names and is_own and given != names:
        note = f"Class names come from the labels' own {base_name(file)}, not from --names."
        table.remarks.notes.append(note)
    elif given:
        names = given
    indices = [each.id for each in table.classes if isinstance(each.id, int)]
    if names and any(each.name in names for each in table.classes):
        _translate(table, names)
    elif indices or (not table.classes and found.format.name == "yolo"):
        if names and not (given or is_own):
            table.remarks.notes.append(f"Class names come from {file}.")
        declared = found.description.class_count() if found.description else 0
        _name_indices(table, names or {}, indices, declared)
    elif names and (given or is_own) and not table.source.get("ordered_classes"):
        # A list made for another tool may say `Platelet` where the labels say `Platelets`.
        own = {str(each.name) for each in table.classes}
        spelled = {loose_name(name): name for name in sorted(own - set(names.values()))}
        respelled = [it if it in own else spelled.get(loose_name(it), it) for it in names.values()]
        if not own or not own.isdisjoint(respelled):
            order_classes(table, list(dict.fromkeys(respelled)))


def _translate(table: Table, names: Names) -> None:
    """Open Images calls its classes by ids such as /m/0cmf2."""
    for each in table.classes:
        if each.name is not None and each.name in names:
            each.name, each.id = names[each.name], each.name


def _name_indices(table: Table, names: Names, indices: list[int], declared: int) -> None:
    is_yolo = table.source["format"] == "yolo"
    if not is_yolo and indices and 0 in names and min(indices) > 0 and max(indices) == len(names):
        names = dict(enumerate(names.values(), 1))
    ids = set(names) | set(indices)
    if is_yolo and not names:  # keep the unused indices too, so that none shifts on export
        highest = max(declared - 1, *indices, -1)
        limits.within(highest, limits.MOST_CLASSES, "classes", table.source["path"])
        ids |= set(range(highest + 1))
    place = {
        index: at for at, index in enumerate(sorted(each for each in ids if isinstance(each, int)))
    }
    others = [each for each in table.classes if each.id not in place]
    keys = [
        len(place) + others.index(each) if each.id not in place else place[each.id]
        for each in table.classes
    ]
    table.class_ = renumbered(table.class_, keys)
    table.classes = [SourceClass(names.get(index), index) for index in place] + others
    unknown = [index for index in indices if index not in names] if names else []
    problem = f"Class indices that the list of {len(names):,} names does not have"
    table.remarks.find("class_out_of_range", "error", problem, unknown)
