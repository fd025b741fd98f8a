"""Corollary 1 of the Net-PGD paper: from images to their differences."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from hypothesis import strategies as st

from priorcheck.empirical.catalogue.instances import decoder, small_integers
from priorcheck.empirical.catalogue.netpgd.lemma1 import printed_rate
from priorcheck.empirical.constants.rec.quantity import rec
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, assume, at_most
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Series
from priorcheck.kernels.exact import independent_columns


@claim(
    "netpgd.corollary1",
    title="Set-REC on differences, for Gaussian A",
    source="Corollary 1",
    sizes={"n": [50, 800], "d1": [6, 36]},
    draw=lambda rng, n, d1: {
        "A": gaussian_matrix(rng, n, 2 * d1),
        "D": decoder(rng, d1, [2, 1], 2 * d1),
    },
    draws=50,
)
def corollary1(A: Array, D: Decoder) -> Comparison:
    r"""A Gaussian $A$ has $(1-\alpha)\|x_1-x_2\|^2 \leq \|A(x_1-x_2)\|^2 \leq
    (1+\alpha)\|x_1-x_2\|^2$ for all $x_1, x_2 \in S$, with
    $\alpha \leq C\sqrt{k_1 k_2 \log d\,/\,n}$.

    Here $k_1 = 2$, $k_2 = 1$ and $d = 2d_1$, where $\alpha$ is computed exactly.
    """
    return at_most(rec(A, D, "differences"), printed_rate(A, D), "α")


def _dimension(Z: Array, W1: Array, other: Array) -> int:
    """The exact dimension of S − S around one difference, from the rank of its Jacobian."""
    assume(bool((Z @ W1).all() and (Z @ other).all()))
    # With U = I, a neuron's image moves with its weights by the rows of Z on which it is active.
    blocks = [(Z @ neuron > 0)[:, None] * Z for neuron in np.hstack([W1, other]).T]
    return len(independent_columns(np.hstack(blocks)))


def _fans(rng: np.random.Generator) -> Iterator[Instance]:
    """Rows that fan out, so that the four neurons can all switch in different places."""
    for _ in range(40):
        W1, other = rng.integers(-9, 10, size=(2, 2, 2))
        yield {"Z": np.c_[np.arange(-9, 10, 2), rng.integers(1, 10, 10)], "W1": W1, "other": other}


_TWO_NEURONS = {
    "Z": small_integers(10, 2, bound=9),
    "W1": small_integers(2, 2, bound=9),
    "other": small_integers(2, 2, bound=9),
}


@claim(
    "netpgd.corollary1.dimension",
    title="Differences span 2k₁ dimensions",
    source="proof of Corollary 1",
    role="detail",
    forall=_TWO_NEURONS,
    aimed=_fans,
    draws=100,
)
def dimension(Z: Array, W1: Array, other: Array) -> Comparison:
    r"""$x_1 - x_2$ lies in a union of $2k_1$-dimensional subspaces.

    Then the Jacobian of $x_1 - x_2$ in the weights could have rank at most $2k_1$. Here
    $k_1 = k_2 = 2$. The sample size that the proof goes on to use has the factor $k_2$.
    """
    return at_most(_dimension(Z, W1, other), 2 * len(W1), "dimension")


@claim(
    "netpgd.corollary1.dimension.repaired",
    title="Differences span 2k₁k₂ dimensions",
    source="proof of Corollary 1",
    role="repair",
    forall=_TWO_NEURONS,
    aimed=_fans,
    draws=100,
)
def dimension_repaired(Z: Array, W1: Array, other: Array) -> Comparison:
    r"""$x_1 - x_2$ lies in a union of $2k_1 k_2$-dimensional subspaces."""
    return at_most(_dimension(Z, W1, other), 2 * W1.size, "dimension")


def _collision(rng: np.random.Generator) -> tuple[Decoder, Array]:
    """A decoder with 16 pixels, and a unit difference of two images that is far from any image."""
    D = Decoder.plain(rng.normal(size=(16, 2)), [1], [np.eye(16)])
    images = np.maximum(rng.normal(size=(200, 2)) @ D.latent.T, 0)
    images = images[images.any(axis=1)]
    images /= np.linalg.norm(images, axis=1, keepdims=True)
    differences = images[1:] - images[:-1]
    differences /= np.linalg.norm(differences, axis=1, keepdims=True) + 1e-300
    overlaps = np.where(differences.any(axis=1), np.abs(differences @ images.T).max(axis=1), 1)
    return D, differences[overlaps.argmin()]


def _blind_spots(rng: np.random.Generator) -> Iterator[Instance]:
    """15 × 16 matrices whose kernel is a difference, scaled to have the least α on images."""
    for _ in range(8):
        D, difference = _collision(rng)
        A = np.linalg.svd(difference[None])[2][1:]
        found = rec(A, D)
        yield {"A": A * np.sqrt(2 / (found.gamma.lower + found.beta.upper)), "D": D}


def _fading(rng: np.random.Generator) -> Exhibit:
    D, difference = _collision(rng)
    losses = np.linspace(0, 1, 11)
    matrices = [np.eye(16) - loss * np.outer(difference, difference) for loss in losses]
    series = [
        Series("on differences", losses, [rec(A, D, "differences").lower for A in matrices]),
        Series("on images", losses, [rec(A, D).lower for A in matrices]),
    ]
    return Exhibit(
        charts=[
            Chart(r"$t$ in $A = I - t\,hh^\top$, $h$ a unit difference", r"exact $\alpha$", series)
        ]
    )


@claim(
    "netpgd.corollary1.implication",
    title="Set-REC on images implies it on differences, for any A",
    source="proof of Theorem 1",
    role="proof step",
    aimed=_blind_spots,
    exhibit=_fading,
)
def implication(A: Array, D: Decoder) -> Comparison:
    r"""If any matrix $A$ satisfies set-REC on $S$ with constant $\alpha$, it does so on $S - S$.

    Theorem 1 states the first as its only hypothesis and uses the second. For the Gaussian $A$
    that the paper has in mind both hold, by Corollary 1. The test is generous: it assumes
    $\alpha \leq 0.25$ on $S$ and asks only for $\alpha \leq 0.99$ on $S - S$.
    """
    assume(at_most(rec(A, D), 0.25))
    return at_most(rec(A, D, "differences"), 0.99, "α on differences")


@cache
def _wide_constant(seed: int) -> tuple[Array, Decoder, float]:
    rng = np.random.default_rng(seed)
    A, D = gaussian_matrix(rng, 15, 16), decoder(rng, 8, [2, 1], 16)
    return A, D, rec(A, Decoder.plain(D.latent, [2], D.upsamplers)).upper


@claim(
    "netpgd.corollary1.implication.repaired",
    title="Set-REC at twice the width implies it on differences",
    source="Corollary 1",
    role="repair",
    forall={
        "seed": st.integers(0, 9),
        "angles": st.tuples(st.floats(-4, 4), st.floats(-4, 4)),
        "scale": st.floats(-2, 2),
    },
)
def implication_repaired(seed: int, angles: tuple[float, float], scale: float) -> Comparison:
    r"""If $A$ satisfies set-REC on the range of the decoder with $2k_2$ neurons, it does so on
    $S - S$, with the same $\alpha$.

    The attack moves a pair of images, and never sees how the wide decoder's constant was found.
    """
    A, D, alpha = _wide_constant(seed)
    first, second = (D([[[np.cos(angle)], [np.sin(angle)]], [[1]]]) for angle in angles)
    h = first - scale * second
    assume(bool(np.linalg.norm(h) > 1e-4))
    return at_most(abs(np.sum((A @ h) ** 2) / (h @ h) - 1), alpha, "distortion of a difference")
