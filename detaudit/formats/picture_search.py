"""Finding the pictures of a table's images, and their sizes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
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
    without_picture_suffix,
    without_suffix,
)
from detaudit.formats.files import Files, open_source
from detaudit.formats.splits import split_around, split_in, split_of
from detaudit.formats.table import Remarks, SourceImage, Table
from detaudit.images.pictures import PictureBytes
from detaudit.progress import Progress, tracked
from detaudit.wording import listed

_LABEL_FOLDERS = ("labels", "Annotations", "annotations", "label_2")
_PICTURE_FOLDERS = ("images", "JPEGImages", "image_2")
_OTHER_NAMES = ("jpegimages", "img", "imgs", "img1", "pictures", "photos", "frames")
_LEVELS_UP = 3


class Nearness(Enum):
    MIRROR = auto()
    """`images/val` for `labels/val`."""
    NEAR = auto()
    FAR = auto()


class Folder(NamedTuple):
    """Pictures that may be the ones."""

    files: Files
    root: str
    paths: list[str]
    nearness: Nearness = Nearness.NEAR

    @classmethod
    def given(cls, path: Path) -> "Folder":
        files, root = open_source(path)
        if not files.is_folder(root) or not (paths := files.pictures(root)):
            remedy = "Give a folder of JPEG, PNG, BMP, TIFF or WebP files."
            raise InputError("It holds no pictures", file=root, remedy=remedy)
        return cls(files, root, paths)

    def image(self, path: str) -> SourceImage:
        return SourceImage(path.removeprefix(self.root + "/"), picture=self.files.picture(path))


def find_pictures(table: Table, batch: Batch, given: Folder | None, *, per_image: bool) -> None:
    """Give images their pictures. `per_image` formats also account for the pictures beside them."""
    for image in table.images:
        if not given and image.picture_path and batch.files.is_file(image.picture_path):
            image.picture = image.picture or batch.files.picture(image.picture_path)
    lacking = [image for image in table.images if image.picture is None]
    is_settled = not given and any(image.picture and image.picture_path for image in table.images)
    folder = None
    if lacking and not is_settled:
        folder, paths = _best_folder(lacking, [given] if given else _nearby(batch), batch.split)
        if folder:
            attach(lacking, folder, paths)
    if not any(image.picture for image in table.images):
        if given and table.images:
            cause = f"It holds none of the labelled images, such as {table.images[0]}"
            raise InputError(cause, file=given.root, remedy="Give the folder of these pictures.")
        table.omits_empty_images &= not (batch.listed or batch.described)
        return
    if per_image and not batch.as_run and list(batch.paths) != [batch.source]:
        _account_for_pictures(table, batch, folder)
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
            if image.name is None:
                image.name = path.removeprefix(folder.root + "/")
            elif not is_picture(image.name):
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
    problem = "Boxes are taken to lie on the upright picture where EXIF turns it"
    remarks.find("exif_orientation", "info", problem, turned)
    remarks.notes += [f"{problem}: {listed(turned)}."] if turned else []


def _best_folder(
    images: Sequence[SourceImage], folders: Iterable[Folder], split: str | None
) -> tuple[Folder | None, list[str | None]]:
    best: Folder | None = None
    found: list[str | None] = [None] * len(images)
    for folder in (each for each in folders if each.paths):
        paths = locate(images, folder, split)
        if folder.nearness is Nearness.FAR:
            paths = _if_convincing(images, paths)
        if paths.count(None) < found.count(None):
            best, found = folder, paths
        if 2 * found.count(None) < len(images):
            break
    return best, found


def _if_convincing(images: Sequence[SourceImage], paths: list[str | None]) -> list[str | None]:
    """A folder further off may be another data set's, unless it has most names to the letter."""
    exact = sum(
        base_name(str(image)) in (base_name(path), without_suffix(base_name(path)))
        for image, path in zip(images, paths, strict=True)
        if path
    )
    return paths if 2 * exact > len(images) else [None] * len(images)


def _nearby(batch: Batch) -> Iterator[Folder]:
    """The usual places, nearest first."""
    files, root = batch.files, batch.root
    for name in _PICTURE_FOLDERS:
        if mirrored := mirrored_folder(root, _LABEL_FOLDERS, name):
            yield Folder(files, mirrored, files.pictures(mirrored), Nearness.MIRROR)
    is_ours = f"{root}/".startswith(batch.source + "/")
    beside = files.pictures(root) if is_ours else list(filter(is_picture, files.inside(root)))
    yield Folder(files, root, beside)
    title = without_suffix(base_name(batch.paths[0])).lower() if batch.paths else ""
    for level in range(_LEVELS_UP + 1):
        nearness = Nearness.NEAR if level < 2 else Nearness.FAR
        for name in files.listing(root).folders:
            is_split = split_of(name) is not None and title.endswith(name.lower())
            if is_split or name.lower().startswith("image") or name.lower() in _OTHER_NAMES:
                yield Folder(files, f"{root}/{name}", files.pictures(f"{root}/{name}"), nearness)
        root = parent(root)
    above = parent(batch.root)
    yield Folder(files, above, list(filter(is_picture, files.inside(above))), Nearness.FAR)


def _account_for_pictures(table: Table, batch: Batch, folder: Folder | None) -> None:
    """Pictures without a label file, and label files without a picture."""
    if batch.listed:
        labelled = set(batch.paths)
        spare = [picture for label, picture in batch.listed.items() if label not in labelled]
    else:
        spare = _spare_pictures(table, batch, folder)
    names = list(map(base_name, spare))
    if not table.omits_empty_images:
        problem = "Pictures without a label file were left out"
        table.remarks.find("unlabelled_pictures", "info", problem, names)
        return
    problem = "Pictures without a label file count as background"
    table.remarks.find("unlabelled_pictures", "info", problem, names)
    if folder and not batch.listed:
        named = next(image for image in table.images if image.picture)
        root = _path_of(named).removesuffix(f"/{named}")
        for path in spare:
            name = path.removeprefix(f"{root}/") if path.startswith(f"{root}/") else base_name(path)
            table.images.append(SourceImage(name, picture=folder.files.picture(path)))
    if table.source["format"] == "yolo":
        _leave_out_orphans(table)


def _spare_pictures(table: Table, batch: Batch, folder: Folder | None) -> list[str]:
    """Those beside labelled pictures, or anywhere in a folder that mirrors the split."""
    used = {without_suffix(_path_of(image)) for image in table.images if image.picture}
    folders = set(map(parent, used))
    if folder is None:
        paths = [path for each in sorted(folders) for path in batch.files.inside(each)]
    elif folder.nearness is Nearness.MIRROR and split_around(folder.root):
        paths = folder.paths
    else:
        paths = [path for path in folder.paths if parent(path) in folders]
    return [path for path in paths if is_picture(path) and without_suffix(path) not in used]


def _path_of(image: SourceImage) -> str:
    return (
        "" if isinstance(image.picture, PictureBytes) else str(image.picture).replace(os.sep, "/")
    )


def _leave_out_orphans(table: Table) -> None:
    """Ultralytics goes by the pictures, so it never sees a label file that has none.

    When most pictures are missing, the user has brought only some, and every label is kept.
    """
    orphans = [image for image in table.images if not (image.picture or image.picture_path)]
    if 0 < 2 * len(orphans) < len(table.images):
        names = [f"{without_picture_suffix(str(image))}.txt" for image in orphans]
        problem = "Label files without a picture were left out"
        table.remarks.find("orphaned_labels", "warning", problem, names)
        table.keep_images([bool(image.picture or image.picture_path) for image in table.images])
