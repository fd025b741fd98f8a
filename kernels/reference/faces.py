"""The extremes of ‖Ax‖²/‖x‖² on faces of a union of cones, with error bounds.

A tile is a row of rays, padded with −1, and a face is a row of tiles. Each ray of a face has a
link: 1 if its coefficient shares the sign of the one before, −1 if it opposes it, 0 if it is free.
"""

import numpy as np
from numpy.typing import NDArray

from priorcheck.kernels.reference.boxes import under
from priorcheck.theory.domains import Array

Index = NDArray[np.intp]

SIGNS = (-1.0, 1.0)  # end 0 is the least ratio and end 1 the greatest


def judge_faces(
    form: Array, change: Array, links: Index, error: Array | float, end: int
) -> tuple[Array, Array, Array]:
    """One extreme eigenvalue of `form`, whether its eigenvector is in the cone, and that vector.

    The answer is 1 if surely, −1 if surely not and 0 if unsure, given that the true eigenpair
    leaves a residual of at most `error`. `change` turns an eigenvector into coefficients of rays.
    Any leading axes run over faces.
    """
    values, vectors = np.linalg.eigh(SIGNS[end] * form)
    gap = values[..., -1] - values[..., :-1].max(axis=-1, initial=-np.inf) - error
    turn = np.where(gap > error, 1.5 * error / np.maximum(gap, error), 2.0)  # Davis–Kahan's chord
    coefficients = (change @ vectors[..., -1:])[..., 0]
    sure = np.abs(coefficients) > turn[..., None] * np.abs(change).sum(axis=-1)
    signs = np.sign(coefficients) * sure
    agreement = links[..., 1:] * signs[..., 1:] * signs[..., :-1]
    return values[..., -1], agreement.min(-1, initial=1, where=links[..., 1:] != 0), coefficients


def _links(tiles: Index, width: int, across: int) -> Index:
    return np.array(([across] + [1] * (tiles.shape[1] - 1)) * width)


def face_rays(tiles: Index, face: Index, across: int) -> tuple[list[int], Index]:
    """The rays of a face and their links. `across` links one tile to the next."""
    rays = tiles[face].ravel()
    return rays[rays >= 0].tolist(), _links(tiles, len(face), across)[rays >= 0]


def _whiten(grams: Array) -> tuple[Array, Array]:
    """Upper triangular T with TᵀGT = I, and ‖T‖², which is ∞ where G is not definite.

    T inverts Cholesky's factor by substitution, so TᵀGT is off by a multiple of ‖T‖² roundings.
    Building it from its own earlier columns, as Gram–Schmidt does, would make that ‖T‖³.
    """
    factor, change, failed = grams.copy(), np.zeros_like(grams), np.zeros(len(grams), dtype=bool)
    for j in range(grams.shape[1]):
        factor[:, j, j:] -= np.einsum("fp,fpi->fi", factor[:, :j, j], factor[:, :j, j:])
        failed |= ~(factor[:, j, j] > 1e-30)
        factor[failed, j] = np.eye(grams.shape[1])[j]
        factor[:, j, j:] /= np.sqrt(factor[:, j, j, None])
    for i in reversed(range(grams.shape[1])):
        change[:, i, i] = 1
        change[:, i] -= np.einsum("fp,fpj->fj", factor[:, i, i + 1 :], change[:, i + 1 :])
        change[:, i] /= factor[:, i, i, None]
    change[failed] = 0
    return change, np.where(failed, np.inf, (change**2).sum(axis=(1, 2)))


def screen_faces(
    products: tuple[Array, Array, Array],
    tiles: Index,
    faces: Index,
    rank: int,
    across: int,
    floors: Array,
) -> tuple[Array, Array]:
    """For each face and end: the most that sign·ratio can be inside it, and the least it surely is.

    `gram` and `form` hold ⟨r, s⟩ and ⟨Ar, As⟩ for unit rays and ‖A‖ ≤ 1, each right to within the
    sum of the two rays' `errors`. Faces that repeat a ray, have more than `rank` rays, or surely
    have their extreme on their boundary give −∞: smaller faces cover them. So do those that are
    surely under their end's floor.
    """
    gram, form, errors = products
    reach, sure = np.full((2, len(faces), 2), -np.inf)
    padded = tiles[faces].reshape(len(faces), -1)
    ordered = np.sort(padded, axis=1)
    repeats = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)
    counts = (padded >= 0).sum(axis=1)
    for count in range(1, min(rank, padded.shape[1]) + 1):
        which = np.flatnonzero((counts == count) & ~repeats)
        places = np.nonzero(padded[which] >= 0)[1].reshape(-1, count)
        rays, links = padded[which[:, None], places], _links(tiles, faces.shape[1], across)[places]
        block = rays[:, :, None], rays[:, None, :]
        change, size = _whiten(gram[block])
        error = 4 * count * errors[rays].max(axis=1) * size
        reach[which[~(error < 1)]] = np.inf
        forms = change.transpose(0, 2, 1) @ form[block] @ change
        for end, sign in enumerate(SIGNS):
            rest = np.flatnonzero(error < 1)
            rest = rest[~under(sign * forms[rest], floors[end] - 2 * error[rest])]
            value, inside, _ = judge_faces(forms[rest], change[rest], links[rest], error[rest], end)
            reach[which[rest], end] = np.where(inside >= 0, value + error[rest], -np.inf)
            sure[which[rest], end] = np.where(inside > 0, value - error[rest], -np.inf)
    return reach, sure
