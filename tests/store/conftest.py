import pytest

from detaudit import Project
from tests.scenes import random_scene


@pytest.fixture
def path(tmp_path):
    """A small project file."""
    with Project(random_scene(0)) as project:
        project.save_as(tmp_path / "site.detaudit")
    return tmp_path / "site.detaudit"
