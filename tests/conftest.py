import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Other people's data, read in place beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("real data is not at ../shared/data")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's own projects and preferences."""
    monkeypatch.setenv("DETAUDIT_HOME", str(tmp_path_factory.mktemp("home")))
