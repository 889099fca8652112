"""Decoding pictures in the background, and keeping the last few."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import cache, partial

from PySide6.QtCore import QObject, Signal

from detaudit.boxes.dataset import Picture
from detaudit.exceptions import InputError
from detaudit.gui.jobs import Job
from detaudit.images.pixels import read_pixels
from detaudit.images.views import Pyramid
from detaudit.progress import Progress

_MOST_PIXELS_KEPT = 60_000_000
_FEWEST_KEPT = 2
_WORKERS = 2


class PictureLoader(QObject):
    loaded = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._kept: OrderedDict[Picture, Pyramid | InputError] = OrderedDict()
        self._wanted: list[Picture] = []
        self._loading: dict[Job, Picture] = {}
        self._jobs = [Job(self, outlives_project=True) for _ in range(_WORKERS)]

    def peek(self, picture: Picture) -> Pyramid | InputError | None:
        if picture in self._kept:
            self._kept.move_to_end(picture)
        return self._kept.get(picture)

    def request(self, picture: Picture) -> None:
        """Load it before anything that was asked for earlier."""
        if isinstance(self._kept.get(picture), InputError):
            del self._kept[picture]  # the file may be back
        self._wanted = [picture, *self._wanted[:24]]
        self._start()

    def prefetch(self, pictures: Sequence[Picture | None]) -> None:
        self._wanted += [picture for picture in pictures if picture is not None]
        self._start()

    def _start(self) -> None:
        for job in self._jobs:
            while job not in self._loading and self._wanted:
                picture = self._wanted.pop(0)
                if picture not in self._kept and picture not in self._loading.values():
                    self._loading[job] = picture
                    keep = partial(self._keep, job)
                    job.start(partial(_decode, picture), keep)

    def _keep(self, job: Job, decoded: Pyramid | InputError) -> None:
        self._kept[self._loading.pop(job)] = decoded
        self.loaded.emit()
        while len(self._kept) > _FEWEST_KEPT and self._pixels_kept() > _MOST_PIXELS_KEPT:
            self._kept.popitem(last=False)
        self._start()

    def _pixels_kept(self) -> int:
        kept = self._kept.values()
        return sum(each.width * each.height for each in kept if isinstance(each, Pyramid))


@cache
def picture_loader() -> PictureLoader:
    return PictureLoader()


def _decode(picture: Picture, progress: Progress) -> Pyramid | InputError:
    try:
        pyramid = Pyramid(read_pixels(picture))
    except InputError as error:
        return error
    pyramid.prepare(700 / max(pyramid.width, pyramid.height))  # about what fitting it will need
    return pyramid
