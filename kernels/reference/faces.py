"""The extremes of ‖Ax‖²/‖x‖² on faces of a union of cones, with error bounds."""

import numpy as np
from numpy.typing import NDArray

from priorcheck.theory.arguments import Array

Index = NDArray[np.intp]

SIGNS = (-1.0, 1.0)  # end 0 is the least ratio and end 1 the greatest


def judge_face(
    form: Array, change: Array, paired: list[int], error: float, end: int
) -> tuple[float, int, Array]:
    """One extreme eigenvalue of `form`, whether its eigenvector is in the cone, and that vector.

    The answer is 1 if surely, −1 if surely not and 0 if unsure, given that the true eigenpair
    leaves a residual of at most `error`. `change` turns an eigenvector into coefficients of rays,
    and coefficients i and i + 1 must share a sign for each i in `paired`.
    """
    values, vectors = np.linalg.eigh(SIGNS[end] * form)
    gap = values[-1] - values[-2] - error if len(values) > 1 else np.inf
    turn = 1.5 * error / gap if gap > error else 2.0  # Davis–Kahan, as a chord
    coefficients = change @ vectors[:, -1]
    signs = np.sign(coefficients) * (np.abs(coefficients) > turn * np.abs(change).sum(axis=1))
    inside = min((int(signs[i] * signs[i + 1]) for i in paired), default=1)
    return float(values[-1]), inside, coefficients


def face_rays(tiles: Index, face: Index) -> tuple[list[int], list[int]]:
    """The rays of a face, and the positions among them at which a pair starts."""
    rays: list[int] = []
    paired = []
    for first, second in tiles[face].tolist():
        if second >= 0:
            paired.append(len(rays))
        rays += [first] if second < 0 else [first, second]
    return rays, paired


def screen_faces(
    gram: Array, form: Array, errors: Array, tiles: Index, faces: Index, rank: int
) -> tuple[Array, Array]:
    """For each face and end: the most that sign·ratio can be inside it, and the least it surely is.

    `gram` and `form` hold ⟨r, s⟩ and ⟨Ar, As⟩ for unit rays and ‖A‖ ≤ 1, each right to within the
    sum of the two rays' `errors`. A tile is one ray (and −1) or a pair, and a face is a row of
    tiles. Faces that repeat a ray, have more than `rank` rays, or surely have their extreme on
    their boundary give −∞: smaller faces cover them.
    """
    reach, sure = np.full((2, len(faces), 2), -np.inf)
    for f, face in enumerate(faces):
        rays, paired = face_rays(tiles, face)
        if len(set(rays)) < len(rays) or len(rays) > rank:
            continue
        block = np.ix_(rays, rays)
        try:
            change = np.linalg.inv(np.linalg.cholesky(gram[block])).T
        except np.linalg.LinAlgError:
            reach[f] = np.inf
            continue
        error = 4 * len(rays) * errors[rays].max() * np.sum(change**2)
        if not error < 1:
            reach[f] = np.inf
            continue
        for end in range(2):
            value, inside, _ = judge_face(
                change.T @ form[block] @ change, change, paired, error, end
            )
            reach[f, end] = value + error if inside >= 0 else -np.inf
            sure[f, end] = value - error if inside > 0 else -np.inf
    return reach, sure
