"""95% intervals of a rate: for independent trials, and for trials that come in groups."""

import math
from statistics import NormalDist

import numpy as np

from detaudit.boxes.arrays import Floats, Ints

Interval = tuple[float, float]

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
_DOUBT = 0.1  # in units, that are taken to fail as a whole until the counts show otherwise
# Student's t by degrees of freedom. Its logarithm is nearly straight in their inverse, and
# importing SciPy for it would take longer than most commands do.
_STUDENT = {math.inf: Z, 10: 2.2281, 5: 2.5706, 3: 3.1824, 2: 4.3027, 1.5: 6.0167, 1: 12.7062}


def wilson(successes: float, trials: float, z: float = Z) -> Interval | None:
    """Wilson's score interval; None without trials. The counts need not be whole."""
    if trials <= 0:
        return None
    centre = (successes + z**2 / 2) / (trials + z**2)
    spread = max(successes * (trials - successes) / trials, 0)
    half = z * math.sqrt(spread + z**2 / 4) / (trials + z**2)
    return 0.0 if successes <= 0 else centre - half, 1.0 if successes >= trials else centre + half


def student(units: float) -> float:
    """What takes the place of `Z` when a spread is estimated from so few units."""
    inverse_freedoms, quantiles = 1 / np.array(list(_STUDENT)), np.log(list(_STUDENT.values()))
    return math.exp(np.interp(1 / max(units - 1, 1), inverse_freedoms, quantiles))


def widening(units: float) -> float:
    """By how much to stretch a spread that was measured between so few units."""
    return student(units) / Z * math.sqrt(units / (units - 1))


def effective_units(sizes: Ints | Floats) -> float:
    """How many units of equal size would say as much as these (Kish)."""
    total = float(np.sum(sizes))
    return total**2 / float(np.sum(np.square(sizes, dtype=float))) if total else 0.0


def effective_trials(
    successes: Ints | Floats, trials: Ints | Floats, variance: float | None = None
) -> float:
    """How many independent trials these are worth, given the counts of each independent unit.

    The answer lies between the number of units and the number of trials. It comes from the
    rate's `variance` between units: a bootstrap's if one is given, otherwise by formula. Near 0%
    and 100% the counts cannot show whether failures come singly or by the unit, so the worse is
    assumed, the more so the fewer the failures.
    """
    total, units = float(np.sum(trials)), effective_units(trials)
    if units <= 1 or np.max(trials) <= 1:
        return units
    rate, unit_size = float(np.sum(successes)) / total, total / units
    if variance is None:
        variance = float(np.sum((successes - rate * trials) ** 2)) / total**2
    between = variance * total**2 * widening(units) ** 2
    binomial = total * rate * (1 - rate)
    doubt = _DOUBT * math.exp(-binomial / unit_size)
    design_effect = (between + doubt * unit_size**2) / (binomial + doubt * unit_size)
    return total / min(max(design_effect, 1), unit_size * (1 + 1 / units))


def grouped_wilson(
    successes: Ints | Floats, trials: Ints | Floats, variance: float | None = None
) -> Interval | None:
    """Wilson's interval at the effective number of trials. The counts are per independent unit."""
    worth = effective_trials(successes, trials, variance)
    return wilson(float(np.sum(successes) / np.sum(trials)) * worth, worth) if worth else None
