"""Telling occasional gross errors from objects that are hard for everyone.

A hard object widens both raters' errors, by a factor taken to be log-normal. A blunder widens
one rater's, with some small chance. The two leave different shapes in the distribution of the
logarithm of a pair's squared difference, and the likeliest mixture is found on a grid.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from detaudit.boxes.arrays import Floats

_STEP = 0.125
_GRID = np.arange(-12, 12, _STEP)
_SEEN = np.flatnonzero((_GRID >= -2) & (_GRID < 9))  # rounded coordinates distort what is lower
_SHIFTS = np.arange(-8, 17)
_SPREADS = (0.05, 0.3, 0.5, 0.7, 0.9, 1.1, 1.4, 1.8, 2.4)
_CHANCES = (0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2)
_FACTORS = (4.0, 6.0, 10.0, 16.0, 25.0, 50.0, 100.0)
_LEAST_EVIDENCE = 2.0  # in log-likelihood, for the two extra parameters


class Blunders(NamedTuple):
    factor: float
    """How many times a blunder multiplies a rater's variance."""
    chance: Floats
    """Per pair: that exactly one of its two raters blundered."""


def find_blunders(log_square: Floats, weight: Floats) -> Blunders:
    """`log_square` has a mean near 0. Weights add up to the number of independent pairs."""
    cell = np.clip(np.round((log_square - _GRID[0]) / _STEP).astype(int), _SEEN[0], _SEEN[-1])
    counts = np.bincount(cell, weight, len(_GRID))[_SEEN]
    factors, single, total, log_chance = _mixtures()
    likelihood = log_chance @ counts - _LEAST_EVIDENCE * (factors > 1)[:, None]
    model, shift = np.unravel_index(likelihood.argmax(), likelihood.shape)
    return Blunders(factors[model], (single[model] / total[model])[cell + _SHIFTS[shift]])


@cache
def _mixtures() -> tuple[Floats, Floats, Floats, Floats]:
    """Per model: its factor; the density of single blunders and of all pairs; log chances."""
    square = 3.05 * np.exp(_GRID)  # four edges: chi-squared, whose geometric mean is 3.05
    plain = square**2 * np.exp(-square / 2)
    factors, single, total = [], [], []
    for spread in _SPREADS:
        density = np.convolve(plain, np.exp(-0.5 * (_GRID[1:] / spread) ** 2), "same")
        density /= density.sum()
        for factor, chances in ((1.0, (0.0,)), *product(_FACTORS, [_CHANCES])):
            one = np.interp(_GRID - np.log((factor + 1) / 2), _GRID, density)
            both = np.interp(_GRID - np.log(factor), _GRID, density)
            chance = np.array(chances)[:, None]
            factors += [factor] * len(chances)
            single.append(2 * chance * (1 - chance) * one)
            total.append((1 - chance) ** 2 * density + single[-1] + chance**2 * both + 1e-7)
    totals, cells = np.vstack(total), _SEEN + _SHIFTS[:, None]
    log_chance = np.log(totals)[:, cells]
    log_chance[:, :, 0] = np.log(totals.cumsum(axis=1)[:, cells[:, 0]])
    return np.array(factors), np.vstack(single), totals, log_chance
