"""The headers of a dataset's pictures, each read when it is first asked for."""

import numpy as np

from detaudit.boxes.arrays import Floats, Ints
from detaudit.boxes.dataset import Images
from detaudit.exceptions import InputError
from detaudit.progress import Progress, silent, tracked


class Headers:
    def __init__(self, images: Images, progress: Progress = silent) -> None:
        self._images, self._progress = images, progress
        self._is_read = np.zeros(len(images), bool)
        self.frame: Floats = np.zeros((len(images), 2))
        """The upright size of each picture that has been read; otherwise 0."""
        self.orientation: Ints = np.ones(len(images), np.int32)
        self.failures: dict[int, str] = {}
        """Why a picture could not be read, by image key."""

    def read(self, keys: Ints | None = None) -> "Headers":
        """Make sure that these images, by default all, have been read."""
        wanted = np.flatnonzero(~self._is_read) if keys is None else keys[~self._is_read[keys]]
        for key in tracked(np.unique(wanted).tolist(), "Reading picture sizes", self._progress):
            if (picture := self._images.picture[key]) is not None:
                from detaudit.images.headers import read_header

                try:
                    header = read_header(picture)
                    self.frame[key], self.orientation[key] = header[:2], header.orientation
                except InputError as error:
                    self.failures[key] = error.cause
        self._is_read[wanted] = True
        return self

    @property
    def declared_sideways(self) -> Ints:
        """The images whose declared size is that of the picture before EXIF turned it."""
        declared = self._images.frame
        transposed = (declared == self.frame[:, ::-1]).all(axis=1)
        return np.flatnonzero(transposed & (self.orientation >= 5) & (declared != self.frame)[:, 0])
