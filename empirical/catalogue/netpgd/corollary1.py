"""Corollary 1 of the Net-PGD paper: from images to their differences."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import small_integers
from ..shared.internals import Array, independent_columns
from . import corollary1_exhibits as exhibits
from .differences import blind_spots, fans, wide_constant
from .embeddings import sensed_decoder


@pc.claim(
    "netpgd.corollary1",
    title="Set-REC on differences, for Gaussian A",
    source="Corollary 1",
    sizes={"n": [30, 1000], "d1": [4, 36]},
    draw=lambda rng, n, d1: sensed_decoder(rng, n, d1, [2, 1]),
    draws=120,
    tightened={"rate": 0.7},
)
def corollary1(A: Array, D: pc.Decoder, *, rate: float = 0.5) -> pc.Comparison:
    r"""A Gaussian $A$ has $(1-\alpha)\|x_1-x_2\|^2 \leq \|A(x_1-x_2)\|^2 \leq
    (1+\alpha)\|x_1-x_2\|^2$ for all $x_1, x_2 \in S$, with
    $\alpha \leq C\sqrt{k_1 k_2 \log d\,/\,n}$.

    Here $n < d = 1024$, $k_1 = 2$ and $k_2 = 1$, where $\alpha$ is computed exactly. The proof
    has $\log d_1$ for $\log d$, and that stronger law is the one tested.
    """
    size = math.prod(D.shapes[0]) * math.log(len(D.latent))
    return pc.at_most(pc.rec(A, D, "differences"), size**0.5 / len(A) ** rate, "α")


def _dimension(Z: Array, W1: Array, other: Array) -> int:
    """The exact dimension of S − S around one difference, from the rank of its Jacobian."""
    pc.assume(bool((Z @ W1).all() and (Z @ other).all()))
    # With U = I, a neuron's image moves with its weights by the rows of Z on which it is active.
    blocks = [(Z @ neuron > 0)[:, None] * Z for neuron in np.hstack([W1, other]).T]
    return len(independent_columns(np.hstack(blocks)))


_TWO_NEURONS = {
    "Z": small_integers(10, 2, bound=9),
    "W1": small_integers(2, 2, bound=9),
    "other": small_integers(2, 2, bound=9),
}


@pc.claim(
    "netpgd.corollary1.dimension",
    title="Differences span 2k₁ dimensions",
    source="proof of Corollary 1",
    role="detail",
    forall=_TWO_NEURONS,
    aimed=fans,
    draws=100,
)
def dimension(Z: Array, W1: Array, other: Array) -> pc.Comparison:
    r"""$x_1 - x_2$ lies in a union of $2k_1$-dimensional subspaces.

    Then the Jacobian of $x_1 - x_2$ in the weights could have rank at most $2k_1$. Here
    $k_1 = k_2 = 2$. The sample size that the proof goes on to use has the factor $k_2$.
    """
    return pc.at_most(_dimension(Z, W1, other), 2 * len(W1), "dimension")


@pc.claim(
    "netpgd.corollary1.dimension.repaired",
    title="Differences span 2k₁k₂ dimensions",
    source="proof of Corollary 1",
    role="repair",
    forall=_TWO_NEURONS,
    aimed=fans,
    draws=100,
    tightened={"factor": 1.99},
)
def dimension_repaired(Z: Array, W1: Array, other: Array, *, factor: float = 2) -> pc.Comparison:
    r"""$x_1 - x_2$ lies in a union of $2k_1 k_2$-dimensional subspaces."""
    return pc.at_most(_dimension(Z, W1, other), factor * W1.size, "dimension")


@pc.claim(
    "netpgd.corollary1.implication",
    title="Set-REC on images implies it on differences, for any A",
    source="Corollary 1",
    role="hypothesis",
    aimed=blind_spots,
    exhibit=exhibits.fading,
)
def implication(A: Array, D: pc.Decoder) -> pc.Comparison:
    r"""If any matrix $A$ satisfies set-REC on $S$ with constant $\alpha$, it does so on $S - S$.

    This is Corollary 1 quoted alone: its statement does not repeat that $A$ is Gaussian, which
    Section 3.2 assumes and its proof uses. The witness is not Gaussian, so it shows only that this
    assumption is needed. With it the corollary stands: netpgd.corollary1. The test assumes
    $\alpha \leq 0.25$ on $S$ and asks only for $\alpha \leq 0.99$ on $S - S$.
    """
    pc.assume(pc.at_most(pc.rec(A, D), 0.25))
    return pc.at_most(pc.rec(A, D, "differences"), 0.99, "α on differences")


@pc.claim(
    "netpgd.corollary1.implication.repaired",
    title="Set-REC at twice the width implies it on differences",
    source="Corollary 1",
    role="repair",
    forall={
        "seed": st.integers(0, 9),
        "angles": st.tuples(st.floats(-4, 4), st.floats(-4, 4)),
        "scale": st.floats(-2, 2),
    },
    tightened={"share": 0.99},
)
def implication_repaired(
    seed: int, angles: tuple[float, float], scale: float, *, share: float = 1
) -> pc.Comparison:
    r"""If $A$ satisfies set-REC on the range of the decoder with $2k_2$ neurons, it does so on
    $S - S$, with the same $\alpha$.

    The attack moves a pair of images, and never sees how the wide decoder's constant was found.
    """
    A, D, alpha = wide_constant(seed)
    first, second = (D([[[np.cos(angle)], [np.sin(angle)]], [[1]]]) for angle in angles)
    h = first - scale * second
    pc.assume(bool(np.linalg.norm(h) > 1e-4))
    return pc.at_most(
        abs(np.sum((A @ h) ** 2) / (h @ h) - 1), share * alpha, "distortion of a difference"
    )
