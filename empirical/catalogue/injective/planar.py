"""Layers with two inputs and small integer rows, examined without `injective`."""

import numpy as np

from ..shared.internals import Array, tape


def probes(W: Array) -> Array:
    """An integer point on every kink, and one inside every cell."""
    kinks = np.vstack([np.asarray(W)[:, ::-1] * [1, -1], np.eye(2, dtype=int)])
    kinks = np.vstack([kinks, -kinks])
    return (kinks[:, None] + kinks).reshape(-1, 2)


def _active_grams(W: Array) -> Array:
    return np.einsum("pi,ij,ik->pjk", probes(W) @ W.T >= 0, W, W)


@tape.search
def least_rank(W: Array) -> int:
    """The least rank, over all x, of the rows with ⟨w, x⟩ ≥ 0."""
    return int(np.linalg.matrix_rank(_active_grams(W)).min())


@tape.search
def least_singular_value(W: Array) -> float:
    """The same for their second singular value."""
    return float(np.sqrt(np.linalg.eigvalsh(_active_grams(W)).min().clip(0)))


@tape.search
def collisions(W: Array) -> int:
    """How many points of the grid {−32, …, 32}² repeat the output of another.

    For entries of at most 2, the grid holds a pair if there is one. The edges e and f of a cell
    and a direction v in which it is flat have entries of at most 2, and det(e, f)·v is a
    combination of e and f with integer weights of at most 8. Its positive and its negative part
    are the pair.
    """
    grid = np.mgrid[-32:33, -32:33].reshape(2, -1).T
    outputs = np.maximum(grid @ np.asarray(W, dtype=int).T, 0)
    return len(grid) - len(np.unique(outputs @ 129 ** np.arange(len(W))))
