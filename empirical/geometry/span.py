"""Bounds on ‖Ax‖ over a subspace that holds the prior, with rounding accounted for."""

from dataclasses import dataclass

import numpy as np

from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import independent_columns, rounding_unit

EXACT_RANK_LIMIT = 100_000  # entries


@dataclass(frozen=True)
class Span:
    """An orthonormal `basis` (None for the whole space), within `tilt` radians of the true span."""

    basis: Array | None
    tilt: float

    def restrict(self, matrix: Array) -> Array:
        return matrix if self.basis is None else matrix @ self.basis

    def gains(self, matrix: Array) -> tuple[float, float, float]:
        """The least and greatest ‖Ax‖ over unit x in the span, and a bound on the error of both."""
        restricted = self.restrict(matrix)
        values = np.linalg.svd(restricted, compute_uv=False)
        least = values[-1] if len(values) == restricted.shape[1] else 0.0
        error = (2 * self.tilt + rounding_unit(*matrix.shape)) * np.linalg.norm(matrix)
        return float(least), float(values[0]), float(error)


def _orthonormalise(matrix: Array) -> Span | None:
    scaled = matrix / np.abs(matrix).max(axis=0)
    basis, values, _ = np.linalg.svd(scaled, full_matrices=False)
    noise = rounding_unit(*matrix.shape) * values[0]
    return Span(basis, float(noise / values[-1])) if noise < 1e-3 * values[-1] else None


def span_of(matrix: Array | None) -> Span:
    """The range of a matrix, or else the whole space.

    A small singular value is never cut off: large weights would reach its direction. Only columns
    that depend on others exactly are dropped.
    """
    if matrix is None or not matrix.any():
        return Span(None, 0.0)
    matrix = matrix[:, matrix.any(axis=0)]
    span = _orthonormalise(matrix)
    if span is None and matrix.size <= EXACT_RANK_LIMIT:
        span = _orthonormalise(matrix[:, independent_columns(matrix)])
    if span is None or span.basis is None or span.basis.shape[1] == len(matrix):
        return Span(None, 0.0)
    return span
