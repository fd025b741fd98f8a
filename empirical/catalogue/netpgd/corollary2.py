"""Corollary 2 of the Net-PGD paper: how much a gradient step shrinks the error."""

import numpy as np
from hypothesis import strategies as st
from scipy.linalg import orth

import priorcheck as pc

from ..shared.instances import floats
from ..shared.internals import SEEDS, Array, gaussian_matrix
from . import corollary2_exhibits as exhibits
from .pieces import (
    compressive_steps,
    on_a_piece,
    piece_matrix,
    step_ratio,
    whitened_decoder,
    worst_directions,
)


@pc.claim(
    "netpgd.corollary2",
    title="A gradient step contracts the error",
    source="Corollary 2",
    aimed=compressive_steps,
    exhibit=exhibits.over_rates,
    sharp=exhibits.one_step,
)
def corollary2(
    A: Array, D: pc.Decoder, w: list[Array], w_true: list[Array], eta: float
) -> pc.Comparison:
    r"""If $A$ satisfies set-REC with constant $\alpha$ and $h = x - x^*$ with $x, x^* \in S$, then
    $\|(I - \eta A^\top A)h\| \leq \max\{1 - \eta(1-\alpha),\ \eta(1+\alpha) - 1\}\,\|h\|$.

    $\alpha$ is taken on differences, which is the generous reading. Set-REC controls the part of
    $A^\top Ah$ along $S - S$ and nothing else: at $\eta = 1$ the mean square of the ratio is
    $(d+1)/n$. The proof of Theorem 2 rests on this corollary; that of Theorem 1 does not.
    """
    ratio, alpha = step_ratio(A, D, w, w_true, eta)
    pc.assume(pc.at_most(alpha, 1))
    return pc.at_most(ratio, pc.theory.gradient_step_rate(eta, alpha.upper), "‖(I − ηAᵀA)h‖/‖h‖")


@pc.claim(
    "netpgd.corollary2.repaired",
    title="It contracts once projected on a subspace",
    source="Corollary 2",
    role="repair",
    forall={"seed": SEEDS, "eta": st.floats(0, 2), "coordinates": floats(4)},
    aimed=worst_directions,
    draws=150,
    tightened={"share": 0.99},
)
def corollary2_repaired(
    seed: int, eta: float, coordinates: Array, *, share: float = 1
) -> pc.Comparison:
    r"""If $P$ projects on a subspace that holds $h$ and on which $A$ has constant $\alpha$, then
    $\|P(I - \eta A^\top A)h\| \leq \max\{1 - \eta(1-\alpha),\ \eta(1+\alpha) - 1\}\,\|h\|$.

    This is enough for Theorem 2, with the subspace spanned by $x^*$ and two successive iterates.
    """
    pc.assume(bool(np.linalg.norm(coordinates) > 1e-6))
    A, basis, alpha = on_a_piece(seed)
    h = basis @ coordinates
    ratio = np.linalg.norm((h - eta * (A @ h) @ A) @ basis) / np.linalg.norm(h)
    return pc.at_most(ratio, pc.theory.gradient_step_rate(eta, share * alpha), "‖P(I − ηAᵀA)h‖/‖h‖")


@pc.claim(
    "netpgd.corollary2.conditioning",
    title="The basis B is nearly orthonormal",
    source="proof of Corollary 2",
    role="proof step",
    probability=0.5,
    draw=lambda rng: {"B": piece_matrix(whitened_decoder(rng, 7, 3), rng)},
    exhibit=exhibits.singular_values,
)
def conditioning(B: Array) -> pc.Comparison:
    r"""When $\sigma_{\max}(Z) \approx \sigma_{\min}(Z)$, the matrix
    $B = U[P_1 Z\ \cdots\ P_{k_2} Z]$ has $\sigma_{\max}(B) \approx \sigma_{\min}(B) \approx 1$.

    Read generously: for an orthonormal $Z$, the two are within a factor of 2 of each other at
    least half of the time. Here $d_1 = 49$ and $k_1 = k_2 = 3$.
    """
    values = np.linalg.svd(B, compute_uv=False)
    return pc.at_least(values[-1] / values[0], 0.5, "σ_min(B)/σ_max(B)")


@pc.claim(
    "netpgd.corollary2.conditioning.repaired",
    title="Orthonormalise B first",
    source="proof of Corollary 2",
    role="repair",
    forall={"seed": SEEDS},
    draws=40,
    tightened={"share": 0.75},
)
def conditioning_repaired(seed: int, *, share: float = 1) -> pc.Comparison:
    r"""For an orthonormal basis $B$ of a piece of $S$, the eigenvalues of $B^\top A^\top AB$ lie
    within $\alpha$ of 1, with $\alpha$ the constant of $A$ on the range of $U$.

    The constant on $S$ itself would not do: a piece of $S$ is a cone, not the whole of its span.
    """
    rng = np.random.default_rng(seed)
    A, D = gaussian_matrix(rng, 50, 64), whitened_decoder(rng, 4, 3)
    piece, whole = orth(piece_matrix(D, rng), 1e-6), np.linalg.qr(D.upsamplers[0])[0]
    spread, alpha = (
        np.abs(np.linalg.eigvalsh((A @ B).T @ (A @ B)) - 1).max() for B in (piece, whole)
    )
    return pc.at_most(spread, share * alpha, "‖BᵀAᵀAB − I‖")
