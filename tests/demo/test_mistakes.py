import numpy as np
import pytest

from detaudit.boxes.conventions import areas, corners
from detaudit.boxes.overlap import iou
from detaudit.boxes.tables import Labels
from detaudit.demo.mistakes import plant_faults, plant_slips

FRAMES = np.tile([640.0, 480.0], (50, 1))


def good_labels(classes=3):
    rng = np.random.default_rng(0)
    box = rng.uniform((0, 0, 20, 20), (560, 400, 80, 80), (200, 4))
    return Labels.of(image=np.arange(200) // 4, class_=np.arange(200) % classes, box=box)


@pytest.mark.parametrize("seed", range(3))
def test_the_record_is_exactly_what_was_changed(seed):
    good = good_labels()
    spoiled, faults = plant_faults(good, FRAMES, 10, np.random.default_rng(seed))
    of = {kind: faults[faults.kind == kind] for kind in set(faults.kind)}
    assert [len(rows) for rows in of.values()] == [10] * 4

    kept = spoiled[np.isin(spoiled.id, good.id)]
    before = good[good.rows_of(kept.id)]
    assert set(kept.id[kept.class_ != before.class_]) == set(of["class"].label_id)
    assert set(kept.id[(kept.box != before.box).any(axis=1)]) == set(of["location"].label_id)
    assert set(spoiled.id) - set(good.id) == set(of["spurious"].label_id)
    assert sorted(good.box[~np.isin(good.id, kept.id), 0]) == sorted(of["missing"].box[:, 0])
    overlap = iou(spoiled.box[spoiled.rows_of(of["location"].label_id)], of["location"].box)
    assert ((overlap > 0.15) & (overlap < 0.7)).all()
    assert np.array_equal(good.box, good_labels().box)


def test_a_single_class_cannot_be_wrong():
    _, faults = plant_faults(good_labels(classes=1), FRAMES, 5, np.random.default_rng(0))
    assert set(faults.kind) == {"missing", "location", "spurious"}


def test_slips_are_what_they_are_called():
    good = good_labels()
    spoiled, slips = plant_slips(good, FRAMES, np.random.default_rng(0))
    box = dict(zip(slips.kind, spoiled.box[spoiled.rows_of(slips.label_id)], strict=True))
    assert (good.box == box["duplicate"]).all(axis=1).any()
    assert corners(box["out_of_frame"])[0, 2] > 640
    assert areas(box["zero_area"]) == 0
