"""Points drawn at all distances from x*, and then near the best. It needs no gradient.

A prior can fold back, so that far points have signals in the ball, or be flat all around x*.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from priorcheck.empirical.constants.liveness import vanishes
from priorcheck.empirical.constants.phase_error.search import Flips
from priorcheck.empirical.optimisers.crowd import step_cost
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import Array, Job, progress

DRAWS, WORK = (600, 4000, 20_000), (2e6, 2e7, 2e8)  # by effort: the most in a round, and products
FEWEST = 100  # with fewer draws than this, the prior is too large for them to find anything
ROUNDS, WIDE_ROUNDS = 16, 6  # in all, and those that draw afresh
PARENTS, HALVINGS = 32, 32


def _scores(flips: Flips, offsets: Array) -> tuple[Array, Array]:
    """The ratio where it is positive, else minus how far the point is from that; and a row.

    The row is the one that is farthest on its way to flipping, and tells regions apart.
    """
    ways = offsets @ flips.normals.T / flips.levels
    distances, flipped = np.linalg.norm(offsets, axis=1), 1.0 * (ways >= 1)
    if flips.shares.shape[1] == 1:
        errors = np.sqrt(flipped @ flips.shares[:, 0] ** 2)
    else:
        errors = np.linalg.norm(flipped @ flips.shares, axis=1)
    missed = np.maximum(1 - ways.max(axis=1), 0) + np.maximum(distances / flips.reach - 1, 0)
    return np.nan_to_num(np.where(missed, -missed, errors / distances), nan=-np.inf), ways.argmax(1)


def _on_rim(prior: Prior, centre: Array, points: Array, reach: float) -> Array:
    """Where the way from x* to each point leaves the ball, by bisection."""
    inner, target = np.broadcast_to(centre, points.shape), prior.signal(centre)
    for _ in range(HALVINGS):
        middle = (inner + points) / 2
        inside = np.linalg.norm(prior.signal(middle) - target, axis=1, keepdims=True) < reach
        inner, points = np.where(inside, middle, inner), np.where(inside, points, middle)
    return inner


def zeros(prior: Prior, centre: Array, rng: np.random.Generator) -> Iterator[Array]:
    """A point whose signal is zero, if one turns up. Its signs are 0, so it flips no row."""
    draws = (prior.start(rng) * 10 ** rng.uniform(-2, 4) for _ in range(FEWEST))
    return islice((x for x in chain([0 * centre], draws) if vanishes(prior, x)), 1)


def search(
    flips: Flips, prior: Prior, centre: Array, job: Job, rng: np.random.Generator
) -> Iterator[Array]:
    """Flat points of the prior to try."""
    cost = step_cost(prior) + flips.normals.size + flips.shares.size + 50 * len(centre)
    count = int(min(job.by_effort(*WORK) / cost, job.by_effort(*DRAWS)))
    if not len(flips.rows) or count < FEWEST:
        return
    target, units = prior.signal(centre), prior.units(centre)
    parents, scores, rows = np.zeros((0, len(centre))), np.zeros(0), np.zeros(0, int)
    for done in range(ROUNDS):
        progress.step(f"scattering {count:,} points, round {done + 1} of {ROUNDS}")
        ways, sizes = rng.normal(size=(count, len(centre))), rng.uniform(-1, 1, (count, 1))
        if done < WIDE_ROUNDS:  # around x* and around 0, over more orders of magnitude each time
            points = (sizes > 0) * centre + units * ways * 10 ** ((2 * abs(sizes) - 1) * (1 + done))
        else:
            points = parents[rng.integers(len(parents), size=count)]
            away = np.linalg.norm(points - centre, axis=1, keepdims=True) / len(centre) ** 0.5
            points = points + away * ways * 10 ** (0.3 - abs(sizes) * done / 2)  # ever finer
        with np.errstate(all="ignore"):
            if done < WIDE_ROUNDS:  # past a flat stretch, little of the way may lie in the ball
                points[::HALVINGS] = _on_rim(prior, centre, points[::HALVINGS], flips.reach)
            found = _scores(flips, prior.signal(points) - target)
        parents, scores, rows = map(
            np.concatenate, zip((parents, scores, rows), (points, *found), strict=True)
        )
        order = np.argsort(-scores)
        leaders = order[np.sort(np.unique(rows[order], return_index=True)[1])][: PARENTS // 2]
        kept = np.r_[leaders, order[~np.isin(order, leaders)]][:PARENTS]
        parents, scores, rows = parents[kept], scores[kept], rows[kept]
    yield from parents[scores > 0][:3]
