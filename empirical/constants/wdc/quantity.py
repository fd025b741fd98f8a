"""The error of a layer in the weight distribution condition."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants.bracket import Bracket, rounding_unit
from priorcheck.empirical.constants.wdc import boxes as wdc_boxes
from priorcheck.empirical.constants.wdc import on_range as wdc_range
from priorcheck.empirical.constants.wdc import planar as wdc_planar
from priorcheck.empirical.constants.wdc import search as wdc_search
from priorcheck.empirical.constants.wdc.boxes import Pair
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import tape
from priorcheck.empirical.runtime.devices import Device, require_device
from priorcheck.empirical.runtime.effort import Effort, by_effort, one_thread, stream
from priorcheck.kernels.exact import active_rows
from priorcheck.theory.domains import Array, real_array
from priorcheck.theory.layers import wdc_matrix


def wdc_at(
    weights: ArrayLike, x: ArrayLike, z: ArrayLike, *, after: Generator | None = None
) -> float:
    """‖W₊ₓᵀW₊z − Q‖ at one pair, with the signs of Wx and Wz taken in exact arithmetic.

    With `after`, x and z are two latents, and the error is the range-restricted one of `wdc`.
    """
    matrix, x, z = real_array("W", weights, 2), real_array("x", x, 1), real_array("z", z, 1)
    if after is not None:
        return wdc_range.Network.of(matrix, after).error_at(x, z)
    expected = wdc_matrix(x, z)
    if len(x) != matrix.shape[1]:
        raise ValueError(f"x has {len(x)} entries but W has {matrix.shape[1]} columns")
    shared = matrix[active_rows(matrix, x) & active_rows(matrix, z)]
    return float(np.abs(np.linalg.eigvalsh(shared.T @ shared - expected)).max())


def _many_inputs(
    matrix: Array,
    stored: Mapping[str, Any] | None,
    starts: int,
    budget: int,
    rng: np.random.Generator,
    device: Device | None,
) -> tuple[list[Pair], float, str, dict[str, Array]]:
    """Pairs, an upper bound, its method, and the recipe by which a replay proves it again."""
    # Both terms of the difference lie between 0 and this multiple of the identity.
    bound, method = max(float(np.linalg.norm(matrix, 2)) ** 2, 0.5), "max(‖W‖², ½)"
    pairs = [] if stored else wdc_search.search(matrix, starts, rng, device)
    if matrix.shape[1] > wdc_boxes.MOST_COLUMNS:
        return pairs, bound, method, {}
    if stored:
        recipe = real_array("the stored recipe", stored.get("recipe", [bound, 1]), 1)
        proved = wdc_boxes.prove_again(matrix, recipe, bound, budget)
    else:
        pair, proved, recipe = wdc_boxes.narrow(
            matrix, lambda pair: wdc_at(matrix, *pair), pairs, bound, budget
        )
        pairs = [pair]
    if proved < bound:
        return pairs, proved, "branch and bound on pairs of boxes", {"recipe": recipe}
    return pairs, bound, method, {}


@tape.search
def wdc(
    weights: ArrayLike,
    *,
    after: Generator | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
) -> Bracket:
    """Bracket the supremum of ‖W₊ₓᵀW₊z − Q‖ over nonzero x and z, for W of shape (out, in).

    W₊ₓ keeps the rows with w·x > 0, and Q is `theory.wdc_matrix(x, z)`. The condition assumes the
    scale of N(0, 1/out) entries. The bracket is exact for one or two columns, narrows with `effort`
    for three to six, and for more has max(‖W‖², ½) as its upper end. The witness holds "x" and "z".

    `after` is the generator G of the layers before W, and restricts the error to its range: x and z
    are G(s) and G(t), and the norm is that of P_sᵀ(W₊ₓᵀW₊z − Q)P_t, with P an orthonormal basis of
    the range of G's Jacobian. That definition is ours, not the hypothesis of Qiu, Wei and Yang. The
    witness holds "s" and "t". The bracket is narrow if G has no biases and at most two inputs;
    otherwise its upper end is max(‖W‖², ½).
    """
    matrix = real_array("W", weights, 2)
    margin = rounding_unit(*matrix.shape) * (float(np.sum(matrix**2)) + 1) + 1e-11
    if not tape.replaying():  # a replay searches nothing, so it needs no GPU
        require_device(device)
    if after is not None:
        return wdc_range.bracket(matrix, after, margin, effort, seed)
    rows, columns = matrix.shape
    starts = by_effort(effort, 4, min(max(3_000_000 // (rows * (columns + 16)), 4), 16), 128)
    budget = by_effort(effort, 20 * 10**6, 400 * 10**6, 32 * 10**9) // (columns + 1)
    rng, stored = stream(seed, "wdc"), tape.recall("wdc")
    pairs: list[Pair]
    hints: dict[str, Array] = {}
    with one_thread():
        if columns == 1 or not matrix.any():
            pairs = [(x, x) for x in np.array([[1.0], [-1.0]]) * np.ones(columns)]
            bound, method = max(wdc_at(matrix, *pair) for pair in pairs), "closed form"
        elif columns == 2:
            pairs, bound, method = wdc_planar.solve(matrix, margin / 4)
        else:
            pairs, bound, method, hints = _many_inputs(matrix, stored, starts, budget, rng, device)
        if stored:
            pairs = [(stored["x"], stored["z"])]
        lower, (x, z) = max(((wdc_at(matrix, *p), p) for p in pairs), key=lambda found: found[0])
    witness = {"x": x, "z": z}
    tape.record("wdc", witness | hints)
    return Bracket(lower, bound + margin, witness, method, margin).certify()
