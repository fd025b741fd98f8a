"""Linear maps from signals to measurements: matrices, sparse ones, and fast transforms.

Signals and measurements lie along the last axis, after that of any batch.
"""

import math
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
from scipy.sparse import diags_array, issparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from priorcheck.empirical.measurements.masks import Transform, fft_for
from priorcheck.empirical.measurements.pairs import join, paired_rows, split
from priorcheck.empirical.priors import Prior, check_prior
from priorcheck.empirical.runtime import Array, number_array, real_array, stream, whole
from priorcheck.empirical.runtime.arguments import LARGEST_ENTRY
from priorcheck.empirical.runtime.devices import CPU, Backend, to_host
from priorcheck.empirical.runtime.memory import require_memory

MAX_DENSE_ENTRIES = 1 << 28
MASK_HINT = (
    "if it is a mask, give it to pc.fourier_mask or pc.pixel_mask (--fourier-mask, --pixel-mask)"
)


@dataclass(frozen=True, eq=False)
class Operator:
    """A SciPy `LinearOperator`, known only by its products.

    It is `given`, with any complex rows paired, and then each row times its entry of `factors`.
    """

    matrix: Any
    given: Any = None
    factors: Any = 1.0
    backend: Backend = CPU  # where its products are taken

    @property
    def count(self) -> int:
        """The matrices that it holds."""
        return 1

    @property
    def is_foreign(self) -> bool:
        """Whether its products are a user's code, which may not bear threads or a GPU."""
        return isinstance(self.given, LinearOperator) and not isinstance(self.given, Transform)

    def select(self, who: Any) -> "Operator":
        """For those problems alone."""
        return self

    def scaled(self, factors: Any) -> "Operator":
        """Times a number, or with a factor for each row of each matrix."""
        left = aslinearoperator(diags_array(factors[0])) if np.ndim(factors) else factors
        return replace(self, matrix=left * self.matrix, factors=factors * self.factors)

    def on(self, backend: Backend, dtype: Any = float) -> "Operator":
        """Only a dense matrix changes its `dtype`."""
        if backend is CPU:
            return self
        if self.is_foreign:
            raise ValueError(
                "the device cuda takes A as a matrix, dense or sparse, or as one of priorcheck's "
                "transforms; any other LinearOperator runs only on the CPU"
            )
        A = self.given
        given = _Sparse(paired_rows(A)) if issparse(A) else A.converted(backend.put)
        return _Moved(self.matrix, given, backend.put(self.factors), backend)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)

    def apply(self, signals: Array) -> Array:
        return (self.matrix @ signals.T).T

    def adjoint(self, residuals: Array) -> Array:
        return (self.matrix.T @ residuals.T).T

    def norm(self) -> Any:
        """An estimate of the Frobenius norm, from probes that also test the adjoint."""
        probes = stream(0, "probes").choice([-1.0, 1.0], (self.shape[0], 8))
        try:
            pulled = real_array("Aᵀ's output", self.matrix.rmatmat(probes))
        except (NotImplementedError, TypeError):
            raise ValueError("A is a LinearOperator without rmatvec; the solvers need Aᵀ") from None
        square = float(np.sum(pulled**2))
        again = float(np.sum(probes * real_array("A's output", self.matrix.matmat(pulled))))
        if not math.isclose(again, square, rel_tol=1e-3):
            raise ValueError(
                "A's rmatvec is not the transpose of its matvec, conjugated if complex"
            )
        return math.sqrt(square / 8)

    def strongest(self, count: int, passes: int, dtype: Any = float) -> tuple[Array, Array]:
        """For each matrix, estimates of AAᵀ's top eigenvalues, rising, and their vectors as rows."""
        rows, put = self.shape[-2], self.backend.put
        first = stream(0, "strongest").normal(size=(min(count, rows), rows))
        basis = np.tile(first.astype(dtype), (self.count, 1, 1))
        for _ in range(passes):
            pushed = self.apply(self.adjoint(put(basis.reshape(-1, rows), dtype)))
            basis = np.linalg.qr(to_host(pushed).reshape(basis.shape).mT)[0].mT
        pulled = self.adjoint(put(basis.reshape(-1, rows))).reshape(*basis.shape[:2], -1)
        values, vectors = np.linalg.eigh(to_host(pulled @ pulled.swapaxes(1, 2)))
        return values, vectors.mT @ basis


