"""A crowd on the prior itself, with each flip smoothed, for what the tangent space cannot see."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from priorcheck.empirical.constants.phase_error.search import Flips, carry, on_path
from priorcheck.empirical.optimisers.crowd import climb, step_cost
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import Array, Job

RUNS, WORK = (16, 192, 1500), (1e7, 5e7, 5e8)  # by effort: the most, and products in a step
STEPS = 150, 400, 800
WALL = 20  # weight of the penalty for leaving the ball
MOST_CARRIED = 100_000  # entries of a Jacobian


def scores(
    flips: Flips, prior: Prior, target: Array, points: Array, done: float
) -> tuple[Array, Array]:
    """The ratio's logarithm and its gradient, with each row's share phased in before it flips."""
    signals, pull_back = prior.linearise(points)
    offsets, blur = signals - target, 0.02**done
    square = (offsets * offsets).sum(axis=1, keepdims=True) + 1e-12 * flips.reach**2
    t = np.clip((offsets @ flips.normals.T / flips.levels - 1) / blur + 1, 0, 1)
    gates = t * t * (3 - 2 * t)
    if flips.shares.shape[1] == 1:
        back = gates * flips.shares.T**2
    else:
        back = gates @ flips.shares @ flips.shares.T
    top = (back * gates).sum(axis=1, keepdims=True) + 1e-200
    outside = np.maximum(square / flips.reach**2 - (1 - 0.5 * blur), 0)
    slopes = (back * 6 * t * (1 - t) / (blur * flips.levels * top)) @ flips.normals
    slopes -= (1 / square + WALL * (outside > 0) / (flips.reach**2 * (1 + outside))) * offsets
    return (np.log(top / square) - WALL * np.log(1 + outside))[:, 0], 2 * pull_back(slopes)


def _starts(
    flips: Flips,
    prior: Prior,
    centre: Array,
    known: list[Array],
    count: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Points at all distances from x*, and for each a step that suits it."""
    target, sizes = prior.signal(centre), prior.units(centre)
    ways = sizes * rng.normal(size=(count, len(centre)))
    ways[::2] *= rng.random(ways[::2].shape) < rng.uniform(0.1, 1, (len(ways[::2]), 1))
    # Each way is scaled until it has moved the signal by a chosen share of the radius.
    lengths, aims = np.full((count, 1), 0.01), flips.reach * 10 ** rng.uniform(-1, 0.5, (count, 1))
    for _ in range(3):
        moved = np.linalg.norm(
            prior.signal(centre + lengths * ways) - target, axis=1, keepdims=True
        )
        lengths *= np.clip(aims / (moved + 1e-150), 0.03, 10)
    points = centre + lengths * ways
    # Other weights can give nearly the same signal, with other ways to move from it.
    for run in range(0, count, 4):
        fresh = prior.start_near(rng, float(np.linalg.norm(target)))
        redrawn = rng.random(len(centre)) < rng.choice([0.2, 1])
        points[run], lengths[run] = np.where(redrawn, fresh, centre), 1
    for run, point in zip(range(1, count, 8), known, strict=False):
        points[run] = point
    return points, sizes * np.minimum(lengths * 10 ** rng.uniform(-0.5, 0.5, (count, 1)), 1)


def search(
    flips: Flips,
    prior: Prior,
    centre: Array,
    known: list[Array],
    job: Job,
    rng: np.random.Generator,
) -> Iterator[Array]:
    """Flat points of the prior to try. Some runs start from the `known` ones."""
    if not len(flips.rows):
        return
    target, cost = prior.signal(centre), step_cost(prior) + 2 * flips.normals.size
    count = int(np.clip(job.by_effort(*WORK) / cost, 8, job.by_effort(*RUNS)))
    rates = np.geomspace(0.3, 0.002, job.by_effort(*STEPS))

    def ratio(flat: Array) -> float:
        return flips.at(prior.signal(flat) - target)

    points, units = _starts(flips, prior, centre, known, count, rng)
    for point in climb(
        partial(scores, flips, prior, target),
        points,
        units,
        rates,
        job.by_effort(2, 6, 24),
        cost + 2 * flips.shares.size,
    ):
        tried = [point, on_path(ratio, centre, point - centre)]
        rows = np.flatnonzero(flips.normals @ (prior.signal(point) - target) > 0.99 * flips.levels)
        if len(rows) and len(centre) * len(target) <= MOST_CARRIED:
            tried += carry(flips, prior, centre, point, rows)
        yield max(tried, key=ratio)
