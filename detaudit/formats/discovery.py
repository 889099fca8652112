"""What a file, folder or archive holds: its format, its files and its splits."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch, Head
from detaudit.formats.catalogue import FORMAT_NAMED, Format, Spread, recognise
from detaudit.formats.class_names import is_names_file
from detaudit.formats.codecs import yolo_layout
from detaudit.formats.codecs.yolo_layout import Description
from detaudit.formats.documents import parse_json, parse_xml
from detaudit.formats.filenames import (
    base_name,
    is_picture,
    parent,
    stem_key,
    suffix,
    without_suffix,
)
from detaudit.formats.files import Files, decode, open_source
from detaudit.formats.splits import split_around, split_in, split_of, usual_spelling
from detaudit.wording import listed

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".odgt", ".xml", ".txt", ".csv", ".tsv")
_SAMPLED_FILES = 40
_SIDE_FILE = re.compile(
    r"(?:readme|licen[cs]e|notes|seqmap).*|(?:train|val|valid|trainval|test|minival)(?:-dev)?(?:20\d\d)?\.txt",
    re.I,
)
RUN_WORDS = re.compile(r"(?:^|/)det|(?:^|[/_. -])(?:dets|detections|pred|result)", re.I)
_YOLO = FORMAT_NAMED["yolo"]


@dataclass(eq=False)
class Found:
    files: Files
    source: str
    format: Format
    batches: list[Batch]
    """One for each split. The batch of a one-file format may hold rival files."""
    description: Description | None = None


def discover(source: Path, *, as_run: bool) -> Found:
    files, path = open_source(source)
    found = _in_folder(files, path, as_run) if files.is_folder(path) else _in_file(files, path)
    for batch in found.batches:
        batch.as_run = as_run
    return found


def formats_in(files: Files, folder: str) -> dict[Format, list[str]]:
    """The files below a folder by format. A folder of many like files is judged by a sample."""
    groups = defaultdict(list)
    for path in files.walk(folder):
        if (ending := suffix(path)) in _SUFFIXES and not _is_side_file(files, path):
            groups[parent(path), ending].append(path)
    found: dict[Format, list[str]] = defaultdict(list)
    blank: list[str] = []
    for (_, ending), paths in groups.items():
        heads = _sampled_heads(files, paths)
        usual = Counter(filter(None, map(recognise, heads))).most_common(1)
        if not heads and ending == ".txt":
            blank += paths
        elif usual and usual[0][0].spread is Spread.FILE_PER_IMAGE:
            format = usual[0][0]
            for path in paths:  # a COCO file often lies among LabelMe's; a damaged one is ours
                head = Head.of(files, path) if ending == ".json" else None
                found[(head and len(head.text) > 2 and recognise(head)) or format].append(path)
        elif usual or not heads:
            for path in paths:
                if own := recognise(Head.of(files, path)):
                    found[own].append(path)
    if FORMAT_NAMED["via"] in found:  # VIA saves the same labels as JSON and as CSV
        found.pop(FORMAT_NAMED["via-csv"], None)
    lined = [each for each, paths in found.items() if _is_text_per_image(each, paths)]
    if blank and (lined or not found):
        found.setdefault(lined[0] if lined else _YOLO, []).extend(blank)
    return {format: sorted(paths) for format, paths in found.items()}


def _sampled_heads(files: Files, paths: list[str]) -> list[Head]:
    """Of files that hold something, since an empty one says nothing of its format."""
    stride = 1 + len(paths) // _SAMPLED_FILES
    spread = (path for start in range(stride) for path in paths[start::stride])
    heads = (Head.of(files, path) for path in spread)
    return list(islice((head for head in heads if head.text not in ("", "[]")), _SAMPLED_FILES))


def description_in(files: Files, folder: str) -> Description | None:
    """The folder's own data.yaml or darknet .data file."""
    paths = [path for path in files.inside(folder) if suffix(path) in yolo_layout.SUFFIXES]
    for path in sorted(paths, key=lambda path: not base_name(path).startswith("data")):
        if base_name(path) != "args.yaml" and yolo_layout.recognises(Head.of(files, path)):
            return Description.read(files, path)
    return None


def _in_file(files: Files, path: str) -> Found:
    head = Head.of(files, path, alone=True)
    if yolo_layout.recognises(head):
        description = Description.read(files, path)
        if batches := description.batches(path):
            return Found(files, path, _YOLO, batches, description)
        cause = "None of the splits that it names is on this machine"
        raise InputError(cause, file=path, remedy="Correct its paths, or give the labels' folder.")
    lines = filter(None, map(str.strip, head.text.splitlines()))
    if suffix(path) == ".txt" and all(map(is_picture, lines)):
        listing = Description(files, path, {split_of(base_name(path)) or "val": path})
        if batches := listing.batches(path):
            return Found(files, path, _YOLO, batches)
    format = recognise(head)
    if format is None:
        raise _unrecognised(files, path)
    split = split_around(parent(path))
    return Found(files, path, format, [Batch(files, [path], path, split)])


