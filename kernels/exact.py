"""What float64 cannot settle: signs, orders and ranks, with each stored float taken as exact."""

import math
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat
from numpy.typing import NDArray

from priorcheck.theory.domains import Array

EPS = float(np.finfo(np.float64).eps)


def rational(matrix: Array) -> fmpq_mat:
    return fmpq_mat(*matrix.shape, [fmpq(*x.as_integer_ratio()) for x in matrix.ravel().tolist()])


def independent_columns(matrix: Array) -> list[int]:
    """Columns that form a basis of the range."""
    echelon, rank = rational(np.asarray(matrix, dtype=float)).rref()
    return [next(j for j, entry in enumerate(row) if entry != 0) for row in echelon.tolist()[:rank]]


def active_rows(matrix: Array, x: Array) -> NDArray[np.bool_]:
    """The mask Wx > 0, in exact arithmetic."""
    product = matrix @ x
    active = product > 0
    noise = x.size * EPS * (np.abs(matrix) @ np.abs(x)) + 1e-300
    for i in np.flatnonzero((np.abs(product) <= noise) & matrix.any(axis=1)):
        active[i] = sum(Fraction(w) * Fraction(t) for w, t in zip(matrix[i], x, strict=True)) > 0
    return active


def circle_slots(rows: Array) -> tuple[NDArray[np.intp], Array]:
    """Put nonzero vectors of the plane in their exact circular order.

    Their L distinct lines have 2L directions, numbered anticlockwise from just past −π/2, so that
    slots s and s + L are opposite. Returns each row's slot, and a vector along each slot.
    """
    x, y = rows.T
    flipped = (x < 0) | ((x == 0) & (y < 0))
    # A rounded quotient is monotone in the true one, so only its ties need exact arithmetic.
    with np.errstate(over="ignore"):
        slope = np.divide(y, x, out=np.full(len(rows), np.inf), where=x != 0)
    order = np.argsort(slope)
    new_line = np.r_[True, slope[order[1:]] != slope[order[:-1]]]
    edges = np.r_[np.flatnonzero(new_line), len(rows)]
    for run in np.flatnonzero(np.diff(edges) > 1):
        start, stop = edges[run], edges[run + 1]
        tied = sorted(
            (Fraction(y[i]) / Fraction(x[i]) if x[i] else np.inf, i) for i in order[start:stop]
        )
        order[start:stop] = [i for _, i in tied]
        new_line[start + 1 : stop] = [tied[j][0] != tied[j - 1][0] for j in range(1, len(tied))]

    slots = np.empty(len(rows), dtype=np.intp)
    slots[order] = np.cumsum(new_line) - 1
    first = order[new_line]
    lines = np.where(flipped[first, None], -rows[first], rows[first])
    return slots + len(lines) * flipped, np.vstack([lines, -lines])


def whiten(columns: fmpq_mat) -> tuple[Array, Array] | None:
    """Q and T with Q orthonormal and columns·T a positive multiple of Q; None if dependent.

    Gram–Schmidt runs in integers, so both are right to rounding however ill-conditioned.
    """
    integers = columns.numer_denom()[0]
    gram, count = integers.transpose() * integers, columns.ncols()
    steps: list[tuple[fmpz_mat, fmpz]] = []
    for j in range(count):
        unit = fmpz_mat(count, 1, [int(i == j) for i in range(count)])
        step = fmpq_mat(unit)
        for earlier, square in steps:
            step -= earlier * fmpq((earlier.transpose() * gram * unit)[0, 0], square)
        step = step.numer_denom()[0]
        if (square := (step.transpose() * gram * step)[0, 0]) == 0:
            return None
        steps.append((step, square))
    change = fmpz_mat([step.entries() for step, _ in steps]).transpose()
    norms = np.array([math.isqrt(int(square) << 128) for _, square in steps], dtype=object)
    # Python rounds a quotient of integers correctly, whatever their size.
    basis, mixes = (_python_integers(matrix) << 64 for matrix in (integers * change, change))
    shift = min(
        norm.bit_length() - max(map(abs, mix)).bit_length()
        for norm, mix in zip(norms, mixes.T, strict=True)
    )
    return (basis / norms).astype(float), (
        (mixes << max(shift, 0)) / (norms << max(-shift, 0))
    ).astype(float)


def _python_integers(matrix: fmpz_mat) -> NDArray[np.object_]:
    return np.array([int(entry) for entry in matrix.entries()], dtype=object).reshape(
        matrix.nrows(), -1
    )
