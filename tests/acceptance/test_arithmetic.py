import numpy as np
import pytest
from scipy import stats

from detaudit.acceptance import optics
from detaudit.acceptance.alarms import (
    AlarmRate,
    confirmation_chance,
    confirmed_per_hour,
    hours_of,
    most_expected,
    provable_count,
)


def test_pixels_and_metres_convert_both_ways():
    focal = optics.focal_pixels(25, 2.9)
    assert optics.pixels_at(300, 0.35, focal) == pytest.approx(10.06, abs=0.005)
    assert optics.range_at(16, 0.35, focal) == pytest.approx(188.6, abs=0.05)


def test_a_field_of_view_gives_the_focal_length_of_the_same_lens():
    fov = np.degrees(2 * np.arctan(1920 * 2.9e-3 / 2 / 25))
    assert optics.focal_pixels_from_view(fov, 1920.0) == pytest.approx(optics.focal_pixels(25, 2.9))


@pytest.mark.parametrize(("input_size", "expected"), [(640, 6.7), (960, 10)])
def test_effective_size(input_size, expected):
    assert optics.effective_size(20, input_size, 1920) == pytest.approx(expected, abs=0.05)


def test_johnson_levels():
    detect, recognise, identify = optics.JOHNSON_PIXELS.values()
    assert (detect, recognise / detect, identify / detect) == (2, 4, 10)


def test_false_alarms_an_hour():
    assert round(AlarmRate(100, hours_of(2200, 25)).per_hour) == 4091


def test_no_alarm_still_allows_some():
    assert AlarmRate(0, hours_of(2200, 5)).bounds == pytest.approx((0, 24.5), abs=0.05)


def test_no_footage_gives_no_rate():
    assert (AlarmRate(0, 0).per_hour, AlarmRate(0, 0).bounds) == (None, None)


def test_n_of_m_is_a_binomial_tail():
    assert confirmation_chance(0.045, 2, 5) == pytest.approx(0.01849, abs=5e-6)
    assert round(confirmed_per_hour(0.045, 2, 5, fps=5)) == 333
    assert round(confirmed_per_hour(0.045, 3, 10, fps=5)) == 155
    assert round(confirmed_per_hour(0.0045, 2, 5, fps=5), 1) == 3.6


@pytest.mark.parametrize("count", [1, 7, 100])
def test_each_bound_leaves_five_percent(count):
    low, high = AlarmRate(count, 1).bounds
    assert stats.poisson.cdf(count, high) == pytest.approx(0.05)
    assert stats.poisson.sf(count - 1, low) == pytest.approx(0.05)


def test_bursts_count_as_fewer_alarms():
    assert AlarmRate(80, 2, burst=8).bounds == pytest.approx(8 * np.array(AlarmRate(10, 2).bounds))


def test_footage_that_proves_a_budget():
    assert AlarmRate(0, 0.1).hours_to_prove(1) == pytest.approx(-np.log(0.05))
    hours = AlarmRate(1, 2).hours_to_prove(1)
    assert most_expected(hours / 2) == pytest.approx(hours)
    assert AlarmRate(2, 2).hours_to_prove(1) is None


@pytest.mark.parametrize(("allowance", "count"), [(0.1, 0), (3, 0), (4.75, 1), (100, 83)])
def test_the_most_alarms_that_prove_an_allowance(allowance, count):
    assert provable_count(allowance) == count
