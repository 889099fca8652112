import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import detaudit
from detaudit import InputError
from detaudit.store.database import Database
from tests.editing.random_edits import contents
from tests.scenes import random_scene
from tests.store.kills import use_a_later_schema
from tests.store.released.make import describe
from tests.store.saved import an_edit, stored

RELEASED = sorted(Path(__file__).with_name("released").glob("*.detaudit"))
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and permissions")


@needs_posix
def test_a_killed_writer_loses_nothing_that_it_acknowledged(pytestconfig):
    command = [sys.executable, "-m", "tests.store.kills", "12"]
    tally = json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath))
    assert [tally[kind] for kind in ("edit", "import", "merge", "migration")] == [3] * 4


def test_a_full_disk_refuses_the_action_and_keeps_the_rest(path, monkeypatch):
    connect = Database._connect

    def on_a_full_disk(database):
        connection = connect(database)
        connection.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size
        return connection

    monkeypatch.setattr(Database, "_connect", on_a_full_disk)
    with detaudit.open(path) as project:
        before, more = contents(project.snapshot), random_scene(1, predictions=9000).run()
        with pytest.raises(InputError, match="disk is full"):
            project.extend(
                replace(project.dataset, runs=(*project.dataset.runs, replace(more, name="b")))
            )
        assert contents(project.snapshot) == before == stored(path)
        project.apply(an_edit(project))


@needs_posix
def test_a_project_in_a_read_only_folder_can_be_read_and_copied(
    path, tmp_path_factory, monkeypatch
):
    access = os.access  # permissions do not bind root, who runs the tests in CI
    monkeypatch.setattr(
        os, "access", lambda place, mode: place != path.parent and access(place, mode)
    )
    with detaudit.open(path) as project:
        assert project.evaluate().counts["tp"]
        with pytest.raises(InputError, match="read-only"):
            project.apply(an_edit(project))
        project.save_as(tmp_path_factory.mktemp("elsewhere") / "copy.detaudit")
        project.apply(an_edit(project))
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_migration_backs_up_first(path, tmp_path, monkeypatch):
    before, original = stored(path), path.read_bytes()
    use_a_later_schema(tmp_path / "migrations", monkeypatch.setattr)
    assert stored(path) == before
    assert [backup.read_bytes() for backup in tmp_path.glob("*.backup")] == [original]
    assert path.read_bytes() != original


@pytest.mark.parametrize("fixture", RELEASED, ids=lambda fixture: fixture.stem)
def test_files_of_every_released_version_open_whole(fixture, tmp_path):
    expected = json.loads(fixture.with_suffix(".json").read_text())
    with detaudit.open(shutil.copy(fixture, tmp_path)) as project:
        assert describe(project) == expected["now"]
        while project.undo():
            pass
        assert describe(project) == expected["imported"]
        while project.redo():
            pass
        assert describe(project) == expected["now"]