def _in_folder(files: Files, source: str, as_run: bool) -> Found:
    folder = source
    while not files.listing(folder).files and len(files.listing(folder).folders) == 1:
        folder += "/" + files.listing(folder).folders[0]
        if folder.count("/") > source.count("/") + 8:
            break
    description = None if as_run else description_in(files, folder)
    if description and (batches := description.batches(source)):
        return Found(files, source, _YOLO, batches, description)
    found = formats_in(files, source)
    beside = yolo_layout.mirrored_folder(source, ("images",), "labels")
    if not found and not as_run and beside and files.is_folder(beside):
        source, found = beside, formats_in(files, beside)
    if not found and as_run and not files.walk(source):  # `save_txt` without a single detection
        found = {_YOLO: []}
    if not found:
        raise _nothing_in(files, source)
    format, paths = _one_format(found, source, as_run)
    return Found(files, source, format, _by_split(files, source, format, paths), description)


def _one_format(
    found: dict[Format, list[str]], source: str, as_run: bool
) -> tuple[Format, list[str]]:
    """Labels and predictions often share a folder, and are told apart by format and by name."""

    def is_run(format: Format, path: str) -> bool:
        inner = path.removeprefix(source)
        inner = parent(inner) if format.spread is Spread.FILE_PER_IMAGE else inner
        return format.only_predictions or RUN_WORDS.search(inner) is not None

    wanted = {
        format: own
        for format, paths in found.items()
        if (own := [path for path in paths if is_run(format, path) == as_run])
    }
    found = wanted or found
    if {format.name for format in found} == {"yolo", "text"}:  # some files are in pixels
        found = {_YOLO: sorted(path for paths in found.values() for path in paths)}
    if len(found) > 1:
        titles = [
            f"{each.title} ({own[0].removeprefix(source)[1:]})" for each, own in found.items()
        ]
        cause = f"It holds several formats: {listed(titles)}"
        raise InputError(cause, file=source, remedy="Give the file or folder that you mean.")
    return next(iter(found.items()))


def _by_split(files: Files, source: str, format: Format, paths: list[str]) -> list[Batch]:
    if format.name == "voc" and (image_sets := _image_sets(files, paths)):
        root = Batch(files, paths, source).root
        return [Batch(files, own, source, split, root=root) for split, own in image_sets.items()]
    own_name = format.spread is Spread.ONE_FILE
    outer = split_around(source)
    splits: dict[str | None, list[str]] = defaultdict(list)
    known: dict[str, str | None] = {}
    for path in paths:
        inner = path.removeprefix(source + "/")
        place = inner if own_name else parent(inner)
        if place not in known:
            known[place] = split_in(inner, own_name=own_name)
        splits[known[place]].append(path)
    if len(splits) <= 1 or None in splits:
        only = None if None in splits else next(iter(splits), None)
        return [Batch(files, paths, source, only or outer)]
    return [Batch(files, own, source, split) for split, own in splits.items()]


def _image_sets(files: Files, paths: list[str]) -> dict[str, list[str]]:
    """VOC's splits, from the lists in ImageSets/Main."""
    lists = files.inside(f"{parent(parent(paths[0]))}/ImageSets/Main")
    by_stem = {stem_key(without_suffix(path)): path for path in paths} if lists else {}
    splits = {}
    for path in lists:
        name = without_suffix(base_name(path))
        if name in ("train", "val", "test", "trainval"):
            stems = {stem_key(stem) for stem in files.text(path).split()}
            if own := sorted(by_stem[stem] for stem in stems & by_stem.keys()):
                splits[usual_spelling(name)] = own
    return splits if len(splits) > 1 else {}


def _is_text_per_image(format: Format, paths: list[str]) -> bool:
    return format.spread is Spread.FILE_PER_IMAGE and bool(paths) and suffix(paths[0]) == ".txt"


def _is_side_file(files: Files, path: str) -> bool:
    """A list of names or images, or a read-me, among the label files."""
    name = base_name(path)
    if not (is_names_file(name) or _SIDE_FILE.fullmatch(name)):
        return False
    head = Head.of(files, path)
    is_list = suffix(path) == ".txt" or is_names_file(name) or name.lower() == "notes.json"
    return is_list and recognise(head) is None and (bool(head.text) or is_names_file(name))


def _unrecognised(files: Files, path: str) -> InputError:
    """Say what is wrong with the file, if it is something plainer than an unknown format."""
    if is_picture(path):
        return InputError("This is a picture", file=path, remedy="Give its folder with --images.")
    data = files.read(path)
    text = decode(data, path).lstrip()
    if not text:
        return InputError("The file is empty", file=path, remedy="Check how it was saved.")
    if text[0] in "[{" or suffix(path) == ".json":
        parse_json(data, path)
    elif text[0] == "<" or suffix(path) == ".xml":
        parse_xml(data, path)
    titles = ", ".join(format.title for format in FORMAT_NAMED.values())
    cause = "It holds no boxes in a format that detaudit knows"
    return InputError(cause, file=path, remedy=f"Use one of these: {titles}.")


def _nothing_in(files: Files, folder: str) -> InputError:
    paths = files.walk(folder)
    texts = [path for path in paths if suffix(path) in _SUFFIXES and not _is_side_file(files, path)]
    if texts:
        return _unrecognised(files, texts[0])
    if any(map(is_picture, paths)):
        remedy = "To label them from scratch, give the folder with --images."
        return InputError("It holds pictures but no boxes", file=folder, remedy=remedy)
    return InputError("It holds no labels or predictions", file=folder, remedy="Check the path.")
