"""Asking for a file or folder, starting where the user last was."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from detaudit.gui.jobs import Job, activity
from detaudit.gui.preferences import preference, set_preference
from detaudit.progress import Progress


def ask_where_to_save(parent: QWidget, name: str, kinds: str = "") -> Path | None:
    """`kinds` is a Qt filter, such as `CSV (*.csv)`."""
    start = str(_last_folder() / name)
    path = _chosen(QFileDialog.getSaveFileName(parent, "Save as", start, kinds)[0])
    return path and (path if path.suffix else path.with_suffix(Path(name).suffix))


def ask_for_files(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    names = QFileDialog.getOpenFileNames(parent, title, str(_last_folder()), kinds)[0]
    return [path for path in map(_chosen, names) if path]


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    return _chosen(QFileDialog.getExistingDirectory(parent, title, str(_last_folder())))


def save_in_background(
    parent: QWidget, path: Path | None, write: Callable[[Path, Progress], object]
) -> None:
    """Write to a path that the user may have chosen, and tell them when it is done."""
    if path is not None:
        Job(parent, f"Saving {path.name}", outlives_project=True).start(
            lambda progress: write(path, progress), lambda _: activity().told.emit(f"Saved {path}")
        )


def _last_folder() -> Path:
    return Path(preference("folder", str(Path.cwd())))


def _chosen(name: str) -> Path | None:
    if not name:
        return None
    set_preference("folder", str(Path(name).parent))
    return Path(name)
