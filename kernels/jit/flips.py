"""Twin of `reference.flips`."""

import math

import numpy as np

from priorcheck.kernels.jit.caching import njit
from priorcheck.theory.domains import Array


@njit(cache=True, nogil=True, fastmath=True)
def best_flip_prefix(times: Array, shares: Array) -> tuple[float, int]:
    error = np.zeros(shares.shape[1])
    best, count = -1.0, 0
    for j in range(len(times)):
        square = 0.0
        for i in range(len(error)):
            error[i] += shares[j, i]
            square += error[i] * error[i]
        if math.sqrt(square) / times[j] > best:
            best, count = math.sqrt(square) / times[j], j + 1
    return best, count
