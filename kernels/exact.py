"""What float64 cannot settle: signs, orders and ranks, with each stored float taken as exact.

Exact arrays are NumPy's, of Python integers where scale does not matter and otherwise of FLINT's
rationals. FLINT does their products and eliminations.
"""

import math
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz, fmpz_mat
from numpy.typing import NDArray

from priorcheck.theory.domains import Array

EPS = float(np.finfo(np.float64).eps)

Numbers = NDArray[Any]

rationals = np.frompyfunc(lambda x: fmpq(*x.as_integer_ratio()), 1, 1)
balls = np.frompyfunc(lambda x: arb(x), 1, 1)
quotients = np.frompyfunc(lambda a, b: fmpq(a, b), 2, 1)


def rounding_unit(*sizes: int) -> float:
    """The relative error allowed to sums and LAPACK factorisations of these total sizes."""
    return 4 * (sum(sizes) + 16) * EPS


def unit_of(array: Array) -> int:
    """An e for which every entry is a whole multiple of 2^e."""
    return int(np.frexp(array)[1][array != 0].min(initial=1024)) - 53


def integers(array: Array) -> Numbers:
    """The array over 2^`unit_of(array)`, exactly."""
    mantissas, exponents = np.frexp(array)
    shifts = np.maximum(exponents - 53 - unit_of(array), 0)
    return np.ldexp(mantissas, 53).astype(np.int64).astype(object) << shifts.astype(object)


def bit_length(array: Numbers) -> int:
    return int(max(array.max(), -array.min())).bit_length()


def floats(array: Numbers) -> Array:
    """Integers over 2^bit_length, rounded."""
    bits = bit_length(array)
    if bits > 1000:
        array, bits = array >> (bits - 1000), 1000
    return np.ldexp(array.astype(float), -bits)


def scaled(rows: Numbers) -> Numbers:
    """Each row of integers over its own 2^bit_length, exactly."""
    return quotients(rows, np.array([[1 << bit_length(row)] for row in rows], dtype=object))


def signs(array: Numbers) -> NDArray[np.int8]:
    return (array > 0).astype(np.int8) - (array < 0)


def _flint(matrix: Numbers) -> Any:
    entries = (matrix if matrix.dtype == object else rationals(matrix)).ravel().tolist()
    return (fmpq_mat if fmpq in map(type, entries) else fmpz_mat)(*matrix.shape, entries)


def _array(matrix: Any) -> Numbers:
    entries = map(int, matrix.entries()) if type(matrix) is fmpz_mat else matrix.entries()
    return np.fromiter(entries, object).reshape(matrix.nrows(), -1)


def times(left: Numbers, right: Numbers) -> Numbers:
    """left @ right, which is exact if `right` is an exact matrix, and encloses if `left` is balls."""
    if right.dtype == object:
        product = _flint(left.reshape(-1, len(right))) * _flint(right)
    elif left.dtype == object and arb in map(type, left.flat):
        product = arb_mat(left.reshape(-1, len(right)).tolist()) * arb_mat(right.tolist())
    else:
        return left @ right
    return _array(product).reshape(*left.shape[:-1], -1)


def whole_multiple(matrix: Numbers) -> Numbers:
    """A positive multiple of a matrix of rationals, in integers."""
    return _array(fmpq_mat(_flint(matrix)).numer_denom()[0])


def rank(matrix: Numbers) -> int:
    return int(_flint(matrix).rank())


def independent_columns(matrix: Numbers) -> list[int]:
    """Columns that form a basis of the range."""
    echelon, *_, count = _flint(matrix).rref()
    return [next(j for j, x in enumerate(row) if x != 0) for row in echelon.tolist()[:count]]


def active_rows(matrix: Array, x: Array) -> NDArray[np.bool_]:
    """The mask Wx > 0, in exact arithmetic."""
    product = matrix @ x
    active = product > 0
    noise = x.size * EPS * (np.abs(matrix) @ np.abs(x)) + 1e-300
    if (unsure := (np.abs(product) <= noise) & matrix.any(axis=1)).any():
        active[unsure] = integers(matrix[unsure]) @ integers(x) > 0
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
            ((0, rationals(y[i]) / rationals(x[i])) if x[i] else (1, 0), i)
            for i in order[start:stop]
        )
        order[start:stop] = [i for _, i in tied]
        new_line[start + 1 : stop] = [tied[j][0] != tied[j - 1][0] for j in range(1, len(tied))]

    slots = np.empty(len(rows), dtype=np.intp)
    slots[order] = np.cumsum(new_line) - 1
    first = order[new_line]
    lines = np.where(flipped[first, None], -rows[first], rows[first])
    return slots + len(lines) * flipped, np.vstack([lines, -lines])


def whiten(columns: Numbers) -> tuple[Array, Array] | None:
    """Q and T with Q orthonormal and columns·T a positive multiple of Q; None if dependent.

    Gram–Schmidt runs in integers, so both are right to rounding however ill-conditioned.
    """
    whole = fmpq_mat(_flint(columns)).numer_denom()[0]
    gram, count = whole.transpose() * whole, columns.shape[1]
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
    basis, mixes = (_array(matrix) << 64 for matrix in (whole * change, change))
    shift = min(
        norm.bit_length() - max(map(abs, mix)).bit_length()
        for norm, mix in zip(norms, mixes.T, strict=True)
    )
    mixes = (mixes << max(shift, 0)) / (norms << max(-shift, 0))
    return (basis / norms).astype(float), mixes.astype(float)
