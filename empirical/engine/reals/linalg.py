"""Matrix products, solves and spectra, enclosed. What is not covered raises `NotImplementedError`."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from flint import acb, arb, arb_mat, ctx, fmpq, fmpq_mat

from priorcheck.empirical.engine.reals.arrays import COARSE, Data, Reals, boxed, data_of, each, wrap
from priorcheck.empirical.engine.reals.elementary import log, sign, sqrt
from priorcheck.empirical.engine.reals.numbers import Real, Whole, ball, between, value_of
from priorcheck.empirical.engine.reals.state import Undecided, current
from priorcheck.theory.precision import precision

LARGEST_SPECTRUM = 24  # eigenvalues
SWEEPS = 30
LARGEST_PRODUCT = 10**6  # multiplications


def _matrix(data: Data) -> Any:
    """FLINT's matrix: exact if every entry is, and short enough."""
    if data.dtype == COARSE or data.ndim != 2 or not data.size:
        raise NotImplementedError
    values = [value_of(x) for x in data.flat]
    if any(type(value) is acb for value in values):
        raise NotImplementedError
    current().spend(2 * data.size + data.size * min(data.shape) * ctx.prec // 2000)
    exact = all(type(value) is fmpq and value.height_bits() < 4 * ctx.prec for value in values)
    return fmpq_mat(*data.shape, values) if exact else arb_mat(*data.shape, [*map(ball, values)])


def _both(a: Data, b: Data) -> tuple[Any, Any]:
    first, second = _matrix(a), _matrix(b)
    return (first, second) if type(first) is type(second) else (arb_mat(first), arb_mat(second))


def _data(matrix: Any) -> Data:
    entries = np.fromiter(map(Real, matrix.entries()), dtype=object)
    return entries.reshape(matrix.nrows(), matrix.ncols())


def _vector(values: list[Any]) -> Any:
    return Reals(np.fromiter(map(Real, values), dtype=object))


def matmul(a: Any, b: Any) -> Any:
    a, b = data_of(a), data_of(b)
    if (
        COARSE in (a.dtype, b.dtype)
        or (work := a.size * b.size // max(a.shape[-1], 1)) > LARGEST_PRODUCT
    ):
        raise NotImplementedError
    if work > 100 and a.ndim == b.ndim == 2 and Reals(a).dtype == Reals(b).dtype == float:
        first, second = _both(a, b)
        return Reals(_data(first * second))
    return wrap(a @ b)


def det(a: Any) -> Real:
    return Real(_matrix(data_of(a)).det())


def slogdet(a: Any) -> Any:
    value = det(a)
    return type(np.linalg.slogdet(np.eye(1)))(sign(value), log(abs(value)))


def solve(a: Any, b: Any) -> Any:
    b = data_of(b)
    first, second = _both(data_of(a), b[:, None] if b.ndim == 1 else b)
    try:
        return Reals(_data(first.solve(second)).reshape(b.shape))
    except ZeroDivisionError:
        if isinstance(first, fmpq_mat):
            raise np.linalg.LinAlgError("Singular matrix") from None
        raise Undecided from None


def inv(a: Any) -> Any:
    return solve(a, np.eye(len(a), dtype=int))


def _rotate(rows: list[list[Any]], i: int, j: int) -> None:
    """Jacobi's rotation, which all but clears entry (i, j). Any tangent gives a true rotation."""
    a, b, d = rows[i][i], rows[i][j], rows[j][j]
    ratio = ((d.mid() - a.mid()) / (2 * b.mid())).mid()
    tangent = ((-1 if ratio < 0 else 1) / (abs(ratio) + (1 + ratio * ratio).sqrt())).mid()
    cosine = (1 + tangent * tangent).rsqrt()
    sine = tangent * cosine
    pairs = list(zip(rows[i], rows[j], strict=True))
    rows[i] = [cosine * x - sine * y for x, y in pairs]
    rows[j] = [sine * x + cosine * y for x, y in pairs]
    for k, row in enumerate(rows):
        if k in (i, j):
            row[i], row[j] = cosine * row[i] - sine * row[j], sine * row[i] + cosine * row[j]
        else:
            row[i], row[j] = rows[i][k], rows[j][k]
    current().spend(len(rows) + 4)


def _spectrum(matrix: Any) -> list[Any]:
    """A symmetric matrix's eigenvalues, rising, from its lower triangle.

    Rotations keep the eigenvalues of the midpoints. By Weyl's inequality, the true ones differ from
    the diagonal by at most the norms of what is left off it and of the entries' radii.
    """
    size, balls = matrix.nrows(), arb_mat(matrix)
    if size > LARGEST_SPECTRUM:
        raise NotImplementedError
    entries = [[balls[max(i, j), min(i, j)] for j in range(size)] for i in range(size)]
    if not all(x.is_finite() for row in entries for x in row):
        raise Undecided
    radii = sum((x.rad() ** 2 for row in entries for x in row), arb(0)).sqrt()
    rows, pairs = [[x.mid() for x in row] for row in entries], [*combinations(range(size), 2)]
    top = max(abs(x) for row in rows for x in row)
    negligible = (top * arb(2) ** -ctx.prec + radii / 100).mid()
    with precision(ctx.prec + 30 + 6 * size):  # each rotation widens the balls a little
        for _ in range(SWEEPS):
            if all(abs(rows[i][j].mid()) <= negligible for i, j in pairs):
                break
            for i, j in pairs:
                if abs(rows[i][j].mid()) > negligible:
                    _rotate(rows, i, j)
    rest = sum((2 * rows[i][j].abs_upper() ** 2 for i, j in pairs), arb(0)).sqrt()
    return in_order([rows[i][i] + arb(0, (radii + rest).upper()) for i in range(size)])


def in_order(values: list[Any]) -> list[Any]:
    """The k-th smallest lies between the k-th smallest of the lower ends and of the upper ones."""
    if all(type(value) is fmpq for value in values):
        return sorted(values)
    if any(ball(value).is_nan() for value in values):
        raise Undecided
    lows, highs = (sorted(end(ball(x)) for x in values) for end in (arb.lower, arb.upper))
    return [
        low if low == high else between(low, high) for low, high in zip(lows, highs, strict=True)
    ]


def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    data = data_of(a)
    return _vector(_spectrum(_matrix(data.T if UPLO.upper() == "U" else data)))


def svdvals(a: Any) -> Any:
    data = data_of(a)
    matrix = _matrix(data.T if data.ndim == 2 and len(data) > data.shape[1] else data)
    return _vector([sqrt(Real(x)).value for x in _spectrum(matrix * matrix.transpose())[::-1]])


def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    if compute_uv:
        raise NotImplementedError
    return svdvals(a)


def matrix_rank(a: Any, tol: Any = None) -> Whole:
    if tol is not None:
        return Whole((svdvals(a) > tol).sum())
    if isinstance(matrix := _matrix(np.atleast_2d(data_of(a))), fmpq_mat):
        return Whole(matrix.rank())
    return Whole((svdvals(a) > 0).sum())


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = Reals(data_of(x))
    if x.data.dtype == COARSE or isinstance(axis, tuple):
        raise NotImplementedError
    along = {"axis": axis, "keepdims": keepdims}
    order = ord.midpoint if isinstance(ord, Real) else ord
    if order in (None, "fro"):
        return np.sqrt((abs(x) ** 2).sum(**along))
    pick = "max" if order == "nuc" or order > 0 else "min"
    if x.ndim == 2 and axis is None:
        if keepdims:
            raise NotImplementedError
        if order in ("nuc", 2, -2):
            return getattr(svdvals(x), "sum" if order == "nuc" else pick)()
        return getattr(abs(x).sum(axis=0 if abs(order) == 1 else 1), pick)()
    if abs(order) == math.inf:
        return getattr(abs(x), pick)(**along)
    return (
        wrap((x != 0).sum(**along))
        if order == 0
        else (abs(x) ** ord).sum(**along) ** (Whole(1) / ord)
    )


def cond(a: Any, p: Any = 2) -> Any:
    return norm(a, 2) / norm(a, -2) if p in (None, 2) else norm(a, p) * norm(inv(a), p)


def matrix_power(a: Any, n: int) -> Any:
    base = inv(a) if n < 0 else wrap(data_of(a))
    result = wrap(np.eye(len(base), dtype=int))
    for bit in f"{abs(n):b}":
        result = result @ result @ base if bit == "1" else result @ result
    return result


def cholesky(a: Any) -> Any:
    data = data_of(a)
    _matrix(data)
    factor = each(lambda _: Real(fmpq(0)), data)
    for j in range(len(data)):
        column = data[j:, j] - factor[j:, :j] @ factor[j, :j]
        if not column[0] > 0:
            raise np.linalg.LinAlgError("Matrix is not positive definite")
        factor[j:, j] = column / boxed(sqrt(column[0]))
    return Reals(factor)


def pinv(a: Any) -> Any:
    """For a matrix of full rank; any other's inverse jumps with the cut-off."""
    a = wrap(data_of(a))
    if matrix_rank(a) < min(a.shape):
        raise NotImplementedError
    return solve(a.T @ a, a.T) if len(a) >= a.shape[1] else solve(a @ a.T, a).T


ROUTINES: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(det, slogdet, solve, inv, pinv, cholesky, matrix_power),
        *(eigvalsh, svd, svdvals, matrix_rank, norm, cond),
    )
}
