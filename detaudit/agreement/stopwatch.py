"""Time spent on each image, without the breaks."""

import time
from collections import defaultdict
from collections.abc import Callable

_LONGEST_PAUSE = 60.0  # seconds


class Stopwatch:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._since = clock, clock()
        self._image: int | None = None
        self._seconds: defaultdict[int | None, float] = defaultdict(float)

    def note(self, image: int | None) -> None:
        """The annotator did something, and is now on this image."""
        now = self._clock()
        self._seconds[self._image] += min(now - self._since, _LONGEST_PAUSE)
        self._image, self._since = image, now

    def take(self, image: int) -> float:
        """The seconds spent on the image since they were last taken."""
        self.note(self._image)
        return self._seconds.pop(image, 0.0)
