"""Kill a writing process at random moments, and check that the project always reopens whole.

The suite does this a few times. For more: `python -m tests.store.kills 200`.
"""

import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import detaudit
from detaudit.editing.label_edits import add_labels
from detaudit.editing.review_edits import mark_image
from detaudit.editing.snapshot import ImageState, Mark
from detaudit.images.pictures import PictureBytes
from detaudit.images.pixels import encode
from detaudit.store import schema, upgrade
from tests.editing.random_edits import contents, random_step
from tests.scenes import grid_boxes, random_scene

NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "0999", "{current}"


def upgrade():
    with op.batch_alter_table("labels", recreate="always") as table:
        table.add_column(sa.Column("trial", sa.Text))
    with op.batch_alter_table("labels", recreate="always") as table:
        table.drop_column("trial")
"""


def use_a_later_schema(folder, patch=setattr):
    """Make this process a detaudit that has one more migration, which rewrites every label."""
    shutil.copytree(upgrade.MIGRATIONS, folder, dirs_exist_ok=True)
    (folder / "versions" / "v0999.py").write_text(NEXT_MIGRATION.format(current=schema.VERSION))
    patch(upgrade, "MIGRATIONS", folder)
    patch(schema, "VERSION", "0999")


def edit_steps(project, seed):
    rng = np.random.default_rng(seed)
    return [lambda: random_step(project, rng)] * 30


def import_steps(project, seed):
    def add(number):
        dataset, more = (
            project.dataset,
            random_scene(seed + number, labels=1500, predictions=20_000),
        )
        label_sets = (*dataset.label_sets, replace(more.label_set(), name=f"labels{number}"))
        runs = (*dataset.runs, replace(more.run(), name=f"run{number}"))
        project.extend(replace(dataset, label_sets=label_sets, runs=runs))

    return [partial(add, number) for number in range(3)]


def merge_steps(project, seed):
    return [partial(project.merge_pack, path) for path in project.recall("packs")]


def project_with_returned_packs(folder, dataset):
    picture = PictureBytes(encode(np.zeros((480, 640, 3), np.uint8)))
    images = replace(dataset.images, picture=(picture,) * len(dataset.images))
    with detaudit.Project(replace(dataset, images=images)) as project:
        project.create_session(["a", "b", "c"], images=len(images), overlap=3)
        packs = [str(path) for path in project.write_packs(folder / "packs").values()]
        project.remember("packs", packs)
        project.save_as(folder / "original.detaudit")
    for seed, path in enumerate(packs):
        with detaudit.open(path) as pack:
            for image in range(len(images)):
                box = grid_boxes(np.random.default_rng([seed, image]), 150) + 1
                pack.apply(add_labels(pack.dataset.label_set(), image=image, class_=0, box=box))
                done = Mark(ImageState.CHECKED)
                pack.apply(mark_image(pack.snapshot, pack.dataset.label_set(), image, done))
    return folder / "original.detaudit"


STEPS = {"edit": edit_steps, "import": import_steps, "merge": merge_steps, "migration": None}


def work(path, kind, seed, acknowledge):
    if kind == "migration":
        use_a_later_schema(path.with_name("migrations"))
        acknowledge()
        detaudit.open(path).close()
        return
    with detaudit.open(path) as project:
        steps = STEPS[kind](project, seed)
        acknowledge()
        for step in steps:
            step()
            acknowledge()


def in_child(path, kind, seed, kill_after=None):
    """Returns how many steps were acknowledged, and how long the work lasted."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        status = 1
        try:
            work(path, kind, seed, lambda: os.write(writing, b"."))
            status = 0
        finally:
            os._exit(status)
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        pipe.read(1)
        started = time.monotonic()
        if kill_after is not None:
            time.sleep(kill_after)
            os.kill(child, signal.SIGKILL)
        acknowledged = len(pipe.read())
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return acknowledged, time.monotonic() - started, code != 0


def expected_states(path, kind, seed):
    with detaudit.open(path) as stored:
        project = stored.in_memory()
        steps = STEPS[kind](project, seed) if STEPS[kind] else []
        states = [project.snapshot]
        for step in steps:
            step()
            states.append(project.snapshot)
    return states


def run_kills(folder, kills):
    """Returns, per kind of work, how many processes were killed and how many mid-write."""
    rng, tally, path = np.random.default_rng(0), Counter(), folder / "work" / "site.detaudit"
    original = project_with_returned_packs(folder, random_scene(0, labels=3000))

    def fresh_copy():
        shutil.rmtree(path.parent, ignore_errors=True)
        path.parent.mkdir()
        shutil.copy(original, path)

    for seed, kind in enumerate(STEPS):
        fresh_copy()
        states = expected_states(path, kind, seed)
        duration = in_child(path, kind, seed)[1]
        while tally[kind] < kills / len(STEPS):
            fresh_copy()
            acknowledged, _, killed = in_child(path, kind, seed, rng.random() * duration)
            tally[kind] += killed
            tally["mid-write"] += Path(f"{path}-journal").exists()
            reopen_and_compare(path, states[acknowledged : acknowledged + 2])
    return tally


def reopen_and_compare(path, allowed):
    """It holds every acknowledged step, and the one in hand either whole or not at all."""
    try:
        project = detaudit.open(path)
    except detaudit.InputError as error:
        assert "newer detaudit" in str(error)  # the migration had been committed
        project = detaudit.open(next(path.parent.glob("*.backup")))
    with project:
        assert contents(project.snapshot) in map(contents, allowed)
        project.claim()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(run_kills(Path(scratch), int(sys.argv[1]))))
