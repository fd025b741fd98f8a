"""Adam (Kingma and Ba, 2015) with its usual constants, on a batch of points."""

from collections.abc import Callable
from typing import Any

import numpy as np

from priorcheck.theory.domains import Array

MEAN_DECAY, SQUARE_DECAY, ROOT_FLOOR = 0.9, 0.999, 1e-8

Objective = Callable[[Array], tuple[Array, Array]]  # from points to their values and gradients


def adam(
    objective: Objective, points: Array, moments: Array, done: int, rates: Array, units: Any = 1.0
) -> list[Array]:
    """One step for each rate, in `units`. Returns the values before each.

    `points` (runs × p) and `moments` (runs × 2 × p) change in place, and `done` counts the steps
    that those moments have seen.
    """
    mean, square, history = moments[..., 0, :], moments[..., 1, :], []
    for count, rate in enumerate(rates.tolist(), done + 1):
        values, gradient = objective(points)
        history.append(values)
        mean += (1 - MEAN_DECAY) * (gradient - mean)
        square += (1 - SQUARE_DECAY) * (gradient**2 - square)
        root = np.sqrt(square / (1 - SQUARE_DECAY**count))
        points -= rate * units * (mean / (1 - MEAN_DECAY**count) / (root + ROOT_FLOOR))
    return history
