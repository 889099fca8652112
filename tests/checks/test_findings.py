from dataclasses import replace

import numpy as np
import pytest

from detaudit import InputError, Project
from detaudit.boxes.dataset import Classes
from detaudit.boxes.tables import Predictions
from detaudit.checks.distributions import GRID, distributions_of
from detaudit.editing.label_edits import add_labels
from detaudit.images.pictures import PictureBytes, PictureFile
from tests.checks.misreadings import miswritten, stored_turned, table_of, with_columns
from tests.checks.sound_sets import sound_set
from tests.scenes import one_image

SOUND, PICTURED = sound_set(), sound_set(6, pictures=True)
FIRST = SOUND.label_set().labels[[0]]


def found(project, **options):
    project = project if isinstance(project, Project) else Project(project)
    return {each.code: each for each in project.check(**options) if each.code != "no_pictures"}


def with_label(box, class_=0):
    project = Project(SOUND)
    project.apply(add_labels(SOUND.label_set(), image=0, class_=class_, box=box))
    return project


def with_run(rows):
    return replace(SOUND, runs=(replace(SOUND.run(), predictions=table_of(SOUND, "run")[rows]),))


def with_images(dataset, **columns):
    return replace(dataset, images=replace(dataset.images, **columns))


def test_a_sound_set_has_no_findings():
    assert found(SOUND) == found(sound_set(12, pictures=True)) == {}


@pytest.mark.parametrize(
    ("box", "code", "severity", "after"),
    [
        ([100, 100, -60, 70], "inverted_box", "error", [40, 100, 60, 70]),
        ([100, 100, 0, 70], "zero_area_box", "error", None),
        ([100, np.nan, 60, 70], "non_finite_box", "error", None),
        ([100, 100, np.inf, 70], "non_finite_box", "error", None),
        ([640, 100, 60, 70], "outside_frame", "error", None),
        ([580, -10, 90, 80], "out_of_frame", "warning", [580, 0, 60, 70]),
        ([100, 100, 0.4, 70], "sub_pixel_box", "warning", None),
        (FIRST.box[0] + 0.2, "duplicate_box", "warning", None),
    ],
)
def test_a_bad_box_is_named_kept_and_repaired_only_on_request(box, code, severity, after):
    project = with_label(box, FIRST.class_[0])
    finding = found(project)[code]
    assert (finding.severity, finding.count, finding.ids.tolist()) == (severity, 1, [120])
    assert finding.images.tolist() == [0] and "000.jpg" in finding.message
    np.testing.assert_array_equal(project.dataset.label_set().labels.box[120], box)

    project.repair(finding)
    assert project.dataset.label_set().labels.box[120:].tolist() == ([after] if after else [])
    assert found(project) == {}
    project.undo()
    assert code in found(project)


def test_repairs_may_be_applied_one_after_another_from_one_list():
    project = with_label([[600, 5, 80, 0.5], [600, 5, 80, 0.5]])
    findings = [finding for finding in project.check() if finding.repairs]
    assert len(findings) == 3
    for finding in findings:
        project.repair(finding)
    assert (project.dataset.label_set().labels.box == SOUND.label_set().labels.box).all()


def test_two_classes_on_one_object_have_no_safe_repair():
    project = with_label(FIRST.box, (FIRST.class_[0] + 1) % 4)
    finding = found(project)["conflicting_boxes"]
    assert finding.ids.tolist() == [0, 120]
    with pytest.raises(InputError):
        project.repair(finding)


def test_outliers_are_judged_within_their_class():
    assert found(with_label([100, 100, 3, 3]))["size_outlier"].ids.tolist() == [120]
    labels = table_of(SOUND, "labels")
    box = np.where(labels.class_[:, None] == 2, labels.box * [1, 1, 0.05, 0.05], labels.box)
    assert "size_outlier" not in found(replace(with_columns(SOUND, "labels", box=box), runs=()))


