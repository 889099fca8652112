from dataclasses import replace

import numpy as np
import pytest

import detaudit
from detaudit.api.agreement import ASSUMED_NOISE, SETS_ARE_INDEPENDENT
from detaudit.boxes.conventions import Convention, corners
from detaudit.boxes.dataset import Run
from detaudit.boxes.tables import Labels, Predictions
from detaudit.exceptions import InputError
from tests.agreement.rounds import squares, study, worked
from tests.agreement.simulation import Scenario, simulate, true_scores


def of_sides(sides, class_=0):
    sides = np.reshape(sides, (-1, 1))
    return study({"a": Labels.of(image=0, class_=class_, box=sides * [0, 0, 1, 1])})


def test_the_worked_values():
    two = worked("AB").agree().ceiling
    assert two.per_class[0, 1:] == pytest.approx([0.6, 0.8])
    assert two.unranked == pytest.approx(0.7)
    assert worked().agree().ceiling.unranked == pytest.approx(0.3875)


@pytest.mark.parametrize(
    ("side", "noise", "passed", "squared"),
    [(8, 0.5, 0.819, 0.784), (8, 3, 0.108, 0.034), (20, 2, 0.696, 0.644), (64, 2, 0.927, 0.907)],
)
def test_squares_under_uniform_noise(side, noise, passed, squared):
    ceiling = of_sides([side] * 5000).ceiling(noise)
    assert ceiling.limits() == pytest.approx((passed, squared, squared), abs=0.004)


def test_ranking_by_size_nearly_reaches_the_bound():
    ceiling = of_sides(np.geomspace(8, 128, 5000)).ceiling(2)
    # From three million boxes. One sample of 5,000 may give 0.765, 0.756 and 0.649.
    assert ceiling.limits() == pytest.approx((0.7615, 0.7542, 0.6433), abs=0.004)


@pytest.mark.parametrize(("count", "expected"), [(1, 0.698), (10, 0.665), (100, 0.652)])
def test_small_classes_score_higher(count, expected):
    assert of_sides([20] * count).ceiling(2).unranked == pytest.approx(expected, abs=0.004)


def test_the_evaluator_gives_the_same_on_jittered_boxes_in_a_crowd():
    dataset, rng = simulate(Scenario(frame=150), 30_000, 0), np.random.default_rng(0)
    exact = dataset.label_set()
    box = corners(exact.labels.box) + rng.uniform(-2, 2, exact.labels.box.shape)
    noisy = replace(exact, labels=replace(exact.labels, box=Convention.XYXY.to_boxes(box)))
    labels = exact.labels
    run = Run("perfect", Predictions(labels.image, labels.class_, labels.box, rng.random(len(box))))
    scored = replace(dataset, label_sets=(noisy,), runs=(run,))
    real = [true_scores(scored, by_size=ranked)[0] for ranked in (True, False)]
    assert detaudit.Project(dataset).ceiling(2).limits()[1:] == pytest.approx(real, abs=0.005)


def test_slices_thresholds_and_classes():
    ceiling = of_sides([8] * 2000 + [64] * 2000, class_=[0] * 2000 + [2] * 2000).ceiling(2)
    small = np.arange(4000) < 2000
    assert ceiling.per_class()[0] == pytest.approx([0.296, np.nan, 0.927], abs=0.004, nan_ok=True)
    assert ceiling.limits(small) == ceiling.within(small).limits()
    assert ceiling.within(small).upper_bound == pytest.approx(0.296, abs=0.004)
    assert np.mean([at.unranked for at in ceiling.by_iou().values()]) == pytest.approx(
        ceiling.unranked
    )
    assert ceiling.recall(0.5, ~small) == 1
    at_half = ceiling.limits(small, 0.5).upper_bound
    assert ceiling.recall(0.5, small) == pytest.approx(at_half, abs=0.005)
    assert ceiling.recall(0.5, small & ~small) is ceiling.limits(small & ~small).unranked is None


