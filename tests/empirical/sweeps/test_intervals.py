"""Each interval covers the truth at least 95% of the time: exactly, or in a simulation."""

import math

import numpy as np
import pytest
import scipy.stats

from priorcheck.empirical.sweeps.intervals import crossing, median, rate_difference

RUNS = 400
FEWEST = scipy.stats.binom.ppf(1e-3, RUNS, 0.95)  # of the runs that cover


@pytest.mark.parametrize("trials", [1, 7, 20, 50])
def test_a_difference_of_rates_is_covered_whatever_the_rates(trials):
    counts = np.array(
        [(w, x, trials - w - x) for w in range(trials + 1) for x in range(trials + 1 - w)]
    )
    found = [
        rate_difference(np.repeat([1, 0, 1], row), np.repeat([0, 1, 1], row)) for row in counts
    ]
    _, low, high = np.transpose(found)
    for wins in range(21):
        for losses in range(21 - wins):
            odds = np.array([wins, losses, 20 - wins - losses]) / 20
            truth = odds[0] - odds[1]
            covered = (low <= truth + 1e-12) & (truth - 1e-12 <= high)
            assert scipy.stats.multinomial.pmf(counts, trials, odds) @ covered >= 0.95


def test_pairing_narrows_a_difference_of_rates():
    same = np.arange(100) % 2
    assert rate_difference(same, same).high < 0.04 < 0.15 < rate_difference(same, 1 - same).high


@pytest.mark.parametrize("trials", [6, 9, 20, 51])
def test_a_median_is_covered_under_a_heavy_tail(trials, rng):
    found = [median(np.exp(3 * rng.normal(size=trials)) - 2) for _ in range(RUNS)]
    assert sum(low <= -1 <= high for _, low, high in found) >= FEWEST
    assert np.isfinite(found).all()


def test_a_median_of_known_samples():
    assert median(np.arange(1.0, 21)) == (10.5, 6, 15)  # as in tables of the sign test
    assert median(np.array([3, 1, math.inf])) == (3, -math.inf, math.inf)


@pytest.mark.parametrize(
    ("sizes", "trials", "truth", "steepness"),
    [
        ([10, 20, 40, 80], 20, 21, 30),  # a step, close to a size
        ([10, 20, 40, 80], 20, 20.01, 2),
        ([10, 20, 40, 80], 50, 9, 1),  # off the grid
        (range(10, 50, 2), 5, 30.1, 4),
        (range(10, 50, 4), 20, 26.1, 0.1),  # nearly flat
    ],
)
def test_the_half_way_point_is_covered(sizes, trials, truth, steepness, rng):
    rates = 1 / (1 + (truth / np.array(sizes)) ** steepness)
    draws = 1.0 * (rng.random((RUNS, len(rates), trials)) < rates[:, None])
    found = [crossing(list(sizes), list(draw)) for draw in draws]
    assert sum(low <= truth <= high for _, low, high in found) >= FEWEST
    assert not any(best < low or best > high for best, low, high in found)


def test_a_clear_step_lies_between_its_neighbours():
    successes = [np.full(20, rate) for rate in (0.0, 0.0, 1.0, 1.0)]
    assert crossing([10, 20, 40, 80], successes) == pytest.approx((800**0.5, 20, 40))
