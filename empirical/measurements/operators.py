"""Linear maps from signals to measurements: matrices, sparse ones, and fast transforms.

Signals and measurements lie along the last axis, after that of any batch.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from priorcheck.empirical.measurements.pairs import paired_rows
from priorcheck.empirical.priors import Prior, check_prior
from priorcheck.empirical.runtime import Array, number_array, real_array, stream, whole
from priorcheck.empirical.runtime.arguments import LARGEST_ENTRY

MAX_DENSE_ENTRIES = 1 << 28
MASK_HINT = (
    "if it is a mask, give it to pc.fourier_mask or pc.pixel_mask (--fourier-mask, --pixel-mask)"
)


@dataclass(frozen=True, eq=False)
class Operator:
    """A SciPy `LinearOperator`, known only by its products."""

    matrix: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)

    def apply(self, signals: Array) -> Array:
        return (self.matrix @ signals.T).T

    def adjoint(self, residuals: Array) -> Array:
        return (self.matrix.T @ residuals.T).T

    def norm(self) -> float:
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
        """Estimates of the top eigenvalues of AAᵀ, rising, and their eigenvectors as rows."""
        basis = stream(0, "strongest").normal(size=(min(count, self.shape[0]), self.shape[0]))
        for _ in range(passes):
            basis = np.linalg.qr(self.apply(self.adjoint(basis.astype(dtype))).T)[0].T
        pulled = self.adjoint(basis)
        values, vectors = np.linalg.eigh(pulled @ pulled.T)
        return values, vectors.T @ basis


class Dense(Operator):
    """A matrix. If it has a third axis, in front, each equal group of a batch has its own."""

    def apply(self, signals: Array) -> Array:
        if self.matrix.ndim == 2:
            return super().apply(signals)
        return times_each(signals, self.matrix.swapaxes(1, 2))

    def adjoint(self, residuals: Array) -> Array:
        if self.matrix.ndim == 2:
            return super().adjoint(residuals)
        return times_each(residuals, self.matrix)

    def norm(self) -> float:
        return float(np.linalg.norm(self.matrix))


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
    return int(A.shape[0]) * (1 + np.iscomplexobj(A))


def check_columns(shape: tuple[int, ...], pixels: int, signals: str = "the signal has") -> None:
    if shape[1] != pixels:
        hint = f"; {MASK_HINT}" * (pixels in (math.prod(shape), 3 * math.prod(shape)))
        raise ValueError(f"A has {shape[1]:,} columns but {signals} {pixels:,} entries{hint}")


def operator(A: Any, name: str = "A") -> Operator:
    """Whatever a user gives as a matrix. A complex one gets paired rows."""
    if isinstance(A, LinearOperator) or issparse(A):
        return Operator(aslinearoperator(paired_rows(A)))
    if isinstance(A, np.ndarray) and A.ndim == 2:
        check_dense(_real_rows(A), A.shape[1])
    return Dense(paired_rows(number_array(name, A, 2)))


def entries(A: Any, name: str = "A", check: Any = real_array) -> Array:
    """The same as a dense matrix, for the proofs, which need its entries."""
    if isinstance(A, LinearOperator) or issparse(A):
        check_dense(_real_rows(A), A.shape[1])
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
    return rng.normal(size=(rows, columns)) / np.sqrt(rows)


def subsampled_dct(rows: int, columns: int, seed: int = 0) -> Any:
    """√(d/n)·R·C·D as a SciPy `LinearOperator`, so that E‖Ax‖² = ‖x‖² and AAᵀ = (d/n)·I.

    D flips signs at random, C is the orthonormal DCT-II of length d = `columns`, and R keeps
    n = `rows` of its entries at random. A product takes O(d·log d).

    >>> A = pc.subsampled_dct(2, 8)
    >>> np.allclose(A @ (A.T @ np.eye(2)), 4 * np.eye(2))
    True
    """
    from scipy.fft import dct, idct

    whole("the DCT's rows", rows, 1, whole("columns", columns))
    rng = stream(seed, "subsampled dct")
    signs = rng.choice([-1.0, 1.0], columns) * np.sqrt(columns / rows)
    kept = np.sort(rng.permutation(columns)[:rows])

    def forward(x: Array) -> Array:
        return dct(x.reshape(columns, -1).T * signs, norm="ortho")[:, kept].T

    def adjoint(y: Array) -> Array:
        spectrum = np.zeros((y.size // rows, columns))
        spectrum[:, kept] = y.reshape(rows, -1).T
        return (idct(spectrum, norm="ortho") * signs).T

    return LinearOperator((rows, columns), forward, adjoint, forward, float, adjoint)
