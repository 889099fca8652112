import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from detaudit.agreement.assignment import heaviest_matching


@pytest.mark.parametrize("tied", [False, True])
def test_the_matching_weighs_as_much_as_scipys(tied):
    rng = np.random.default_rng(0)
    for _ in range(400):
        shape = rng.integers(1, 14, 2)
        weights = rng.integers(1, 4, shape) / 4 if tied else rng.uniform(0.1, 1, shape)
        weights *= rng.random(shape) < rng.random()
        left, right = np.nonzero(weights)
        chosen = heaviest_matching(left, right, weights[left, right], shape.max())
        assert len(set(left[chosen])) == len(set(right[chosen])) == len(chosen)
        best = weights[linear_sum_assignment(weights, maximize=True)].sum()
        assert weights[left[chosen], right[chosen]].sum() == pytest.approx(best, abs=1e-12)
