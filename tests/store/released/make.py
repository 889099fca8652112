"""Write a project and a pack of the current schema version, for every later release to open.

Run it once for each new version: `python -m tests.store.released.make`.
"""

import hashlib
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import detaudit
from detaudit.demo.project import REQUIREMENTS
from detaudit.editing.changes import Edit, FrameChange, RunChange
from detaudit.editing.label_edits import add_labels
from detaudit.editing.review_edits import mark_image
from detaudit.editing.snapshot import ImageState, Mark
from detaudit.images.pictures import PictureBytes, content_hash
from detaudit.images.pixels import encode
from detaudit.store import schema
from tests.editing.random_edits import random_edit
from tests.scenes import random_scene


def describe(project):
    """Only what any later release must still say of the file."""
    dataset, snapshot = project.dataset, project.snapshot

    def digest(table):
        columns = np.column_stack([table.image, table.class_, table.box]).astype("<f8")
        return hashlib.sha256(columns.tobytes()).hexdigest()[:12]

    return {
        "pictures": [content_hash(picture)[:12] for picture in dataset.images.picture],
        "classes": list(dataset.classes.key_of),
        "labels": {each.name: digest(each.labels) for each in dataset.label_sets},
        "runs": {run.name: digest(run.predictions) for run in dataset.runs},
        "counts": project.evaluate(score=0.5).counts["tp"] if dataset.runs else None,
        "verdicts": sorted(
            f"{verdict.decision} {verdict.typed}" for verdict in snapshot.verdicts.values()
        ),
        "marks": sorted(mark.state for mark in snapshot.marks.values()),
        "sessions": [session.name for session in project.sessions()],
        "edits": [entry.description for entry in project.history],
    }


def keep(project, name):
    path = Path(__file__).with_name(f"{name}-{schema.VERSION}.detaudit")
    project.save_as(path)
    project.close()
    earlier = project.in_memory()
    with detaudit.open(path) as stored:
        earlier.snapshot, earlier.history = stored.snapshot_before(), stored.history
        expected = {"now": describe(stored), "imported": describe(earlier)}
    path.with_suffix(".json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n")


def main(scratch):
    dataset, rng = random_scene(0, images=4), np.random.default_rng(0)
    pictures = tuple(
        PictureBytes(encode(np.full((48, 64, 3), 40 * key, np.uint8))) for key in range(4)
    )
    project = detaudit.Project(replace(dataset, images=replace(dataset.images, picture=pictures)))
    project.author = "simulated"
    project.set_requirements(REQUIREMENTS)
    project.create_session(
        ["annotator-1", "annotator-2"], images=4, overlap=2, guideline="Box all."
    )
    for number, path in enumerate(project.write_packs(scratch).values()):
        with detaudit.open(path) as pack:
            pack.author = "simulated"
            for image in range(3):
                pack.apply(
                    add_labels(
                        pack.dataset.label_set(), image=image, class_=0, box=[5 + number, 5, 20, 20]
                    )
                )
                pack.apply(
                    mark_image(
                        pack.snapshot, pack.dataset.label_set(), image, Mark(ImageState.CHECKED, 2)
                    )
                )
            project.merge_pack(path)
            if number:
                keep(pack, "pack")
    for _ in range(24):
        project.apply(random_edit(project, rng))
    run, frame = project.dataset.run(), project.dataset.images.frame[:1]
    shifted = replace(run, predictions=replace(run.predictions, box=run.predictions.box + 1))
    changes = [
        RunChange(before=run, after=shifted),
        FrameChange(images=np.array([0]), before=frame, after=frame / 10),
    ]
    project.apply(Edit("Repair", changes))
    project.build_consensus()
    project.make_reference("consensus")
    keep(project, "project")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
