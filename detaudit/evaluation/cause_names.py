"""The reasons for a miss or a false alarm."""

from enum import IntEnum


class Cause(IntEnum):
    NONE = 0
    LOW_SCORE = 1
    SUPPRESSED = 2
    WRONG_CLASS = 3
    POOR_LOCATION = 4
    TAKEN = 5
    CAPPED = 6
    UNDETECTED = 7
    DUPLICATE = 8
    CLASS_AND_LOCATION = 9
    BACKGROUND = 10

    @property
    def key(self) -> str:
        """As in JSON and CSV."""
        return self.name.lower()

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()


MISS_CAUSES = tuple(Cause(value) for value in range(Cause.LOW_SCORE, Cause.UNDETECTED + 1))
FALSE_ALARM_CAUSES = (
    Cause.DUPLICATE,
    Cause.WRONG_CLASS,
    Cause.POOR_LOCATION,
    Cause.CLASS_AND_LOCATION,
    Cause.BACKGROUND,
)
