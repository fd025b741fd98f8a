"""The level of Wigner noise that a network sees."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array, Instance, Step, lemma
from .formulas import complexity, goe
from .noise import least_constant, network_and_truth, noise_level


@pc.claim(
    "spiked.wigner.variance",
    title="The variance of a quadratic form in GOE noise",
    source="Section 6.1",
    role="proof step",
    cases=[{"vector": [1, 2, 2]}],
)
def variance(vector: list[int], *, c: float = 1) -> pc.Comparison:
    r"""At $\nu = 1$, $\ell^\top\mathcal{H}\ell \sim N(0, \|\ell\|^4/n)$, where $\mathcal{H}$ is
    symmetric with variance $2/n$ on the diagonal and $1/n$ off it.

    These entries are the paper's own: its two definitions of the noise agree at $\nu = 1$. The
    variance is twice the printed one. With it, the printed union bound needs more than 30 in
    $\omega$, but a sharper tail bound keeps the 30, and Theorem 2 is unaffected.
    """
    n = len(vector)
    diagonal = sum(2 / n * a**4 for a in vector)
    others = sum((2 * a * b) ** 2 / n for i, a in enumerate(vector) for b in vector[:i])
    return pc.close_to(diagonal + others, c * sum(a**2 for a in vector) ** 2 / n, "variance")


@pc.claim(
    "spiked.wigner.variance.repaired",
    title="With twice the variance, the constant 30 still does",
    source="Section 6.1",
    role="repair",
)
def variance_repaired() -> list[Step]:
    r"""Let $L = \log(3n_1^d n_2^{d-1}\cdots n) \geq 2$. Then $t = \frac{12}{13}\sqrt{30kL} - 2\sqrt k$
    is positive, and $t^2/4 \geq 3kL$.

    On the range of $\Lambda_x$, $\sqrt n\mathcal{H}$ is a GOE matrix of size at most $k$, whose norm
    exceeds $2\sqrt k + t$ with probability at most $2e^{-t^2/4}$ (Davidson and Szarek). That bound
    is quoted, not checked. With Lemma 1 and the $e^{2kL}$ matrices of Lemma 8, the inequality gives
    the printed $\omega = \nu\sqrt{30kL/n}$ and the printed probability.
    """
    return [
        lemma(
            "t ≥ √(12kL) for L ≥ 2",
            lambda L: pc.at_least(12 / 13 * math.sqrt(30) - 2 / math.sqrt(L), math.sqrt(12)),
            L=st.floats(2),
        )
    ]


def _draw(rng: np.random.Generator) -> Instance:
    return {"G": network_and_truth(rng, [2, 20, 60])[0], "H": goe(rng, 60)}


def _needed(G: pc.Generator, H: Array) -> float:
    return noise_level(G, H) ** 2 * len(H) / complexity(G)


@pc.claim(
    "spiked.wigner.measured",
    title="At real widths, Wigner noise stays within ω",
    source="Theorem 2, and Section 6.1",
    role="addition",
    probability=0.95,
    draw=_draw,
    draws=300,
    tightened={"c": 2.3},
    sharp=lambda rng: least_constant("Wigner constant", 30, lambda: _needed(**_draw(rng))),
)
def measured(G: pc.Generator, H: Array, *, c: float = 30) -> pc.Comparison:
    r"""With probability 0.95, a Gaussian $2 \to 20 \to 60$ network has $2^d\|\Lambda_x^\top\mathcal{H}
    \Lambda_x\| \leq \sqrt{30k\log(3n_1^2 n)/n}$ for all $x$.

    Every sector is evaluated. These networks are far from the paper's Assumption 1.
    """
    return pc.at_most(_needed(G, H), c, "constant needed")