class _Sparse:
    """A real sparse matrix on a GPU, with the products of a `Transform`."""

    dtype = np.dtype(float)

    def __init__(self, matrix: Any) -> None:
        csr, self.grid = import_module("cupyx.scipy.sparse").csr_matrix, matrix.shape[1:]
        self.rows, self.columns = (csr(x.tocsr().astype(float)) for x in (matrix, matrix.T))

    def measure(self, signals: Array) -> Array:
        return (self.rows @ signals.astype(float, copy=False).T).T

    def spread(self, values: Array) -> Array:
        return (self.columns @ values.astype(float, copy=False).T).T


class _Moved(Operator):
    """`given` and `factors` are on a GPU. It takes only batches."""

    def apply(self, signals: Array) -> Array:
        measured = self.given.measure(signals.reshape(-1, *self.given.grid))
        measured = measured.reshape(len(signals), -1)
        return self.factors * (split(measured) if self.given.dtype.kind == "c" else measured)

    def adjoint(self, residuals: Array) -> Array:
        values = self.factors * residuals
        values = join(values) if self.given.dtype.kind == "c" else values
        return self.given.spread(values).real.reshape(len(values), -1)


class Dense(Operator):
    """A matrix. If it has a third axis, in front, each equal group of a batch has its own."""

    @property
    def count(self) -> int:
        return math.prod(self.shape[:-2])

    def select(self, who: Any) -> Operator:
        if self.matrix.ndim == 2:
            return self
        return replace(self, matrix=self.matrix[self.backend.put(who) if np.ndim(who) else who])

    def scaled(self, factors: Any) -> Operator:
        column = np.reshape(factors, (*self.shape[:-2], -1, 1))
        return replace(self, matrix=self.matrix * self.backend.put(column))

    def on(self, backend: Backend, dtype: Any = float) -> Operator:
        matrix = to_host(self.matrix) if backend is CPU else self.matrix
        return Dense(backend.put(matrix, dtype), backend=backend)

    def apply(self, signals: Array) -> Array:
        if self.matrix.ndim == 2:
            return super().apply(signals)
        # CuPy makes both operands of a stacked product contiguous, so A must never be the transpose.
        columns = signals.reshape(self.count, -1, signals.shape[-1]).swapaxes(1, 2)
        return (self.matrix @ columns).swapaxes(1, 2).reshape(len(signals), -1)

    def adjoint(self, residuals: Array) -> Array:
        if self.matrix.ndim == 2:
            return super().adjoint(residuals)
        return times_each(residuals, self.matrix)

    def norm(self) -> Any:
        """One for each matrix."""
        return np.sqrt(to_host(squares(self.matrix.reshape(self.count, -1))))


def squares(rows: Array) -> Array:
    """Along the last axis. CuPy has no `vecdot`, which on the CPU is the faster."""
    return np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else (rows * rows).sum(axis=-1)


def times_each(rows: Array, matrices: Array) -> Array:
    """Equal groups of rows, each times its own matrix; all of them, if there is only one."""
    return (rows.reshape(len(matrices), -1, rows.shape[-1]) @ matrices).reshape(len(rows), -1)


def check_dense(rows: int, columns: int) -> None:
    if rows * columns > MAX_DENSE_ENTRIES:
        raise ValueError(
            f"a dense {rows:,} × {columns:,} matrix takes {rows * columns / 2**27:,.1f} GiB, past the "
            "limit of 2²⁸ entries; a solver can take a fast transform such as the subsampled DCT"
        )


def _real_rows(A: Any) -> int:
    return int(A.shape[-2]) * (1 + np.iscomplexobj(A))


def check_columns(shape: tuple[int, ...], pixels: int, signals: str = "the signal has") -> None:
    if shape[1] != pixels:
        hint = f"; {MASK_HINT}" * (pixels in (math.prod(shape), 3 * math.prod(shape)))
        raise ValueError(f"A has {shape[1]:,} columns but {signals} {pixels:,} entries{hint}")


