"""Measurement matrices, and a fast transform for images too large for one."""

from typing import Any

import numpy as np

from priorcheck.theory.domains import Array, whole

MAX_DENSE_ENTRIES = 1 << 28


def check_dense(rows: int, columns: int) -> None:
    if rows * columns > MAX_DENSE_ENTRIES:
        raise ValueError(
            f"a dense {rows:,} × {columns:,} matrix takes {rows * columns / 2**27:,.1f} GiB and the "
            f"limit is {MAX_DENSE_ENTRIES / 2**27:g}; use a fast transform such as the subsampled DCT"
        )


def gaussian_matrix(rng: np.random.Generator, rows: int, columns: int) -> Array:
    """N(0, 1/rows) entries, so that E‖Ax‖² = ‖x‖²."""
    check_dense(whole("rows", rows), whole("columns", columns))
    return rng.normal(size=(rows, columns)) / np.sqrt(rows)


def subsampled_dct(rows: int, columns: int, seed: int = 0) -> Any:
    """√(d/n)·R·C·D as a SciPy `LinearOperator`, so that E‖Ax‖² = ‖x‖² and AAᵀ = (d/n)·I.

    D flips signs at random, C is the orthonormal DCT-II of length d = `columns`, and R keeps
    n = `rows` of its entries at random. A product takes O(d·log d).
    """
    from scipy.fft import dct, idct
    from scipy.sparse.linalg import LinearOperator

    from priorcheck.empirical.runtime.effort import stream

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
