"""Every kind of edit, at random."""

import numpy as np

from detaudit.boxes.tables import LabelKind
from detaudit.editing.class_edits import create_class, merge_classes, rename_class
from detaudit.editing.label_edits import add_labels, change_labels, delete_labels
from detaudit.editing.review_edits import judge, mark_image
from detaudit.editing.snapshot import Decision, ErrorKey, ImageState, Mark, Verdict
from tests.scenes import grid_boxes


def random_edit(project, rng):
    dataset, label_set = project.dataset, project.dataset.label_set()
    classes, image = dataset.classes, int(rng.integers(len(dataset.images)))
    class_, other = (int(key) for key in rng.choice(classes.in_use, 2))
    ids = rng.permutation(label_set.labels.id)[: rng.integers(1, 4)]
    boxes, fresh_name = grid_boxes(rng, len(ids)), f"class {rng.integers(1 << 40)}"
    alarm = ErrorKey(dataset.run().name, label_set.name, False, int(rng.integers(20)))
    edits = [
        lambda: add_labels(label_set, image=image, class_=class_, box=grid_boxes(rng, 2)),
        lambda: change_labels(label_set, ids, box=boxes),
        lambda: change_labels(label_set, ids, class_=class_),
        lambda: change_labels(label_set, ids, kind=rng.choice(list(LabelKind))),
        lambda: delete_labels(label_set, ids),
        lambda: judge(
            project.snapshot, [alarm], Verdict(list(Decision)[rng.integers(4)], ("tag",), "note")
        ),
        lambda: mark_image(project.snapshot, label_set, image, Mark(ImageState.CHECKED, 1.5)),
        lambda: rename_class(classes, class_, fresh_name),
        lambda: (
            create_class(classes, fresh_name)
            if class_ == other
            else merge_classes(dataset, class_, other)
        ),
    ]
    return edits[rng.integers(len(edits))]()


def random_step(project, rng):
    step = rng.choice(["edit", "undo", "redo"], p=[0.65, 0.25, 0.1])
    project.apply(random_edit(project, rng)) if step == "edit" else getattr(project, step)()


def contents(snapshot):
    """Everything in a snapshot, as plain values that compare with ==."""
    dataset = snapshot.dataset

    def plain(table):
        return {name: repr(column.tolist()) for name, column in table.columns().items()}

    return {
        "images": (
            list(dataset.images.path),
            dataset.images.frame.tolist(),
            list(dataset.images.source_id),
        ),
        "classes": (list(dataset.classes.name), np.asarray(dataset.classes.merged_into).tolist()),
        "label_sets": [
            (each.name, plain(each.labels), each.covered.tolist()) for each in dataset.label_sets
        ],
        "runs": [(run.name, plain(run.predictions), run.scored) for run in dataset.runs],
        "reference": dataset.reference,
        "verdicts": dict(snapshot.verdicts),
        "marks": dict(snapshot.marks),
        "documents": dict(snapshot.documents),
    }
