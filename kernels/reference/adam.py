"""Adam (Kingma and Ba, 2015) with its usual constants."""

import numpy as np

from priorcheck.theory.domains import Array

MEAN_DECAY, SQUARE_DECAY, ROOT_FLOOR = 0.9, 0.999, 1e-8


def adam(moments: Array, gradient: Array, count: int) -> Array:
    """The direction of step number `count`, from 1. Updates `moments` (… × 2 × p) in place."""
    mean, square = moments[..., 0, :], moments[..., 1, :]
    mean += (1 - MEAN_DECAY) * (gradient - mean)
    square += (1 - SQUARE_DECAY) * (gradient**2 - square)
    root = np.sqrt(square / (1 - SQUARE_DECAY**count))
    return mean / (1 - MEAN_DECAY**count) / (root + ROOT_FLOOR)
