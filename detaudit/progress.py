"""How slow work says where it is, and how it is cancelled."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Item = TypeVar("Item")

Progress = Callable[[str, float | None], None]
"""Receives the current step and its finished share, if known. May raise `Cancelled`."""


def silent(step: str, share: float | None) -> None:
    """The progress callback of callers who are not watching."""


def tracked(items: Collection[Item], step: str, progress: Progress) -> Iterator[Item]:
    """Yield the items, reporting about a hundred times along the way."""
    stride = max(1, len(items) // 100)
    for position, item in enumerate(items):
        if position % stride == 0:
            progress(step, position / len(items))
        yield item


def step_of(progress: Progress, name: str, done: int, steps: int) -> Progress:
    """Report, under `name`, as the step that follows `done` finished ones."""
    return lambda _, share: progress(name, min(1.0, (done + (share or 0)) / steps))
