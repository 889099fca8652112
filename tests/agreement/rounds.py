"""Small studies and sessions for tests."""

import numpy as np

import detaudit
from detaudit.boxes.dataset import Classes, Dataset, Images, LabelSet, Run
from detaudit.boxes.tables import Labels, Predictions
from detaudit.editing.label_edits import add_labels
from detaudit.editing.review_edits import mark_image
from detaudit.editing.snapshot import ImageState, Mark
from detaudit.images.pictures import PictureFile
from detaudit.images.pixels import encode

WORKED = {
    "A": [(1, 10, 10), (2, 50, 50), (1, 100, 10)],
    "B": [(1, 11, 10), (2, 50, 52)],
    "C": [(1, 10, 12), (1, 51, 50), (1, 101, 11), (2, 200, 200)],
}
TRUE_BOX = (20.125, 30.375, 41.625, 32.875)


def squares(boxes, image=0):
    """20 px squares from (class, x, y)."""
    class_, x, y = np.reshape(boxes, (-1, 3)).T
    return Labels.of(image=image, class_=class_, box=np.c_[x, y, np.full((len(x), 2), 20)])


def study(labels, covered=None, *, images=None, classes=3):
    """A project with one annotator for each table in `labels`."""
    images = images or 1 + max(int(table.image.max(initial=0)) for table in labels.values())
    label_sets = tuple(
        LabelSet(
            name,
            table,
            np.array((covered or {}).get(name, [True] * images), bool),
            source={"annotator": name},
        )
        for name, table in labels.items()
    )
    names = [f"{key:04}.jpg" for key in range(images)]
    dataset = Dataset(
        Images.of(names), Classes.of([f"c{key}" for key in range(classes)]), label_sets
    )
    return detaudit.Project(dataset)


def worked(names="ABC"):
    return study({name: squares(WORKED[name]) for name in names})


def lead_project(folder, images=8):
    """Pictures whose grey level gives their key, each with one drone in the reference."""
    pictures = []
    for key in range(images):
        path = folder / "secret-site" / f"drone-{key}.png"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(encode(np.full((120, 160, 3), key, np.uint8), ".png"))
        pictures.append(PictureFile(str(path)))
    labels = Labels.of(image=range(images), class_=0, box=[TRUE_BOX] * images)
    run = Predictions.of(image=range(images), class_=0, box=labels.box + 1, score=0.987654321)
    dataset = Dataset(
        Images.of(
            [f"secret-site/drone-{key}.png" for key in range(images)],
            frame=(160, 120),
            picture=pictures,
            source_id=[f"secret-id-{key}" for key in range(images)],
            extra=[{"url": "secret-url"}] * images,
            attributes={
                "weather": ["secret-fog" if key else "secret-sun" for key in range(images)]
            },
        ),
        Classes.of(["drone", "bird", "secret-class"], extra=[{"note": "secret-note"}] * 3),
        (LabelSet("secret-reference", labels, np.ones(images, bool)),),
        (Run("secret-run", run),),
    )
    return detaudit.Project(dataset)


def label(path, image, boxes=(), state=ImageState.CHECKED, class_=0):
    """Work on one image of a pack. A `state` of None leaves it unfinished."""
    with detaudit.open(path) as pack:
        if len(boxes):
            pack.apply(add_labels(pack.dataset.label_set(), image=image, class_=class_, box=boxes))
        if state is not None:
            pack.apply(mark_image(pack.snapshot, pack.dataset.label_set(), image, Mark(state, 4.0)))
