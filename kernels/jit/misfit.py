"""Ax and Aᵀ(Ax − y∘p) for a dense float32 A, read once. p is 1, or sign(Ax) for magnitudes."""

import numpy as np
from numba import float32
from numpy.typing import NDArray

from priorcheck.kernels.jit.caching import njit

Floats = NDArray[np.float32]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def misfit(matrix: Floats, y: Floats, magnitudes: bool, signals: Floats) -> tuple[Floats, Floats]:
    rows, columns = matrix.shape
    measured = np.empty((len(signals), rows), np.float32)
    gradients = np.zeros((len(signals), columns), np.float32)
    misses = np.empty(4, np.float32)
    for i in range(0, rows, 4):  # four rows share each load of the signal and the gradient
        a, b = matrix[i], matrix[min(i + 1, rows - 1)]
        c, d = matrix[min(i + 2, rows - 1)], matrix[min(i + 3, rows - 1)]
        for run in range(len(signals)):
            x, gradient = signals[run], gradients[run]
            p = q = r = s = float32(0)
            for j in range(columns):
                p, q, r, s = p + a[j] * x[j], q + b[j] * x[j], r + c[j] * x[j], s + d[j] * x[j]
            for k, value in enumerate((p, q, r, s)):
                misses[k] = 0
                if i + k < rows:
                    measured[run, i + k] = value
                    misses[k] = value + y[i + k] if magnitudes and value < 0 else value - y[i + k]
            p, q, r, s = misses[0], misses[1], misses[2], misses[3]
            for j in range(columns):
                gradient[j] += p * a[j] + q * b[j] + r * c[j] + s * d[j]
    return measured, gradients
