"""Finding the pictures of a table's images, and their sizes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from detaudit.exceptions import InputError
from detaudit.formats.batch import Batch
from detaudit.formats.codecs.yolo_layout import mirrored_folder
from detaudit.formats.filenames import (
    NameIndex,
    base_name,
    is_picture,
    parent,
    stem_key,
    suffix,
    without_suffix,
)
from detaudit.formats.files import Files, open_source
from detaudit.formats.splits import split_in, split_of
from detaudit.formats.table import Remarks, SourceImage, Table
from detaudit.progress import Progress, tracked

_LABEL_FOLDERS = ("labels", "Annotations", "annotations", "label_2")
_PICTURE_FOLDERS = ("images", "JPEGImages", "image_2")
_OTHER_NAMES = ("jpegimages", "img", "imgs", "img1", "pictures", "photos", "frames")
_LEVELS_UP = 3


class Folder(NamedTuple):
    """Pictures that may be the ones."""

    files: Files
    root: str
    paths: list[str]
    mirrors_labels: bool = False

    @classmethod
    def given(cls, path: Path) -> "Folder":
        files, root = open_source(path)
        if not files.is_folder(root) or not (paths := files.pictures(root)):
            remedy = "Give a folder of JPEG, PNG, BMP, TIFF or WebP files."
            raise InputError("It holds no pictures", file=root, remedy=remedy)
        return cls(files, root, paths)

    def image(self, path: str) -> SourceImage:
        return SourceImage(path.removeprefix(self.root + "/"), picture=self.files.picture(path))


def find_pictures(table: Table, batch: Batch, given: Folder | None) -> None:
    """Give images their pictures. Where a missing label file means background, add the rest."""
    for image in table.images:
        if not given and image.picture_path and batch.files.is_file(image.picture_path):
            image.picture = image.picture or batch.files.picture(image.picture_path)
    lacking = [image for image in table.images if image.picture is None]
    is_complete = not given and any(image.picture and image.picture_path for image in table.images)
    if lacking and not is_complete:
        folder, paths = _best_folder(lacking, [given] if given else _nearby(batch), batch.split)
        if folder:
            attach(lacking, folder, paths)
            if table.omits_empty_images and not batch.listed and not batch.as_run:
                _add_background(table, batch, folder, set(filter(None, paths)))
    if any(image.picture for image in table.images):
        table.omits_empty_images = False
        if table.source["format"] == "yolo" and not batch.as_run:
            _leave_out_orphans(table)
    elif given and table.images:
        cause = f"It holds none of the labelled images, such as {table.images[0]}"
        raise InputError(cause, file=given.root, remedy="Give the folder of these pictures.")
    elif batch.listed:
        table.omits_empty_images = False


def locate(images: Sequence[SourceImage], folder: Folder, split: str | None) -> list[str | None]:
    """Each image's picture. Names that repeat across splits are sought in the image's own."""
    inner = [path.removeprefix(folder.root + "/") for path in folder.paths]
    splits = {place: split_in(f"{place}/", own_name=False) for place in set(map(parent, inner))}
    own = [name for name in inner if splits[parent(name)] == split] if split else []
    repeats = len({stem_key(str(image)) for image in images}) < len(images)
    indexes = [(names, NameIndex(names)) for names in (own, inner) if names]

    def find(image: SourceImage) -> str | None:
        for name in filter(None, (str(image), image.alias)):
            for names, index in indexes:
                if (position := index.find(name, folders_matter=repeats)) >= 0:
                    return f"{folder.root}/{names[position]}"
        return None

    return list(map(find, images))


def attach(images: Sequence[SourceImage], folder: Folder, paths: Sequence[str | None]) -> None:
    for image, path in zip(images, paths, strict=True):
        if path:
            image.picture = folder.files.picture(path)
            if image.name and not is_picture(image.name):
                image.name += path[-len(suffix(path)) :]


def read_frames(images: Sequence[SourceImage], remarks: Remarks, progress: Progress) -> None:
    """Fill in the sizes that no source declared."""
    unsized = [(image, image.picture) for image in images if image.picture and not all(image.frame)]
    if not unsized:
        return
    from detaudit.images.headers import read_header

    turned = []
    for image, picture in tracked(unsized, "Reading picture sizes", progress):
        try:
            header = read_header(picture)
        except InputError:
            continue  # the size stays unknown, and the checks report the picture
        image.frame = header.width, header.height
        turned += [image] if header.orientation != 1 else []
    problem = (
        "Pictures with an EXIF orientation, whose boxes are taken to be on the upright picture"
    )
    remarks.find("exif_orientation", "info", problem, turned)


def _best_folder(
    images: Sequence[SourceImage], folders: Iterator[Folder] | list[Folder], split: str | None
) -> tuple[Folder | None, list[str | None]]:
    best: tuple[Folder | None, list[str | None]] = None, [None] * len(images)
    for folder in folders:
        paths = locate(images, folder, split) if folder.paths else best[1]
        if paths.count(None) < best[1].count(None):
            best = folder, paths
        if 2 * best[1].count(None) < len(images):
            break
    return best


def _nearby(batch: Batch) -> Iterator[Folder]:
    """The usual places, nearest first."""
    files, root = batch.files, batch.root
    for name in _PICTURE_FOLDERS:
        if mirrored := mirrored_folder(root, _LABEL_FOLDERS, name):
            mirrors = batch.source != batch.paths[0] and len(batch.paths) > 0
            yield Folder(
                files, mirrored, files.pictures(mirrored), mirrors and batch.split is not None
            )
    is_ours = f"{root}/".startswith(batch.source + "/")
    beside = files.pictures(root) if is_ours else list(filter(is_picture, files.inside(root)))
    yield Folder(files, root, beside)
    title = without_suffix(base_name(batch.paths[0])).lower()
    for _ in range(_LEVELS_UP + 1):
        for name in files.listing(root).folders:
            is_split = split_of(name) is not None and title.endswith(name.lower())
            if is_split or name.lower().startswith("image") or name.lower() in _OTHER_NAMES:
                yield Folder(files, f"{root}/{name}", files.pictures(f"{root}/{name}"))
        root = parent(root)
    above = parent(batch.root)
    yield Folder(files, above, list(filter(is_picture, files.inside(above))))


def _add_background(table: Table, batch: Batch, folder: Folder, used: set[str]) -> None:
    if batch.source == batch.paths[0]:
        return  # one label file says nothing of the pictures around it
    folders = {parent(path) for path in used}
    stems = {without_suffix(path) for path in used}
    spare = [path for path in folder.paths if without_suffix(path) not in stems]
    labelled = next(image for image in table.images if image.picture)
    inner = without_suffix(str(labelled.picture).replace("\\", "/"))
    root = inner.removesuffix("/" + without_suffix(str(labelled)))
    for path in spare:
        if folder.mirrors_labels or parent(path) in folders:
            name = path.removeprefix(f"{root}/") if path.startswith(f"{root}/") else base_name(path)
            table.images.append(SourceImage(name, picture=folder.files.picture(path)))


def _leave_out_orphans(table: Table) -> None:
    """Ultralytics goes by the pictures, so it never sees a label file that has none."""
    is_orphan = [not (image.picture or image.picture_path) for image in table.images]
    if 0 < 2 * sum(is_orphan) < len(is_orphan):
        names = [
            f"{image}.txt" for image, lost in zip(table.images, is_orphan, strict=True) if lost
        ]
        problem = "Label files without a picture were left out"
        table.remarks.find("orphaned_labels", "warning", problem, names)
        table.keep_images([not lost for lost in is_orphan])
