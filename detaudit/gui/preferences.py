"""What is remembered about the user, as opposed to a project."""

from pathlib import Path

from PySide6.QtCore import QSettings

from detaudit.folders import user_folder

_MOST_RECENT = 8


def preference(name: str, default: str = "") -> str:
    return str(_settings().value(name, default))


def set_preference(name: str, value: str) -> None:
    _settings().setValue(name, value)


def recent_projects() -> list[Path]:
    return [path for path in map(Path, preference("recent").splitlines()) if path.is_file()]


def add_recent_project(path: Path) -> None:
    paths = dict.fromkeys([path, *recent_projects()])
    set_preference("recent", "\n".join(map(str, list(paths)[:_MOST_RECENT])))


def _settings() -> QSettings:
    return QSettings(str(user_folder() / "preferences.ini"), QSettings.Format.IniFormat)
