"""The optimiser that the searches share: Adam on a crowd of points, thinned as it goes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import Array, progress, threads
from priorcheck.empirical.runtime.devices import to_host
from priorcheck.kernels.layers import Linear
from priorcheck.kernels.reference.adam import adam
from priorcheck.kernels.wiring import unwrapped

STAGES = 5

# From points, and the share of the steps that is done, to scores and a direction that raises each.
Scores = Callable[[Array, float], tuple[Array, Array]]


def step_cost(prior: Prior) -> int:
    """About how many products a signal takes, by which a search sizes its crowd."""
    linear = (layer for layer in map(unwrapped, prior.layers) if isinstance(layer, Linear))
    return prior.backward_cost() + sum(layer.terms * len(layer.bias) for layer in linear)


def _stage(
    scores: Scores, state: list[Array], done: int, rates: Array, steps: int, part: slice
) -> tuple[Array, Array]:
    """Moves these runs in place, and gives the best score and point of each."""
    points, moments, units = (array[part] for array in state)
    best, tops = points.copy(), np.full_like(points[:, 0], -np.inf)

    def descent(at: Array) -> tuple[Any, Array]:
        nonlocal done, best, tops
        values, slopes = scores(at, done / steps)
        better, done = values > tops, done + 1
        best, tops = np.where(better[:, None], at, best), np.where(better, values, tops)
        progress.step(f"runs {part.start + 1} to {part.stop} of a crowd, step {done} of {steps}")
        return None, np.where(np.abs(slopes) < np.inf, -units * slopes, 0)

    with np.errstate(all="ignore"):  # a run that overflows has no score, and drops out
        adam(descent, points, moments, done, rates, units)
    return tops, best


def climb(
    scores: Scores, points: Array, units: Array, rates: Array, keep: int, cost: float = 0
) -> Array:
    """The `keep` best points, best first and on the host, after a step at each rate.

    `points` (runs × p) may be NumPy's or CuPy's, and a step moves each entry by about the rate
    times its entry of `units`. After each stage the same share of the runs goes on. Given the
    `cost` of one run's step, in products, a CPU's cores share the runs.
    """
    state = [points.copy(), np.stack([np.zeros_like(points)] * 2, axis=-2), units]
    counts = np.geomspace(len(points), min(keep, len(points)), STAGES + 1)[1:].round().astype(int)
    done, cost = 0, cost * (type(points) is np.ndarray)
    for stage, count in zip(np.array_split(rates, STAGES), counts.tolist(), strict=True):
        # Scores may change their meaning as a blur shrinks, so each stage is judged alone.
        run = partial(_stage, scores, state, done, stage, len(rates))
        found = threads.spread(run, threads.cut(len(state[0]), cost))
        tops, best = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
        order, done = np.argsort(-tops)[:count], done + len(stage)
        state = [array[order] for array in state]
    return to_host(best[order]).astype(float)
