import numpy as np
from scipy.optimize import rosen, rosen_der

from priorcheck.empirical.optimisers.crowd import climb
from priorcheck.empirical.optimisers.lbfgs import descend


def test_a_crowd_finds_the_highest_of_many_peaks_and_drops_runs_that_overflow(rng):
    def scores(at, done):
        return (np.cos(5 * at) - 0.1 * at**2).sum(axis=1), -5 * np.sin(5 * at) - 0.2 * at

    points = np.r_[[[np.nan, 0], [1e300, 0]], rng.uniform(-4, 4, (500, 2))]
    found = climb(scores, points, np.ones((502, 1)), np.geomspace(0.2, 1e-3, 100), 3)
    np.testing.assert_allclose(found, np.zeros((3, 2)), atol=1e-3)


def test_lbfgs_takes_each_run_to_its_minimum():
    def objective(at):
        return rosen(at.T), rosen_der(at.T).T

    starts = np.array([[-1.2, 1], [3, -2], [1, 1], [np.nan, 0]])
    np.testing.assert_allclose(descend(objective, starts, 200, -1)[1][:3], 1, atol=1e-5)
