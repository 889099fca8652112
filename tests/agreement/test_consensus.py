import numpy as np
import pytest

import detaudit
from detaudit.agreement.consensus import Reason
from detaudit.boxes.tables import Labels
from detaudit.editing.class_edits import merge_classes
from detaudit.exceptions import InputError
from tests.agreement.rounds import squares, study, worked


def objects(project):
    labels = project.dataset.label_set("consensus").labels
    return np.c_[labels.class_, labels.box[:, :2]][labels.is_object].tolist()


@pytest.fixture
def project():
    project = worked()
    project.build_consensus()
    return project


def test_a_majority_that_agrees_is_taken_at_its_median(project):
    assert objects(project) == [[1, 10, 10], [1, 100.5, 10.5]]
    by_class, lone = project.disputes()
    assert (by_class.reasons, by_class.class_, by_class.box) == (
        [Reason.CLASS],
        2,
        (50, 50, 20, 20),
    )
    assert lone.question == "Only 1 of 3 annotators drew it."


def test_a_tie_and_a_stray_box_are_disputed():
    tie = study({"a": squares([(0, 0, 0)]), "b": Labels.empty()})
    stray = study({"a": squares([(0, 0, 0)]), "b": squares([(0, 0, 0)]), "c": squares([(0, 9, 0)])})
    for project, reason, still_open in ((tie, Reason.EXISTENCE, 1), (stray, Reason.LOCATION, 0)):
        project.build_consensus()
        assert [dispute.reasons for dispute in project.disputes()] == [[reason]]
        project.settle_by_majority()
        assert len(project.disputes()) == still_open


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({}, [2, 50, 50]),
        ({"take": "C"}, [1, 51, 50]),
        ({"take": "B", "class_": "c0"}, [0, 50, 52]),
        ({"box": (49, 48, 22, 22)}, [2, 49, 48]),
    ],
)
def test_settling_is_an_edit_that_leaves_the_originals(project, choice, expected):
    originals = project.dataset.label_sets[:3]
    project.settle(project.disputes()[0], **choice)
    assert expected in objects(project)
    assert len(project.disputes()) == 1
    assert project.dataset.label_sets[:3] == originals
    project.undo()
    assert len(project.disputes()) == 2


def test_a_choice_that_cannot_be_made_is_refused(project):
    dispute = project.disputes()[1]
    for choice in ({"take": "A"}, {"class_": "whale"}, {"box": (0, 0, 0, 5)}):
        with pytest.raises(InputError):
            project.settle(dispute, **choice)
    assert len(project.disputes()) == 2


def test_the_majority_keeps_what_most_drew_and_drops_the_rest(project):
    project.settle_by_majority()
    assert objects(project) == [[1, 10, 10], [2, 50, 50], [1, 100.5, 10.5]]
    assert len(project.dataset.label_set("consensus").labels) == 3


def test_open_disputes_neither_help_nor_hurt_a_run(project):
    boxes = [(10, 10, 20, 20), (100, 10, 20, 20), (200, 200, 20, 20)]
    project.add_run("model", image=["0000.jpg"] * 3, class_=["c1", "c1", "c2"], box=boxes)
    project.make_reference("consensus")
    assert [project.evaluate().counts[name] for name in ("tp", "fp", "fn")] == [2, 0, 0]
    project.reject(project.disputes()[1])
    assert project.evaluate().counts["fp"] == 1


def test_disputes_outlast_reopening_and_merged_classes(project, tmp_path):
    project.apply(merge_classes(project.dataset, 2, 0))
    project.save_as(tmp_path / "lead.detaudit")
    project.close()
    with detaudit.open(tmp_path / "lead.detaudit") as again:
        again.settle(again.disputes()[1], take="C")
        assert [0, 200, 200] in objects(again)


def test_a_consensus_is_never_counted_as_an_annotator(project):
    assert project.agree().annotators == ("A", "B", "C")


def test_annotators_who_found_nothing_have_an_empty_consensus():
    consensus = study(dict.fromkeys("ab", Labels.empty()), images=2).build_consensus()
    assert (len(consensus.labels), consensus.covered.tolist()) == (0, [True, True])
