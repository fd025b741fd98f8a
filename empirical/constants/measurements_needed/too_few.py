"""Gaussian matrices, the pairs of latents on which they miss the goal, and the test of their count."""

import numpy as np
from scipy.linalg import norm

from priorcheck.empirical.constants.driver import Witness
from priorcheck.empirical.constants.measurements_needed.goal import Goal
from priorcheck.empirical.constants.secants import (
    ascend,
    lengths,
    linearised,
    random_pairs,
    secant,
)
from priorcheck.empirical.geometry.balls import confine
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.optimisers.crowd import step_cost
from priorcheck.empirical.runtime import Array, Job, progress, threads
from priorcheck.kernels.exact import rounding_unit
from priorcheck.theory import binomial

SEARCHES = (4, 60), (12, 200), (32, 400)  # starts and steps, in each stage
SHARES = 0.85, 0.7, 0.55, 0.4, 0.2  # of the estimate, at which a stage tests
LEVEL = binomial.FALSE_ALARM / (len(SEARCHES) * len(SHARES))  # of each test


def draw(rng: np.random.Generator, rows: int, columns: int) -> Array:
    """A Gaussian matrix, or if it would be tall its triangular factor, by Bartlett's decomposition."""
    if rows <= columns:
        return gaussian_matrix(rng, rows, columns)
    diagonal = np.sqrt(rng.chisquare(rows - np.arange(columns)))
    return (np.triu(rng.normal(size=(columns, columns)), 1) + np.diag(diagonal)) / np.sqrt(rows)


def worst(goal: Goal, matrix: Array, rng: np.random.Generator, stage: int) -> tuple[float, Array]:
    """The largest α that a search finds, and its pair of latents."""
    starts, steps = SEARCHES[stage]
    signs = np.where(np.arange(starts) < starts * 3 // 4, 1.0, -1.0)[:, None]  # β mostly decides

    def distortion(ends: Array) -> tuple[Array, Array]:
        ends[:] = confine(ends, goal.radius)[0]
        change, pull_back = linearised(goal.generator, ends)
        measured, size = change @ matrix.T, lengths(change)
        gain = (lengths(measured) - signs * goal.slack) / size
        back = signs * ((measured / lengths(measured)) @ matrix - gain * change / size) / size
        return (signs * (gain * np.abs(gain) - 1))[:, 0], pull_back(back)

    values, ends = ascend(distortion, random_pairs(goal.generator, rng, starts, goal.radius), steps)
    return float(values.max()), ends[values.argmax()]


def step_work(goal: Goal, rows: int, stage: int) -> int:
    """The products in a step of `worst`."""
    columns = goal.generator.output_dim
    return 2 * SEARCHES[stage][0] * (step_cost(goal.generator) + min(rows, columns) * columns)


def misses(goal: Goal, matrix: Array, pair: Array) -> bool:
    """Whether the pair breaks the goal by more than rounding could."""
    x, other = map(goal.generator.flatten, pair)
    if goal.radius is not None and max(norm(x), norm(other)) > goal.radius:
        return False
    change, error = secant(goal.generator, x, other)
    size, measured = norm(change), norm(matrix @ change)
    error = (error + rounding_unit(*matrix.shape) * size) * (norm(matrix) + 2) + 1e-290
    return bool(
        max(measured - goal.gain(1) * size, goal.gain(-1) * size - measured) > goal.slack + error
    )


def draws_in(goal: Goal, stage: int) -> int:
    """A few times as many as would do if every one missed."""
    return int(np.ceil(np.log(LEVEL) / np.log(goal.failure))) * (stage + 1) + 2 + 4 * stage


def _matrix(goal: Goal, job: Job, stage: int, rows: int, index: int) -> Array:
    return draw(job.stream("too few", stage, rows, index), rows, goal.generator.output_dim)


def refute(goal: Goal, job: Job, stage: int, rows: int) -> Witness | None:
    """The evidence that so many rows are too few, if there is enough of it."""
    draws, missed, pairs = draws_in(goal, stage), list[int](), list[Array]()

    def missing(index: int) -> Array | None:
        matrix = _matrix(goal, job, stage, rows, index)
        pair = worst(goal, matrix, job.stream("pair", stage, rows, index), stage)[1]
        return pair if misses(goal, matrix, pair) else None

    found = threads.ahead(missing, range(draws), step_work(goal, rows, stage))
    for index in range(draws):
        if binomial.p_value(len(missed) + draws - index, draws, goal.failure) > LEVEL:
            break
        progress.report(
            "measurements_needed", f"testing {rows:,} rows, draw {index + 1} of {draws}"
        )
        if (pair := next(found)) is not None:
            missed.append(index)
            pairs.append(pair)
        if binomial.p_value(len(missed), draws, goal.failure) <= LEVEL:
            return {"rows": rows, "stage": stage, "draws": missed, "pairs": np.array(pairs)}
    return None


def confirm(goal: Goal, job: Job, evidence: Witness) -> tuple[int, int]:
    """Draws the matrices again. Returns how many are shown to miss, and of how many."""
    rows, stage = evidence["rows"], evidence["stage"]
    draws = draws_in(goal, stage) if stage in range(len(SEARCHES)) else 0
    pairs = dict(zip(evidence["draws"], evidence["pairs"], strict=True))
    missed = sum(
        index in pairs and misses(goal, _matrix(goal, job, stage, rows, index), pairs[index])
        for index in range(draws)
    )
    if not binomial.p_value(missed, draws, goal.failure) <= LEVEL:
        raise ValueError(f"the stored pairs do not show that {rows:,} measurements are too few")
    return missed, draws
