"""Where detaudit keeps a user's own files. `DETAUDIT_HOME` moves all of them."""

import os
from pathlib import Path

import platformdirs


def user_folder(name: str = "") -> Path:
    """A folder, created if need be, such as `projects` or `logs`."""
    home = os.environ.get("DETAUDIT_HOME") or platformdirs.user_data_dir("detaudit", False)
    folder = Path(home, name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