def test_no_noise_leaves_a_perfect_score():
    assert of_sides([0, 3.3, 70.7]).ceiling(0).limits() == pytest.approx((1, 1, 1))


@pytest.mark.parametrize("noise", [-1, np.nan, np.inf, 1e6])
def test_an_impossible_noise_is_refused(noise):
    with pytest.raises(InputError, match="edge noise must be"):
        of_sides([20]).ceiling(noise)


def bias(scenario, *names):
    """Of each named figure, over a few studies of 1,000 objects."""
    large = simulate(scenario, 20_000, 999)
    ceilings = [
        detaudit.Project(simulate(scenario, 1000, seed)).agree(bootstrap=0).ceiling
        for seed in range(6)
    ]
    return [
        np.mean([getattr(one, name) for one in ceilings])
        - np.mean(true_scores(large, by_size=name == "size_ranked"))
        for name in names
    ]


@pytest.mark.parametrize(
    "scenario",
    [Scenario(), Scenario(missed=0.1), Scenario(missed=0.05, spurious=0.1, slips=0.05)],
)
def test_the_measured_ceiling_is_what_a_perfect_detector_scores(scenario):
    assert bias(scenario, "unranked", "size_ranked", "refined") == pytest.approx([0] * 3, abs=0.02)


@pytest.mark.parametrize("scenario", [Scenario(blunders=0.1), Scenario(care=(0.5, 0.5, 1.5))])
def test_the_refined_ceiling_sees_blunders_and_unequal_care(scenario):
    plain, refined = bias(scenario, "unranked", "refined")
    assert plain < -0.03
    assert refined == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("overlaps", [True, False])
def test_the_ceiling_carries_over_to_the_reference(overlaps):
    """A reference that the annotators' images include shows its own, greater, care."""
    dataset = simulate(Scenario(care=(0.5 if overlaps else 1, 1, 1), slips=0.02), 20_000, 0)
    reference, *annotators = dataset.label_sets
    sample = np.arange(len(dataset.images)) < 400
    expected = true_scores(dataset)[0], true_scores(dataset, by_size=True)[0]
    label_sets = (
        replace(reference, source={}, covered=reference.covered if overlaps else ~sample),
        *(replace(one, covered=sample) for one in annotators),
    )
    ceiling = detaudit.Project(replace(dataset, label_sets=label_sets)).ceiling()
    assert (ceiling.unranked, ceiling.size_ranked) == pytest.approx(expected, abs=0.02)
    assert ("beside 2 annotators" in ceiling.basis) == overlaps


def test_a_consensus_has_a_higher_ceiling_than_its_annotators():
    project = detaudit.Project(simulate(Scenario(care=(1, 1, 1)), 3000, 0))
    project.build_consensus()
    project.settle_by_majority()
    *_, real = true_scores(project.dataset)
    assert project.ceiling(label_set="consensus").unranked == pytest.approx(real, abs=0.02)
    assert real > project.agree().ceiling.unranked + 0.05


def test_the_ceiling_in_force_is_measured_or_assumed_or_absent():
    assert worked().ceiling_in_force().measured
    apart = study({"a": squares([(0, 0, 0)]), "b": squares([(0, 90, 0)])})
    for project in (worked("A"), apart):
        with pytest.raises(InputError, match="--noise-px"):
            project.ceiling()
        assert project.ceiling_in_force() is None
        project.remember(ASSUMED_NOISE, 2)
        assert project.ceiling_in_force().limits() == project.ceiling(2).limits()


def test_sets_without_annotators_give_a_ceiling_only_when_said_to_be_independent():
    project = worked("A")
    project.add_labels("revised", image=["0000.jpg"], class_=["c1"], box=[(11, 10, 20, 20)])
    assert project.ceiling_in_force() is None
    project.remember(SETS_ARE_INDEPENDENT, True)
    assert project.ceiling_in_force().measured
