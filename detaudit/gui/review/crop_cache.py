"""Crops for a grid, cut in the background. Only what is wanted now is ever started."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from detaudit.boxes.dataset import Picture
from detaudit.exceptions import InputError
from detaudit.gui.canvas.painting import as_image
from detaudit.gui.jobs import Job
from detaudit.images.crops import crops_of
from detaudit.images.views import Tone, Window
from detaudit.progress import Progress
from detaudit.recent import Recent

_KEPT, _WORKERS = 1500, 2


class CropKey(NamedTuple):
    picture: Picture | None
    window: Window
    side: int
    tone: Tone


class CropCache(QObject):
    ready = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._images: Recent[CropKey, QImage] = Recent(_KEPT)
        self._waiting: dict[Picture | None, list[CropKey]] = {}
        self._cutting: dict[Job, list[CropKey]] = {}
        self._jobs = [Job(self) for _ in range(_WORKERS)]
        for job in self._jobs:
            job.finished.connect(partial(self._free, job))

    def peek(self, key: CropKey) -> QImage | None:
        return self._images.peek(key)

    def want(self, keys: Iterable[CropKey]) -> None:
        """These, in this order, in place of whatever was waiting."""
        started = {key for batch in self._cutting.values() for key in batch}
        self._waiting = defaultdict(list)
        for key in keys:
            if key not in started and self.peek(key) is None:
                self._waiting[key.picture].append(key)
        self._start()

    def _start(self) -> None:
        for job in self._jobs:
            if self._waiting and job not in self._cutting:
                batch = self._cutting[job] = self._waiting.pop(next(iter(self._waiting)))
                job.start(partial(_cut, batch), partial(self._keep, batch))

    def _free(self, job: Job) -> None:
        self._cutting.pop(job, None)

    def _keep(self, batch: list[CropKey], images: list[QImage]) -> None:
        for key, image in zip(batch, images, strict=True):
            self._images.put(key, image)
        self._start()
        self.ready.emit()


def _cut(batch: list[CropKey], progress: Progress) -> list[QImage]:
    first, windows = batch[0], [key.window for key in batch]
    try:
        crops = crops_of(first.picture, windows, first.side)
    except InputError:  # the canvas names the cause when the box is opened
        crops = crops_of(None, windows, first.side)
    return [as_image(first.tone.apply(crop)) for crop in crops]