def operator(A: Any, name: str = "A") -> Operator:
    """Whatever a user gives as a matrix. A complex one gets paired rows."""
    if isinstance(A, LinearOperator) or issparse(A):
        return Operator(aslinearoperator(paired_rows(A)), A)
    if isinstance(A, np.ndarray) and A.ndim == 2:
        check_dense(_real_rows(A), A.shape[1])
    return Dense(paired_rows(number_array(name, A, 2)))


def stack_on(backend: Backend, matrices: Array) -> Operator:
    """The same for a stack of matrices. The device reads them, and the host only one that is wrong."""
    operator(matrices[0])
    stack = backend.xp.ascontiguousarray(paired_rows(backend.put(matrices)), float)
    sizes = to_host(np.abs(stack).reshape(len(stack), -1).sum(axis=1))
    for suspect in np.flatnonzero(~(sizes <= LARGEST_ENTRY)):
        operator(matrices[suspect])
    return Dense(stack, backend=backend)


def entries(A: Any, name: str = "A", check: Any = real_array) -> Array:
    """The same as a dense matrix, for the proofs, which need its entries."""
    if isinstance(A, LinearOperator) or issparse(A):
        check_dense(_real_rows(A), A.shape[1])
        require_memory(2 * _real_rows(A) * A.shape[1], f"{name} as a dense matrix")
        size, step = A.shape[1], max((1 << 22) // A.shape[1], 1)
        blocks = (np.eye(size, min(step, size - first), -first) for first in range(0, size, step))
        A = A.toarray() if issparse(A) else np.hstack([A @ block for block in blocks])
    return check(name, A, 2)


def sensing_matrix(A: Any, prior: Prior) -> Array:
    """The entries of an A that suits the prior. They may be complex."""
    matrix = entries(A, check=number_array)
    if 0 < np.abs(matrix).max() < 1 / LARGEST_ENTRY:
        raise ValueError(f"every entry of A is under {1 / LARGEST_ENTRY:g}; rescale it")
    check_columns(matrix.shape, check_prior(prior).output_dim, "the prior's signals have")
    return matrix


def gaussian_matrix(rng: np.random.Generator, rows: int, columns: int) -> Array:
    """N(0, 1/rows) entries, so that E‖Ax‖² = ‖x‖²."""
    check_dense(whole("rows", rows), whole("columns", columns))
    require_memory(rows * columns, f"a {rows:,} × {columns:,} matrix")
    return rng.normal(size=(rows, columns)) / np.sqrt(rows)


class _SubsampledDct(Transform):
    def __init__(self, signs: Array, kept: Any) -> None:
        super().__init__(signs.shape, len(kept), float)
        self.signs, self.kept = signs, kept

    def measure(self, images: Any) -> Any:
        return fft_for(images).dct(images * self.signs, norm="ortho")[:, self.kept]

    def spread(self, values: Any) -> Any:
        spectra = np.zeros_like(self.signs, shape=(len(values), len(self.signs)), order="C")
        spectra[:, self.kept] = values
        return fft_for(spectra).idct(spectra, norm="ortho") * self.signs


def subsampled_dct(rows: int, columns: int, seed: int = 0) -> Any:
    """√(d/n)·R·C·D as a SciPy `LinearOperator`, so that E‖Ax‖² = ‖x‖² and AAᵀ = (d/n)·I.

    D flips signs at random, C is the orthonormal DCT-II of length d = `columns`, and R keeps
    n = `rows` of its entries at random. A product takes O(d·log d).

    >>> A = pc.subsampled_dct(2, 8)
    >>> np.allclose(A @ (A.T @ np.eye(2)), 4 * np.eye(2))
    True
    """
    whole("the DCT's rows", rows, 1, whole("columns", columns))
    require_memory(3 * columns, f"a DCT of length {columns:,}")
    rng = stream(seed, "subsampled dct")
    signs = rng.choice([-1.0, 1.0], columns) * np.sqrt(columns / rows)
    return _SubsampledDct(signs, np.sort(rng.permutation(columns)[:rows]))
