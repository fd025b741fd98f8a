"""Differences of two signals: their gradients for a search, and their values for a witness."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy.linalg import norm

from priorcheck.empirical.geometry.balls import confine
from priorcheck.empirical.priors import Generator, Prior
from priorcheck.empirical.runtime import Array, progress
from priorcheck.kernels.exact import EPS
from priorcheck.kernels.reference.adam import Objective, adam

MOST_IN_BALLS = 1e6  # products; a larger network gives up a small error instead
RESOLVED = 1e-9  # a search ignores a difference this much smaller than its terms


def lengths(x: Array) -> Array:
    return np.sqrt((x * x).sum(axis=-1, keepdims=True))


def secant(prior: Prior, first: Array, second: Array) -> tuple[Array, float]:
    """The difference of the signals at two flat points, and a bound on the norm of its error."""
    difference = prior.signal(first) - prior.signal(second)
    size = float(norm(difference, check_finite=False))
    if not np.isfinite(error := prior.rounding(first) + prior.rounding(second) + EPS * size):
        return np.zeros_like(difference), np.inf
    return difference, 1.001 * error


def linearised(prior: Prior, ends: Array) -> tuple[Array, Callable[[Array], Array]]:
    """The secants of pairs (… × 2 × p), NaN where they are only rounding; and their pull-back."""
    signals, pull_back = prior.linearise(ends.reshape(-1, ends.shape[-1]))
    first, second = np.moveaxis(signals.reshape(*ends.shape[:-1], -1), -2, 0)
    found = np.where(lengths(first - second) > RESOLVED * lengths(first), first - second, np.nan)

    def gradient(back: Array) -> Array:
        return pull_back(np.stack([back, -back], -2).reshape(signals.shape)).reshape(ends.shape)

    return found, gradient


def random_pairs(prior: Prior, rng: np.random.Generator, count: int, radius: float | None) -> Array:
    """count × 2 × p: near and far apart, and at several scales."""
    ends = np.array([[prior.start(rng), prior.start(rng)] for _ in range(count)])
    ends[::2, 1] = ends[::2, 0] + 0.3 * ends[::2, 1]
    if radius is not None:
        ends *= radius * rng.uniform(0.2, 1, (count, 1, 1)) / np.sqrt(ends.shape[-1])
    elif isinstance(prior, Generator):
        ends *= 10 ** rng.normal(0.2, 0.6, (count, 1, 1))
    return confine(ends, radius)[0]


def ascend(objective: Objective, points: Array, steps: int) -> tuple[Array, Array]:
    """Adam from each start. Returns the best value and point of each, and `points` end as the last.

    The objective may move the points in place, and gives NaN where they are no witness.
    """
    flat = points.reshape(len(points), -1)
    best, where = np.full(len(points), -np.inf), points.copy()
    units, count = lengths(flat) / np.sqrt(flat.shape[1]), itertools.count(1)

    def descent(_: Array) -> tuple[Array, Array]:
        values, gradient = objective(points)
        progress.step(f"climbing from {len(points)} starts, step {next(count)} of {steps}")
        better = (values > best) & np.isfinite(values)
        best[better], where[better] = values[better], points[better]
        return values, -units * np.nan_to_num(gradient.reshape(flat.shape), posinf=0, neginf=0)

    with np.errstate(all="ignore"):
        moments = np.zeros((len(flat), 2, flat.shape[1]))
        adam(descent, flat, moments, 0, np.geomspace(0.3, 0.01, steps), units)
    return best, where
