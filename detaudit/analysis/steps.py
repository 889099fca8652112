"""Progress of work that is one step among several."""

from detaudit.progress import Progress


def step_of(progress: Progress, name: str, done: int, steps: int) -> Progress:
    """Report, under `name`, as the step that follows `done` finished ones."""
    return lambda _, share: progress(name, min(1.0, (done + (share or 0)) / steps))
