"""Measurements y = Ax or y = |Ax|, checked and brought to a standard scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from priorcheck.empirical.measurements.operators import check_dense
from priorcheck.empirical.runtime.effort import one_thread, stream
from priorcheck.kernels.reference import misfit as reference
from priorcheck.theory.domains import Array, real_array

MODELS = ("linear", "magnitude")


@dataclass(frozen=True)
class Problem:
    """`matrix` and `y` are the user's divided by `scale`, so a typical x has ‖Ax‖ = ‖x‖.

    Signals and measurements lie along the last axis, after that of any batch.
    """

    matrix: Any
    y: Array
    model: str
    scale: float

    @cached_property
    def energy(self) -> float:
        return float(self.y @ self.y) or 1.0

    def measure(self, signals: Array) -> Array:
        return (self.matrix @ signals.T).T

    def adjoint(self, residuals: Array) -> Array:
        return (self.matrix.T @ residuals.T).T

    def misfit(self, signals: Array) -> tuple[Array, Array]:
        """Ax and Aᵀ(Ax − y∘p) for a batch of signals."""
        kernel: Any = reference.misfit
        if isinstance(self.matrix, np.ndarray) and self.matrix.dtype == signals.dtype == "f":
            from priorcheck.kernels.jit import misfit as fused

            kernel = fused.misfit
        return kernel(self.matrix, self.y, self.model == "magnitude", signals)

    def signed(self, measured: Array) -> Array:
        """y, or for magnitudes y∘sign(Ax) with sign(0) = 1."""
        return self.y if self.model == "linear" else np.where(measured < 0, -self.y, self.y)

    def loss(self, measured: Array) -> Any:
        """‖y − Ax‖²/‖y‖² or ‖y − |Ax|‖²/‖y‖², from Ax."""
        residual = measured - self.signed(measured)
        return np.vecdot(residual, residual) / self.energy

    def strongest(self, count: int, passes: int) -> tuple[Array, Array]:
        """Estimates of the top eigenvalues of AAᵀ, rising, and their eigenvectors as rows."""
        basis = stream(0, "strongest").normal(size=(min(count, len(self.y)), len(self.y)))
        for _ in range(passes):
            images = self.measure(self.adjoint(basis.astype(self.y.dtype)))
            basis = np.linalg.qr(images.T)[0].T
        pulled = self.adjoint(basis)
        values, vectors = np.linalg.eigh(pulled @ pulled.T)
        return values, vectors.T @ basis


def in_single_precision(problems: Sequence[Problem]) -> list[Problem]:
    """float32 halves the traffic of a dense A. A shared A stays shared."""
    matrices = {id(p.matrix): p.matrix for p in problems}
    single = {key: A.astype("f") if isinstance(A, np.ndarray) else A for key, A in matrices.items()}
    return [replace(p, matrix=single[id(p.matrix)], y=p.y.astype("f")) for p in problems]


def _operator_norm(operator: LinearOperator) -> float:
    """An estimate of the Frobenius norm, from probes that also test the adjoint."""
    probes = stream(0, "probes").choice([-1.0, 1.0], (operator.shape[0], 8))
    try:
        pulled = real_array("Aᵀ's output", operator.rmatmat(probes))
    except (NotImplementedError, TypeError):
        raise ValueError("A is a LinearOperator without rmatvec; the solvers need Aᵀ too") from None
    square = float(np.sum(pulled**2))
    again = float(np.sum(probes * real_array("A's output", operator.matmat(pulled))))
    if not math.isclose(again, square, rel_tol=1e-3):
        raise ValueError("A's rmatvec is not the transpose of its matvec")
    return math.sqrt(square / 8)


def check_measurements(shape: tuple[int, ...], y: ArrayLike, model: str, pixels: int) -> Array:
    """y as a vector, if it suits an A of that shape and the model."""
    if len(shape) != 2:
        raise ValueError(f"A must be a matrix, got shape {shape}")
    rows, columns = shape
    y = real_array("y", y)
    if y.shape not in ((rows,), (rows, 1), (1, rows)):
        raise ValueError(
            f"A has {rows:,} rows, so y must have {rows:,} entries, got shape {y.shape}"
        )
    y = y.ravel()
    if columns != pixels:
        raise ValueError(f"A has {columns:,} columns but the signal has {pixels:,} entries")
    if model == "magnitude" and y.min() < 0:
        raise ValueError(f"magnitudes cannot be negative, but y[{y.argmin()}] is {y.min():g}")
    return y


def problem_of(A: Any, y: ArrayLike, model: str, pixels: int) -> Problem:
    """Everything that can be refused is refused before A is read."""
    if model not in MODELS:
        raise ValueError(f"model must be one of {MODELS}, got {model!r}")
    implicit = isinstance(A, LinearOperator) or issparse(A)
    if not implicit and not isinstance(A, np.ndarray):
        A = real_array("A", A)
    y = check_measurements(A.shape, y, model, pixels)
    if not implicit:
        check_dense(*A.shape)
    A = aslinearoperator(A) if implicit else real_array("A", A, 2)
    with one_thread():  # BLAS threads, once woken, would spin through the whole solve
        norm = _operator_norm(A) if implicit else float(np.linalg.norm(A))
    if not norm:
        raise ValueError("A is zero, so y says nothing about the signal")
    scale = norm / math.sqrt(pixels)
    return Problem(A * (1 / scale), y / scale, model, scale)


def problems_of(A: Any, ys: Array, model: str, pixels: int) -> list[Problem]:
    """One for each row of `ys`, with one A for all or, if A has three axes, one for each."""
    if np.ndim(A) == 3:
        return [problem_of(matrix, y, model, pixels) for matrix, y in zip(A, ys, strict=True)]
    first = problem_of(A, ys[0], model, pixels)
    return [
        replace(first, y=check_measurements(first.matrix.shape, y, model, pixels) / first.scale)
        for y in ys
    ]
