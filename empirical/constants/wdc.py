"""The error of a layer in the weight distribution condition."""

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants import tape, wdc_planar, wdc_search
from priorcheck.empirical.constants.bracket import Bracket, rounding_unit
from priorcheck.empirical.effort import Effort, by_effort, one_thread, stream
from priorcheck.kernels.exact import active_rows
from priorcheck.theory.arguments import Array, real_array
from priorcheck.theory.layers import wdc_matrix


def wdc_at(weights: ArrayLike, x: ArrayLike, z: ArrayLike) -> float:
    """‖W₊ₓᵀW₊z − Q‖ at one pair, with the signs of Wx and Wz taken in exact arithmetic."""
    matrix, x, z = real_array("W", weights, 2), real_array("x", x, 1), real_array("z", z, 1)
    expected = wdc_matrix(x, z)
    if len(x) != matrix.shape[1]:
        raise ValueError(f"x has {len(x)} entries but W has {matrix.shape[1]} columns")
    shared = matrix[active_rows(matrix, x) & active_rows(matrix, z)]
    return float(np.abs(np.linalg.eigvalsh(shared.T @ shared - expected)).max())


def wdc(weights: ArrayLike, *, effort: Effort = "normal", seed: int = 0) -> Bracket:
    """Bracket the supremum of ‖W₊ₓᵀW₊z − Q‖ over nonzero x and z, for W of shape (out, in).

    W₊ₓ keeps the rows with w·x > 0, and Q is `theory.wdc_matrix(x, z)`. The condition assumes the
    scale of N(0, 1/out) entries. The bracket is exact for one or two columns; for more, the lower
    end comes from a search. The witness holds "x" and "z".
    """
    matrix = real_array("W", weights, 2)
    starts, rng = by_effort(effort, 4, 16, 128), stream(seed, "wdc")
    stored = tape.recall("wdc")
    margin = rounding_unit(*matrix.shape) * (float(np.sum(matrix**2)) + 1) + 1e-11
    pairs: list[tuple[Array, Array]]
    with one_thread():
        if matrix.shape[1] == 1 or not matrix.any():
            pairs = [(x, x) for x in np.array([[1.0], [-1.0]]) * np.ones(matrix.shape[1])]
            bound, method = max(wdc_at(matrix, *pair) for pair in pairs), "closed form"
        elif matrix.shape[1] == 2:
            pairs, bound, method = wdc_planar.solve(matrix, margin / 4)
        else:
            pairs = [] if stored else wdc_search.search(matrix, starts, rng)
            # Both terms of the difference lie between 0 and this multiple of the identity.
            bound, method = max(float(np.linalg.norm(matrix, 2)) ** 2, 0.5), "max(‖W‖², ½)"
        if stored:
            pairs = [(stored["x"], stored["z"])]
        lower, (x, z) = max(((wdc_at(matrix, *p), p) for p in pairs), key=lambda found: found[0])
    witness = {"x": x, "z": z}
    tape.record("wdc", witness)
    return Bracket(lower, bound + margin, witness, method, margin)
