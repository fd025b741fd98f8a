"""L-BFGS on a batch of points in step, so that they share each pass over a network's weights.

Its line search asks only for the weak Wolfe conditions, which suit kinks (Lewis and Overton, 2013).
"""

import numpy as np

from priorcheck.empirical.runtime import Array, progress
from priorcheck.kernels.reference.adam import Objective
from priorcheck.kernels.zonotopes import dot

MEMORY = 20
DECREASE, CURVATURE = 1e-4, 0.9
MOST_TRIALS = 20  # of one line search
STALLED = 1e-13  # a relative gain that ends a run


def _newton(history: Array, gradient: Array) -> Array:
    """The two-loop recursion as triangular systems. Pairs not yet seen are zero."""
    moves, changes, gradient = history[:, 0], history[:, 1], gradient[..., None]
    overlaps = np.triu(moves @ changes.mT)
    own = np.einsum("rii->ri", overlaps)
    scale = own[:, -1] / dot(changes[:, -1], changes[:, -1])
    own += own == 0
    inverse = np.linalg.inv(overlaps)
    shares = inverse @ (moves @ gradient)
    rest = scale[:, None, None] * (gradient - changes.mT @ shares)
    return -(rest + moves.mT @ (inverse.mT @ (own[..., None] * shares - changes @ rest)))[..., 0]


@np.errstate(all="ignore")  # a run that overflows has no way down, and ends
def descend(objective: Objective, starts: Array, steps: int, enough: float) -> tuple[Array, Array]:
    """The value and point at the end of each run. All end once one falls to `enough`."""
    ends, points, runs = starts.copy(), starts.copy(), np.arange(len(starts))
    values, slopes = (np.array(x, float) for x in objective(points))
    least, history = values.copy(), np.zeros((len(points), 2, MEMORY, points.shape[1]))
    ways = -slopes / np.sqrt(dot(slopes, slopes))[:, None]
    fresh = np.array([0, 1, np.inf, 0])  # too short, the next length, too long, and trials
    lines, going = np.tile(fresh, (len(points), 1)), np.ones(len(points), bool)
    for step in range(steps):
        going &= (dot(slopes, ways) < 0) & (lines[:, 3] < MOST_TRIALS)
        if not going.all():
            kept = (x[going] for x in (points, values, slopes, ways, history, lines))
            points, values, slopes, ways, history, lines = kept
            runs, going = runs[going], going[going]
        if not len(runs) or least.min() <= enough:
            break
        progress.step(f"L-BFGS on {len(runs)} runs, step {step + 1} of {steps}")
        short, length, long, trials = lines.T
        moves, rate = length[:, None] * ways, length * dot(slopes, ways)
        found, there = objective(tried := points + moves)
        lower = found < least[runs]
        least[runs[lower]], ends[runs[lower]] = found[lower], tried[lower]
        falls, steep = found <= values + DECREASE * rate, dot(there, moves) < CURVATURE * rate
        short[:], long[:] = np.where(falls, length, short), np.where(falls, long, length)
        # From the start, the lowest point of a parabola; otherwise a doubling or a bisection.
        back = np.fmax(np.fmin(rate / (2 * (rate + values - found)), 0.5), 0.1) * length
        length[:] = np.where(short > 0, np.minimum(4 * short, (short + long) / 2), back)
        trials += 1
        if len(on := np.flatnonzero(falls & ~steep)):
            going[on] = (values - found > STALLED * np.maximum(np.abs(found), 1))[on]
            pair = np.stack([moves[on], there[on] - slopes[on]], axis=1)
            pair /= np.sqrt(dot(pair[:, 0], pair[:, 1]))[:, None, None]
            history[on] = recent = np.concatenate([history[on, :, 1:], pair[:, :, None]], axis=2)
            points[on], values[on], slopes[on], lines[on] = tried[on], found[on], there[on], fresh
            ways[on] = _newton(recent, slopes[on])
    return least, ends