def test_misread_boxes_are_not_offered_clipping():
    findings = found(miswritten(SOUND, "labels", "xyxy"))
    assert findings["box_convention"].severity == "error" and findings["box_convention"].repairs
    assert findings["out_of_frame"].repairs == ()


def test_class_names_that_differ_by_case_or_plural_are_merged_into_the_commoner():
    project = Project(replace(SOUND, classes=Classes.of(["bus", "Buses", "BUS", "bush"])))
    finding = found(project)["similar_class_names"]
    assert finding.count == 1 and "bush" not in finding.message
    project.repair(finding)
    commonest = np.bincount(table_of(SOUND, "labels").class_)[:3].argmax()
    assert set(table_of(project.dataset, "run").class_) == {commonest, 3}
    assert found(project) == {}


@pytest.mark.parametrize("score", [np.ones(160), np.linspace(5, 99, 160)])
def test_odd_scores(score):
    assert found(with_columns(SOUND, "run", score=score))["odd_scores"].count == 160


def test_a_run_that_stops_early_is_told_from_one_that_often_finds_nothing():
    image = table_of(SOUND, "run").image
    assert found(with_run(image < 30))["truncated_run"].images.tolist() == list(range(30, 40))
    assert "truncated_run" not in found(with_run((image % 3 == 0) & (image < 37)))
    assert "empty_run" in found(with_run(image < 0))


def test_a_cap_below_the_number_of_labels():
    crowded = sound_set(3, per_image=30)
    table = table_of(crowded, "run")
    capped = replace(crowded.run(), predictions=table[:90][np.arange(90) % 30 < 20])
    assert found(replace(crowded, runs=(capped,)))["capped_run"].count == 3


def test_a_run_that_was_appended_to_itself():
    table = table_of(SOUND, "run")
    twice = replace(SOUND.run(), predictions=Predictions.concatenate([table, table]))
    finding = found(replace(SOUND, runs=(twice,)))["duplicate_box"]
    assert finding.ids.tolist() == list(range(160, 320)) and finding.repairs == ()


def test_missing_and_unreadable_pictures(tmp_path):
    cut = PictureBytes(PICTURED.images.picture[3].data[:700])
    lost, junk = PictureFile(str(tmp_path / "gone.jpg")), PictureBytes(b"<html>")
    dataset = with_images(PICTURED, picture=(None, lost, junk, cut, *PICTURED.images.picture[4:]))
    findings = found(dataset)
    assert findings["missing_picture"].images.tolist() == [0]
    assert findings["unreadable_picture"].images.tolist() == [1, 2, 3]
    assert "unreadable_picture" not in found(dataset, pictures=False)


def test_a_declared_size_unlike_the_pictures():
    wrong = with_images(PICTURED, frame=2 * PICTURED.images.frame)
    for side in ("labels", "run"):
        wrong = with_columns(wrong, side, box=2 * table_of(wrong, side).box)
    project = Project(wrong)
    finding = found(project)["size_mismatch"]
    assert "1280 × 960 declared, 640 × 480 found" in finding.message
    project.repair(finding)
    assert found(project) == {}
    assert (table_of(project.dataset, "run").box == table_of(PICTURED, "run").box).all()


def test_the_orientation_that_is_used_is_stated():
    findings = found(stored_turned(PICTURED, [2]))
    assert list(findings) == ["exif_orientation"]
    assert "002.jpg (orientation 6)" in findings["exif_orientation"].message


def test_distributions_hold_each_proper_label_once():
    dataset = one_image([[0, 0, 16, 16], [600, 0, 40, 10], [0, 0, 0, 5], [np.nan] * 4], [])
    spread = distributions_of(dataset, dataset.label_set())
    assert spread.size.edges[0] == 16 and spread.size.counts.sum() == 2
    assert spread.aspect.ids_in(spread.aspect.bins - 1).tolist() == [1]
    assert spread.position.bin.tolist() == [0, GRID - 1]
