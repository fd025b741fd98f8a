"""The gradient of the measurement loss, for a batch of signals."""

from typing import Any

import numpy as np

from priorcheck.theory.domains import Array


def misfit(matrix: Any, y: Array, magnitudes: bool, signals: Array) -> tuple[Array, Array]:
    """Ax and Aᵀ(Ax − y∘p) for each row x, where p is sign(Ax) for magnitudes and otherwise 1."""
    measured = (matrix @ signals.T).T
    signed = np.where(measured < 0, -y, y) if magnitudes else y
    return measured, (matrix.T @ (measured - signed).T).T
