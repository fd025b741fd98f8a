"""Measurements of a signal, checked and brought to a standard scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.losses import Loss, in_real_numbers
from priorcheck.empirical.measurements.operators import Dense, Operator, check_columns, operator
from priorcheck.empirical.runtime import Array, number_array, one_thread


def squares(rows: Array) -> Array:
    """Along the last axis. CuPy has no `vecdot`, which on the CPU is the faster."""
    return np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else (rows * rows).sum(axis=-1)


@dataclass(frozen=True)
class Problem:
    """`A` and `y` are the user's divided by `scale`, so a typical x has ‖Ax‖ = ‖x‖."""

    A: Operator
    y: Array
    loss: Loss
    scale: float
    gain: float | None = None  # of one-bit data: the mean square of A's entries

    @cached_property
    def energy(self) -> float:
        return float(self.y @ self.y) or 1.0

    @property
    def count(self) -> int:
        """The real numbers that were measured."""
        return len(self.y) // self.loss.width

    def residual(self, measured: Array) -> Array:
        return measured - self.loss.nearest(measured, self.y)

    def misfit(self, measured: Array) -> Any:
        """The loss over ‖y‖², from Ax."""
        return squares(self.residual(measured)) / self.energy

    def gradient(self, signals: Array) -> tuple[Array, Array]:
        """Ax and half the loss's gradient, for a batch of signals."""
        matrix = self.A.matrix
        single = isinstance(matrix, np.ndarray) and matrix.dtype == signals.dtype == "f"
        if single and self.loss.fused is not None:
            from priorcheck.kernels.jit.misfit import misfit

            return misfit(matrix, self.y, self.loss.fused, signals)
        measured = self.A.apply(signals)
        return measured, self.A.adjoint(self.residual(measured))


def in_single_precision(problems: Sequence[Problem]) -> list[Problem]:
    """float32 halves the traffic of a dense A. A shared A stays shared."""
    distinct = {problem.A for problem in problems}
    single = {A: Dense(A.matrix.astype("f")) if isinstance(A, Dense) else A for A in distinct}
    return [replace(p, A=single[p.A], y=p.y.astype("f")) for p in problems]


def check_measurements(shape: tuple[int, ...], y: ArrayLike, loss: Loss, pixels: int) -> Array:
    """y as a vector, if it suits an A of that shape and the loss."""
    if len(shape) != 2:
        raise ValueError(f"A must be a matrix, got shape {shape}")
    check_columns(shape, pixels)
    rows, y = shape[0], number_array("y", y)
    if y.shape not in ((rows,), (rows, 1), (1, rows)):
        raise ValueError(
            f"A has {rows:,} rows, so y must have {rows:,} entries, got shape {y.shape}"
        )
    loss.check(y.ravel())
    return y.ravel()


def problems_of(
    A: Any,
    ys: Sequence[Any] | Array,
    loss: Loss,
    pixels: int,
    options: dict[str, Any] | None = None,
) -> list[Problem]:
    """One for each of `ys`. Everything that can be refused is refused before A is read."""
    A, ys, gain = loss.reduce(A, ys, pixels, options or {})
    A = A if hasattr(A, "shape") else number_array("A", A)
    checked = [check_measurements(A.shape, y, loss, pixels) for y in ys]
    checked, loss = in_real_numbers(A, checked, loss)
    with one_thread():  # BLAS threads, once woken, would spin through the whole solve
        scale = (given := operator(A)).norm() / math.sqrt(pixels)
    if not scale:
        raise ValueError("A is zero, so y says nothing about the signal")
    scaled = replace(given, matrix=given.matrix * (1 / scale))
    return [Problem(scaled, y / scale, loss, scale, gain) for y in checked]
