"""The level of Wishart noise that a network sees."""

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array, Instance
from .formulas import complexity
from .noise import least_constant, network_and_truth, noise_level, wishart_noise

SAMPLES = 3000  # enough for the square root to be the larger term of ω


@pc.claim(
    "spiked.wishart",
    title="The constants 113 and 52 pay for the union bound",
    source="Theorem 2, and Section 6.2",
    role="proof step",
    forall={"q": st.floats(0, 1e6)},
    tightened=[{"first": 112.6}, {"second": 51.9}],
    sharp=lambda rng: [
        pc.exhibits.Row(
            "Wishart constants, by this proof",
            "113, 52",
            f"{24 * (13 / 6) ** 2:.2f}, {24 * 13 / 6:g}",
            "exact",
        )
    ],
)
def union_bound(q: float, *, first: float = 113, second: float = 52) -> list[pc.Comparison]:
    r"""Let $q = k\log(3n_1^d\cdots n)/N$ and $t = \frac{6}{13}\max(\sqrt{113q}, 52q)$. Then
    $\min(t, t^2)/8 \geq 3q$.

    The net costs a factor of 2 and Lemma 1 one of $\frac{13}{12}$, so $t$ is the relative deviation
    of a $\chi^2_N$ variable that $\omega$ allows. Its tail $2e^{-N\min(t, t^2)/8}$ is summed over
    $e^{2Nq}$ points and matrices. The second term bounds $t$, and the first $t^2$.
    """
    return [pc.at_least(6 * second * q, 13 * 24 * q), pc.at_least(6**2 * first * q, 13**2 * 24 * q)]


def _draw(rng: np.random.Generator) -> Instance:
    G, x0 = network_and_truth(rng, [2, 20, 60])
    return {"G": G, "H": wishart_noise(rng, G(x0), 1, SAMPLES)}


def _needed(G: pc.Generator, H: Array) -> float:
    return (noise_level(G, H) / 2) ** 2 * SAMPLES / complexity(G)


@pc.claim(
    "spiked.wishart.measured",
    title="At real widths, Wishart noise stays within ω",
    source="Theorem 2, and Section 6.2",
    role="addition",
    probability=0.95,
    draw=_draw,
    draws=300,
    tightened={"c": 0.9},
    sharp=lambda rng: least_constant("Wishart constant", 113, lambda: _needed(**_draw(rng))),
)
def measured(G: pc.Generator, H: Array, *, c: float = 113) -> pc.Comparison:
    r"""With probability 0.95, a Gaussian $2 \to 20 \to 60$ network has $2^d\|\Lambda_x^\top(\Sigma_N -
    \Sigma)\Lambda_x\| \leq (\|y_\star\|^2 + \sigma^2)\sqrt{113k\log(3n_1^2 n)/N}$ for all $x$.

    Here $\|y_\star\| = \sigma = 1$ and $N = 3000$. Every sector is evaluated. These networks are far
    from the paper's Assumption 1.
    """
    return pc.at_most(_needed(G, H), c, "constant needed")
