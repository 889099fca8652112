"""The failures that are reported to users as a message rather than a traceback."""

from os import PathLike


class InputError(ValueError):
    """Input that cannot be used. The message names file, place, cause and remedy."""

    def __init__(
        self,
        cause: str,
        *,
        file: str | PathLike[str] | None = None,
        place: str | None = None,
        remedy: str | None = None,
    ) -> None:
        self.cause, self.file, self.place, self.remedy = cause, file, place, remedy
        where = ", ".join(str(part) for part in (file, place) if part)
        message = f"{where}: {cause}" if where else cause
        super().__init__(f"{message.rstrip('.')}. {remedy}" if remedy else message)


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""
